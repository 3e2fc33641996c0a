import random
import re
from pathlib import Path

import pytest

from hxdsl.errors import Source, SourceError
from hxdsl.syntax.formatter import format_source
from hxdsl.syntax.scallop.parser import parse_scallop
from hxdsl.syntax.spec.parser import parse_spec

ROOT = Path(__file__).parents[2]

MESSY = """\n
// header \t
network   n{
\tinput=image( 28 ,28 )// why


labels  =  0 .. 9
      /* kept
   as it is */
  heads={a=[ false,true ],b=-1..1}
layers = [
dense( 10 ) ,relu,
]}
input x [ 2,3 ]:n input y:-5..5
rules{

rel edge={ (0,1),
(1,2) }
// two  spaces
rel far(x,4*y + 1)=
edge(x,y),
x!=y,n:=count(z:edge(z,_)),
s=="a ,  // b"

}
train{epochs=3 seed=1}"""
TIDY = """\
// header
network n {
  input = image(28, 28)  // why

  labels = 0..9
  /* kept
   as it is */
  heads  = { a = [false, true], b = -1..1 }
  layers = [
    dense(10), relu,
  ] }
input x[2, 3]: n
input y: -5..5
rules {
  rel edge = {(0, 1),
    (1, 2)}
  // two  spaces
  rel far(x, 4*y + 1) =
    edge(x, y),
    x != y, n := count(z: edge(z, _)),
    s == "a ,  // b"
}
train { epochs = 3  seed = 1 }
"""
SCALLOP = '''
@demand("bf") type f(bound a: i32, free b: &str), g(u8)
type Term = Leaf(i32) | Pair(Term, Term)  const A: f32 = -1.5e-3, B = 'x'
rel h = {0.2::1; 0.8::2}
rel f(a, if a>-1 then "x" else """two
  lines""") :- range<i32>(0, 9, a) /\\ ~g(a as u8) and b in 0..=a
rel best(n) = n := top<1>(x: f(x, _) where y: g(y))  query best
'''


def formatted(text, name="a.hx"):
    return format_source(Source(name, text))


def test_layout():
    assert formatted(MESSY) == TIDY == formatted(TIDY)


def test_nothing_stays_nothing():
    assert formatted(" \n\n") == "" and formatted("// only\n\n", "a.scl") == "// only\n"


def test_text_that_does_not_parse_is_refused():
    with pytest.raises(SourceError) as raised:
        formatted("input x 0..9\nrules { rel a( }\n")
    assert [found.span.line for found in raised.value.diagnostics] == [1, 2]


SAMPLES = {path.name: path.read_text() for path in sorted((ROOT / "specs").glob("*.hx"))}


@pytest.mark.parametrize("name", [*SAMPLES, "a.scl"])
def test_any_layout_keeps_its_comments_and_meaning_and_settles(name):
    rng, text = random.Random(name), re.sub("//.*", "", SAMPLES.get(name, SCALLOP))
    parse = parse_scallop if name.endswith(".scl") else parse_spec
    gaps = [" ", " ", " ", "  \t", "\n", "\n\n\n   ", " // a } note\n", "/* ) */", "\n/*\n*/ "]
    for _ in range(8):
        shaken = re.sub(
            r'("""[^"]*"""|"[^"]*")|\s+|(?<=[(,{\[])|(?=[),}\]])',
            lambda found: found[1] or " " + rng.choice(gaps),
            text,
        )
        tidy = formatted(shaken, name)
        assert "".join(tidy.split()) == "".join(shaken.split())
        assert parse(Source(name, tidy)) == parse(Source(name, text))
        assert formatted(tidy, name) == tidy
