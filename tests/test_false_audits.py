"""Audits that cannot be what they claim are refused, and honest ones left in peace."""

import re
from functools import partial
from itertools import product

import numpy as np
import pandas as pd
import pytest
from conftest import assert_honest
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_predict

import corruptlabels as cl
from corruptlabels._audit import _sample
from corruptlabels._audit._record import as_audit
from corruptlabels._audit._sample import read_sample
from corruptlabels._core._reports import Notes
from corruptlabels._inputs._votes import read_votes
from corruptlabels._theory._settings import setting_of

DOORS = {
    "evaluate": lambda f, audit: cl.evaluate(
        f.noisy, f.X[:, 1] > 0, scores=f.X @ [1, 0], audit=audit
    ),
    "curves": lambda f, audit: cl.corrected_curves(f.noisy, f.scores, audit=audit),
    "dependence": lambda f, audit: cl.error_dependence(f.noisy, f.scores, audit=audit),
    "fit": lambda f, audit: cl.CorruptedLabelClassifier(LogisticRegression(), random_state=0).fit(
        f.X, f.noisy, audit=audit
    ),
}
PICKS = {
    "suspects": lambda f: np.argsort(np.where(f.noisy, f.scores, -f.scores))[:3000:10],
    "the upper half": lambda f: np.flatnonzero(f.scores > np.median(f.scores))[:300],
    "the doubtful": lambda f: np.argsort(abs(f.scores))[:300],
}


def read(audit, **columns):
    """Both tests, without the estimate."""
    table = read_votes(flips := cl.Noise("flip"), 1, [], **columns)
    return read_sample(table, setting_of(flips), Notes(), as_audit(audit, **columns))


def follow(refusal, place, **names):
    """Write the line that a refusal gives."""
    line = re.findall(r"Audit\((?:[^()]|\([^()]*\))*\)", str(refusal.value))[place]
    return eval(line, {"Audit": cl.Audit, **names})


def holds(row, true):
    return row["low"] <= true <= row["high"]


@pytest.mark.parametrize(("door", "pick"), list(product(DOORS, PICKS)))
def test_rows_picked_by_their_scores(factory, door, pick):
    rows = PICKS[pick](factory)
    with pytest.raises(ValueError, match=r"do not look drawn at random|other rows"):
        DOORS[door](factory, cl.Audit(rows, factory.y[rows]))


def in_date_order(seed, drift=(0.1, 0.7)):
    rng = np.random.default_rng(seed)
    truth = rng.random(5000) < np.linspace(*drift, 5000)
    return truth, truth ^ (rng.random(5000) < 0.15), rng


@pytest.mark.parametrize("block", [slice(200), slice(2400, 2600), slice(-100, None)])
def test_a_block_of_rows_is_a_sample_only_of_a_shuffled_table(block):
    truth, y, rng = in_date_order(0, drift=(0.3, 0.55))
    rows, order = np.arange(5000)[block], rng.permutation(5000)
    with pytest.raises(ValueError, match="not known to be shuffled") as refusal:
        cl.estimate_prevalence(y, audit=cl.Audit(rows, truth[rows]))
    stated = follow(refusal, 0, rows=rows, answers=truth[rows], batch=np.isin(range(5000), rows))
    assert holds(cl.estimate_prevalence(y, audit=stated).loc["all"], truth.mean())
    read(cl.Audit(rows, truth[order][rows]), y=y[order])


def test_the_first_conversations_of_a_table_in_date_order():
    truth, y, _ = in_date_order(0)
    with pytest.raises(ValueError, match="not known to be shuffled"):
        read(cl.Audit(np.arange(200), truth[:200], groups=np.arange(5000) // 5), y=y)


def test_the_first_rows_of_each_label_or_system_of_a_shuffled_table():
    truth, y, _ = in_date_order(0, drift=(0.2, 0.2))
    system = np.arange(5000) // 1000
    for cell, columns in ((y, {}), (system, {"by": system})):
        first = pd.Series(cell).groupby(cell).cumcount() < 50
        assert read(np.where(first, truth, np.nan), y=y, **columns).audited.sum() == first.sum()


def test_so_many_from_each_system_must_be_stated():
    by = np.repeat([0, 1, 2], [4000, 700, 300])
    truth, y, rng = in_date_order(1)
    rows = np.concatenate([rng.choice(np.flatnonzero(by == k), 60, False) for k in range(3)])
    with pytest.raises(ValueError, match="in by they lie") as refusal:
        cl.estimate_prevalence(y, by=by, audit=cl.Audit(rows, truth[rows]))
    stated = follow(refusal, 0, rows=rows, answers=truth[rows], by=by)
    assert read(stated, y=y, by=by).strata.tolist() == by.tolist()


def test_strata_that_leave_out_the_label_that_was_drawn_by():
    truth, y, rng = in_date_order(2, drift=(0.05, 0.05))
    region = np.arange(5000) % 2
    rows = np.concatenate(
        [rng.choice(np.flatnonzero(2 * region + y == k), 60, False) for k in range(4)]
    )
    with pytest.raises(ValueError, match="in y they lie"):
        read(cl.Audit(rows, truth[rows], strata=region), y=y)
    read(cl.Audit(rows, truth[rows], strata=2 * region + y), y=y)


@pytest.mark.slow
@pytest.mark.parametrize("thin_chance", [1e-5, 5e-4, 3e-3, 0.012])
@pytest.mark.parametrize("part", [0.15, 0.4])
def test_rows_with_next_to_no_chance_open_their_part(thin_chance, part):
    runs = []
    for seed in range(150):
        rng = np.random.default_rng(seed)
        truth, thin = rng.random((2, 5000)) < [[0.4], [part]]
        y = truth ^ (rng.random(5000) < np.where(thin, 0.6 * truth, 0.03))
        chance = np.where(thin, thin_chance, 0.07)
        rows = np.flatnonzero(rng.random(5000) < chance)
        found = cl.estimate_prevalence(y, audit=cl.Audit(rows, truth[rows], probability=chance))
        runs.append(found.assign(true=truth.mean()))
    assert_honest(
        pd.concat(runs), covers=0.92, width=part + 0.1 if thin_chance < 0.01 else 0.2, error=0.12
    )


def test_chances_of_the_audited_rows_alone_must_account_for_the_table():
    truth, y, rng = in_date_order(0)
    chances = np.where(np.arange(5000) < 2000, 1e-5, 0.07)
    rows = np.flatnonzero(rng.random(5000) < chances)
    with pytest.raises(ValueError, match="next to no chance") as refusal:
        read(cl.Audit(rows, truth[rows], probability=chances[rows]), y=y)
    stated = follow(refusal, 0, rows=rows, answers=truth[rows], chances=chances)
    assert read(stated, y=y).unrepresented.sum() == 2000


def test_the_advice_to_name_the_strata_gives_the_true_accuracy(factory):
    called = factory.scores > 0
    differ = called != factory.noisy
    rows = np.r_[np.flatnonzero(differ)[:300], np.flatnonzero(~differ)[:100]]
    with pytest.raises(ValueError, match="strata="):
        cl.evaluate(factory.noisy, called, audit=cl.Audit(rows, factory.y[rows]))
    found = cl.evaluate(factory.noisy, called, audit=cl.Audit(rows, factory.y[rows], strata=differ))
    assert (
        found.loc["accuracy", "low"] < np.mean(called == factory.y) < found.loc["accuracy", "high"]
    )


@pytest.mark.parametrize("design", ["plan", "groups", "by hand", "chances"])
def test_what_was_fitted_to_the_answers_is_not_judged_by_them(factory, design):
    X, y, truth = factory.X[:2000], factory.noisy[:2000], factory.y[:2000]
    groups = np.arange(2000) // 4 if design == "groups" else None
    plan = cl.plan_audit(y, n=200, groups=groups, random_state=0)
    audit = plan.with_labels(truth[plan.rows])
    if design in ("by hand", "chances"):
        chances = np.full(2000, 0.1) if design == "chances" else None
        audit = cl.Audit(plan.rows, audit.labels, probability=chances)
    patched, forest = y.copy(), RandomForestClassifier(30, random_state=0)
    patched[plan.rows] = truth[plan.rows]
    calls = [
        partial(cl.evaluate, y, patched),
        partial(cl.compare_models, y, y, forest.fit(X, patched).predict(X)),
        partial(cl.corrected_curves, y, forest.predict_proba(X)),
    ]
    for call in calls[: 2 if design == "groups" else 3]:
        with pytest.raises(ValueError, match="out-of-fold"):
            call(audit=audit)
    honest = cross_val_predict(forest, X, patched)
    found = cl.evaluate(y, honest, audit=audit).loc["accuracy"]
    assert found["low"] < np.mean(honest == truth) < found["high"]


def test_a_log_of_corrections_is_no_audit(factory):
    log = np.where((factory.y != factory.noisy) & (np.arange(8000) < 1000), factory.y, np.nan)
    with pytest.raises(ValueError, match="verified="):
        cl.estimate_prevalence(factory.noisy, audit=log)


def test_a_mask_is_no_audit(factory):
    with pytest.raises(ValueError, match="not a mask"):
        cl.evaluate(factory.noisy, factory.scores > 0, audit=np.arange(8000) % 20 == 0)
    with pytest.raises(ValueError, match="not a mask"):
        cl.find_label_errors(factory.noisy, factory.scores, verified=np.arange(8000) % 20 == 0)


def test_rows_picked_by_their_weights(factory):
    weights = np.random.default_rng(0).lognormal(size=8000)
    audit = np.where(weights > 5, factory.y, np.nan)
    with pytest.raises(ValueError, match="in sample_weight"):
        cl.evaluate(factory.noisy, factory.scores > 0, audit=audit, sample_weight=weights)


@pytest.mark.parametrize("mistake", ["rows moved", "answers swapped"])
def test_answers_that_say_nothing_of_these_labels(factory, mistake):
    audit = {
        "rows moved": cl.Audit(np.arange(400), factory.y[400:800]),
        "answers swapped": cl.Audit(np.arange(100), 1 - factory.y[:100]),
    }[mistake]
    with pytest.raises(ValueError, match="unrelated to y") as refusal:
        cl.evaluate(factory.noisy, factory.scores > 0, audit=audit)
    read(follow(refusal, 0, a=audit, y=factory.noisy), y=factory.noisy)


@pytest.mark.parametrize("design", ["strata", "probability"])
def test_a_stated_design_does_not_put_the_answers_on_their_rows(factory, design):
    rows = np.random.default_rng(0).permutation(8000)[:400]
    stated = {"strata": factory.noisy, "probability": np.full(8000, 0.05)}[design]
    with pytest.raises(ValueError, match="other rows") as refusal:
        read(audit := cl.Audit(rows, factory.y[rows[::-1]], **{design: stated}), y=factory.noisy)
    assert read(follow(refusal, 0, a=audit), y=factory.noisy).audited.sum() == 400


def test_a_plans_answers_in_the_order_of_the_table(factory):
    plan = cl.plan_audit(factory.noisy, n=300, random_state=0)
    with pytest.raises(ValueError, match="order of the table"):
        cl.estimate_prevalence(factory.noisy, audit=plan.with_labels(factory.y[np.sort(plan.rows)]))


def test_a_worthless_judge_is_not_refused_where_the_answers_are_known_to_be_in_place(factory):
    coin, rows = np.random.default_rng(0).integers(2, size=8000), np.arange(0, 8000, 10)
    plan = cl.plan_audit(coin, n=800, random_state=0)
    bare, column = (
        cl.Audit(rows, factory.y[rows]),
        np.where(np.arange(8000) % 10, np.nan, factory.y),
    )
    for audit in (plan.with_labels(factory.y[plan.rows]), column):
        assert holds(cl.evaluate(coin, coin, audit=audit).loc["accuracy"], 0.5)
    assert holds(cl.estimate_prevalence(coin, audit=bare).loc["all"], factory.y.mean())
    assert cl.evaluate(coin, factory.scores > 0, audit=bare).loc["accuracy", "low"] > 0.8


@pytest.mark.parametrize(
    "index",
    [
        pd.MultiIndex.from_product([range(2), range(4000)]),
        pd.IntervalIndex.from_arrays(np.arange(8000), np.arange(8000) + 5),
        pd.date_range("2020", periods=8000, freq="h"),
    ],
    ids=lambda index: type(index).__name__,
)
def test_other_kinds_of_index_give_no_clue_and_no_trouble(factory, index):
    y = pd.Series(factory.noisy, index)
    plan = cl.plan_audit(y, factory.scores, random_state=0)
    planned, own = plan.with_labels(factory.y[plan.rows]), cl.Audit(np.arange(99), factory.y[:99])
    for labels, audit in [(y.set_axis(np.arange(8000) + 1), planned), (y, own)]:
        assert not cl.evaluate(labels, factory.y, audit=audit).attrs["cautions"]


def test_index_labels_given_as_rows(factory):
    y = pd.Series(factory.noisy).sample(frac=1, random_state=0)
    with pytest.raises(ValueError, match="look like index labels"):
        cl.evaluate(y, y, audit=cl.Audit(np.arange(120), factory.y[:120]))


def test_suspects_are_not_taken_for_index_labels(factory):
    y = pd.Series(factory.noisy, np.random.default_rng(0).permutation(8000))
    rows = PICKS["suspects"](factory)[:100]
    found = cl.find_label_errors(y, factory.scores, verified=cl.Audit(rows, factory.y[rows]))
    assert found["label"].iloc[rows].tolist() == factory.y[rows].tolist()


def sound_audit(trial, rng):
    """Of any design, on a table that drifts and has clusters of uneven size."""
    groups = np.sort(rng.choice(300, 1200, p=rng.dirichlet(np.ones(300))))
    signal = rng.normal(size=300)[groups] + np.linspace(-1, 1, 1200) + rng.normal(size=1200)
    truth = signal > rng.choice([0, 2])
    y = truth ^ (
        rng.random(1200) < np.where(truth, *rng.choice([[0.2, 0.1], [0.2, 0.4], [0.65, 0.03]]))
    )
    columns = {"y": pd.Series(y * 1, rng.permutation(1200)), "y_pred": signal > 1}
    columns |= {"scores": signal.round(rng.choice([0, 5])), "by": groups % 5}
    n, design = rng.choice([40, 150, 700]), trial % 6
    if design < 2:
        by_groups = {"groups": groups} if design else {}
        plan = cl.plan_audit(y, signal, n=n, random_state=rng, **by_groups)
        stopped = np.arange(len(plan.rows)) > rng.choice([n // 2, 1200])
        return plan.with_labels(np.where(stopped, np.nan, truth[plan.rows])), columns
    if design == 2:
        chances = np.minimum(n / 1200 * rng.lognormal(signal / 3 - 0.3, 0.5), 1)
        rows = np.flatnonzero(rng.random(1200) < chances)
        return cl.Audit(rows, truth[rows], probability=chances[rows]), columns
    rows = rng.choice(1200, n, replace=False)
    if design == 3:
        rows = np.flatnonzero(np.isin(groups, rng.choice(300, n // 4, replace=False)))
    return cl.Audit(rows, truth[rows]), columns | ({"groups": groups} if design < 5 else {})


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:.*that speak for")
def test_sound_audits_pass_even_a_hundred_times_sharper_test_of_balance(monkeypatch):
    monkeypatch.setattr(_sample, "BALANCE_RISK", 100 * _sample.BALANCE_RISK)
    rng, refused = np.random.default_rng(0), []
    for trial in range(2400):
        audit, columns = sound_audit(trial, rng)
        try:
            read(audit, **columns)
        except ValueError as refusal:
            refused.append((trial % 6, str(refusal)))
    assert len(refused) <= 2, refused
