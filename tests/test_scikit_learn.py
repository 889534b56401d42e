import numpy as np
import pytest
from sklearn import config_context
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, GroupKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

import corruptlabels as cl


def expected_failures(estimator):
    reason = "Plain weights have no scale. Frequencies are what equal repeated rows."
    return {
        f"check_sample_weight_equivalence_on_{kind}_data": reason for kind in ("dense", "sparse")
    }


def with_checks(*estimators):
    def decorate(test):
        # The checks use tiny and random data, of which the estimators rightly warn.
        for warning in "corruptlabels.CorruptedLabels", "sklearn.exceptions.Convergence":
            test = pytest.mark.filterwarnings(f"ignore::{warning}Warning")(test)
        return parametrize_with_checks(estimators, expected_failed_checks=expected_failures)(test)

    return decorate


@with_checks(
    cl.CorruptedLabelClassifier(LogisticRegression()),
    cl.CorrectedLossClassifier("weighted", noise=cl.Noise("symmetric", rho_pos=0.01)),
)
def test_estimator_checks(estimator, check):
    check(estimator)


@pytest.mark.slow
@with_checks(
    cl.SigmoidNetworkClassifier(l2=(0.01, 0.1), cv=2),
    cl.KernelLogisticRegression(l2=(0.1, 1.0), cv=2),
    cl.CorruptedLabelClassifier(cv=2),
    cl.CorrectedLossClassifier(),
)
def test_estimator_checks_of_models_that_tune_themselves(estimator, check):
    check(estimator)


@pytest.mark.parametrize("inner", ["default", "pipeline"])
def test_weights_and_groups_are_routed_through_a_search(factory, inner):
    X, y = factory.X[:2000], factory.noisy[:2000]
    given = {"sample_weight": 1.0 + np.arange(2000) % 2, "groups": np.arange(2000) // 4}
    with config_context(enable_metadata_routing=True):
        steps = (
            step.set_fit_request(sample_weight=True)
            for step in (StandardScaler(), LogisticRegression())
        )
        clf = cl.CorruptedLabelClassifier(
            None if inner == "default" else make_pipeline(*steps), cv=2, random_state=0
        )
        clf.set_fit_request(sample_weight=True, groups=True)
        known = cl.Noise("flip", rho_pos=0.2, rho_neg=0.05)
        scoring = cl.corrected_scorer("f1", noise=known).set_score_request(sample_weight=True)
        grid = {"corruptedlabelclassifier__metric": ["balanced_accuracy"]}
        search = GridSearchCV(
            make_pipeline(clf), grid, scoring=scoring, cv=GroupKFold(2), error_score="raise"
        ).fit(X, y, **given)
        direct = clf.set_params(metric="balanced_accuracy").fit(X, y, **given)
    np.testing.assert_array_equal(search.predict_proba(X), direct.predict_proba(X))
    assert "2,000 rows, effective sample size" in repr(direct.noise_)


def test_progress_is_shown_only_on_request(factory, capsys):
    for progress in (False, True):
        cl.CorruptedLabelClassifier(cv=2, progress=progress).fit(
            factory.X[:500], factory.noisy[:500]
        )
        assert ("2/2" in capsys.readouterr().err) == progress
