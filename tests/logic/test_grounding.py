"""Large rules over inputs, against the plain algorithm for each, and the limits."""

from itertools import product

import numpy as np
import pytest

from hxdsl.circuit.circuit import TRUE
from hxdsl.errors import SourceError
from tests.logic import large_rules as rules
from tests.logic.support import contents, every_labeling, grounded, mistakes

BITS, DIGITS = [0, 1], rules.DIGITS


def answers(task, labelings):
    program = grounded(task[0], **task[1])
    return program.circuit.gates, contents(program, "answer", labelings)


def drawn(labels, variables, weights=None):
    return np.random.default_rng(0).choice(labels, (60, variables), p=weights)


def test_a_sum_of_16_digits_in_one_rule_merges_partial_sums():
    digits = drawn(10, 16)
    gates, found = answers(rules.digit_sum(16), digits)
    assert found == [{(total,)} for total in digits.sum(1)]
    assert gates < 13_000


def test_a_sum_nested_to_the_right_merges_too():
    total = "".join(f"x{i} + (" for i in range(11)) + "x11" + ")" * 11
    body = ", ".join(f"digit({i}, x{i})" for i in range(12))
    digits = drawn(10, 12)
    gates, found = answers((f"rel answer({total}) = {body}", {"digit": ((12,), DIGITS)}), digits)
    assert found == [{(total,)} for total in digits.sum(1)]
    assert gates < 7_000


def test_a_regular_expression_of_100_bits():
    bits = drawn(2, 100, [0.88, 0.12])
    bits[::2, 0] = 1
    texts = ["".join(map(str, row)) for row in bits]
    expected = [text[0] == "1" and "11" in text[1:-1] and text[-1] == "0" for text in texts]
    assert 5 < sum(expected) < 55
    assert [bool(rows) for rows in answers(rules.regular_expression(100), bits)[1]] == expected


def distances(is_open, starts):
    """Breadth-first search."""
    found = dict.fromkeys(starts, 0)
    for r, c in (queue := list(found)):
        for cell in ((r + 1, c), (r - 1, c), (r, c + 1), (r, c - 1)):
            if cell in is_open and cell not in found:
                found[cell] = found[r, c] + 1
                queue.append(cell)
    return found


def cells(board, *labels):
    return {cell for cell in product(range(8), repeat=2) if board[cell] in labels}


def test_the_shortest_walk_on_an_8x8_board():
    boards = drawn(4, 64, [0.62, 0.32, 0.03, 0.03])
    expected = []
    for board in boards.reshape(-1, 8, 8):
        reached = distances(cells(board, 0, 2, 3), cells(board, 2))
        expected.append(
            set(sorted((reached[flag],) for flag in cells(board, 3) & set(reached))[:1])
        )
    assert answers(rules.shortest_walk(8), boards)[1] == expected


def test_a_cycle_does_not_support_itself():
    boards = drawn(2, 64, [0.25, 0.75])
    opened = [cells(board, 1) for board in boards.reshape(-1, 8, 8)]
    gates, found = answers(rules.grid_reachability(8), boards)
    assert [bool(rows) for rows in found] == [(7, 7) in distances(o, o & {(0, 0)}) for o in opened]
    assert gates < 3_000


def test_a_count_against_a_constant_stays_small():
    bits = drawn(2, 400, [0.99, 0.01])
    task = "rel answer() = n := count(i: bit(i, 1)), n >= 4", {"bit": ((400,), BITS)}
    gates, found = answers(task, bits)
    assert [bool(rows) for rows in found] == list(bits.sum(1) >= 4)
    assert gates < 400 * 20


def test_formulas_of_up_to_seven_symbols():
    formulas = ["7", "1/3", "9-2*4", "8/0+1", "1+2*3-4", "9/7/3-1", "1+", "12"]
    labelings = [[*map(rules.SYMBOLS.index, text), *[14] * (7 - len(text))] for text in formulas]
    assert answers(rules.formula(7), labelings)[1] == [
        {(7,)}, {(0.33333334,)}, {(1,)}, set(), {(3,)}, {(-0.57142854,)}, set(), set(),
    ]  # fmt: skip


def test_adding_two_numbers_of_15_digits():
    digits = drawn(10, 30)
    totals = (digits[:, :15] + digits[:, 15:]) @ 10 ** np.arange(15)
    expected = [{(place, total // 10**place % 10) for place in range(16)} for total in totals]
    assert answers(rules.addition(15), digits)[1] == expected


def test_a_9x9_sudoku():
    solved = np.array([(3 * r + r // 3 + c) % 9 for r in range(9) for c in range(9)])
    latin = np.array([(r + c) % 9 for r in range(9) for c in range(9)])
    swapped = solved[[1, 0, *range(2, 81)]]
    assert answers(rules.sudoku(3), [solved, latin, swapped])[1] == [{()}, set(), set()]


def test_two_labels_of_one_input_exclude_each_other():
    text = """
    rel both() = light("red"), light("amber")
    rel some() = light(_)
    rel warm() = light("red") or light("amber")
    rel mixed() = warm(), light("green")
    rel lit = count(c: light(c))
    """
    relations = grounded(text, light=((), ["red", "amber", "green"])).relations
    assert relations["both"].facts == relations["mixed"].facts == {}
    assert relations["some"].facts == {(): TRUE}
    assert relations["lit"].facts == {(1,): TRUE}


def test_a_sum_over_inputs_has_no_impossible_total():
    program = grounded("rel total = sum[i](v: digit(i, v))", digit=((12,), DIGITS))
    assert list(program.relations["total"].facts) == [(total,) for total in range(109)]


def test_recursion_that_ends_under_every_labeling_ends():
    text = """
    rel depth(a, 0) = d(a, _)
    rel depth(b, n + 1) = depth(a, n), d(a, x), d(b, y), x < y
    rel answer = max(n: depth(_, n))
    """
    program = grounded(text, d=((3,), [0, 1, 2, 3]))
    labelings = every_labeling(program)
    assert contents(program, "answer", labelings) == [{(len(set(row)) - 1,)} for row in labelings]


def test_demand_and_terms_work_over_inputs():
    text = """
    type List = Nil() | Cons(i32, List)
    type total(bound List, i32)
    rel list(0, new Nil())
    rel list(i + 1, new Cons(v, rest)) = list(i, rest), d(i, v)
    rel total(Nil(), 0)
    rel total(Cons(v, rest), v + 2 * t) = total(rest, t)
    rel answer(t) = list(3, l), total(l, t)
    rel word(w) = w := string_join[i](s: d(i, v), s == v as String)
    """
    program = grounded(text, d=((3,), BITS))
    assert contents(program, "answer", every_labeling(program)) == [{(n,)} for n in range(8)]
    assert contents(program, "word", every_labeling(program)) == [{(f"{n:03b}",)} for n in range(8)]


def test_a_label_that_does_not_fit_its_column_is_refused():
    with pytest.raises(SourceError, match=r"the row \(300,\) does not fit `x\(u8\)`"):
        grounded("type x(u8)", x=((), [1, 300]))


@pytest.mark.parametrize(
    "rule",
    [
        "rel n(x + 1) = n(x)",
        "rel n(x) = x in 0..2000000000",
        "rel n(-1) = x in 0..2000000000, x < 0",
        "rel n(a * b % c) = a in 1..999, b in 1..999, c in 1..999, a * c + b * a == b * c + 7",
        'rel n(s + s) = n(s) rel n("a")',
        'rel n($string_replace(s, "a", s)) = n(s) rel n("aa")',
        "rel n(new S(x)) = n(x) rel n(new Z()) type T = Z() | S(T)",
    ],
)
def test_endless_rules_are_stopped_by_name_and_line(rule, monkeypatch):
    monkeypatch.setenv("HXDSL_MAX_GROUND_STEPS", "200000")
    start = "rel n(0)" if "n(x + 1)" in rule else ""
    assert mistakes(f"rel other(1) {start}\n{rule}") == [
        (2, 5, "the rule for `n` takes more than 200,000 grounding steps")
    ]


def test_the_limits_on_facts_and_on_the_size_of_a_rule(monkeypatch):
    monkeypatch.setenv("HXDSL_MAX_GROUND_FACTS", "100")
    monkeypatch.setenv("HXDSL_MAX_CONDITIONS", "3")
    monkeypatch.setenv("HXDSL_MAX_ALTERNATIVES", "2")
    assert "takes more than 100 ground facts" in mistakes("rel n(x) = x in 0..101")[0][2]
    assert "more than 3 atoms" in mistakes("rel a() rel n() = a(), a(), a(), a()")[0][2]
    assert "more than 2 alternatives" in mistakes("rel a() rel n() = a() or a() or a()")[0][2]


def test_comparing_two_inputs_takes_gates_in_proportion_to_their_labels():
    labels = drawn(100, 2)
    gates, found = answers(rules.comparison(100), labels)
    assert [bool(rows) for rows in found] == [a < b for a, b in labels]
    assert gates < 200


def test_a_long_checksum():
    digits = drawn(10, 200)
    _, found = answers(rules.checksum(200), digits)
    assert found == [{(total % 7,)} for total in digits.sum(1)]
