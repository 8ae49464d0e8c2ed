import base64
import dataclasses
import json
import zlib

import numpy as np
import pytest

import mazelib as ml
from mazelib.labs import link
from mazelib.labs.draft import Draft

LAB = ml.labs.get("playground")


def encode_unvalidated(value):
    return "1." + base64.urlsafe_b64encode(zlib.compress(json.dumps(value).encode())).decode()


def test_random_drafts_round_trip():
    rng, solvability_cases = np.random.default_rng(0), set()
    for seed in range(100):
        rows, cols = rng.integers(1, 5), rng.integers(2, 5)
        right, down = rng.random((2, rows, cols)) < 0.6
        right[:, -1] = down[-1] = False
        marks = rng.choice(["", "", "", "G", "H"], (rows, cols))
        marks[0, 0] = "S" * (seed % 5 > 0)
        draft = Draft(right.tolist(), down.tolist(), marks.tolist(), "+--+ 미로" * (seed % 2))
        values = link.decode(LAB, link.encode(LAB, {"maze": dataclasses.asdict(draft), "slip": 0.25}))
        assert (values["maze"], values["slip"]) == (draft, 0.25)
        solvability_cases.add(bool(next(LAB.pictures(maze=str(draft), methods=[])).panels))
    assert solvability_cases == {True, False}


def test_decode_rejects_every_truncation():
    code = link.encode(LAB, {})
    for end in range(len(code)):
        with pytest.raises(ValueError, match="cut short"):
            link.decode(LAB, code[:end])


@pytest.mark.parametrize(
    ("code", "cause"),
    [
        ("2.abc", "format 2"),
        ("1.미로", "changed"),
        (encode_unvalidated([1]), "changed"),
        (encode_unvalidated({"maze": " " * 10**6}), "changed"),
        (encode_unvalidated({"maze": {"marks": 3}}), "“Maze”"),
        (encode_unvalidated({"maze": 3}), "“Maze”"),
        (encode_unvalidated({"episodes": 10**9}), "“Episodes”"),
        (encode_unvalidated({"methods": ["print(1)"]}), "“Methods”"),
        (encode_unvalidated({"code": "print(1)"}), "something other"),
        (encode_unvalidated({"maze": "..G"}), "Mark one cell with S"),
        (encode_unvalidated({"beta": 10**400}), "β"),
    ],
    ids=range(11),
)
def test_decode_rejects_invalid_link_with_its_cause(code, cause):
    with pytest.raises(ValueError, match=cause):
        link.decode(LAB, code)


def test_version_1_link_without_seeds_opens_with_the_released_three():
    assert link.decode(LAB, encode_unvalidated({"maze": "SG"}))["seeds"] == 3
    assert link.decode(LAB, link.encode(LAB, {}))["seeds"] == LAB.controls["seeds"].default
