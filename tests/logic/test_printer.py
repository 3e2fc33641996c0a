import shutil
import subprocess

import pytest

from hxdsl.logic.printer import to_scallop
from tests.logic.support import checked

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
