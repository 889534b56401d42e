"""Text that ends in half an emoji gives the results that whole text gives, and can be written."""

import io

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

import corruptlabels as cl
from corruptlabels._learn._features import Encoder
from corruptlabels._learn._out_of_fold import number_equal_rows

pytestmark = pytest.mark.filterwarnings("ignore::corruptlabels.CorruptedLabelsWarning")
N, HALF, SPELT = 240, "\ud83d", r"\ud83d"
X, TRUTH, _ = cl.datasets.make_gaussians(N, random_state=0)
VOTES = np.array(
    [cl.flip_labels(TRUTH, rho_pos=0.2, rho_neg=0.1, random_state=k) for k in range(3)]
)
Y, AUDIT = VOTES[0], cl.Audit(np.arange(0, N, 2), TRUTH[::2])
KNOWN = cl.Noise("flip", rho_pos=0.2, rho_neg=0.1)


def names(distinct, end=HALF, rows=N):
    return pd.Index([f"name {k % distinct} {end}" for k in range(rows)], dtype=object)


def column(distinct, end=HALF):
    return pd.Series(names(distinct, end), dtype=object)


TABLES = {
    "levels": lambda end: cl.estimate_prevalence(
        Y, by=names(3, end).tolist(), groups=column(60, end), audit=AUDIT
    ),
    "pairs": lambda end: cl.leaderboard(Y, by=column(3, end), noise=KNOWN, pairs=True),
    "rates": lambda end: cl.noise_by_group(Y, X[:, 0], column(3, end), audit=AUDIT),
    "patterns": lambda end: cl.error_patterns(
        column(3, end).to_frame().set_axis(names(1, end, 1), axis=1),
        TRUTH ^ (np.arange(N) % 3 == 0),
        audit=AUDIT,
    ),
    "index": lambda end: cl.find_label_errors(pd.Series(Y, names(N, end)), X[:, 0], noise=KNOWN),
    "labels": lambda end: cl.find_label_errors(
        np.array(["no", f"yes {end}"], object)[Y], X[:, 0], noise=KNOWN, pos_label=f"yes {end}"
    ),
}


@pytest.mark.parametrize("call", TABLES)
def test_a_table_has_the_same_figures_and_can_be_shown_and_saved(call, tmp_path):
    cut, whole = TABLES[call](HALF), TABLES[call]("x")
    np.testing.assert_array_equal(cut.select_dtypes("number"), whole.select_dtypes("number"))
    cut.to_html(tmp_path / "page.html")
    cut.to_csv(tmp_path / "table.csv")
    shown = [repr(cut), cut._repr_html_(), repr(cut.round(2))]
    shown += [path.read_text("utf-8") for path in tmp_path.iterdir()]
    shown += [pd.read_parquet(io.BytesIO(cut.to_parquet())).to_csv()]
    assert all(SPELT in text and HALF not in text for text in shown)


def test_results_keep_the_text_as_it_was_and_plots_spell_it_out():
    found = TABLES["levels"](HALF)
    ax = cl.plot_prevalence(found)
    ax.figure.canvas.draw()
    plt.close(ax.figure)
    assert ax.get_yticklabels()[1].get_text() == f"name 0 {SPELT}"
    assert repr(found.round(1)) and found.index[1] == f"name 0 {HALF}"


@pytest.mark.parametrize("write", ["to_csv", "to_excel"])
@pytest.mark.parametrize("data", [lambda k: k, pd.Series.tolist, lambda k: k.rename(HALF)])
def test_answers_come_back_from_a_sheet_to_rows_that_have_moved(tmp_path, write, data):
    y, path = pd.Series(Y, names(N)), tmp_path / "audit.xlsx"
    plan = cl.plan_audit(y, n=60, random_state=0)
    getattr(plan, write)(path, data(column(7).set_axis(y.index)), index=True)
    read = pd.read_csv if write == "to_csv" else pd.read_excel
    sheet = read(io.BytesIO(path.read_bytes()))
    assert sheet.iloc[:, 2].str[:6].tolist() == [f"name {row % 7}" for row in plan.rows]
    sheet.assign(**{sheet.columns[0]: TRUTH[plan.rows]}).to_csv(path, index=False)
    moved = cl.estimate_prevalence(y[::-1], audit=cl.read_audit(path))
    direct = cl.estimate_prevalence(y, audit=plan.with_labels(TRUTH[plan.rows]))
    np.testing.assert_allclose(moved["estimate"], direct["estimate"], atol=0.01)


def test_an_answer_may_be_typed_as_the_sheet_spells_it(tmp_path):
    labels, path = np.array(["no", f"yes {HALF}"], object)[Y], tmp_path / "audit.csv"
    cl.plan_audit(labels, n=20, pos_label=f"yes {HALF}", random_state=0).to_csv(path, X)
    path.write_text(path.read_text("utf-8").replace("\n,", f"\nyes {SPELT},"), "utf-8")
    assert cl.read_audit(path).labels.tolist() == [f"yes {HALF}"] * 20


@pytest.mark.parametrize("form", ["wide", "long"])
def test_names_of_items_and_labellers_survive_json(form, tmp_path):
    votes, labellers = pd.DataFrame(VOTES.T, names(N), names(3, rows=3)), names(3, rows=3)
    if form == "long":
        lines = {"item": np.tile(names(N), 3), "labeller": np.repeat(labellers, N)}
        votes = pd.DataFrame(lines, dtype=object).assign(label=VOTES.ravel())
    cl.combine_labels(votes, random_state=0).to_json(tmp_path / "combined.json")
    found = cl.CombinedLabels.from_json(tmp_path / "combined.json")
    assert found.labellers.index.tolist() == labellers.tolist() and SPELT in repr(found)
    plain = cl.combine_labels(VOTES.T, random_state=0)
    np.testing.assert_allclose(found.probability.loc[names(N)], plain.probability, atol=0.01)


@pytest.mark.parametrize("held", [pd.Series.tolist, pd.Series.to_numpy, pd.Series.to_frame])
def test_features_tell_the_texts_apart_and_find_their_copies(held):
    cut, whole = held(column(5)), held(column(5, "x"))
    ours, theirs = (Encoder(0)(each).dense for each in (cut, whole))
    np.testing.assert_array_equal(ours @ ours.T, theirs @ theirs.T)  # the levels' order may differ
    assert number_equal_rows(cut).tolist() == [k % 5 for k in range(N)]


def test_an_experiment_takes_a_checksum_of_the_text(tmp_path):
    model = make_pipeline(OneHotEncoder(), LogisticRegression())
    options = {"estimator": model, "trials": 1, "progress": False, "path": tmp_path / "runs.jsonl"}
    cl.run_experiment({"texts": (column(5).to_frame(), TRUTH)}, [KNOWN], **options)
    with pytest.raises(ValueError, match="another experiment"):
        cl.run_experiment({"texts": (column(6).to_frame(), TRUTH)}, [KNOWN], **options)
