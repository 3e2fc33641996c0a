import pickle

import numpy as np
import pytest

from hxdsl.circuit.program import GroundProgram
from hxdsl.circuit.program_file import FILE
from hxdsl.errors import HxError
from tests.logic.support import facts_of, grounded

INPUTS = {"d": ((2,), [0, 1, 2])}
RULES = """
type big(u128)
rel big(340282366920938463463374607431768211455)
rel share(x as f32 / y as f32, "é", 'c', x > y) = d(0, x), d(1, y), not d(1, 2)
rel ones = count(i: d(i, 1))
"""
ARRAYS = (
    "starts", "operands", "text_starts", "row_starts", "row_wires", "row_facts", "wires", "roles",
    "body_starts", "body_rules", "premise_starts", "premises", "index", "text",
)  # fmt: skip


@pytest.fixture
def program(tmp_path):
    program = grounded(RULES, **INPUTS)
    program.save(tmp_path)
    return program


def test_a_saved_program_comes_back_whole(program, tmp_path):
    loaded = pickle.loads(pickle.dumps(GroundProgram.load(tmp_path)))  # as workers get it
    assert dict(loaded.relations) == program.relations
    assert list(loaded.listing()) == list(program.listing())
    assert list(loaded.inputs) == facts_of(INPUTS)[1]
    assert loaded.circuit.operands.tolist() == program.circuit.operands.tolist()


@pytest.mark.parametrize("damage", ["too high", "negative", "cut", "missing"])
@pytest.mark.parametrize("name", ARRAYS)
def test_damage_to_any_array_is_refused(program, tmp_path, name, damage):
    arrays = dict(np.load(tmp_path / FILE))
    assert set(arrays) == set(ARRAYS)
    values = arrays.pop(name)
    if damage != "missing":
        last = {"too high": [10**6], "negative": [-1], "cut": []}[damage]
        arrays[name] = np.concatenate([values[:-1], np.array(last, int).astype(values.dtype)])
    np.savez(tmp_path / FILE, **arrays)
    with pytest.raises(HxError, match="damaged"):
        dict(GroundProgram.load(tmp_path).relations)


def test_a_gate_cannot_read_itself(program, tmp_path):
    arrays = dict(np.load(tmp_path / FILE))
    arrays["operands"][0] = 2 * program.circuit.first_gate
    np.savez(tmp_path / FILE, **arrays)
    with pytest.raises(HxError, match="damaged"):
        GroundProgram.load(tmp_path)
