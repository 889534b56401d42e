"""A slice of the coverage study: each quantity's coverage, width and bias."""

import numpy as np
import pytest

import corruptlabels as cl
from corruptlabels._lab import _calls, _coverage
from corruptlabels._lab._commands import main

TRIALS = 40
# At a true 95%, one quantity falls below this in 40 trials about once in 1,400 times.
LEAST_COVERAGE = 0.82


@pytest.mark.parametrize(
    ("scenario", "call", "rows", "widest"),
    [
        ("flips", "noise_by_group", 5000, 0.12),
        ("rare and faint, PU", "estimate_noise", 5000, 0.95),
        ("earlier audit", "evaluate", 5000, 0.25),
        ("survey weights", "CorruptedLabelClassifier", 5000, 0.3),
        ("skewed weights", "estimate_noise", 5000, 0.45),
        ("known rates", "CorrectedLossClassifier", 5000, 0.04),
        ("known rates, 0.1% positive", "evaluate", 20_000, 0.7),
        ("known rates, skewed weights", "corrected_confusion_matrix", 5000, 0.08),
        ("plan", "evaluate", 20_000, 0.05),
        ("plan for A", "compare_models", 5000, 0.15),
        ("plan, a rule", "corrected_curves", 500, 1.0),
        ("plan, nearly clean", "evaluate", 5000, 0.12),
        ("plan, amounts", "evaluate", 5000, 0.12),
        ("a judge", "estimate_noise", 5000, 0.32),
        ("a judge, nearly right", "estimate_prevalence", 5000, 0.09),
        ("twenty judges, plan", "estimate_prevalence", 5000, 0.14),
        ("a favoured level", "estimate_prevalence", 5000, 0.45),
        ("a favoured level", "noise_by_group", 5000, 0.42),
        ("rounds", "estimate_prevalence", 2000, 0.11),
        ("whole conversations", "evaluate", 5000, 0.36),
        ("conversations, single rows", "estimate_prevalence", 1250, 0.22),
        ("whole items, paired", "estimate_prevalence", 1250, 0.26),
    ],
)
def test_intervals_hold_and_are_narrow(scenario, call, rows, widest):
    cells = _coverage.measure_coverage(scenario, call, rows, TRIALS)
    assert (cells["covers"] >= LEAST_COVERAGE).all() and not cells["refused"].any()
    assert (cells["width"] < widest).all()
    assert (cells["error"] < cells["width"] / 2).all()


def test_a_large_audit_of_whole_groups_is_not_biased():
    cells = _coverage.measure_coverage("whole conversations", "evaluate", 50_000, 30)
    assert (cells["bias"].abs() < cells["width"] / 8).all()


def test_a_class_without_the_heaviest_answers_is_not_too_certain():
    """With one heavy answer, the interval is about as wide as the estimator's own spread."""
    weight = np.r_[30.0, np.ones(9999)]
    truth = np.arange(10_000) % 10 == 5  # the heavy row is negative, and could as well be positive
    audit = cl.Audit(np.arange(200), truth[:200])
    y = np.arange(10_000) >= 9990
    with pytest.warns(cl.CorruptedLabelsWarning):
        prior = cl.evaluate(y, y, audit=audit, sample_weight=weight).loc["prior"]
    spread = np.sqrt(0.1 * 0.9 * (weight[:200] ** 2).sum()) / weight[:200].sum()
    assert 3 * spread < prior["high"] - prior["low"] < 5 * spread


def test_the_study_sees_a_failure_and_its_caution(monkeypatch):
    def rule():
        return _coverage.measure_coverage("a rule, no audit", "estimate_noise", 5000, 10)

    assert (rule()["covers"] == 1).all()
    monkeypatch.setattr(_calls, "stated", lambda case: {"assume_random": True})
    cell = rule().loc["rho_pos"]
    assert (cell["covers"], cell["silent"]) == (0, 0) and "no noise" in cell["caution"]


def test_the_command_writes_a_results_file(tmp_path, monkeypatch):
    few = {"flips": (_coverage.Scenario(sizes=(500,)), ["estimate_noise"])}
    monkeypatch.setattr(_coverage, "SCENARIOS", few)
    main(["coverage", str(tmp_path / "cells.jsonl"), "--repeats", "2", "--jobs", "1"])
    cells = cl.load_results(tmp_path / "cells.jsonl")
    assert set(cells["function"]) == {"evaluate", "estimate_noise"} and cells["trials"].min() >= 2
