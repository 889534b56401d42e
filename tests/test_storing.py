"""What is stored today comes back whole, and can be found again if our code moves."""

import copy
import inspect
import io
import pickle
import re
import subprocess
import sys
import uuid
import warnings
from datetime import date
from decimal import Decimal
from pathlib import Path

import cloudpickle
import joblib
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from saved import make
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression

import corruptlabels as cl
from corruptlabels._core._storage import HOMES, OLD_PATHS, find_pickled


@pytest.fixture(scope="module")
def fresh():
    """One of everything, and the models among them."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", cl.CorruptedLabelsWarning)
        things = make.things()
        models = make.models(things)
        default = cl.CorruptedLabelClassifier(cv=2, **make.SEEDED)
        models["audited"] = default.fit(make.X, make.Y.to_numpy(), audit=things["audit"])
    things["labellers"] = things["combined"].labellers
    things["combined with features"] = cl.combine_labels(
        make.VOTES, X=make.X, audit=things["audit"], **make.SEEDED
    )
    del things["names"]["load_results"], things["names"]["run_experiment"]  # the lab's
    return things, models


def said(things, models):
    answers = [make.said_by(thing) for thing in things.values()]
    answers += [make.predicted_by(model, name) for name, model in models.items()]
    return np.concatenate([make.flat(each) for each in answers])


class Listing(pickle.Unpickler):
    """Notes each private class and function that a pickle names."""

    def find_class(self, module, name):
        if module.startswith("corruptlabels") and name not in cl.__all__:
            self.private.add((module.removeprefix("corruptlabels."), name))
        return super().find_class(module, name)


def test_every_private_name_in_a_pickle_has_its_home_listed(fresh):
    listing = Listing(io.BytesIO(pickle.dumps(fresh)))
    listing.private = set()
    listing.load()
    listed = {(module, name) for module, names in HOMES.items() for name in names}
    assert len(listing.private) > 15 and listing.private <= listed


def test_every_old_module_gives_every_name():
    for name in (name for names in HOMES.values() for name in names):
        for module in OLD_PATHS:
            assert pickle.loads(f"c{module}\n{name}\n.".encode()) is find_pickled(name)


def through_joblib(thing):
    joblib.dump(thing, file := io.BytesIO())
    return joblib.load(io.BytesIO(file.getvalue()))


COPIERS = {
    "pickle": lambda thing: pickle.loads(pickle.dumps(thing)),
    "deepcopy": copy.deepcopy,
    "joblib": through_joblib,
    "cloudpickle": lambda thing: pickle.loads(cloudpickle.dumps(thing)),
}


@pytest.mark.parametrize("copier", COPIERS)
def test_a_copy_says_the_same(fresh, copier):
    things, models = COPIERS[copier](fresh)
    assert_array_equal(said(things, models), said(*fresh))
    assert not models["own"].assume_random and not clone(models["own"]).assume_random


def test_no_old_module_is_made_until_a_pickle_names_it():
    script = """
import pickle, sys, corruptlabels
ours = [module for name, module in sys.modules.items() if name.startswith("corruptlabels")]
assert len(ours) > 50 and all(module.__file__ for module in ours)
assert pickle.loads(b"ccorruptlabels._truth._audit\\nAudit\\n.") is corruptlabels.Audit
"""
    subprocess.run([sys.executable, "-c", script], check=True)


@pytest.mark.parametrize("name", [name for name in cl.__all__ if name != "datasets"])
def test_the_source_of_a_public_name_can_be_shown(name):
    assert re.search(rf"^(class|def) {name}\b", inspect.getsource(getattr(cl, name)), re.MULTILINE)


def test_the_chances_of_an_audit_survive_json(fresh):
    found = fresh[0]["combined by chances"]
    again = cl.CombinedLabels.from_json(found.to_json())
    first, second = (cl.estimate_prevalence(each).loc["all"] for each in (found, again))
    assert first["estimate"] == second["estimate"] == pytest.approx(0.4, abs=0.02)
    assert_array_equal(again._posterior.audit.probability, fresh[0]["audit by chances"].probability)


@pytest.mark.parametrize(
    "noise", ["flip", "pu_case_control", cl.Noise("mutual", prior=0.3)], ids=str
)
def test_an_estimate_goes_to_json_and_back(factory, noise, tmp_path):
    marks = np.where(factory.noisy, "défaut", "sound")
    estimate = cl.estimate_noise(marks, factory.scores, noise=noise, pos_label="défaut")
    path = tmp_path / "noise.json"
    for source in (estimate.to_json(path), path, str(path)):
        again = cl.NoiseEstimate.from_json(source)
        assert (make.said_by(again), repr(again)) == (make.said_by(estimate), repr(estimate))
        assert again.upper_bound("beta") == estimate.upper_bound("beta")


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda text: text[:500], "cut short"),
        (lambda text: text.replace('"version":', '"version":9'), "Upgrade"),
        (lambda text: text.replace('"floor"', '"flor"'), "damaged"),
    ],
)
def test_a_bad_file_is_refused(fresh, spoil, message):
    with pytest.raises(ValueError, match=message):
        cl.NoiseEstimate.from_json(spoil(fresh[0]["estimate"].to_json()))


NAMES = {
    "uuid": lambda k: uuid.UUID(bytes=bytes([224, k]) * 8),
    "date": lambda k: date.fromordinal(738_000 + k),
    "tuple": lambda k: ("batch", k),
    "decimal": Decimal,
    "bytes": lambda k: bytes([224, k]),
    "path": lambda k: Path(f"{k}.png"),
    "huge": lambda k: 2**70 + k,
}
VOTES = pd.DataFrame([[1, 1, 1], [1, 0, 1], [0, 0, 0]] * 10)


@pytest.mark.parametrize("place", ["items", "categories", "labellers", "heading"])
@pytest.mark.parametrize("kind", NAMES)
def test_names_come_back_whole_or_nothing_is_written(kind, place, tmp_path):
    names = pd.Index([*map(NAMES[kind], range(len(VOTES)))], tupleize_cols=False)
    votes = {
        "items": VOTES.set_axis(names),
        "categories": VOTES.set_axis(pd.CategoricalIndex(names)),
        "labellers": VOTES.set_axis(names[:3], axis=1),
        "heading": VOTES.set_axis(pd.RangeIndex(len(VOTES), name=names[0])),
    }[place]
    found, path = cl.combine_labels(votes, random_state=0), tmp_path / "labels.json"
    if (kind, place) == ("huge", "heading"):
        again = cl.CombinedLabels.from_json(found.to_json())
    else:
        with pytest.raises(TypeError, match="to strings"):
            found.to_json(path)
        assert not path.exists()
        again = pickle.loads(pickle.dumps(found))
    pd.testing.assert_index_equal(again.label.index, votes.index, exact=False)
    assert again.labellers.index.equals(votes.columns)


def test_a_data_set_named_by_a_tuple_keeps_its_name(tmp_path):
    data = {("toy", 1): cl.datasets.make_gaussians(300, random_state=0)[:2]}
    noise, path = cl.Noise("flip", rho_pos=0.1, rho_neg=0.1), tmp_path / "results.jsonl"
    how = {"estimator": LogisticRegression(), "trials": 1, "progress": False}
    ran = cl.run_experiment(data, [noise], path=path, **how)
    pd.testing.assert_frame_equal(cl.load_results(path), ran)
