"""Each field of each JSON record is damaged in turn, and the error names the file and the field."""

import gzip
import json
from pathlib import Path

import numpy as np
import pytest

import corruptlabels as cl
from corruptlabels._audit._sheets import compress_codes

SAVED = Path(__file__).with_name("saved")
SAMPLES = {  # between them, they fill every field
    "estimate": "unreleased/estimate.json.gz",
    "combined": "unreleased/combined_by_chances.json.gz",
    "plan": "unreleased/groups.plan.json",
    "plan with hashes": "unreleased/plan.plan.json",
    "plan with keys": "496ba77/plan.plan.json",
    "results": "results_v2.jsonl",
}
# Their keys are the user's or pandas' own.
NOT_ENTERED = {"known", "design", "rows", "labellers"}

# A value for each field that has a range, by the end of its path. Lists get it in first place.
OUT_OF_RANGE = {
    "setting": "flop",
    "known": {"rho_pos": 70},
    "rows": -1,
    "unproven": "prior",
    "floor": -0.1,
    "ceiling": 70,
    "noisy_prior": 70,
    "score": 1e9,
    "ones": 1e9,
    "probability": 70,
    "votes": 0.5,
    "rho_pos": 70,
    "rho_pos_low": -1,
    "rho_pos_high": 70,
    "rho_neg": 70,
    "rho_neg_low": -1,
    "rho_neg_high": 70,
    "dependence_p": 70,
    "krippendorff_alpha": 70,
    "pos_index": 2,
    "positive": 2,
    "settled": 10**6,
    "held_out": 70,
    "digest": -1,
    "digests": 2**32,
    "judges": -1,
    "checksum": 2**32,
    "name": "0" * 8,
    "strata_type": "<u8",
}
ANY_LENGTH = {"assumes", "cautions", "unproven", "digests", "judges", "checksums", "columns"}
COMPRESSED = {"strata", "groups", "hashes", "order"}
MISSING = object()


def load(kind):
    path = SAVED / SAMPLES[kind]
    text = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
    return json.loads(text.splitlines()[0])


def read(kind, path):
    if kind.startswith("plan"):
        return cl.read_audit(SAVED / SAMPLES[kind].replace(".plan.json", ".csv"), plan=path)
    readers = {"estimate": cl.NoiseEstimate.from_json, "combined": cl.CombinedLabels.from_json}
    return readers.get(kind, cl.load_results)(path)


def walk(record, outer=()):
    """Give the path and the value of each field, apart from the stamps."""
    for key, value in record.items():
        if key not in ("format", "version"):
            yield (*outer, key), value
            if isinstance(value, dict) and key not in NOT_ENTERED:
                yield from walk(value, (*outer, key))


def list_damage(key, value):
    """Give the name of each kind of damage that a field can suffer, and its damaged value."""
    if key not in ("keys", "weight"):  # which nothing needs
        yield "missing", MISSING
    if key != "pos_label":  # which may be anything
        yield "wrong type", 7 if isinstance(value, str) else "seven"
    if key in OUT_OF_RANGE and (key, value) != ("score", [0]):  # one score is always in order
        bad = OUT_OF_RANGE[key]
        yield "out of range", [bad, *value[1:]] if isinstance(value, list) else bad
    if isinstance(value, list) and key not in ANY_LENGTH:
        yield "too long", [*value, value[-1] if value else [1]]
    if isinstance(value, list) and value and isinstance(value[0], float):
        yield "text in a list", ["seven", *value[1:]]
        yield "infinity in a list", [*value[:-1], np.inf]
    if isinstance(value, str) and key in COMPRESSED:
        yield "too short", compress_codes(np.arange(2))
        yield "cut short", value[:5]


CASES = [
    pytest.param(kind, keys, damaged, id=f"{kind}: {'.'.join(keys)}: {how}")
    for kind in SAMPLES
    for keys, value in walk(load(kind))
    for how, damaged in list_damage(keys[-1], value)
]


@pytest.mark.filterwarnings("ignore::corruptlabels.CorruptedLabelsWarning")
@pytest.mark.parametrize("kind", SAMPLES)
def test_the_samples_open_when_they_are_whole(tmp_path, kind):
    (path := tmp_path / "file.json").write_text(json.dumps(load(kind)))
    read(kind, path)


@pytest.mark.parametrize(("kind", "keys", "damaged"), CASES)
def test_a_damaged_field_is_named(tmp_path, kind, keys, damaged):
    part = record = load(kind)
    *outer, last = keys
    for key in outer:
        part = part[key]
    if damaged is MISSING:
        del part[last]
    else:
        part[last] = damaged
    (path := tmp_path / "file.json").write_text(json.dumps(record))

    with pytest.raises(ValueError) as caught:
        read(kind, path)
    source, _, complaint = str(caught.value).partition(" is damaged: ")
    assert source == str(path) and all(key in complaint for key in keys)
