"""`plan.json` as text: the plan, and the hashes that show a bundle to be whole."""

import hashlib
import json
import math
from dataclasses import asdict, dataclass, fields
from typing import Any, TypeVar

import msgspec

from hxdsl.bundle.plan import FORMAT, Plan
from hxdsl.bundle.signature import Interval, Label, NoFact, Signature, Variable
from hxdsl.values import Value

Record = TypeVar("Record", Plan, Signature, Variable, "Manifest")


@dataclass(frozen=True, slots=True)
class Origin:
    """Hashes of what a bundle was built from. They tell when it is stale, and reveal nothing."""

    recipe: str = ""  # what decides the model: the spec less layout and policy, and its files
    text: str = ""  # the spec as written
    given: bool = False  # its networks came from the user's own loop, so no build can redo them
    indirect: bool = False  # it read files that the spec does not name, which only a stamp lists


@dataclass(frozen=True, slots=True)
class Manifest:
    plan: Plan
    origin: Origin
    files: dict[str, str]  # the SHA-256 of each other file
    digest: str


class NewerFormatError(Exception):
    """Written by a later release."""


@dataclass(frozen=True, slots=True)
class _TaggedLabel:
    """A label that is not a plain value. JSON has no infinity, so an unbounded end is null."""

    no_fact: NoFact | None = None
    low: float | None = None
    high: float | None = None
    low_closed: bool = False
    high_closed: bool = False
    single: bool = False


def encode(plan: Plan, origin: Origin, files: dict[str, str]) -> str:
    document = {"format": FORMAT, **msgspec.to_builtins(plan), "files": files}
    for stored, variable in zip(
        document["signature"]["variables"], plan.signature.variables, strict=True
    ):
        stored["labels"] = [_encode_label(label) for label in variable.labels]
    document["origin"] = msgspec.to_builtins(origin)
    document["digest"] = _digest(document)
    return json.dumps(document, indent=1, ensure_ascii=False, allow_nan=False) + "\n"


def decode(text: bytes) -> Manifest:
    """Raises ValueError for anything that `encode` did not write."""
    document = msgspec.json.decode(text, type=dict[str, Any])
    version = document.get("format")
    if isinstance(version, int) and version > FORMAT:
        raise NewerFormatError(f"has format {version}, and this hxdsl reads format {FORMAT}")
    if version != FORMAT or document.get("digest") != _digest(document):
        raise ValueError("it does not match its own hash")
    stored = msgspec.convert(document.get("signature"), dict[str, Any])
    variables = tuple(
        _convert(Variable, variable, labels=_decode_labels(variable.get("labels")))
        for variable in msgspec.convert(stored.get("variables"), list[dict[str, Any]])
    )
    plan = _convert(Plan, document, signature=_convert(Signature, stored, variables=variables))
    return _convert(Manifest, document, plan=plan)


def _digest(document: dict[str, Any]) -> str:
    """Leaves out the policy, so that saved explanations outlive an edit to `explain { }`."""
    deciding = {k: v for k, v in document.items() if k not in ("policy", "origin", "digest")}
    return hashlib.sha256(json.dumps(deciding, sort_keys=True).encode()).hexdigest()


def _convert(kind: type[Record], stored: dict[str, Any], **decoded: Any) -> Record:
    """Field by field, since msgspec cannot convert a type that holds a `Label`."""
    rest = (field for field in fields(kind) if field.name not in decoded)
    given = {f.name: msgspec.convert(stored.get(f.name, f.default), f.type) for f in rest}
    return kind(**decoded, **given)


def _encode_label(label: Label) -> object:
    match label:
        case NoFact():
            return {"no_fact": label.value}
        case Interval():
            return {key: None if abs(v) == math.inf else v for key, v in asdict(label).items()}
    return label


def _decode_labels(stored: object) -> tuple[Label, ...]:
    return tuple(
        _untag(label) if isinstance(label, _TaggedLabel) else label
        for label in msgspec.convert(stored, list[Value | _TaggedLabel])
    )


def _untag(label: _TaggedLabel) -> Label:
    low = -math.inf if label.low is None else label.low
    high = math.inf if label.high is None else label.high
    return label.no_fact or Interval(low, high, label.low_closed, label.high_closed, label.single)
