"""Bundles that a stranger has changed, with all hashes put right."""

import json
import random
import shutil
from pathlib import Path

import numpy as np
import pytest

import hxdsl
from hxdsl.bundle import manifest, store
from hxdsl.errors import HxError

BUNDLE = Path("build/game")
CARDS = {"card": ["0.png", "1.png"], "turn": 1}
ODD = [None, -1, 0, 1, 2, 10**12, 10**30, 0.5, 1e308, True, "", "x", "../x", [], [0], [[]], {}]


def sealed(document):
    document["digest"] = manifest._digest(document)
    (BUNDLE / "plan.json").write_text(json.dumps(document))


def plan():
    return json.loads((BUNDLE / "plan.json").read_text())


def places(holder):
    for key in holder if isinstance(holder, dict) else range(len(holder)):
        yield holder, key
        if isinstance(holder[key], dict | list):
            yield from places(holder[key])


def change_document(document, rng):
    holder, key = rng.choice(list(places(document)))
    if rng.random() < 0.2:
        del holder[key]
    else:
        holder[key] = rng.choice(ODD)
    return document


def change_array(array, rng):
    if array.dtype == np.uint8 and array.tobytes().startswith(b"{"):
        text = json.dumps(change_document(json.loads(array.tobytes()), rng))
        return np.frombuffer(text.encode(), np.uint8)
    if rng.random() < 0.4 or not array.size:
        kind = rng.choice(["f4", "i1", "?", "U3", "c16"])
        return rng.choice([array[..., None], array.ravel()[1:], np.zeros(()), array.astype(kind)])
    array, odd = array.copy(), [np.nan, np.inf, 1e308] if array.dtype.kind == "f" else [-1, 99]
    array.flat[rng.randrange(array.size)] = np.array(rng.choice([0, 1, 2, *odd])).astype(
        array.dtype
    )
    return array


def forge(name, rng):
    path, document = BUNDLE / name, plan()
    if name == "plan.json":
        return sealed(change_document(document, rng))
    if path.suffix == ".npy":
        np.save(path, change_array(np.load(path), rng))
    else:
        with np.load(path) as stored:
            arrays = dict(stored)
        key = rng.choice(list(arrays))
        np.savez(path, **arrays | {key: change_array(arrays[key], rng)})
    document["files"][name] = store.hash_file(path)
    return sealed(document)


@pytest.mark.parametrize(
    ("name", "tries"),
    [("plan.json", 400), ("bars.weights.npz", 100), ("bars.mean.npy", 20), ("rules.npz", 150)],
)
def test_a_forged_file_is_refused_or_works(game, built_game, name, tries):
    refused, failures = 0, []
    for seed in range(tries):
        forge(name, random.Random(seed))
        try:
            explanation = hxdsl.load(BUNDLE).explain(**CARDS)
            assert str(explanation) and json.dumps(explanation.to_dict(), allow_nan=False)
        except HxError:
            refused += 1
        except Exception as error:
            error.add_note(f"seed {seed}")
            failures.append(error)
        for changed in (name, "plan.json"):
            shutil.copy(built_game / BUNDLE / changed, BUNDLE)
    if failures:
        raise ExceptionGroup("neither refused nor explained", failures)
    assert 0 < refused < tries


@pytest.mark.parametrize("name", ["rules.npz", "rules.scl", "bars.weights.npz"])
def test_a_link_that_the_plan_leaves_out_is_not_followed(game, name):
    outside = shutil.move(BUNDLE / name, game / name)
    (BUNDLE / name).symlink_to(outside)
    document = plan()
    del document["files"][name]
    sealed(document)
    with pytest.raises(HxError, match=f"does not list {name}"):
        hxdsl.load(BUNDLE)


@pytest.mark.parametrize("change", [lambda x: x[:-1], lambda x: x + 1, lambda x: x * np.nan])
def test_examples_that_do_not_fit_are_refused(game, change):
    (path,) = Path("build/game.examples").glob("*.npz")
    with np.load(path) as stored:
        arrays = dict(stored)
    np.savez(path, **arrays | {"0": change(arrays["0"])})
    with pytest.raises(HxError, match=r"held-out.*is damaged"):
        hxdsl.load(BUNDLE).predict()
