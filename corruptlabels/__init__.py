"""Noise rates and clean classifiers from corrupted binary labels.

The public interface is the names in `__all__`. Modules that begin with an underscore are private.
"""

from . import datasets
from ._classifier import CorruptedLabelClassifier
from ._corruption import Corruption
from ._estimate import NoiseEstimate
from ._experiments import run_experiment
from ._inputs import CorruptedLabelsWarning
from ._intervals import estimate_noise
from ._journal import load_results
from ._label_errors import find_label_errors
from ._losses import CorrectedLossClassifier
from ._models import KernelLogisticRegression, SigmoidNetworkClassifier
from ._noise import Noise
from ._phi import phi, phi_inverse
from ._regret import regret_bound
from ._simulation import flip_labels, sample_case_control, sample_mutual
from ._thresholds import Costs, FBeta, optimal_threshold, tune_threshold

__version__ = "0.1.0"

__all__ = [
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
    "datasets",
    "estimate_noise",
    "find_label_errors",
    "flip_labels",
    "load_results",
    "optimal_threshold",
    "phi",
    "phi_inverse",
    "regret_bound",
    "run_experiment",
    "sample_case_control",
    "sample_mutual",
    "tune_threshold",
]
