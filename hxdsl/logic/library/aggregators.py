"""The aggregators: what each takes and gives. `aggregation.py` computes them."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Literal

from hxdsl.logic.library import scalars
from hxdsl.logic.library.scalars import FLOATS, NUMBERS
from hxdsl.syntax.scallop import tree
from hxdsl.values import Row


@dataclass(frozen=True, slots=True)
class Fold:
    """A pass over the rows that hold, in order. Equal states are merged."""

    start: Any
    step: Callable[[Any, Row], Any]
    results: Callable[[Any], list[Row]] = lambda state: [(state,)]
    any_order: bool = False


@dataclass(frozen=True, slots=True)
class Aggregator:
    # "keys" and "values" repeat those variables; anything else is a type.
    results: tuple[str, ...]
    method: Literal["fold", "exists", "extreme", "position", "every"]
    keys: Literal["none", "optional", "required"] = "none"
    family: frozenset[str] | None = None  # of its only value; None takes any number of them
    parameters: dict[str, type] = field(default_factory=dict)  # "" is the one without a name
    fold: Callable[[str, dict[str, Any]], Fold] | None = None  # given the value's type


def _count(kind: str, parameters: dict[str, Any]) -> Fold:
    cap = parameters.get("cap")
    return Fold(0, lambda count, _: count + (count != cap), any_order=True)


def _sum(kind: str, parameters: dict[str, Any]) -> Fold:
    narrow = scalars.narrowing(kind)
    return Fold(narrow(0), lambda total, row: narrow(total + row[-1]), any_order=kind not in FLOATS)


def _product(kind: str, parameters: dict[str, Any]) -> Fold:
    narrow = scalars.narrowing(kind)
    return Fold(narrow(1), lambda total, row: narrow(total * row[-1]), any_order=kind not in FLOATS)


def _average(kind: str, parameters: dict[str, Any]) -> Fold:
    total, divide = _sum(kind, parameters), scalars.binary_operator("/", kind)
    return Fold(
        (total.start, 0),
        lambda state, row: (total.step(state[0], row), state[1] + 1),
        lambda state: [(divide(*state),)] if state[1] else [],
        total.any_order,
    )


def _join(kind: str, parameters: dict[str, Any]) -> Fold:
    separator = parameters.get("", "")
    if not parameters.get("all"):
        return Fold(
            None,
            lambda text, row: row[-1] if text is None else text + separator + row[-1],
            lambda text: [(text or "",)],
        )

    def choose(state: tuple[Any, tuple[str, ...], tuple[str, ...]], row: Row) -> Any:
        """With `all`, rows with equal keys are alternatives, and each choice gives a result."""
        key, prefixes, texts = state
        if row[:-1] != key or not key:
            prefixes, texts = tuple(text + separator for text in texts) or prefixes, ()
        return row[:-1], prefixes, texts + tuple(f"{prefix}{row[-1]}" for prefix in prefixes)

    return Fold((None, ("",), ()), choose, lambda state: [(text,) for text in state[2] or ("",)])


_ORDER: dict[str, type] = {"asc": bool, "desc": bool}
_STRING = frozenset(("String",))

AGGREGATORS = {
    "count": Aggregator(("usize",), "fold", fold=_count),
    "sum": Aggregator(("values",), "fold", "optional", NUMBERS, fold=_sum),
    "prod": Aggregator(("values",), "fold", "optional", NUMBERS, fold=_product),
    "avg": Aggregator(("values",), "fold", "optional", NUMBERS, fold=_average),
    "string_join": Aggregator(
        ("values",), "fold", "optional", _STRING, {"": str, "all": bool}, _join
    ),
    "exists": Aggregator(("bool",), "exists"),
    "forall": Aggregator(("bool",), "exists"),
    "min": Aggregator(("keys", "values"), "extreme", "optional"),
    "max": Aggregator(("keys", "values"), "extreme", "optional"),
    "argmin": Aggregator(("keys",), "extreme", "required"),
    "argmax": Aggregator(("keys",), "extreme", "required"),
    "enumerate": Aggregator(("usize", "values"), "position"),
    "sort": Aggregator(("usize", "keys", "values"), "position", "optional", None, _ORDER),
    "argsort": Aggregator(("usize", "keys"), "position", "required", None, _ORDER),
    # These weigh rows by their probability. Under given labels, every row weighs one.
    "weighted_sum": Aggregator(("values",), "fold", "optional", FLOATS, fold=_sum),
    "weighted_avg": Aggregator(("values",), "fold", "optional", FLOATS, fold=_average),
    "rank": Aggregator(("usize", "values"), "position", parameters=_ORDER),
    "top": Aggregator(("values",), "position", parameters={"": int}),
    "unique": Aggregator(("values",), "position"),
    "disjunct": Aggregator(("keys", "values"), "every", "optional"),
    "normalize": Aggregator(("values",), "every"),
    "softmax": Aggregator(("values",), "every"),
}


def result_width(node: tree.Aggregate) -> int:
    widths = {"keys": len(node.keys), "values": len(node.variables)}
    known = AGGREGATORS.get(node.operator)
    return sum(widths.get(part, 1) for part in known.results) if known else 1
