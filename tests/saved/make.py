"""Store one of everything, with whichever version of the package can be imported.

    rm -r tests/saved/unreleased && python tests/saved/make.py tests/saved/unreleased

Run it with the oldest dependencies that settings.ini allows, since pandas and NumPy open the
pickles of their earlier versions but not of later ones. For a release, unpack it with
`git archive`, put it on PYTHONPATH, and name the folder after it. Never change a release's folder.
"""

import gzip
import inspect
import json
import pickle
import sys
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import sklearn
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import LogisticRegression

import corruptlabels as cl

# Nothing here is drawn at random, so it is the same under every NumPy.
ROW = np.arange(300)
INDEX = pd.Index([f"item {k}" for k in ROW])
POSITIVE = ROW % 5 < 2
NAMES = np.array(["ham", "spam"], object)
TRUTH = pd.Series(NAMES[POSITIVE * 1], INDEX)
Y = pd.Series(NAMES[(POSITIVE ^ (ROW % 7 == 0)) * 1], INDEX)
VOTES = pd.DataFrame({f"by {k}": NAMES[(POSITIVE ^ (ROW % k == 1)) * 1] for k in (7, 9, 11, 13)})
VOTES.index = INDEX
X = np.sin(np.outer(ROW**2, [1, 2, 3])) + np.outer(POSITIVE, [2, 0.5, 0])
SCORES = X[:, 0]
TABLE = pd.DataFrame(X, INDEX, ["a", "b", "c"]).assign(
    c=np.where(ROW % 8, X[:, 2], np.nan),
    town=[f"town {k % 23}" for k in ROW],
    day=pd.date_range("2020-01-01", periods=len(ROW)),
    note=[f"a note on word{k % 31} and word{k % 5} and word{k % 17}" for k in ROW],
)
WIDE = np.column_stack([X, np.outer(ROW**2, np.arange(1, 1001)) % 1009 < 500])
FEW = 80  # rows for the default model, whose trees take room

SPAM = {"pos_label": "spam"}
SEEDED = SPAM | {"random_state": 0}
KNOWN = cl.Noise("flip", rho_pos=0.15, rho_neg=0.1)
RATES = ["rho_pos", "rho_neg", "alpha", "beta", "prior"]
HAS_VOTES = hasattr(cl, "combine_labels")  # and reviews, rounds, groups and workbooks
HAS_CHANCES = "probability" in inspect.signature(cl.Audit).parameters
HAS_SHARES = "audit" in inspect.signature(cl.corrected_scorer).parameters


def answered(plan):
    return plan.with_labels(TRUTH.to_numpy()[plan.rows])


def things():
    """All that holds none of scikit-learn's models."""
    plan = cl.plan_audit(Y, SCORES, n=60, **SEEDED)
    estimate = cl.estimate_noise(Y, SCORES, **SPAM)
    made = {
        "plan": plan,
        "audit": answered(plan),
        "estimate": estimate,
        "values": [KNOWN, cl.FBeta(2), cl.Costs(false_positive=1, false_negative=2)],
        "corruption": estimate.corruption,
        "scorer": cl.corrected_scorer("precision", noise=KNOWN, **SPAM),
        "report": cl.evaluate(Y, TRUTH, noise=KNOWN, **SPAM),
        "names": {name: getattr(cl, name) for name in cl.__all__ if name != "datasets"},
    }
    if HAS_VOTES:
        made["audited estimate"] = cl.estimate_noise(Y, SCORES, audit=made["audit"], **SPAM)
        made["round"] = cl.plan_audit(Y, SCORES, n=20, after=made["audit"], **SEEDED)
        made["groups"] = cl.plan_audit(Y, n=60, groups=ROW // 3, **SEEDED)
        made["review"] = cl.plan_review(Y, SCORES, n=20, **SPAM)
        made["combined"] = cl.combine_labels(VOTES, **SEEDED)
        audit = cl.Audit(ROW[::4], TRUTH.to_numpy()[::4])
        made["audited combined"] = cl.combine_labels(VOTES, audit=audit, **SEEDED)
    if HAS_CHANCES:
        rows = ROW[(ROW % 4 == 0) | ((ROW % 4 == 1) & POSITIVE)]
        audit = cl.Audit(rows, TRUTH.to_numpy()[rows], probability=np.where(POSITIVE, 0.5, 0.25))
        made["audit by chances"] = audit
        made["combined by chances"] = cl.combine_labels(VOTES, audit=audit, **SEEDED)
    if HAS_SHARES:
        made["raters"] = plan.with_labels(VOTES.iloc[plan.rows])
        made["round after raters"] = cl.plan_audit(Y, SCORES, n=20, after=made["raters"], **SEEDED)
        made["audited scorer"] = cl.corrected_scorer("recall", audit=made["audit"], **SPAM)
    return made


def rows_for(model_name):
    return {"table": TABLE, "wide": WIDE}.get(model_name, X)


def models(made):
    def classifier(model=None, **options):
        return cl.CorruptedLabelClassifier(model, cv=2, **SEEDED, **options)

    y, own = Y.to_numpy(), LogisticRegression()
    fitted = {
        "table": classifier(metric="f1").fit(TABLE[:FEW], y[:FEW]),
        "own": classifier(own, metric=cl.FBeta(2)).fit(X, y),
        "own audited": classifier(own).fit(X, y, audit=made["audit"]),
        "loss": cl.CorrectedLossClassifier(noise=KNOWN, **SEEDED).fit(X, y),
        "network": cl.SigmoidNetworkClassifier(l2=1.0, random_state=0).fit(X, y),
        "kernel": cl.KernelLogisticRegression(l2=1.0, n_components=20, random_state=0).fit(X, y),
    }
    if HAS_VOTES:
        fitted["wide"] = classifier().fit(WIDE[:FEW], y[:FEW])
        fitted["own verified"] = classifier(own).fit(X, y, verified=answered(made["review"]))
        fitted["own combined"] = classifier(own).fit(X, made["combined"])
    return fitted


def said_by(thing):
    """What a stored thing says, as plain numbers and names."""
    if isinstance(thing, cl.AuditPlan):
        return said_by(answered(thing))
    if isinstance(thing, cl.Audit):
        design = [getattr(thing, name, None) for name in ("strata", "groups", "probability")]
        design = [np.array([] if column is None else column, float) for column in design]
        shares = [label for label in thing.labels if isinstance(label, float)]
        return np.concatenate([thing.rows, thing.labels == "spam", shares, *design])
    if isinstance(thing, cl.NoiseEstimate):
        return [[getattr(thing, name), *thing.interval(name)] for name in RATES]
    if isinstance(thing, cl.Corruption):
        return [getattr(thing, name) for name in RATES]
    if isinstance(thing, pd.DataFrame):
        return thing.select_dtypes("number")
    if HAS_VOTES and isinstance(thing, cl.CombinedLabels):
        rates = thing.labellers[["rho_pos", "rho_pos_low", "rho_pos_high", "rho_neg"]]
        return np.r_[thing.probability, thing.label == "spam", rates.to_numpy().ravel()]
    if callable(thing):  # the scorer
        return thing(DummyClassifier(strategy="constant", constant="spam").fit(X, Y), X, Y)
    return []


def predicted_by(model, name):
    rows = rows_for(name)[-40:]
    return np.r_[model.predict_proba(rows)[:, 1], model.predict(rows) == "spam"]


def flat(values):
    return np.ravel(np.asarray(values, float)).tolist()


def experiment(path, trials):
    data, how = {"waves": (X, POSITIVE)}, {"path": path, "trials": trials, "progress": False}
    return cl.run_experiment(data, [KNOWN], estimator=cl.SigmoidNetworkClassifier(l2=1.0), **how)


def write_sheet(plan, path):
    """With the answers filled in."""
    workbook = path.suffix == ".xlsx"
    (plan.to_excel if workbook else plan.to_csv)(path, TABLE[["note"]])
    sheet = (pd.read_excel if workbook else pd.read_csv)(path)
    sheet[sheet.columns[0]] = TRUTH.to_numpy()[plan.rows]
    (sheet.to_excel if workbook else sheet.to_csv)(path, index=False)


def write(path, content):
    path.write_bytes(gzip.compress(content, mtime=0))


def store(folder):
    folder.mkdir()
    made = things()
    fitted = models(made)
    write(folder / "things.pickle.gz", pickle.dumps(made))
    for name, model in fitted.items():
        write(folder / f"{name.replace(' ', '_')}.model.gz", pickle.dumps(model))
    for name, thing in made.items():
        stem = name.replace(" ", "_")
        if isinstance(thing, cl.AuditPlan):
            write_sheet(thing, folder / f"{stem}.{'xlsx' if name == 'round' else 'csv'}")
        elif hasattr(thing, "from_json"):
            write(folder / f"{stem}.json.gz", thing.to_json().encode())
    then = {
        "scikit-learn": sklearn.__version__,
        "things": {name: flat(said_by(thing)) for name, thing in made.items()},
        "models": {name: flat(predicted_by(model, name)) for name, model in fitted.items()},
        "results": flat(said_by(experiment(folder / "results.jsonl", trials=1))),
    }
    write(folder / "answers.json.gz", json.dumps(then).encode())


if __name__ == "__main__":
    warnings.simplefilter("ignore", cl.CorruptedLabelsWarning)
    store(Path(sys.argv[1]))
