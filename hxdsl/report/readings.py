"""What to say of one input."""

import json
from dataclasses import dataclass

from hxdsl.bundle.signature import Interval, NoFact, Signature, Space, Variable
from hxdsl.errors import did_you_mean
from hxdsl.explain.result import Explanation, InputReason, Prediction
from hxdsl.explain.wording import describe_labels
from hxdsl.phrases import counted, listed
from hxdsl.reading.table_cells import cell_number

_ENTRIES_NAMED = 8


@dataclass(frozen=True, slots=True)
class Reading:
    reason: InputReason
    name: str
    space: Space | None  # None for a plain value
    now: str  # "3", "2.7", "red = true, lane = 2"
    role: str = ""  # "is read as 3, 8 or 9", "is at least 2.2", "would be read as 1 (now 0)"
    extent: str = ""  # "94 of 784 pixels"


def reading(result: Prediction, reason: InputReason) -> Reading:
    signature = result.plan.signature
    source = signature.inputs[reason.input]
    space = signature.readers[source.network].space if source.network else None
    now = _present(result, reason)
    if not (isinstance(result, Explanation) and reason.selected):
        return Reading(reason, source.name, space, now)
    role = _change(signature, reason, now) if reason.to else _held(signature, reason, now)
    return Reading(reason, source.name, space, now, role, _extent(space, reason))


def unknown_symbol(result: Prediction, reason: InputReason) -> str | None:
    """A note on a table's cell that no rule knows, if it looks like a slip of the hand."""
    variable = _variables(result.plan.signature, reason.input)[0]
    value = result.instance.values[reason.input]
    if variable.labels[reason.labels[0]] is not NoFact.OTHER or not isinstance(value, str):
        return None
    known = {label.casefold(): label for label in variable.labels if isinstance(label, str)}
    alike = known.get(value.casefold())
    hint = did_you_mean(value, known.values()) if alike is None else f"did you mean `{alike}`?"
    if not (value and hint):
        return None
    return f"{variable.name} is {_given(value)}, which counts as any other value; {hint}"


def label_words(signature: Signature, index: int, labels: tuple[int, ...]) -> str:
    return _by_head(signature, index, {head: (at,) for head, at in enumerate(labels)})


def feature_noun(space: Space) -> tuple[str, str]:
    return ("pixel", "pixels") if space.kind == "image" else ("entry", "entries")


def _variables(signature: Signature, index: int) -> list[Variable]:
    return [signature.variables[variable] for variable in signature.inputs[index].variables]


def _by_head(signature: Signature, index: int, labels: dict[int, tuple[int, ...]]) -> str:
    network, variables = signature.inputs[index].network, _variables(signature, index)
    names = [head.name for head in signature.readers[network].heads] if network else [None]
    return ", ".join(
        (f"{names[head]} = " if names[head] else "") + describe_labels(variables[head], positions)
        for head, positions in labels.items()
    )


def _present(result: Prediction, reason: InputReason) -> str:
    signature, value = result.plan.signature, result.instance.values[reason.input]
    label = _variables(signature, reason.input)[0].labels[reason.labels[0]]
    if isinstance(label, Interval | NoFact):
        return _given(value)
    return label_words(signature, reason.input, reason.labels)


def _given(value: object) -> str:
    if value is None or value == "":
        return "missing"
    if isinstance(value, str) and cell_number(value) is None:
        return json.dumps(value, ensure_ascii=False)
    return repr(value).removesuffix(".0") if isinstance(value, float) else str(value)


def _held(signature: Signature, reason: InputReason, now: str) -> str:
    allowed = reason.allowed or tuple((label,) for label in reason.labels)
    words = _by_head(signature, reason.input, {head: allowed[head] for head in reason.heads})
    verb = "is read as" if signature.inputs[reason.input].network else "is"
    widened = any(len(allowed[head]) > 1 for head in reason.heads)
    differs = words != now if len(reason.labels) == 1 else widened
    return f"{verb} {words}" + (f" (now {now})" if differs else "")


def _change(signature: Signature, reason: InputReason, now: str) -> str:
    to = reason.to or ()
    words = _by_head(signature, reason.input, {head: (to[head],) for head in reason.heads})
    verb = "be read as" if signature.inputs[reason.input].network else "be"
    return f"would {verb} {words} (now {now})"


def _extent(space: Space | None, reason: InputReason) -> str:
    if space is None or reason.features is None:
        return ""
    size = len(reason.features)
    extent = f"{size:,} of {counted(space.features, *feature_noun(space))}"
    if space.kind == "vector" and 0 < size <= _ENTRIES_NAMED:
        extent += ": " + listed([f"[{feature}]" for feature in reason.features])
    remarks = [
        f"{len(reason.undecided):,} undecided" if reason.undecided else "",
        "a near tie" if reason.near_tie else "",
        f"lower bound {reason.lower_bound:,}" if (reason.lower_bound or 0) > 1 else "",
    ]
    return extent + (f" ({'; '.join(filter(None, remarks))})" if any(remarks) else "")
