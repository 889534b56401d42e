"""Noise rates and clean classifiers from corrupted binary labels.

The public interface is the names in `__all__`. Modules that begin with an underscore are private.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from . import datasets
from ._core import _storage
from ._audit._plans import plan_audit
from ._audit._record import Audit
from ._audit._answers import read_audit
from ._audit._sheets import AuditPlan
from ._core._numbers import CorruptedLabelsWarning
from ._crowd._combined import CombinedLabels
from ._evaluate._audit_size import audit_size
from ._evaluate._coefficients import estimate_coefficients
from ._evaluate._dependence import error_dependence
from ._evaluate._evaluation import corrected_confusion_matrix, corrected_curves, evaluate
from ._evaluate._patterns import error_patterns
from ._evaluate._plots import (
    plot_confusion_matrix,
    plot_leaderboard,
    plot_precision_recall,
    plot_prevalence,
    plot_roc,
)
from ._evaluate._prevalence import estimate_prevalence, leaderboard
from ._evaluate._rates import estimate_noise, noise_by_group
from ._evaluate._selection import compare_models, corrected_scorer, tune_threshold
from ._inputs._columns import Frequencies
from ._inputs._simulation import flip_labels, sample_case_control, sample_mutual
from ._learn._classifier import CorrectedLossClassifier, CorruptedLabelClassifier
from ._learn._combine import combine_labels
from ._learn._corrected_loss import corrected_loss
from ._learn._tuned_models import KernelLogisticRegression, SigmoidNetworkClassifier
from ._learn._wrong_labels import find_label_errors, plan_review
from ._rates._estimate import NoiseEstimate
from ._theory._corruption import Corruption
from ._theory._objectives import Costs, FBeta
from ._theory._phi import phi, phi_inverse
from ._theory._regret import regret_bound
from ._theory._settings import Noise
from ._theory._thresholds import optimal_threshold

# The lab is loaded only on use.
_LAB = ("load_results", "run_experiment")

if TYPE_CHECKING:
    from ._lab._experiments import load_results, run_experiment
else:

    def __getattr__(name: str) -> object:
        if name not in _LAB:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module("._lab._experiments", __name__), name)

    def __dir__() -> list[str]:
        return sorted({*globals(), *_LAB})


__version__ = "0.2.0"

__all__ = [
    "Audit",
    "AuditPlan",
    "CombinedLabels",
    "CorrectedLossClassifier",
    "CorruptedLabelClassifier",
    "CorruptedLabelsWarning",
    "Corruption",
    "Costs",
    "FBeta",
    "Frequencies",
    "KernelLogisticRegression",
    "Noise",
    "NoiseEstimate",
    "SigmoidNetworkClassifier",
    "audit_size",
    "combine_labels",
    "compare_models",
    "corrected_confusion_matrix",
    "corrected_curves",
    "corrected_loss",
    "corrected_scorer",
    "datasets",
    "error_dependence",
    "error_patterns",
    "estimate_coefficients",
    "estimate_noise",
    "estimate_prevalence",
    "evaluate",
    "find_label_errors",
    "flip_labels",
    "leaderboard",
    "load_results",
    "noise_by_group",
    "optimal_threshold",
    "phi",
    "phi_inverse",
    "plan_audit",
    "plan_review",
    "plot_confusion_matrix",
    "plot_leaderboard",
    "plot_precision_recall",
    "plot_prevalence",
    "plot_roc",
    "read_audit",
    "regret_bound",
    "run_experiment",
    "sample_case_control",
    "sample_mutual",
    "tune_threshold",
]

_storage.accept_old_pickles()
