"""What the recorded cases leave out. Expected rows are Scallop's, unless it panics."""

import math

import pytest

from hxdsl.errors import Source
from hxdsl.logic.checker import check
from hxdsl.logic.grounder import evaluate
from hxdsl.syntax.scallop.parser import parse_scallop
from tests.logic.support import checked, mistakes, parsed, run


@pytest.mark.parametrize(
    ("expression", "value"),
    [
        ("$abs(-3)", 3), ("$sign(-2.5)", -1), ("$sign(0 as u8)", 1), ("$floor(-1.5)", -2),
        ("$ceil(1.2)", 2), ("$max(1, 5, 3)", 5), ("$min(2.5, 1)", 1), ("$pow(3, 4)", 81),
        ("$pow(2, 31)", -(2**31)), ("$powf(2.0, 0.5)", 1.4142135), ("$exp(1.0)", 2.7182817),
        ("$exp(1000.0)", math.inf), ("$log2(8.0)", 3), ("$cos(0.0)", 1), ("1.0 / 0.0", math.inf),
        ("$atan2(1.5, -2.5)", 2.6011732), ('$hash(1, "a")', 76788408181621190),
        ("$hash()", 13646096770106105413), ("$hash(1.5, true, 'c')", 8664878543481668310),
        ('$format("{}|{}|{}", 1.0e20, true, 0.1)', "100000000000000000000|true|0.1"),
        ('$string_replace("a-b-c", "-", "+")', "a+b+c"), ('$string_upper("é-a")', "é-A"),
        ('$substring("éa", 2)', "a"), ('$string_index_of("éa", "a")', 2), ("'7' as i32", 7),
        ("-2.9 as i32", -2), ("300.0 as u8", 255), ("16777217 as f32", 16777216),
        ("7.5 % 2.0", 1.5), ("3-1", 2), ("((2)) * -(1 + 2)", -6), ('"a" + "b"', "ab"),
        ('"C:\\\\new"', "C:\\new"),
    ],
)  # fmt: skip
def test_value(expression, value):
    assert run(f"rel r({expression})") == {"r": [(value,)]}


@pytest.mark.parametrize(
    "expression",
    [
        "1 / 0", "1 % 0", "0.0 / 0.0", "$log(-1.0)", "$log(0.0)", "$asin(2.0)", "'x' as i32",
        '"1_0" as i32', '" 1" as i32', '"300" as u8', '"nan" as f32', '$substring("ab", 1, 5)',
        '$substring("é", 1)', '$format("{} {}", 1)', "1.0 / 0.0 - 1.0 / 0.0",
    ],
)  # fmt: skip
def test_a_failing_expression_drops_its_row(expression):
    assert run(f"rel r({expression})") == {"r": []}


SCORES = "rel s = {(1, 5.0), (2, 3.0), (3, 5.0), (4, 1.0)} "
WORDS = 'rel s = {(1, "b"), (1, "c"), (2, "a")} '
TERMS = """type E = N(i32) | Add(E, E)  type value(bound E, i32)
    rel value(N(n), n)  rel value(e, a + b) = case e is Add(x, y), value(x, a), value(y, b) """


@pytest.mark.parametrize(
    ("rules", "rows"),
    [
        (SCORES + "rel r = sort[k](v: s(k, v))", [(0, 1, 5), (1, 3, 5), (2, 2, 3), (3, 4, 1)]),
        (SCORES + "rel r = argsort<asc>[k](v: s(k, v))", [(0, 4), (1, 2), (2, 1), (3, 3)]),
        (SCORES + "rel r = enumerate(v: s(_, v))", [(0, 1), (1, 3), (2, 5)]),
        (SCORES + "rel r = avg[k](v: s(k, v))", [(3.5,)]),
        (SCORES + "rel r = avg(v: s(9, v))", []),
        (SCORES + "rel r = count!(k: s(k, _))", [(4,)]),
        (SCORES + "rel r = softmax(k: s(k, 5.0))", [(1,), (3,)]),
        (SCORES + "rel r = forall(k: s(k, v) implies v > 0.5)", [(True,)]),
        (WORDS + 'rel r = string_join<", ">[i](x: s(i, x))', [("b, c, a",)]),
        (WORDS + "rel r = string_join<all>[i](x: s(i, x))", [("ba",), ("ca",)]),
        ('rel r(i, c) = string_chars("hé", i, c)', [(0, "h"), (1, "é")]),
        ('rel r(p) = string_split("a,b,,a", ",", p)', [("",), ("a",), ("b",)]),
        ('rel r(b, e) = string_find("abab", "ab", b, e)', [(0, 2), (2, 4)]),
        ("rel n = {1.0, 1.0001, 2.0} rel r(x) = n(x), float_eq<f32>(x, 1.0)", [(1,), (1.0001,)]),
        ("rel n = {5, -1} rel r(x) = x in 0..2000000000, n(x)", [(5,)]),
        ("rel n = {1, 4} rel r(x) = n(2 - x)", [(-2,), (1,)]),
        ("type n(usize) rel n = {0} rel r(x) = n(x), n(x - 1)", [(0,)]),
        ("type n(usize) rel n = {0} rel r(x) = n(x - 1), n(x)", []),
        ("rel n = {0, 3} rel r(x) = n(x), x % 2 == 1", [(3,)]),
        ("rel n = {0, 2} rel r(if x == 0 then 9 else y / x) = n(x), n(y)", [(0,), (1,), (9,)]),
        ("rel e = {(1, 1), (2, 3)} rel r(x) = e(x, _), not e(x, x)", [(2,)]),
        (TERMS + "const T = Add(N(1), Add(N(2), N(1))) rel r(v) = value(T, v)", [(4,)]),
        (TERMS + "rel r(v) = x in 1..3, value(new Add(new N(x), new N(10)), v)", [(11,), (12,)]),
        (TERMS + 'rel t($parse_entity("Add(N(1), N(3))")) rel r(v) = t(e), value(e, v)', [(4,)]),
        (TERMS + 'rel r($parse_entity("Add(1"))', []),
        ("rel r(1) rel unused() = not unused()", [(1,)]),
    ],
)
def test_rows(rules, rows):
    assert run(f"{rules}\nquery r")["r"] == rows


def test_many_alternatives_do_not_multiply():
    choices = " and ".join(f"(a(x + {n}) or b(x + {n}))" for n in range(60))
    rules = f"rel a(x) = x in 0..40  rel b(x) = x in 40..62  rel r(x) = a(x) and {choices}"
    assert run(rules)["r"] == [(0,), (1,), (2,)]


def test_every_mistake_is_reported_at_once():
    rules = """type a(i33)
rel b(x) = a(y)
rel c(x + "s") = d(x), x > 1
rel e(n) = n := cuont(x: d(x))
rel 0.5::f()
rel g() = h()
rel d(1)"""
    assert mistakes(rules, crisp=True) == [
        (1, 8, "unknown type `i33`"),
        (2, 7, "`x` is never given a value"),
        (3, 24, "`x` is `String`, but a number is expected"),
        (4, 17, "unknown aggregator `cuont`"),
        (5, 5, "a proof needs crisp rules, without probabilities or `;`"),
        (6, 11, "unknown relation `h`"),
        (7, 7, "this is a number, but `String` is expected"),
    ]


@pytest.mark.parametrize(
    ("rules", "message"),
    [
        ("type a(u8) rel a(300)", "300 does not fit `u8`"),
        ("rel a(3000000000)", "3000000000 does not fit `i32`"),
        ("rel a(1.0e60)", "1e+60 does not fit `f32`"),
        ("rel a(true as i32)", "`bool` cannot be cast to `i32`"),
        ('rel a("x" < "y")', "this is a string, but a number is expected"),
        ("rel a(y) = a(x), a(x, y)", "`a` has 1 column, not 2"),
        ("const A = 1 + 2", "a constant is a literal or a term"),
        ("type C = A = 5 | B = 2", "`B` needs a whole number from 6 up"),
        ("type A = B type B = A", "is defined by itself"),
        ("rel a(1) rel b(x) = a(x) or a(y)", "`x` is never given a value"),
        ("rel a(1) rel b(x) = a(x * 2)", "`x` is never given a value"),
        ("rel a(1) rel b() = not (a(1), a(2))", "`not` cannot take a group"),
        ("rel a(1) rel b() = forall(x: a(x))", "the body of `forall` needs `implies`"),
        ("rel a(1) rel b() = forall(x: a(x) => exists(y: a(y)))", "`exists` cannot be negated"),
        ("rel a(1, 2) rel b = sum(x, y: a(x, y))", "`sum` takes one variable"),
        ("rel a(1) rel b(x, y) = (x, y) := count(z: a(z))", "`count` gives 1 result here, not 2"),
        ('@demand("bf") rel a(x) = x == 1', "one letter for each column"),
        ("rel a(1) rel b = uniform<1>(x: a(x))", "`uniform` is not supported"),
        ("type a(Tensor)", "`Tensor` is not supported"),
        ('rel a(t"2020-01-01")', "`DateTime` values are not supported"),
        ("rel a() = soft_eq<f32>(1.0, 2.0)", "`soft_eq` is not supported"),
        ('@gpt(prompt = "x") type a(String)', "`@gpt` is not supported"),
        ("type $f(i32) -> i32", "`$f` is not supported"),
        ('import "absent.scl"', "there is no file 'absent.scl'"),
    ],
)
def test_mistake(rules, message):
    assert message in mistakes(rules)[0][2]


def test_an_input_keeps_its_facts_and_may_take_another_type():
    inputs = {"digit": ((2,), [0, 1])}
    assert checked("type digit(usize, u8)", inputs).types["digit"] == ("usize", "u8")
    with pytest.raises(Exception, match="`digit` is an input, so no rule or fact can add to it"):
        checked("rel digit(0, 1)", inputs)


@pytest.mark.parametrize(
    ("rules", "message"),
    [
        ("rel r(j) = a(j, _), not exists(x: a(j, x))", "this never holds"),
        ("rel r(n) = a(p, _), n := count(s: a(s, p))", "is not the `p` outside"),
        ("rel r(p) = a(p, _), forall(s: a(_, s) implies a(p, s))", "is not the `p` outside"),
        ("rel r(n) = n := count(s: a(_, s), not a(p, s) where p: a(p, _))", "is not the `p`"),
        ("rel r(i) = range(0, 3, i)", "`range` is never defined"),
    ],
)
def test_a_trap_gets_a_warning(rules, message):
    (warning,) = check(parsed(f"rel a(1, 2) {rules}"), crisp=False).warnings
    assert message in warning.message


def test_imports_and_fact_files_lie_beside_their_file_and_count_once(tmp_path):
    (tmp_path / "lib").mkdir()
    files = {
        "main.scl": 'rel r(x + N, s) = e(x, s) import "lib/a.scl" import "lib/b.scl" query r',
        "lib/a.scl": 'import "b.scl" import "../main.scl" const N = 10',
        "lib/b.scl": '@file("e.csv", has_header = true) type e(i32, String)',
        "lib/e.csv": '\ufeffid,name\r\n1,"a, b"\r\n\r\n 2 ,c\r\n',
    }
    for name, text in files.items():
        (tmp_path / name).write_text(text, encoding="utf-8", newline="")
    program = check(parse_scallop(Source.read(tmp_path / "main.scl")), crisp=False)
    assert evaluate(program) == {"r": [(11, "a, b"), (12, "c")]}
    assert sorted(path.name for path in program.files) == ["a.scl", "b.scl", "e.csv"]


@pytest.mark.parametrize(
    ("rule", "rows"),
    [
        ("r(s) = forall(c: course(c) implies passed(s, c) where s: pupil(s))", [(7,)]),
        ("r(s, n) = n := count(c: course(c), not passed(s, c) where s: pupil(s))",
         [(7, 0), (8, 1), (9, 2)]),
        ("r(k, n) = n := count(c: course(c), c > k where k: course(k))", [(1, 1), (2, 0)]),
        ("r = count(s: forall(c: course(c) implies passed(s, c) where s: pupil(s)))", [(1,)]),
    ],
)  # fmt: skip
def test_a_where_gives_its_variable_to_a_negation_or_a_comparison(rule, rows):
    facts = "rel pupil = {7, 8, 9} rel course = {1, 2} rel passed = {(7, 1), (7, 2), (8, 1)}"
    assert run(f"{facts} rel {rule}")["r"] == rows


def test_a_relation_may_be_transitive_in_two_ways():
    found = run("""
    rel p = {(1, 2, 3), (1, 3, 4), (2, 5, 3)}
    rel p(a, c, k) = p(a, b, k), p(b, c, k)
    rel p(k, a, c) = p(k, a, b), p(k, b, c)
    """)
    assert found["p"] == [(1, 2, 3), (1, 2, 4), (1, 3, 4), (1, 5, 3), (1, 5, 4), (2, 5, 3)]


def test_a_flood_of_mistakes_is_cut_short():
    found = mistakes("".join(f"rel r{n}(x) = q{n}(x)\n" for n in range(1000)), crisp=True)
    assert found == [(n + 1, 12 + len(str(n)), f"unknown relation `q{n}`") for n in range(100)]


def test_a_file_of_too_many_facts_is_refused_before_it_is_parsed(tmp_path, monkeypatch):
    (tmp_path / "e.csv").write_text("not a number\n" * 4)
    monkeypatch.setenv("HXDSL_MAX_GROUND_FACTS", "3")
    monkeypatch.chdir(tmp_path)
    ((*_, message),) = mistakes('@file("e.csv") type e(i32)')
    assert "e.csv: more than 3 ground facts" in message


def test_a_file_with_another_separator_is_told_so(tmp_path, monkeypatch):
    (tmp_path / "e.csv").write_text("1;2\n")
    monkeypatch.chdir(tmp_path)
    ((*_, message),) = mistakes('@file("e.csv") type e(i32, i32)')
    assert (
        message == "e.csv:1: 1 value for 2 columns; if commas do not part them, set `deliminator`"
    )
