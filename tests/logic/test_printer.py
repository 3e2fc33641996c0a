import shutil
import subprocess

import pytest

from hxdsl.logic.printer import to_scallop
from tests.logic.support import checked, run

RULES = """
const LIMIT = 1e-7
rel odd(x) = (digit(_, x)), x % 2 == 1, x-1 >= 0
rel seven(k) = k == 7
rel share(6 / x) = digit(0, x)
rel small() = forall(i: digit(i, x) implies x < 5)
rel flag(b) = seven(k), b == (k > 1), b
rel place = {"C:\\\\new"}
"""
PRINTED = """\
type digit(i32, i32)
const LIMIT = 0.0000001
rel odd(x) = digit(_, x) and !(x % 2 != 1) and x - 1 >= 0
rel seven(k) = k == 7
rel share(6 / (if x == 0 then "" else x as String) as i32) = digit(0, x)
rel small() = not exists(i: digit(i, x) and !(x < 5))
rel flag(b) = seven(k) and b == (k > 1) and !(!b)
rel place($string_concat("C:\\\\", "new"))
query odd
query share
query small
"""


def printed():
    return to_scallop(checked(RULES, {"digit": ((2,), [0, 1])}, ["odd", "share", "small"]))


def test_what_scallop_would_refuse_or_get_wrong_is_spelled_another_way():
    assert printed() == PRINTED


@pytest.mark.skipif(not shutil.which("scli"), reason="Scallop's scli is not on the path")
def test_scallop_runs_it(tmp_path):
    file = tmp_path / "rules.scl"
    file.write_text(printed() + "rel digit = {(0, 0), (0, 2), (1, 3)} query flag query place")
    lines = subprocess.run(["scli", file], capture_output=True, text=True, check=True).stdout
    assert lines.splitlines() == [
        "flag: {(true)}", "odd: {(3)}", 'place: {("C:\\\\new")}', "share: {(3)}", "small: {()}",
    ]  # fmt: skip


PANICS = """
type small(u8), big(i64), ratio(f64)
const ONE = 1
rel small = {3, 200} rel big = {-5000000000} rel ratio = {-2.5, 2.5}
rel selected_1 = {(3, 1, 3), (4, 2, 4)}
rel n = {3, 4}
rel lone(x) = n(x), not selected_1(x, ONE, x)
rel widened(x as i32, x as i8, 600 / (x as i32)) = small(x)
rel first(x) = selected_1(x, $abs(ONE), _)
rel peak(p) = p := max(x: ratio(x))
rel high() = peak(p), p > 2.0, s := sum(x: small(x)), s > 200
rel measured(x as f64) = big(x)
rel cut(x as i32, x as u8) = ratio(x)
rel others(x, c) = c := count(y: n(y), y != x where x: n(x))
"""
SURVIVED = {
    "cut": [(-2, 0), (2, 2)], "first": [(3,)], "high": [()], "lone": [(4,)],
    "measured": [(-5000000000,)],
    "others": [(3, 1), (4, 1)], "widened": [(3, 3, 200), (200, -56, 3)],
}  # fmt: skip


def test_what_scallop_panics_on_keeps_its_meaning_when_respelled():
    text = to_scallop(checked(PANICS, {}, SURVIVED))
    assert "not selected_2(x, x)" in text and "((x as String) as i32) as i8" in text
    assert run(text) == SURVIVED == {name: run(PANICS)[name] for name in SURVIVED}


@pytest.mark.skipif(not shutil.which("scli"), reason="Scallop's scli is not on the path")
def test_scallop_survives_it(tmp_path):
    file = tmp_path / "rules.scl"
    file.write_text(to_scallop(checked(PANICS, {}, SURVIVED)))
    lines = subprocess.run(["scli", file], capture_output=True, text=True, check=True).stdout
    assert lines.splitlines() == [
        f"{name}: {{{str(rows)[1:-1].replace(',)', ')')}}}" for name, rows in SURVIVED.items()
    ]
