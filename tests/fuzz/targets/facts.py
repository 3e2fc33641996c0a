"""The fact in `--about` and, after a `=`, the decision in `--to`."""

import json
from functools import cache

from hxdsl.circuit.program import fact_text
from hxdsl.explain.facts import parse_decision, parse_fact
from tests.explain.specs import rules_of_text

SPEC = """input dose: real(0, 30)
input person: table("people.csv")
input light[2]: ["red", "a \\"b\\", (c)"]
rules {
  type share(f32), weight(u8, f64), grade(char, bool), tag(Symbol)
  rel share(0.1) = light(0, "red")
  rel weight = {(1, 2.5), (255, -0.0)}
  rel grade('a', true) = dose(d), d > 2.2
  rel tag(s"x") = light(1, "red")
  rel job(j) = person_job(j)
  rel ok() = job("cook"), person_age(a), a > 40
}
output ok"""
PEOPLE = "age,job,unread\n" + "30,cook,1\n50,clerk,2\n" * 10
FACTS = ["ok", "ok()", 'light(1, "a \\"b\\", (c)")', "share(1e-1)", "weight(+1, 2.5)"]
FACTS += ["grade('a', true)", 'tag(s"x")', 'job("cook")']
DECISIONS = ["ok=true", "ok=[[]]", "share=0.1", "weight=[[1, 2.5], [3, 4]]", 'grade=["a", false]']


@cache
def bundle():
    return rules_of_text(SPEC, {"people.csv": PEOPLE})


def seeds():
    return [text.encode() for text in FACTS + DECISIONS]


def attempt(data, folder):
    """What is read is written out again, and must read as the same."""
    program, signature = bundle().program, bundle().plan.signature
    text = data.decode(errors="surrogateescape")  # as a command's arguments are
    name, equals, given = text.partition("=")
    if equals and name in program.relations:
        rows = parse_decision(given, program.relations[name])
        assert parse_decision(json.dumps(rows, allow_nan=False), program.relations[name]) == rows
    else:
        name, row = parse_fact(text, program, signature)
        assert name != "dose"
        written = fact_text(name, row, program.relations[name].types)
        written.encode()  # reports print it
        assert parse_fact(written, program, signature) == (name, row)
