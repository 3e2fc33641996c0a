from hxdsl.circuit.program import GroundProgram
from tests.spec.models import lowered

SPEC = """
input a: real(0, 30)  input b: real(0, 1)  input t[2]: real
rules {
  type t(i32, f32)
  rel level(x) = a(x) or b(x)
  rel level(99.0)
  rel peak(p) = p := max(x: t(_, x))
  rel alarm() = level(x), x >= 2.2, peak(p), (p > 38.1 or p == 0.1)
}
output alarm
"""


def test_a_fact_shows_the_interval_and_not_the_number_that_stands_for_it(tmp_path):
    lowered(SPEC).program.save(tmp_path)
    facts = {
        line.split(" = ")[0].split("  //")[0] for line in GroundProgram.load(tmp_path).listing()
    }
    assert {fact for fact in facts if fact.startswith(("level", "peak"))} == {
        "level(at least 0 and below 2.2)", "level(at least 2.2 and at most 30)", "level(99)",
        "peak(below 0.1)", "peak(0.1)", "peak(above 0.1 and at most 38.1)", "peak(above 38.1)",
    }  # fmt: skip
    assert any("[max = above 38.1]" in line for line in GroundProgram.load(tmp_path).listing())
