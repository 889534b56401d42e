"""What each release stored still opens and says the same. saved/make.py made the samples."""

import gzip
import io
import json
import pickle
import shutil
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import sklearn
from numpy.testing import assert_allclose
from saved import make
from saved.make import SPAM, TRUTH, VOTES, Y

import corruptlabels as cl

SAVED = Path(__file__).with_name("saved")
RELEASES = ["9014d3b", "ffeb655", "496ba77"]
VERSIONS = [*RELEASES, "unreleased"]
ASSUMED_RANDOM = RELEASES[:2]  # they had no assume_random=, and their intervals were closed
PRIOR = make.POSITIVE.mean()


def content(version, name):
    return gzip.decompress((SAVED / version / f"{name}.gz").read_bytes())


@cache
def then(version):
    return json.loads(content(version, "answers.json"))


def things(version):
    return pickle.loads(content(version, "things.pickle"))


def files(*patterns):
    found = [path for pattern in patterns for path in sorted(SAVED.glob(f"*/{pattern}"))]
    named = [(path.parent.name, path.name.partition(".")[0]) for path in found]
    return [pair for pair in named if pair[1] != "answers"]


def assert_says_the_same(version, name, thing):
    said = make.flat(make.said_by(thing))
    assert_allclose(said, then(version)["things"][name.replace("_", " ")], atol=1e-9, err_msg=name)


def from_json(version, name):
    reader = cl.CombinedLabels if "combined" in name else cl.NoiseEstimate
    return reader.from_json(content(version, f"{name}.json").decode())


@pytest.mark.parametrize("version", VERSIONS)
def test_pickled_things(version):
    kept = things(version)
    for name, thing in kept.items():
        assert_says_the_same(version, name, thing)
        assert_says_the_same(version, name, pickle.loads(pickle.dumps(thing)))
    assert kept["values"][:2] == [make.KNOWN, cl.FBeta(2)]
    assert "the given rates are right" in " ".join(repr(kept["report"]).lower().split())
    assert len(kept["names"]) >= 36
    assert all(thing is getattr(cl, name) for name, thing in kept["names"].items())


@pytest.mark.parametrize(("version", "name"), files("*.json.gz"))
def test_json(version, name):
    opened = from_json(version, name)
    assert_says_the_same(version, name, opened)
    assert_says_the_same(version, name, type(opened).from_json(opened.to_json()))


@pytest.mark.parametrize(("version", "name"), files("*.csv", "*.xlsx"))
def test_sheets_and_their_plans(version, name):
    (sheet,) = {*SAVED.glob(f"{version}/{name}.*")} - {SAVED / version / f"{name}.plan.json"}
    audit = cl.read_audit(sheet)
    assert_says_the_same(version, name, audit)
    if name == "review":
        with pytest.raises(ValueError, match="picked as likely errors"):
            cl.estimate_prevalence(Y, audit=audit, **SPAM)
    else:
        found = cl.estimate_prevalence(Y, audit=audit, **SPAM).loc["all"]
        assert PRIOR - 0.25 < found["low"] < PRIOR < found["high"] < PRIOR + 0.25


@pytest.mark.parametrize("version", VERSIONS)
def test_a_further_round_follows_a_stored_one(version):
    for first in (things(version)["audit"], cl.read_audit(SAVED / version / "plan.csv")):
        both = make.answered(cl.plan_audit(Y, make.SCORES, n=10, after=first, **make.SEEDED))
        assert len(both.rows) == 70 and both.rows[:60].tolist() == first.rows.tolist()


@pytest.mark.parametrize("version", VERSIONS)
def test_an_estimate_keeps_what_it_assumed(version):
    for estimate in (things(version)["estimate"], from_json(version, "estimate")):
        assert estimate.assume_random == (version in ASSUMED_RANDOM)
        assert (estimate.interval("rho_pos")[1] < 1) == estimate.assume_random


@pytest.mark.parametrize(("version", "name"), files("*combined*.json.gz"))
def test_combined_labels_still_grade(version, name):
    pickled = things(version)[name.replace("_", " ")]
    first, second = (cl.evaluate(found, TRUTH) for found in (pickled, from_json(version, name)))
    assert_allclose(first["estimate"], second["estimate"], atol=1e-6)
    assert first.loc["prior", "estimate"] == pytest.approx(PRIOR, abs=0.03)
    assert "by 13" in repr(pickled) and pickled.labellers.index.equals(VOTES.columns)


def test_rows_that_have_moved_are_followed_or_refused():
    order, ham = make.ROW.copy(), np.flatnonzero(Y == "ham")
    order[ham] = ham[::-1]  # so that only the index shows it
    moved = Y.iloc[order]
    assert moved.tolist() == Y.tolist() and not moved.index.equals(Y.index)
    with pytest.raises(ValueError, match="have moved"):
        cl.evaluate(moved, moved, audit=things("ffeb655")["audit"], **SPAM)
    for audit in (things("496ba77")["audit"], cl.read_audit(SAVED / "496ba77/plan.csv")):
        found = cl.evaluate(moved, TRUTH[moved.index], audit=audit, **SPAM)
        assert found.loc["accuracy", "estimate"] > 0.97


@pytest.mark.parametrize("version", VERSIONS)
def test_results_open_and_resume(version, tmp_path):
    saved = cl.load_results(path := SAVED / version / "results.jsonl")
    assert_allclose(make.flat(make.said_by(saved)), then(version)["results"])
    longer = make.experiment(shutil.copy(path, tmp_path), trials=2)
    pd.testing.assert_frame_equal(longer[: len(saved)], saved)
    assert longer.groupby("method")["trial"].nunique().tolist() == [2] * 4  # "auto" is added


def test_a_version_that_was_never_released_is_refused(tmp_path):
    record = json.loads((SAVED / "ffeb655/plan.plan.json").read_text())
    (plan := tmp_path / "plan.json").write_text(json.dumps(record | {"version": 2}))
    with pytest.raises(ValueError, match="no release wrote"):
        cl.read_audit(SAVED / "ffeb655/plan.csv", plan=plan)


@pytest.mark.parametrize(("version", "name"), files("*.model.gz"))
@pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")
def test_models_predict_as_they_did(version, name):
    # The job with the oldest dependencies has the version that saved them, and so runs them all.
    if name in ("table", "wide") and sklearn.__version__ != then(version)["scikit-learn"]:
        pytest.skip("scikit-learn's trees open only with the version that saved them")
    model = pickle.loads(content(version, f"{name}.model"))
    expected = then(version)["models"][name.replace("_", " ")]
    assert_allclose(make.predicted_by(model, name), expected, atol=1e-5)
    assumed = version in ASSUMED_RANDOM
    assert getattr(model, "assume_random", assumed) == assumed
    assert type(model).__name__ in repr(model)


class StandIn:
    def __init__(self, *args):
        pass

    def __setstate__(self, state):
        pass


class WithoutScikitModels(pickle.Unpickler):
    """Opens all that is ours, under any version of scikit-learn."""

    def find_class(self, module, name):
        # Its boosted trees keep a random generator, which one NumPy cannot read from another.
        theirs = module.startswith(("sklearn.", "_loss", "numpy.random."))
        return StandIn if theirs else super().find_class(module, name)


def our_objects(thing):
    if isinstance(thing, dict | list | tuple):
        for part in thing.values() if isinstance(thing, dict) else thing:
            yield from our_objects(part)
    elif type(thing).__module__.startswith("corruptlabels"):
        yield thing
        yield from our_objects(vars(thing))


OLD_DEFAULT_MODELS = [
    pair for pair in files("table.model.gz", "wide.model.gz") if pair[0] in RELEASES
]


@pytest.mark.parametrize(("version", "name"), OLD_DEFAULT_MODELS)
def test_the_default_model_opens_with_the_fields_of_today(version, name):
    old, new = (
        WithoutScikitModels(io.BytesIO(content(each, f"{name}.model"))).load()
        for each in (version, "unreleased")
    )
    fields = {type(thing): vars(thing) for thing in our_objects(new)}
    assert len({type(thing) for thing in our_objects(old)} & set(fields)) > 5
    for thing in our_objects(old):
        assert not [field for field in fields.get(type(thing), ()) if not hasattr(thing, field)]
