"""Ranks and differences that hold all at once, also over several looks and aimed rounds."""

from itertools import pairwise
from typing import NamedTuple

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from scipy import stats

import corruptlabels as cl


class Contest(NamedTuple):
    y: np.ndarray
    truth: np.ndarray
    system: np.ndarray
    question: np.ndarray
    rates: np.ndarray

    def audit(self, n, seed, **how):
        plan = cl.plan_audit(self.y, n=n, by=self.system, random_state=seed, **how)
        return plan.with_labels(self.truth[plan.rows])

    def board(self, audit, **how):
        return cl.leaderboard(self.y, by=self.system, audit=audit, **how)

    def holds(self, board):
        """Whether each range takes in every place that its system has a share of."""
        above, board = self.rates[:, None] > self.rates, board.sort_index()
        first, last = 1 + above.sum(axis=0), len(above) - above.sum(axis=1)
        return bool(np.all((board["rank_low"] <= first) & (last <= board["rank_high"])))


def contest(rates, lenient=0.15, harsh=0.05, questions=400, shared=0.0, judges=1, seed=0):
    """The true rates are exact. `shared` is the part of the luck that goes with the question."""
    rng, size = np.random.default_rng(seed), len(rates)
    question, system = np.divmod(np.arange(size * questions), size)

    def luck():
        own = rng.normal(size=len(system))
        return shared**0.5 * rng.normal(size=questions)[question] + (1 - shared) ** 0.5 * own

    rank = pd.Series(luck()).groupby(system).rank().to_numpy()
    truth = rank <= np.round(np.multiply(rates, questions))[system]
    wrong = np.where(truth, harsh, np.broadcast_to(lenient, size)[system])
    y = np.column_stack([truth ^ (stats.norm.cdf(luck()) < wrong) for _ in range(judges)])
    exact = np.bincount(system, truth) / questions
    return Contest(y.squeeze(), truth, system, question, exact)


def in_order(board):
    return (board["rank_low"] - 1).sum()


FIVE = contest([0.2, 0.5, 0.52, 0.7, 0.9], lenient=[0.7, 0.1, 0.1, 0.1, 0.1])
AUDIT = FIVE.audit(500, 0)
useless_judge = pytest.mark.filterwarnings("ignore:The audit's answers look unrelated")


def test_the_favoured_system_goes_to_its_true_place():
    board = FIVE.board(AUDIT)
    assert list(board) == ["observed", "estimate", "low", "high", "rank_low", "rank_high"]
    assert board["observed"].rank(ascending=False)[0] == 2
    assert board.loc[0, ["rank_low", "rank_high"]].tolist() == [5, 5]
    assert board["estimate"].is_monotonic_decreasing and FIVE.holds(board)
    assert pd.Series(range(1, 6), board.index).between(board["rank_low"], board["rank_high"]).all()


def test_it_agrees_with_the_rates_and_is_never_narrower():
    board, pairs = FIVE.board(AUDIT), FIVE.board(AUDIT, pairs=True)
    how = {"by": FIVE.system, "audit": AUDIT}
    rates = cl.estimate_prevalence(FIVE.y, **how).loc[board.index]
    leads = cl.estimate_prevalence(FIVE.y, baseline=0, **how)
    for together, alone in ((board, rates), (pairs.xs(0, level=1).loc[leads.index], leads)):
        np.testing.assert_allclose(together.iloc[:, :2], alone.iloc[:, :2])
        assert (together["low"] <= alone["low"]).all() and (together["high"] >= alone["high"]).all()
        assert (together["high"] - together["low"]).sum() > 1.1 * (alone.high - alone.low).sum()


def test_the_ranks_are_those_of_the_ordered_pairs():
    board, pairs = FIVE.board(AUDIT), FIVE.board(AUDIT, pairs=True)
    assert len(pairs) == 10 and (pairs["estimate"] >= 0).all()
    assert pairs["ordered"][pairs["low"] > 0].all()
    beaten, beats = (
        pairs["ordered"].groupby(level=side).sum().reindex(board.index, fill_value=0)
        for side in ("baseline", "level")
    )
    assert board["rank_low"].eq(1 + beaten).all() and board["rank_high"].eq(5 - beats).all()


@useless_judge
def test_with_a_useless_judge_and_many_answers_the_intervals_are_tukeys():
    world = contest([0.5] * 6, lenient=0.5, harsh=0.5, questions=20_000)
    pairs = world.board(world.audit(6000, 0), pairs=True, population=False)
    error = np.sqrt(0.25 * (1 / 1000 - 1 / 20_000))
    tukey = 2 * stats.studentized_range.ppf(0.95, 6, np.inf) * error
    np.testing.assert_allclose(pairs["high"] - pairs["low"], tukey, rtol=0.03)


def test_for_the_population_two_systems_get_the_paired_t_interval():
    world = contest([0.6, 0.65], shared=0.9)
    how = {"population": True, "pairs": True}
    paired = world.board(world.truth * 1, groups=world.question, **how).iloc[0]
    exact = stats.ttest_rel(1.0 * world.truth[1::2], 1.0 * world.truth[::2]).confidence_interval()
    np.testing.assert_allclose(paired[["low", "high"]].astype(float), exact, atol=0.007)
    assert paired["ordered"] and not world.board(world.truth * 1, **how)["ordered"].item()


def test_known_rates_rank_and_unstated_assumptions_do_not():
    world = contest([0.2, 0.5, 0.8], questions=2000)
    known = cl.leaderboard(
        world.y, by=world.system, noise=cl.Noise("flip", rho_pos=0.05, rho_neg=0.15)
    )
    assert known["rank_low"].tolist() == known["rank_high"].tolist() == [1, 2, 3]
    assert "favours" in known.attrs["cautions"][0]
    scores = np.random.default_rng(0).normal(4 * world.truth)
    assert in_order(cl.leaderboard(world.y, by=world.system, noise="flip", scores=scores)) == 0


def test_a_system_without_answers_may_have_any_rank():
    rows = np.flatnonzero(FIVE.system != 2)[::2]
    board = FIVE.board(cl.Audit(rows, FIVE.truth[rows], strata=FIVE.system))
    assert board.loc[2].tolist()[2:] == [0, 1, 1, 5]


@pytest.mark.parametrize("pairs", [False, True])
def test_a_system_without_weight_changes_nothing_for_the_others(pairs):
    kept = FIVE.system != 2
    board = FIVE.board(FIVE.truth * 1, sample_weight=1.0 * kept, pairs=pairs)
    alone = cl.leaderboard(
        FIVE.y[kept], by=FIVE.system[kept], audit=FIVE.truth[kept] * 1, pairs=pairs
    )
    assert board.index.equals(alone.index) and "no weight: [2]" in board.attrs["cautions"][-1]
    np.testing.assert_allclose(board.astype(float), alone.astype(float), atol=0.01)
    with pytest.raises(ValueError, match="Fewer than two systems"):
        FIVE.board(FIVE.truth * 1, sample_weight=1.0 * (FIVE.system == 2))


def test_blanks_that_hide_a_tie_do_not_break_it():
    """The checker skips one system's successes and the other's failures."""
    world = contest([0.5, 0.5], questions=2000)
    plan = cl.plan_audit(world.y, n=2000, by=world.system, random_state=0)
    hard = (world.truth == world.system) & (np.random.default_rng(1).random(4000) < 0.3)
    answers = np.where(hard, np.nan, world.truth)[plan.rows]
    assert in_order(world.board(plan.with_labels(answers))) == 0


def test_words_and_an_index_are_read_as_elsewhere():
    words = pd.Series(np.where(FIVE.y, "pass", "fail"), np.arange(2000)[::-1])
    names = pd.Series(np.array(["all", "$b$", "<c>", "d", "e"])[FIVE.system], words.index)
    truth = pd.Series(np.where(FIVE.truth, "pass", "fail"), words.index).iloc[AUDIT.rows]
    audit = cl.Audit(AUDIT.rows, truth, strata=AUDIT.strata)
    best, worst = (
        cl.leaderboard(words, by=names, audit=audit, pos_label=k) for k in ("pass", "fail")
    )
    assert best.index[0] == worst.index[-1] == "e" and "&lt;c&gt;" in best._repr_html_()
    np.testing.assert_allclose(best["estimate"], 1 - worst["estimate"][::-1], atol=1e-6)


@pytest.mark.parametrize("looks", [0, -1, 2.5, "5", None])
def test_looks_must_be_a_count(looks):
    for call in (cl.leaderboard, cl.estimate_prevalence):
        with pytest.raises(ValueError, match="looks must be a whole number"):
            call(FIVE.y, by=FIVE.system, audit=AUDIT, looks=looks)


@useless_judge
def test_many_looks_keep_widening_the_interval_as_a_normal_one_would():
    world = contest([0.5], lenient=0.5, harsh=0.5, questions=40_000)
    audit = world.audit(2000, 0)
    for looks in (1, 5, 100, 10_000):
        found = cl.estimate_prevalence(world.y, audit=audit, looks=looks).loc["all"]
        normal = 2 * stats.norm.isf(0.025 / looks) * np.sqrt(0.25 * (1 / 2000 - 1 / 40_000))
        assert 0.95 < (found["high"] - found["low"]) / normal < (1.06 if looks <= 5 else 1.3)


def test_thirty_systems_are_drawn_whole_and_without_overlap():
    world = contest(np.linspace(0.2, 0.9, 30), questions=200)
    board = world.board(world.audit(1500, 0)).rename(lambda k: f"{k:x>60}")
    ax = cl.plot_leaderboard(board)
    ax.figure.canvas.draw()
    ranks = ax.figure.axes[1]
    spans = [(bar.get_x() + 0.5, bar.get_x() + bar.get_width() - 0.5) for bar in ranks.patches]
    np.testing.assert_allclose(spans, board[["rank_low", "rank_high"]])
    assert ax.bbox.width > 2 * ax.figure.dpi
    for panel in (ax, ranks):
        boxes = [label.get_window_extent() for label in panel.get_yticklabels()]
        assert all(upper.y0 > lower.y1 for upper, lower in pairwise(boxes))
        assert all(box.x0 >= 0 and box.x1 <= ax.figure.bbox.x1 for box in boxes)
    pairs = FIVE.board(AUDIT, pairs=True)
    assert cl.plot_prevalence(pairs).get_yticklabels()[0].get_text() == "4 \N{MINUS SIGN} 3"
    with pytest.raises(TypeError, match="without pairs=True"):
        cl.plot_leaderboard(pairs)
    plt.close("all")


@pytest.mark.parametrize("paired", [False, True])
def test_a_round_goes_to_the_open_ranks(paired):
    world = contest([0.1, 0.48, 0.5, 0.9], questions=3000)
    how = {"groups": world.question} if paired else {}
    first = world.audit(400, 0, **how)
    for focus in (world.board(first), [1, 2]):
        plan = cl.plan_audit(
            world.y, n=600, by=world.system, after=first, focus=focus, random_state=1, **how
        )
        drawn = np.bincount(world.system[plan.rows], minlength=4)
        assert abs(drawn.sum() - 600) <= 2 and drawn[[1, 2]].min() > 280
        assert not set(plan.rows) & set(first.rows)
        if paired:
            assert set(np.bincount(world.question[plan.rows])) == {0, 2}


def test_a_round_spills_over_when_the_focus_has_too_few_rows():
    drawn = np.bincount(FIVE.system[FIVE.audit(900, 1, after=AUDIT, focus=[1, 2]).rows])
    assert drawn.sum() == 1400 and drawn[[1, 2]].min() > 395


@pytest.mark.parametrize(
    ("how", "message"),
    [
        ({"focus": [1]}, "pass by= too"),
        ({"focus": [1, "x"], "by": FIVE.system}, "'x', which is not a system"),
        ({"focus": [], "by": FIVE.system}, "nothing to aim at"),
        (
            {"focus": FIVE.board(FIVE.truth * 1, population=False), "by": FIVE.system},
            "nothing to aim at",
        ),
        ({"focus": FIVE.board(AUDIT, pairs=True), "by": FIVE.system}, "without pairs=True"),
    ],
)
def test_a_bad_focus_is_explained(how, message):
    with pytest.raises(ValueError, match=message):
        cl.plan_audit(FIVE.y, **how)


def test_a_mask_is_not_taken_for_the_systems_0_and_1():
    for focus in (FIVE.board(AUDIT)["rank_high"] > 3, {3: 1, 4: 0}):
        with pytest.raises(TypeError, match="focus must name systems"):
            cl.plan_audit(FIVE.y, by=FIVE.system, focus=focus)


def test_thinly_audited_systems_do_not_spoil_the_estimates_of_those_in_focus():
    world = contest(np.linspace(0.3, 0.8, 6), questions=1500)
    found = [
        world.board(world.audit(400, seed, focus=[0, 1]))["estimate"][[0, 1]] for seed in range(12)
    ]
    assert np.sqrt(np.mean((np.array(found) - world.rates[:2]) ** 2)) < np.sqrt(0.25 / 200)


def test_a_size_needs_one_question():
    for how in ({}, {"width": 0.1, "difference": 0.1}):
        with pytest.raises(TypeError, match="either width=, or difference="):
            cl.audit_size(FIVE.y, by=FIVE.system, **how)
    for how in ({}, {"by": FIVE.system, "focus": [1]}):
        with pytest.raises(ValueError, match="at least two"):
            cl.audit_size(FIVE.y, difference=0.1, **how)


@useless_judge
def test_with_a_useless_judge_the_size_is_the_textbook_one():
    world = contest([0.5, 0.5], lenient=0.5, harsh=0.5, questions=50_000)
    each = 2 * 0.25 * (stats.norm.isf(0.025) + stats.norm.isf(0.2)) ** 2 / 0.05**2
    each /= 1 + each / 50_000
    more = cl.audit_size(world.y, by=world.system, difference=0.05, after=world.audit(600, 0))
    np.testing.assert_allclose(600 + more, 2 * each, rtol=0.1)


@pytest.mark.slow
@pytest.mark.parametrize("paired", [False, True])
def test_the_forecast_size_tells_two_systems_apart_four_times_in_five(paired):
    source, told = contest([0.3, 0.6, 0.63, 0.8], questions=10_000, shared=0.6 * paired), []
    how = {"focus": [1, 2], "groups": source.question if paired else None}
    for seed in range(100):
        rows = 4 * np.random.default_rng(seed).integers(10_000, size=10_000)[source.question]
        rows += source.system  # new questions each time, since the difference is about those
        world = source._replace(y=source.y[rows], truth=source.truth[rows])
        first = world.audit(800, seed, groups=how["groups"])
        more = cl.audit_size(world.y, by=world.system, difference=0.03, after=first, **how)
        audit = world.audit(more, seed + 100, after=first, **how)
        board = world.board(audit, pairs=True, groups=how["groups"])
        told.append(board["ordered"].get((2, 1), False))
    assert 0.75 < np.mean(told) < 0.99


HALF = np.arange(12) < 6
TIES = {
    "a useless judge": (contest([0.5] * 12, lenient=0.45, harsh=0.45), 240),
    "six answers each": (contest([0.5] * 20, lenient=0.3, harsh=0.3), 120),
    "half are favoured": (contest([0.5] * 12, lenient=0.4 * HALF, harsh=0), 300),
    "one is favoured": (contest([0.5] * 3, lenient=[0.14, 0, 0], harsh=0), 150),
    "two clusters": (contest(0.5 + 0.4 * HALF, lenient=0.6), 600),
    "a large audit": (contest([0.6] * 6, lenient=np.arange(6) / 10, questions=2000), 3000),
}


@pytest.mark.slow
@pytest.mark.parametrize("name", TIES)
@useless_judge
def test_tied_systems_are_seldom_put_in_order(name):
    world, n = TIES[name]
    runs = [world.board(world.audit(n, seed)) for seed in range(300)]
    assert np.mean([*map(world.holds, runs)]) >= 0.925
    rates = [
        pd.Series(world.rates).between(*k.sort_index()[["low", "high"]].T.values) for k in runs
    ]
    assert np.all(rates, axis=1).mean() >= 0.925


@pytest.mark.slow
def test_every_difference_holds_with_several_judges_and_gaps():
    world = contest(
        [0.3, 0.5, 0.5, 0.6, 0.9], lenient=[0.6, 0.3, 0.1, 0.1, 0.1], judges=3, shared=0.5
    )
    gaps = (
        np.random.default_rng(1).random(world.y.shape)
        < np.where(world.system == 1, 0.7, 0.1)[:, None]
    )
    world, held = world._replace(y=np.where(gaps, np.nan, world.y)), []
    for seed in range(300):
        pairs = world.board(world.audit(250, seed), pairs=True, groups=world.question)
        true = [world.rates[j] - world.rates[k] for j, k in pairs.index]
        held.append(
            [np.all((pairs.low <= true) & (true <= pairs.high)), (pairs.high - pairs.low).mean()]
        )
    covers, width = np.mean(held, axis=0)
    assert covers >= 0.925 and width < 0.35


@pytest.mark.slow
@useless_judge
def test_pairing_pays():
    world = contest(np.linspace(0.4, 0.7, 6), lenient=0.4, harsh=0.3, shared=0.85)
    alone = [world.board(world.audit(600, seed)) for seed in range(60)]
    how = {"groups": world.question}
    told = [world.board(world.audit(600, seed), **how) for seed in range(60)]
    paired = [world.board(world.audit(600, seed, **how), **how) for seed in range(60)]
    none, some, most = (np.mean([*map(in_order, boards)]) for boards in (alone, told, paired))
    assert none < some and most > 1.3 * none
    assert np.mean([*map(world.holds, paired)]) >= 0.95


@pytest.mark.slow
@useless_judge
def test_looks_keep_the_guarantee_for_one_who_stops_when_pleased():
    world, fooled = contest([0.5] * 3, lenient=0.4, harsh=0.3, questions=3000), []
    for seed in range(250):
        rng, audit, looks = np.random.default_rng(seed), None, []
        for n in (60, 60, 200, 600, 2000):
            audit = world.audit(n, rng, after=audit)
            rate = cl.estimate_prevalence(world.y, audit=audit, looks=5).loc["all"]
            boards = (world.board(audit, looks=k) for k in (1, 5))
            looks.append([*map(in_order, boards), not rate["low"] <= 0.5 <= rate["high"]])
        fooled.append(np.any(looks, axis=0))
    careless, ranks, rate = np.mean(fooled, axis=0)
    assert careless > 0.1 and ranks <= 0.07 and rate <= 0.07


@pytest.mark.slow
@pytest.mark.parametrize("paired", [False, True])
def test_aimed_rounds_keep_the_estimates_and_the_ranks(paired):
    """The best system is on the edge of being settled, where the aim depends most on its luck."""
    world = contest([0.2, 0.5, 0.5, 0.68], lenient=0.3, harsh=0.1, questions=2000, shared=0.3)
    how, errors, held = {"groups": world.question} if paired else {}, [], []
    for seed in range(300):
        rng, audit, boards = np.random.default_rng(seed), None, [None]
        for _ in range(2):
            open_ranks = audit and in_order(boards[-1]) < 6
            audit = world.audit(
                400, rng, after=audit, focus=boards[-1] if open_ranks else None, **how
            )
            boards.append(world.board(audit, looks=2, **how))
        errors.append(boards[-1]["estimate"].sort_index() - world.rates)
        held.append(all(map(world.holds, boards[1:])))
    assert np.mean(held) >= 0.925
    assert abs(np.mean(errors, axis=0)).max() < 0.015  # a small-area estimate is shrunk a little
    assert abs(np.mean(errors, axis=0)[3]) < 0.006
