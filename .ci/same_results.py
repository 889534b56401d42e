"""Check that the working tree gives the same seeded results as a commit, in every public call.

    python .ci/same_results.py [COMMIT]

Run it after a change that should move no result. Numbers must agree to nine digits, and printed
text and warnings must agree exactly.
"""

import io
import json
import os
import subprocess
import sys
import tarfile
import tempfile
import warnings
from collections.abc import Callable, Iterator
from difflib import unified_diff
from functools import partial
from pathlib import Path
from typing import Any, TypeAlias

import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
from matplotlib import pyplot as plt
from matplotlib.axes import Axes
from sklearn.linear_model import LogisticRegression

import corruptlabels as cl

ROOT = Path(__file__).parents[1]
Calls: TypeAlias = Iterator[tuple[str, Callable[[], Any]]]

ROWS = 600
RNG = np.random.default_rng(0)
TRUTH = (RNG.random(ROWS) < 0.4).astype(int)
X = RNG.normal(size=(ROWS, 3)) + np.outer(TRUTH, [3, 1, 0])
SCORES, WEAK = X[:, 0], X[:, 1]
PREDICTED = (SCORES > 1.5).astype(int)
Y = TRUTH ^ (RNG.random(ROWS) < np.where(TRUTH, 0.2, 0.1))
PU = TRUTH & (RNG.random(ROWS) < 0.5)
VOTES = pd.DataFrame({f"by {k}": TRUTH ^ (RNG.random(ROWS) < k / 20) for k in range(2, 7)})
GAPS = VOTES.mask(RNG.random(VOTES.shape) < 0.2)
SYSTEM, ITEM = np.arange(ROWS) % 3, np.arange(ROWS) // 3
WEIGHT, COUNTS = RNG.gamma(2, size=ROWS), RNG.integers(1, 5, ROWS)
TABLE = pd.DataFrame(X, columns=["a", "b", "c"]).assign(
    town=[f"town {k % 7}" for k in range(ROWS)],
    note=[f"word{k % 11} and word{k % 5 + 11 * label}" for k, label in enumerate(TRUTH)],
)
DRAWN = RNG.choice(ROWS, 120, replace=False)
AUDIT = cl.Audit(DRAWN, TRUTH[DRAWN])
KNOWN = cl.Noise("flip", rho_pos=0.2, rho_neg=0.1)
FLIPS = cl.Corruption.from_flips(rho_pos=0.2, rho_neg=0.1, prior=0.4)
WEIGHTS = {"plain": None, "weights": WEIGHT, "counts": cl.Frequencies(COUNTS)}


def answered(plan: cl.AuditPlan) -> cl.Audit:
    """Give a plan its true labels."""
    return plan.with_labels(TRUTH[plan.rows])


def theory() -> Calls:
    """Try the formulas, the simulations and the data."""
    yield "phi", lambda: cl.phi_inverse(cl.phi([0.1, 0.7], FLIPS), FLIPS)
    yield "regret_bound", lambda: cl.regret_bound(0.01, FLIPS)
    for metric in ("accuracy", cl.Costs(false_positive=1, false_negative=3), cl.FBeta(2)):
        yield f"tune_threshold, {metric}", partial(cl.tune_threshold, Y, WEAK, FLIPS, metric=metric)
    yield "optimal_threshold", lambda: cl.optimal_threshold("balanced_accuracy", prior=0.3)
    yield "flip_labels", lambda: cl.flip_labels(TRUTH, rho_pos=0.2, rho_neg=0.1, random_state=0)
    sizes = {"n_labelled": 50, "n_unlabelled": 90, "random_state": 0}
    yield "sample_case_control", partial(cl.sample_case_control, TRUTH, **sizes)
    mixed = {"alpha": 0.2, "beta": 0.1, "n_pos": 50, "n_neg": 60, "random_state": 0}
    yield "sample_mutual", partial(cl.sample_mutual, TRUTH, **mixed)
    yield "make_gaussians", lambda: cl.datasets.make_gaussians(50, random_state=0)[:2]
    for loss in ("likelihood", "unbiased", "weighted"):
        yield f"corrected_loss, {loss}", partial(cl.corrected_loss, SCORES, Y, FLIPS, loss=loss)


def rates() -> Calls:
    """Try the estimates of the noise, in each setting and with each kind of weight."""
    estimate = partial(cl.estimate_noise, assume_random=True)
    for setting in ("flip", "symmetric", "mutual", "pu", "pu_case_control"):
        labels = PU if setting.startswith("pu") else Y
        yield f"estimate_noise, {setting}", partial(estimate, labels, SCORES, noise=setting)
    for kind, weight in WEIGHTS.items():
        yield f"estimate_noise, {kind}", partial(cl.estimate_noise, Y, SCORES, sample_weight=weight)
    yield "estimate_noise, audit", lambda: cl.estimate_noise(Y, audit=AUDIT)
    yield "estimate_noise, JSON", lambda: cl.NoiseEstimate.from_json(estimate(Y, SCORES).to_json())
    yield "estimate_noise, plot", lambda: estimate(Y, SCORES).plot()
    yield "noise_by_group", lambda: cl.noise_by_group(Y, SCORES, SYSTEM, assume_random=True)
    yield "noise_by_group, audit", lambda: cl.noise_by_group(Y, groups=SYSTEM, audit=AUDIT)
    yield "error_dependence", lambda: cl.error_dependence(Y, SCORES, audit=AUDIT)
    by_town = TRUTH ^ (TABLE["town"] == "town 3")
    yield "error_patterns", lambda: cl.error_patterns(TABLE, by_town, audit=AUDIT)


def grades() -> Calls:
    """Try each call that counts, with each source of truth."""
    sources = {
        "known": {"noise": KNOWN},
        "estimated": {"noise": cl.estimate_noise(Y, SCORES, assume_random=True)},
        "audit": {"audit": AUDIT},
        "weights": {"audit": AUDIT, "sample_weight": WEIGHT},
        "counts": {"noise": KNOWN, "sample_weight": WEIGHTS["counts"]},
    }
    calls = [
        partial(cl.evaluate, Y, PREDICTED, scores=SCORES),
        partial(cl.compare_models, Y, PREDICTED, 1 * (WEAK > 0.5)),
        partial(cl.corrected_curves, Y, SCORES.round()),
        partial(cl.corrected_confusion_matrix, Y, PREDICTED),
        partial(cl.estimate_prevalence, Y, by=SYSTEM),
        partial(cl.leaderboard, Y, by=SYSTEM),
    ]
    for call in calls:
        for name, source in sources.items():
            yield f"{call.func.__name__}, {name}", partial(call, **source)
    *_, curves, matrix, shares, board = (call(audit=AUDIT) for call in calls)
    yield "plot_roc", lambda: cl.plot_roc(curves)
    yield "plot_precision_recall", lambda: cl.plot_precision_recall(curves)
    yield "plot_confusion_matrix", lambda: cl.plot_confusion_matrix(matrix)
    yield "plot_prevalence", lambda: cl.plot_prevalence(shares)
    yield "plot_leaderboard", lambda: cl.plot_leaderboard(board)
    yield "estimate_prevalence, judges", lambda: cl.estimate_prevalence(GAPS, audit=AUDIT)
    model = LogisticRegression().fit(X, Y)
    yield "corrected_scorer", lambda: cl.corrected_scorer("f1", noise=KNOWN)(model, X, Y)


def containers() -> Calls:
    """Try the same columns from Dask and from Polars."""
    table = pd.DataFrame({"y": Y, "scores": SCORES, "predicted": PREDICTED})
    for name, frame in {"Dask": dd.from_pandas(table, 3), "Polars": pl.from_pandas(table)}.items():
        y, scores, predicted = (frame[column] for column in table)
        yield f"estimate_noise, {name}", partial(cl.estimate_noise, y, scores)
        yield f"evaluate, {name}", partial(cl.evaluate, y, predicted, scores=scores, noise=KNOWN)
        yield f"corrected_curves, {name}", partial(cl.corrected_curves, y, scores, noise=KNOWN)
        yield f"tune_threshold, {name}", partial(cl.tune_threshold, y, scores, FLIPS)


def through_a_sheet(plan: cl.AuditPlan, folder: Path) -> cl.Audit:
    """Write a plan's sheet, fill it in and read it back."""
    plan.to_csv(path := folder / "sheet.csv", TABLE[["note"]])
    sheet = pd.read_csv(path)
    sheet[sheet.columns[0]] = TRUTH[plan.rows]
    sheet.to_csv(path, index=False)
    return cl.read_audit(path)


def plans(folder: Path) -> Calls:
    """Try each design of a plan, and the estimate that its answers give."""
    plan = partial(cl.plan_audit, Y, SCORES, n=90, random_state=0)
    designs = {
        "plain": {},
        "by system": {"by": SYSTEM},
        "whole items": {"by": SYSTEM, "groups": ITEM},
        "for a model": {"y_pred": PREDICTED},
        "weights": {"sample_weight": WEIGHT},
        "second round": {"after": answered(plan())},
    }
    for name, design in designs.items():
        audit = answered(plan(**design))
        yield f"plan_audit, {name}", partial(plan, **design)
        yield f"leaderboard, plan {name}", partial(cl.leaderboard, Y, by=SYSTEM, audit=audit)
    yield "read_audit", lambda: through_a_sheet(plan(), folder)
    yield "audit_size", lambda: cl.audit_size(Y, SCORES, width=0.15)
    yield "audit_size, f1", lambda: cl.audit_size(Y, width=0.3, metric="f1", y_pred=PREDICTED)
    yield "plan_review", lambda: cl.plan_review(Y, SCORES, n=20)
    for name, given in {"alone": {}, "audit": {"audit": AUDIT}, "known": {"noise": KNOWN}}.items():
        yield f"find_label_errors, {name}", partial(cl.find_label_errors, Y, SCORES, **given)


def fitted(model: Any, features: Any, labels: Any, **given: Any) -> list[Any]:
    """Fit a model, and list what it then says."""
    model.fit(features, labels, **given)
    learnt = [getattr(model, name, None) for name in ("noise_", "oof_scores_", "evaluation_")]
    return [model.predict(features), model.predict_proba(features), *learnt]


def learning(folder: Path) -> Calls:
    """Try the classifiers, the combining of votes and an experiment."""
    combine = partial(cl.combine_labels, random_state=0)
    long = GAPS.stack().dropna().rename_axis(["item", "by"]).reset_index(name="vote")
    yield "combine_labels", lambda: combine(GAPS)
    yield "combine_labels, long", lambda: combine(long, columns=("item", "by", "vote"))
    yield "combine_labels, features", lambda: combine(GAPS, X, estimator=LogisticRegression())
    yield "combine_labels, audit", lambda: combine(GAPS, audit=AUDIT)
    yield "combine_labels, JSON", lambda: cl.CombinedLabels.from_json(combine(VOTES).to_json())
    yield "evaluate, combined", lambda: cl.evaluate(combine(VOTES), PREDICTED)

    make = partial(cl.CorruptedLabelClassifier, random_state=0)
    yield "classifier, default", lambda: fitted(make(), TABLE, Y)
    yield "classifier, default with an audit", lambda: fitted(make(), X, Y, audit=AUDIT)
    yield "classifier, PU", lambda: fitted(make(LogisticRegression(), noise="pu"), X, PU)
    yield "classifier, combined", lambda: fitted(make(LogisticRegression()), X, combine(VOTES))
    extras = {"audit": AUDIT, "verified": AUDIT, "sample_weight": WEIGHT, "groups": ITEM}
    for name, extra in extras.items():
        model = make(LogisticRegression(), metric="f1")
        yield f"classifier, {name}", partial(fitted, model, X, Y, **{name: extra})
    for model in (
        cl.CorrectedLossClassifier(noise=KNOWN),
        cl.KernelLogisticRegression(random_state=0),
        cl.SigmoidNetworkClassifier(random_state=0),
    ):
        yield type(model).__name__, partial(fitted, model, X, Y)

    run = {"estimator": LogisticRegression(), "trials": 2, "progress": False}
    path = folder / "results.jsonl"
    yield "run_experiment", lambda: cl.run_experiment({"": (X, TRUTH)}, [KNOWN], path=path, **run)
    yield "load_results", lambda: cl.load_results(path)


def numbers_in(result: Any) -> list[float]:
    """List every number that a result offers."""
    if isinstance(result, cl.NoiseEstimate):
        result = [result.interval(name) for name in ("alpha", "beta")] + [result.alpha, result.beta]
    elif isinstance(result, cl.CombinedLabels):
        result = [result.probability, result.labellers, result.krippendorff_alpha]
    elif isinstance(result, cl.Audit | cl.AuditPlan):
        result = [result.rows, getattr(result, "labels", None)]
    elif isinstance(result, Axes):
        result = [line.get_xydata() for line in result.lines]
    elif isinstance(result, pd.DataFrame):
        result = result.select_dtypes(["number", "bool"]).to_numpy(float, na_value=np.nan)
    if isinstance(result, list | tuple):
        return [number for part in result for number in numbers_in(part)]
    return [] if result is None else np.ravel(result).astype(float).tolist()


def record() -> dict[str, tuple[list[float], str]]:
    """Make every call, and give its numbers and its text, with any warnings."""
    results = {}
    with tempfile.TemporaryDirectory() as folder:
        here = Path(folder)
        for topic in (theory(), rates(), grades(), containers(), plans(here), learning(here)):
            for name, call in topic:
                with warnings.catch_warnings(record=True, action="always") as caught:
                    result = call()
                said = [repr(result), *(str(warning.message) for warning in caught)]
                results[name] = numbers_in(result), "\n".join(said)
                plt.close("all")
    return results


def recorded_by(tree: Path) -> Any:
    """Record the results of the package in `tree`, in a process of its own."""
    settings = os.environ | {"PYTHONPATH": str(tree), "MPLBACKEND": "agg"}
    return json.loads(subprocess.check_output([sys.executable, __file__, "--record"], env=settings))


def differences(before: Any, after: Any) -> Iterator[str]:
    """Describe each call whose numbers or text have changed."""
    for name, (numbers, text) in before.items():
        now, new_text = after[name]
        if len(now) != len(numbers) or not np.allclose(now, numbers, 1e-9, 1e-12, equal_nan=True):
            yield f"The numbers of {name} differ."
        lines = unified_diff(text.splitlines(), new_text.splitlines(), name, name, n=0, lineterm="")
        yield from lines


def main(commit: str = "HEAD") -> int:
    """Compare the working tree with a commit, and give the exit status."""
    packed = subprocess.check_output(["git", "archive", commit, "corruptlabels"], cwd=ROOT)
    with tempfile.TemporaryDirectory() as folder, tarfile.open(fileobj=io.BytesIO(packed)) as tar:
        tar.extractall(folder, filter="data")
        before = recorded_by(Path(folder))
    changed = list(differences(before, recorded_by(ROOT)))
    print("\n".join(changed) or f"All {len(before)} calls give the same results as {commit}.")
    return 1 if changed else 0


if __name__ == "__main__":
    if sys.argv[1:] == ["--record"]:
        print(json.dumps(record()))
    else:
        sys.exit(main(*sys.argv[1:]))
