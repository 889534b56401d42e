import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.utils.estimator_checks import parametrize_with_checks

import corruptlabels as cl


# The checks use tiny and random data, of which the estimators rightly warn.
@pytest.mark.filterwarnings("ignore::corruptlabels.CorruptedLabelsWarning")
@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@parametrize_with_checks(
    [
        cl.SigmoidNetworkClassifier(l2=(0.01, 0.1), cv=2),
        cl.KernelLogisticRegression(l2=(0.1, 1.0), cv=2),
        cl.CorruptedLabelClassifier(cv=2),
        cl.CorruptedLabelClassifier(LogisticRegression()),
        cl.CorrectedLossClassifier(),
        cl.CorrectedLossClassifier("weighted", noise=cl.Noise("symmetric", rho_pos=0.01)),
    ]
)
def test_estimator_checks(estimator, check):
    check(estimator)
