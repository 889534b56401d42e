"""Reports are written once, for any source of true counts."""

import numpy as np
import pytest
from sklearn import metrics

import corruptlabels as cl
from corruptlabels._audit._new_rows import TrueCounts
from corruptlabels._core._numbers import Draws
from corruptlabels._core._reports import Notes
from corruptlabels._evaluate._evaluation import report_metrics
from corruptlabels._evaluate._sources import FaceValue, Population
from corruptlabels._inputs._table import read_table


class Oracle:
    """A source that the package has never heard of. It knows every true label."""

    assumes_random_errors = measures_flip_rates = False

    def __init__(self, y, truth, **columns):
        self.table = read_table(cl.Noise("flip"), None, y=y, **columns)
        self.true = FaceValue(read_table(cl.Noise("flip"), None, y=truth, **columns))
        self.population, self.notes = Population(), Notes(["The oracle is right."])

    def true_counts(self, sets):
        counts = self.true.true_counts(sets)
        return TrueCounts(*(Draws.around(each.estimate, each.stacked) for each in counts))

    def at_each_score(self, name):
        return self.true.at_each_score(name)

    def at_each_row(self, sets):
        return self.true.at_each_row(sets)

    def rough_above(self, name):
        return np.inf


def test_a_new_source_gets_the_whole_report(factory):
    called = factory.scores > 0
    oracle = Oracle(factory.noisy, factory.y, y_pred=called, scores=factory.scores)
    found = report_metrics(oracle, 0.95)
    assert found.loc["f1", "estimate"] == pytest.approx(metrics.f1_score(factory.y, called))
    assert found.loc["f1", "observed"] == pytest.approx(metrics.f1_score(factory.noisy, called))
    true_auc = metrics.roc_auc_score(factory.y, factory.scores)
    assert found.loc["auc", "estimate"] == pytest.approx(true_auc)
    assert found.attrs["assumes"] == ("The oracle is right.",)


def test_an_estimate_says_what_was_given_and_whether_the_rest_is_identified(factory):
    known = cl.Noise("flip", rho_neg=0.1)
    found = cl.estimate_noise(factory.noisy, factory.scores, noise=known)
    assert found.known == known and found.identified
    with pytest.warns(cl.CorruptedLabelsWarning, match="no detectable signal"):
        assert not cl.estimate_noise(factory.noisy, factory.X[:, 1]).identified
