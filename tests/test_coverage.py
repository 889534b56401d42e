"""A slice of the coverage study: each quantity's coverage, width and bias."""

import numpy as np
import pytest

import corruptlabels as cl
from corruptlabels._lab import _coverage
from corruptlabels._lab._commands import main


@pytest.mark.parametrize(
    ("scenario", "call", "rows", "width"),
    [
        ("flips", "noise_by_group", 5000, 0.07),
        ("rare and faint, PU", "estimate_noise", 5000, 0.58),
        ("earlier audit", "evaluate", 5000, 0.13),
        ("earlier audit", "evaluate", 50_000, 0.04),
        ("survey weights", "CorruptedLabelClassifier", 5000, 0.09),
        ("skewed weights", "estimate_noise", 5000, 0.21),
        ("known rates", "CorrectedLossClassifier", 5000, 0.03),
        ("known rates, 0.1% positive", "evaluate", 20_000, 0.26),
        ("known rates, skewed weights", "corrected_confusion_matrix", 5000, 0.07),
        ("plan", "evaluate", 20_000, 0.03),
        ("plan for A", "compare_models", 5000, 0.076),
        ("plan, a rule", "corrected_curves", 500, 0.32),
        ("plan, nearly clean", "evaluate", 5000, 0.052),
        ("plan, amounts", "evaluate", 5000, 0.088),
        ("a judge", "estimate_noise", 5000, 0.21),
        ("a judge, nearly right", "estimate_prevalence", 5000, 0.082),
        ("twenty judges, plan", "estimate_prevalence", 5000, 0.13),
        ("a favoured level", "estimate_prevalence", 5000, 0.42),
        ("a favoured level", "noise_by_group", 5000, 0.36),
        ("rounds", "estimate_prevalence", 2000, 0.11),
        ("whole conversations", "evaluate", 5000, 0.19),
        ("conversations, single rows", "estimate_prevalence", 1250, 0.2),
        ("whole items, paired", "estimate_prevalence", 1250, 0.225),
        ("ties", "estimate_prevalence", 5000, 0.1),
        ("grades, a few worthless", "estimate_prevalence", 2000, 0.19),
        ("plan, PU", "estimate_coefficients", 5000, 0.36),
    ],
)
@pytest.mark.slow
def test_intervals_hold_and_are_narrow(scenario, call, rows, width):
    """A quantity that looks short after 100 trials gets up to 800."""
    cells = _coverage.measure_coverage(scenario, call, rows, 100, doublings=3)
    assert cells["silent"].max() <= 0.08 and not cells["refused"].any()
    assert cells["covers"].min() >= 0.9 and cells["covers"].mean() >= 0.935
    assert cells["width"].mean() < width
    assert (cells["error"] < cells["width"] / 2).all()


@pytest.mark.slow
def test_a_large_audit_of_whole_groups_is_not_biased():
    cells = _coverage.measure_coverage("whole conversations", "evaluate", 50_000, 30)
    assert (cells["bias"].abs() < cells["width"] / 8).all()


@pytest.mark.filterwarnings("ignore::corruptlabels.CorruptedLabelsWarning")
@pytest.mark.parametrize("positive", [False, True])
def test_one_heavy_answer_misleads_neither_way(positive):
    weight, truth = np.r_[30.0, np.ones(9999)], np.r_[positive, np.arange(9999) % 10 == 5]
    audit, y = cl.Audit(np.arange(200), truth[:200]), np.zeros(10_000, bool)
    prior = cl.evaluate(y, y, audit=audit, sample_weight=weight).loc["prior"]
    assert prior["low"] < np.average(truth, weights=weight) < prior["high"] < prior["low"] + 0.45


def test_the_study_sees_a_failure_and_its_caution(monkeypatch):
    def rule():
        return _coverage.measure_coverage("a rule, no audit", "estimate_noise", 5000, 10)

    assert (rule()["covers"] == 1).all()
    monkeypatch.setattr(_coverage, "state_assumption", lambda case: {"assume_random": True})
    cell = rule().loc["rho_pos"]
    assert (cell["covers"], cell["silent"]) == (0, 0) and "no noise" in cell["caution"]


def test_the_command_writes_a_results_file(tmp_path, monkeypatch):
    few = {"flips": (_coverage.Scenario(sizes=(500,)), ["estimate_noise"])}
    monkeypatch.setattr(_coverage, "SCENARIOS", few)
    main(["coverage", str(tmp_path / "cells.jsonl"), "--repeats", "2", "--jobs", "1"])
    cells = cl.load_results(tmp_path / "cells.jsonl")
    assert set(cells["function"]) == {"evaluate", "estimate_noise"} and cells["trials"].min() >= 2
