"""A result has few notes, keeps them through what is done to it, and saves as Parquet."""

import datetime
import io
import pickle
import re

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression

import corruptlabels as cl

X, TRUTH, _ = cl.datasets.make_gaussians(600, random_state=0)
Y = cl.flip_labels(TRUTH, rho_pos=0.2, rho_neg=0.1, random_state=0)
AUDIT = np.where(np.arange(600) < 200, TRUTH, np.nan)
KNOWN = cl.Noise("flip", rho_pos=0.2, rho_neg=0.1)
SIDE = np.arange(600) % 2
FOUND = cl.estimate_prevalence(Y, noise=KNOWN, by=SIDE)
CAUTION = "the same error rates for every system"
CHANGES = {
    "none": lambda found: found,
    "round": lambda found: found.round(2),
    "rows": lambda found: found.iloc[1:],
    "levels": lambda found: found.loc[["all", 1]],
    "columns": lambda found: found[["low", "high"]],
    "mask": lambda found: found[found["estimate"] > 0],
    "sort": lambda found: found.sort_values("estimate").head(2),
    "copy": lambda found: found.copy(),
    "percent": lambda found: (100 * found).round(1),
    "turned": lambda found: found.T,
    "levels in a column": lambda found: found.reset_index(),
    "pickle": lambda found: pickle.loads(pickle.dumps(found.round(2))),
}


def saved(table):
    return pd.read_parquet(io.BytesIO(table.to_parquet()))


@pytest.mark.parametrize("change", CHANGES)
def test_the_cautions_survive(change):
    found = CHANGES[change](FOUND)
    for shown in (repr(found), found._repr_html_(), found.to_html()):
        assert " ".join(shown.split()).count(CAUTION) == 1
    assert CAUTION in saved(found).attrs["cautions"][0]


def test_a_rounded_result_shows_its_own_digits():
    assert f"{FOUND.loc[1, 'estimate']:.5f}" in repr(FOUND.round(5))
    assert CAUTION in FOUND.loc["all"].attrs["cautions"][0]


def test_a_page_is_written_as_pandas_would_and_its_text_stays_text(tmp_path):
    found = FOUND.copy()
    found.attrs["cautions"] = ("<b>é",)
    found.to_html(tmp_path / "page.html", index=False)
    found.to_html(buffer := io.StringIO(), index=False)
    page = (tmp_path / "page.html").read_text("utf-8")
    assert page == buffer.getvalue() and "&lt;b&gt;é" in page
    assert page.startswith(pd.DataFrame(found).to_html(index=False))


LEVELS = {
    "numbers": [0, 1],
    "fractions": [0.5, 1.5],
    "booleans": [False, True],
    "mixed": [1, "b"],
    "dates": [datetime.date(2024, 1, 1), datetime.date(2024, 2, 1)],
    "times": pd.date_range("2024", periods=2, tz="UTC"),
    "months": pd.period_range("2024-01", periods=2, freq="M"),
    "intervals": pd.cut([1, 2], 2),
    "pairs": [("a", 1), ("b", 2)],
}


@pytest.mark.parametrize("kind", LEVELS)
def test_levels_of_any_type_save_as_parquet(kind):
    levels = pd.Series(LEVELS[kind])
    by, (first, second) = levels[SIDE].reset_index(drop=True), levels
    found = cl.estimate_prevalence(Y, audit=AUDIT, by=by)
    assert saved(found).index.tolist() == ["all", str(first), str(second)]
    assert found.index.tolist() == ["all", first, second]
    for table in (
        found,
        cl.estimate_prevalence(Y, audit=AUDIT, by=by, baseline=levels.to_numpy(object)[0]),
        cl.noise_by_group(Y, groups=by, audit=AUDIT),
    ):
        np.testing.assert_array_equal(saved(table), table)


CALLS = {
    "evaluate": lambda: cl.evaluate(Y, X[:, 0] > 0, scores=X[:, 0], audit=AUDIT),
    "compare": lambda: cl.compare_models(Y, X[:, 0] > 0, X[:, 0] > 1, audit=AUDIT),
    "curves": lambda: cl.corrected_curves(Y, X[:, 0].astype("float32"), audit=AUDIT),
    "confusion": lambda: cl.corrected_confusion_matrix(Y, X[:, 0] > 0, audit=AUDIT),
    "wrong labels": lambda: cl.find_label_errors(Y, X[:, 0]),
    "dependence": lambda: cl.error_dependence(Y, X[:, 0], audit=AUDIT),
    "patterns": lambda: cl.error_patterns(X, Y, audit=AUDIT),
}


@pytest.mark.parametrize("call", CALLS)
def test_every_result_keeps_its_notes(call):
    found = CALLS[call]()
    again = saved(found)
    np.testing.assert_array_equal(again, found)
    assert again.attrs["assumes"] == list(found.attrs["assumes"]) != []
    assert "Assumes:" in found.round(2).head().to_html()


def notes_of(result):
    notes = re.findall(r"^(?:Caution|Assumes): .*(?:\n {9}.*)*", repr(result), re.MULTILINE)
    return [" ".join(note.split()) for note in notes]


def assert_one_short_assumption(result, cautions=0):
    *others, assumption = notes_of(result)
    assert [note[:8] for note in others] == ["Caution:"] * cautions
    assert assumption.startswith("Assumes:") and "{" not in assumption
    assert len(assumption.split()) <= 36


SOUND_X, SOUND_TRUTH, _ = cl.datasets.make_gaussians(2000, separation=5, random_state=0)
SCORES, HALVES = SOUND_X[:, 0], np.arange(2000) % 2
VOTES = np.transpose(
    [cl.flip_labels(SOUND_TRUTH, rho_pos=0.2, rho_neg=0.1, random_state=k) for k in range(4)]
)
SOUND, ANSWERS = VOTES[:, 0], np.where(np.arange(2000) < 300, SOUND_TRUTH, np.nan)
SOURCES = {
    "audit": lambda: {"audit": ANSWERS},
    "weighted audit": lambda: {"audit": ANSWERS, "sample_weight": 1 + HALVES},
    "known rates": lambda: {"noise": KNOWN},
    "weighted rates": lambda: {"noise": KNOWN, "sample_weight": 1 + HALVES},
    "open rates": lambda: {"noise": cl.estimate_noise(SOUND, SCORES)},
    "closed rates": lambda: {"noise": cl.estimate_noise(SOUND, SCORES, assume_random=True)},
    "audited rates": lambda: {"noise": cl.estimate_noise(SOUND, audit=ANSWERS)},
}


@pytest.mark.parametrize("source", SOURCES)
def test_a_sound_count_has_one_note(source):
    how = SOURCES[source]()
    assert_one_short_assumption(cl.estimate_noise(SOUND, SCORES, **how))
    assert_one_short_assumption(cl.evaluate(SOUND, SCORES > 0, **how))
    assert_one_short_assumption(cl.corrected_confusion_matrix(SOUND, SCORES > 0, **how))
    assert_one_short_assumption(cl.estimate_prevalence(SOUND, population=True, **how))
    assert_one_short_assumption(cl.find_label_errors(SOUND, SCORES, **how))

    # Rates cannot see a favoured system or model, nor an audit the top of a curve.
    by_rates = "noise" in how
    assert_one_short_assumption(cl.leaderboard(SOUND, by=HALVES, **how), by_rates)
    assert_one_short_assumption(cl.compare_models(SOUND, SCORES > 0, SCORES > 1, **how), by_rates)
    assert_one_short_assumption(cl.corrected_curves(SOUND, SCORES.round(), **how), not by_rates)


@pytest.mark.parametrize("how", [{}, {"assume_random": True}, {"audit": ANSWERS}], ids=list)
def test_sound_votes_and_groups_have_one_note(how):
    combined = cl.combine_labels(VOTES[:, :3], random_state=0, **how)
    assert_one_short_assumption(combined)
    assert_one_short_assumption(cl.estimate_prevalence(combined))
    assert_one_short_assumption(cl.noise_by_group(SOUND, SCORES, HALVES, **how))


def test_a_sound_fit_and_a_search_for_patterns_have_one_note():
    clf = cl.CorruptedLabelClassifier(LogisticRegression(), random_state=0)
    assert_one_short_assumption(clf.fit(SOUND_X, SOUND).noise_)
    assert_one_short_assumption(clf.fit(SOUND_X, SOUND, audit=ANSWERS).evaluation_)
    found = cl.error_patterns(SOUND_X, SOUND_TRUTH ^ (SOUND_X[:, 1] > 1), audit=ANSWERS)
    assert_one_short_assumption(found)
    assert "overstated" in found.attrs["subtitle"]


def test_cautions_with_one_cause_make_one_note():
    weak = X[:, :1] + 3 * X[:, 1:2]
    clf = cl.CorruptedLabelClassifier(LogisticRegression(), random_state=0).fit(weak, TRUTH)
    ends, clean = clf.noise_.cautions
    assert "highest or the lowest" in ends and "no noise" in clean and "corrected nothing" in clean
    by_rule = cl.noise_by_group(SCORES > 0, SCORES, np.arange(2000) % 3)
    assert [note[:15] for note in by_rule.attrs["cautions"]] == ["Groups 0, 1, 2:"]


def test_a_summary_is_whole_whatever_pandas_is_set_to_show():
    found = cl.estimate_prevalence(Y, audit=AUDIT, by=np.where(SIDE, "long " * 30, "<i>"))
    results = found, cl.estimate_noise(Y, X[:, 0])
    usual = [(repr(each), each._repr_html_()) for each in results]
    few = {"max_rows": 1, "max_columns": 1, "max_colwidth": 8, "precision": 1, "width": 20}
    with pd.option_context(*(part for name in few for part in (f"display.{name}", few[name]))):
        assert [(repr(each), each._repr_html_()) for each in results] == usual
    text, page = usual[0]
    assert "long " * 29 in text and "long " * 29 in page and "<i>" not in page


AUDITED = cl.estimate_prevalence(Y, audit=AUDIT, by=SIDE)
JOINS = {
    "rows": lambda a, b: pd.concat([a, b]),
    "columns": lambda a, b: pd.concat({"a": a, "b": b}, axis=1),
    "with a plain table": lambda a, b: pd.concat([a, pd.DataFrame(a.to_dict()), b]),
    "twice": lambda a, b: pd.concat([pd.concat([a, b]), a]),
    "merge": lambda a, b: a.reset_index(drop=True).merge(b, how="cross"),
    "join": lambda a, b: a.join(b.add_suffix("_b")),
    "join of several": lambda a, b: a.join([b.add_suffix("_b")]),
}


@pytest.mark.parametrize("join", JOINS)
def test_joined_reports_keep_each_note_once(join):
    joined = JOINS[join](FOUND, AUDITED)
    assert FOUND.attrs["assumes"] != AUDITED.attrs["assumes"]
    for kind in ("assumes", "cautions"):
        assert sorted(joined.attrs[kind]) == sorted({*FOUND.attrs[kind], *AUDITED.attrs[kind]})
    assert CAUTION in joined.to_html() and CAUTION in " ".join(repr(joined).split())
    assert not {"subtitle", "kappa"} & set(joined.attrs)


def test_joined_tables_keep_a_shared_title_but_no_totals():
    errors = cl.find_label_errors(Y, X[:, 0], noise=KNOWN)
    doubled = pd.concat([errors, errors])
    assert "expected_wrong" in errors.attrs and set(doubled.attrs) == {"assumes", "cautions"}
    assert pd.concat([FOUND, FOUND]).attrs["title"] == FOUND.attrs["title"]
    assert "title" not in pd.concat([FOUND, cl.evaluate(Y, X[:, 0] > 0, noise=KNOWN)]).attrs
