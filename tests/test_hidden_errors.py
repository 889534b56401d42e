"""Without an audit, every result says what the labels cannot show."""

import re

import numpy as np
import pytest
from sklearn import metrics
from sklearn.linear_model import LogisticRegression

import corruptlabels as cl

KNOWN = cl.Noise("flip", rho_pos=0.3, rho_neg=0.1)
NONE = cl.Noise("flip", rho_pos=0.0, rho_neg=0.0)
RESULTS = {
    "estimate": lambda y, s: cl.estimate_noise(y, s),
    "known rates": lambda y, s: cl.estimate_noise(y, s, noise=KNOWN),
    "classifier": lambda y, s: (
        cl.CorruptedLabelClassifier(LogisticRegression()).fit(s[:, None], y).noise_
    ),
    "evaluate": lambda y, s: cl.evaluate(y, s > 0, noise=KNOWN),
    "compare": lambda y, s: cl.compare_models(y, s > 0, s > 1, noise=KNOWN),
    "matrix": lambda y, s: cl.corrected_confusion_matrix(y, s > 0, noise=KNOWN),
    "groups": lambda y, s: cl.noise_by_group(y, s, np.arange(len(y)) % 2),
    "curves": lambda y, s: cl.corrected_curves(y, s, noise=KNOWN).attrs,
    "wrong labels": lambda y, s: cl.find_label_errors(y, s).attrs,
}


@pytest.mark.parametrize("result", RESULTS)
def test_the_blind_spot_and_its_cure_are_named(factory, result):
    text = " ".join(str(RESULTS[result](factory.noisy, factory.scores)).split())
    assert re.search("lower bound on the noise|Errors are random|a best guess", text)
    assert "plan_audit" in text


@pytest.mark.parametrize("setting", ["flip", "symmetric", "pu", "pu_case_control", "mutual"])
def test_finding_no_noise_is_a_caution_that_reaches_the_report(factory, setting):
    by_rule = factory.X @ [1, 0.2] > 1.5
    estimate = cl.estimate_noise(by_rule, factory.scores, noise=setting)
    report = cl.evaluate(by_rule, factory.X[:, 1] > 0, noise=estimate)
    assert "from a rule" in str(estimate.cautions) and "from a rule" in str(
        report.attrs["cautions"]
    )


@pytest.mark.parametrize("metric", ["accuracy", "balanced_accuracy", "precision", "recall", "f1"])
@pytest.mark.parametrize("order", [1, -1])
def test_the_errors_that_reverse_a_verdict_match_a_search(factory, metric, order):
    y, score = factory.y[:60], getattr(metrics, f"{metric}_score")
    a, b = (factory.X[:60] @ [1, 0.3] > 0, factory.X[:60] @ [1, 2] > 0)[::order]
    lead = np.sign(score(y, a) - score(y, b))
    helping = [
        np.flatnonzero(only & (y == (sign * lead > 0)))
        for only, sign in ((a & ~b, 1), (b & ~a, -1))
    ]

    def ends_the_lead(i, j):
        truth = y ^ np.isin(np.arange(60), [*helping[0][:i], *helping[1][:j]])
        return lead * (score(truth, a) - score(truth, b)) < 1e-12

    fewest = min(
        i + j for i, j in np.ndindex(*(len(k) + 1 for k in helping)) if ends_the_lead(i, j)
    )
    found = cl.compare_models(y, a, b, noise=NONE)
    assert found.attrs["errors_to_reverse"][metric] == fewest
    assert f"differ on {np.sum(a != b)} of" in found.attrs["cautions"][0]


def test_an_audit_or_equal_predictions_leave_nothing_to_reverse(factory):
    a, b = factory.scores > 0, factory.scores > 1
    assert not cl.compare_models(factory.noisy, a, b, audit=factory.y).attrs["cautions"]
    same = cl.compare_models(factory.noisy, a, a, noise=KNOWN).attrs
    assert not same["cautions"] and same["errors_to_reverse"]["f1"] is None
