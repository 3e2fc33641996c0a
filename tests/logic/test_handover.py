import pytest

from hxdsl.errors import Source, SourceError
from hxdsl.logic.handover import require_self_contained

OWN = '@demand("bf")\ntype f(i32, i32)\nrel note("import @file")\n'


@pytest.mark.parametrize(
    "line", ['import "a.scl"', '@file("a.csv") type a(i32)', "@plug type a(i32)"]
)
def test_only_what_a_build_writes_is_handed_to_scallop(line):
    require_self_contained(Source("rules.scl", OWN))
    with pytest.raises(SourceError, match=r"rules\.scl:4:.*may not read files"):
        require_self_contained(Source("rules.scl", OWN + line))
