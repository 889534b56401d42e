"""Noise rates and clean classifiers from corrupted binary labels.

The public interface is the names in `__all__`. Modules that begin with an underscore are private.
"""

from . import datasets
from ._audit import Audit
from ._classifier import CorruptedLabelClassifier
from ._corruption import Corruption
from ._curves import (
    corrected_confusion_matrix,
    corrected_curves,
    plot_confusion_matrix,
    plot_precision_recall,
    plot_roc,
)
from ._dependence import error_dependence
from ._estimate import NoiseEstimate
from ._evaluation import evaluate
from ._experiments import run_experiment
from ._groups import noise_by_group
from ._inputs import CorruptedLabelsWarning
from ._intervals import estimate_noise
from ._journal import load_results
from ._label_errors import find_label_errors
from ._losses import CorrectedLossClassifier
from ._models import KernelLogisticRegression, SigmoidNetworkClassifier
from ._noise import Noise
from ._phi import phi, phi_inverse
from ._planning import audit_size, plan_audit
from ._regret import regret_bound
from ._selection import compare_models, corrected_scorer
from ._sheets import AuditPlan, read_audit
from ._simulation import flip_labels, sample_case_control, sample_mutual
from ._thresholds import Costs, FBeta, optimal_threshold, tune_threshold

__version__ = "0.1.0"

__all__ = [
    "Audit",
    "AuditPlan",
    "CorrectedLossClassifier",
    "CorruptedLabelClassifier",
    "CorruptedLabelsWarning",
    "Corruption",
    "Costs",
    "FBeta",
    "KernelLogisticRegression",
    "Noise",
    "NoiseEstimate",
    "SigmoidNetworkClassifier",
    "audit_size",
    "compare_models",
    "corrected_confusion_matrix",
    "corrected_curves",
    "corrected_scorer",
    "datasets",
    "error_dependence",
    "estimate_noise",
    "evaluate",
    "find_label_errors",
    "flip_labels",
    "load_results",
    "noise_by_group",
    "optimal_threshold",
    "phi",
    "phi_inverse",
    "plan_audit",
    "plot_confusion_matrix",
    "plot_precision_recall",
    "plot_roc",
    "read_audit",
    "regret_bound",
    "run_experiment",
    "sample_case_control",
    "sample_mutual",
    "tune_threshold",
]
