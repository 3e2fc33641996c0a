"""The rules of each spec in `specs/` against the job that it is meant to do."""

import random
import re
import runpy
from functools import cache
from itertools import islice, product
from pathlib import Path

import numpy as np
import pytest

from hxdsl.spec.loader import load_spec
from hxdsl.spec.lowering import lower
from tests.spec.models import decisions

SPECS = Path(__file__).parents[2] / "specs"


@cache
def model(name):
    spec = load_spec(SPECS / f"{name}.hx")
    return lower(spec), spec.output


def decide(name, instances):
    return decisions(*model(name), instances)


def generator(name):
    return runpy.run_path(str(SPECS / f"{name}.py"))


def holds(truth):
    return ((),) if truth else ()


@pytest.mark.parametrize("path", sorted(SPECS.glob("*.hx")), ids=lambda path: path.stem)
def test_checks_without_warnings(path):
    assert load_spec(path).warnings == ()


@pytest.mark.parametrize("n", [6, 8])
def test_lex(n):
    bits = list(product((0, 1), repeat=n))
    assert decide(f"lex{n}", bits) == [((b[: n // 2] > b[n // 2 :],),) for b in bits]


@pytest.mark.parametrize(
    ("name", "pattern"),
    [("1_6", "1.*11.*0"), ("1_8", "1.*11.*0"), ("2_10", "(0.*11.*)|(.*00.*1)")],
)
def test_regexp(name, pattern):
    bits = list(product("01", repeat=int(name[2:])))
    assert decide(f"regexp{name}", bits) == [holds(re.fullmatch(pattern, "".join(b))) for b in bits]


def test_sums():
    pairs = list(product(range(10), repeat=2))
    assert decide("digit_sum", pairs) == [((a + b,),) for a, b in pairs]
    rng = random.Random(0)
    pairs = [(10**15 - 1, 1), *((rng.randrange(10**15), rng.randrange(10**15)) for _ in range(50))]
    expected = [tuple(enumerate(map(int, f"{a + b:016}"))) for a, b in pairs]
    assert decide("addition15", [f"{a:015}{b:015}" for a, b in pairs]) == expected


@pytest.mark.parametrize("box", [2, 3])
def test_sudoku(box):
    n = box * box
    row, column = np.indices((n, n))
    solved = (box * row + row // box + column) % n + 1
    boards = [solved, solved.T, (row + column) % n + 1]  # the last fails only in its boxes
    for cell in range(n * n):
        boards.append(solved.copy())
        boards[-1].flat[cell] = solved.flat[cell] % n + 1
    found = decide(f"sudoku{n}", [board.ravel().tolist() for board in boards])
    assert found == [holds(i < 2) for i in range(len(boards))]


def test_pacman():
    pacman, rng = generator("pacman"), np.random.default_rng(5)
    grids = [pacman["solvable_grid"](rng) for _ in range(100)]
    found = decide("pacman", [grid.ravel().tolist() for grid in grids])
    assert found == [((pacman["shortest_path"](grid),),) for grid in grids]
    assert next(pacman["boards"]())["cell"].size == (100, 100)


def test_driving():
    tasks = [task for task in islice(generator("driving")["scenes"](), 300) if "labels" in task]
    found = decide("driving", [task["labels"]["scene"].values() for task in tasks])
    assert found == [((task["answer"],),) for task in tasks]


def test_triage():
    tasks = list(islice(generator("triage")["patients"](), 500))
    rows = [(*task["labels"].values(), task["lactate"], task["temperature"]) for task in tasks]
    assert {2.2, 38.0, None} <= {value for row in rows for value in row}
    assert decide("triage", rows) == [((task["answer"],),) for task in tasks]


def test_formula():
    formula, rng = generator("formula"), np.random.default_rng(5)
    written = [formula["random_formula"](rng) for _ in range(300)]
    padded = [[*symbols, *[None] * (7 - len(symbols))] for symbols in [*written, "1/0", "12", "1+"]]
    *found, by_zero, two_digits, unfinished = decide("formula", padded)
    assert by_zero == two_digits == unfinished == ()
    for symbols, ((value,),) in zip(written, found, strict=True):
        expected = pytest.approx(eval("".join(symbols)), abs=1e-3)
        assert value == expected and formula["evaluate"](symbols) == expected
