"""Labels and claims in plain words."""

import json
from collections.abc import Iterable, Sequence
from itertools import groupby
from math import inf

from hxdsl.bundle.signature import Interval, Label, NoFact, Variable
from hxdsl.circuit.program import fact_text
from hxdsl.explain.result import Claim
from hxdsl.phrases import listed
from hxdsl.values import Value

SHORTEST_RANGE = 4  # fewer whole numbers in a row are listed one by one


def describe_labels(variable: Variable, positions: Iterable[int]) -> str:
    """What follows "x is": "3, 8 or 9", "21 to 99", "at least 2.2 or missing"."""
    labels = variable.labels
    chosen = [labels[position] for position in sorted(positions)]
    intervals = [label for label in labels if isinstance(label, Interval)]
    values = [label for label in chosen if not isinstance(label, Interval | NoFact)]
    words = _intervals(intervals, [label for label in chosen if isinstance(label, Interval)])
    if NoFact.OTHER in chosen:
        return _with_other(labels, chosen, words)
    return _either([*words, *_values(values), *(x.value for x in chosen if isinstance(x, NoFact))])


def describe_claim(claim: Claim) -> str:
    name, bound = claim.relation, claim.bound
    if claim.fact is not None:
        verb = "holds" if claim.fact_holds else "does not hold"
        return f"{fact_text(name, claim.fact, claim.types)} {verb}"
    if not claim.rows:
        return f"no fact of {name} holds"
    if bound is not None:
        relation = claim.kind.replace("_", " ")
        return f"{name} is {relation} {_value(bound[0])}" + " (or has no value)" * claim.or_none
    if claim.rows == ((),):
        return f"{name} holds"
    rows = [
        _value(row[0]) if len(row) == 1 else fact_text("", row, claim.types) for row in claim.rows
    ]
    return f"{name} is {rows[0]}" if len(rows) == 1 else f"{name} is exactly {', '.join(rows)}"


def _with_other(labels: Sequence[Label], chosen: Sequence[Label], ranges: list[str]) -> str:
    """A table's column, where all the values that no rule names are allowed."""
    allowed = set(chosen)
    barred = [x for x in labels if x not in allowed and not isinstance(x, Interval | NoFact)]
    but = f" but {_either(_values(barred))}" if barred else ""
    if isinstance(labels[0], Interval):
        return _either([*ranges, f"anything that is not a number{but}" if but else "not a number"])
    return f"anything{but}"


def _intervals(known: list[Interval], chosen: list[Interval]) -> list[str]:
    """Neighbours merge, and an end that is the end of the whole range goes unsaid."""
    words = []
    for inside, group in groupby(known, key=set(chosen).__contains__):
        run = list(group)
        first, last = run[0], run[-1]
        ends = []
        if first is not known[0] and first.low > -inf:
            ends.append(f"{'at least' if first.low_closed else 'above'} {_number(first.low)}")
        if last is not known[-1] and last.high < inf:
            ends.append(f"{'at most' if last.high_closed else 'below'} {_number(last.high)}")
        if inside:
            point = first.low == last.high
            words.append(_number(first.low) if point else " and ".join(ends) or "any number")
    return words


def _values(values: list[Value]) -> list[str]:
    whole = [value for value in values if type(value) is int]
    if len(whole) < len(values):
        return [_value(value) for value in values]
    words = []
    for _, group in groupby(enumerate(sorted(whole)), key=lambda pair: pair[1] - pair[0]):
        run = [str(value) for _, value in group]
        words += [f"{run[0]} to {run[-1]}"] if len(run) >= SHORTEST_RANGE else run
    return words


def _value(value: Value) -> str:
    return json.dumps(value, ensure_ascii=False)


def _number(number: float) -> str:
    return repr(float(number)).removesuffix(".0")


def _either(words: Sequence[str]) -> str:
    return listed(words, "or")
