"""The file that `hxc explain --save` writes, as far as its shape goes. Nothing in it is trusted."""

import binascii
import zlib
from base64 import b64decode
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec
import numpy as np
from msgspec import Meta, Struct

from hxdsl.arrays import Floats
from hxdsl.audit.verdicts import Refuted
from hxdsl.bundle.plan import FORMAT
from hxdsl.errors import HxError, read_text
from hxdsl.reading.labels import parse_json
from hxdsl.values import Decision, Row, Value

Size = Annotated[float, Meta(ge=0)]
Given = list[float] | Value | None


class SavedWitness(Struct):
    feature: int
    label: Any
    near_tie: bool


class SavedInput(Struct):
    name: str
    label: Any
    value: Given
    selected: bool
    heads: list[str] | None = None
    allowed: Any = None
    features: list[int] | None = None
    undecided: list[int] = []
    epsilon: Size | None = None
    margin: Size | None = None
    near_tie: bool = False
    lower_bound: int = 0
    attributions: Any = None
    witnesses: list[SavedWitness] = []
    witness_points: str = ""
    to: Any = None
    to_value: Given = None

    def points(self, value: Floats) -> Iterator[Floats]:
        """Each witness's point, inflated one at a time. Each is stored XOR the one before."""
        bits, inflater = value.astype("<f8").view("<u8"), zlib.decompressobj()
        try:
            packed = b64decode(self.witness_points, validate=True)
            for _ in self.witnesses:
                bits = bits ^ np.frombuffer(
                    inflater.decompress(packed, bits.nbytes), "<u8"
                ).reshape(bits.shape)
                packed = inflater.unconsumed_tail
                yield bits.view("<f8")
        except (binascii.Error, zlib.error, ValueError):
            raise Refuted(f"the witnesses of {self.name} cannot be unpacked") from None


class Guarantee(Struct):
    sufficient: bool
    minimal: bool
    smallest: bool
    symbolic: bool
    fewest_inputs: Annotated[int, Meta(ge=0)]
    assumed: list[str]
    dropped: list[str]
    epsilon: Size
    margin: Size
    epsilons: dict[str, Size]
    margins: dict[str, Size]
    scope: Literal["system", "input"]
    neural: Literal["formal", "shap", "none"]


class About(Struct):
    relation: str
    row: Row
    holds: bool


class Change(Struct):
    outcome: Literal["replayed", "labels_only", "impossible", "unknown"]
    decision: Decision | None
    wanted: Decision | None
    out_of_reach: bool


class Reasons(Struct):
    found: list[list[str]]
    complete: bool
    in_order: bool
    in_every: list[str] | None
    in_none: list[str] | None


class Saved(Struct):
    bundle: str
    kind: Literal["abductive", "contrastive"]
    decision: Decision
    claim: Literal["exactly", "at_least", "at_most", "about"]
    inputs: list[SavedInput]
    guarantee: Guarantee
    bound: int | float | None = None
    or_none: bool = False
    about: About | None = None
    change: Change | None = None
    reasons: Reasons | None = None
    derivation: Any = None

    @property
    def unchecked(self) -> tuple[str, ...]:
        """The keys whose content comes with no evidence."""
        stated = {
            "lower_bound": any(entry.lower_bound for entry in self.inputs),
            "attributions": any(entry.attributions for entry in self.inputs),
            "derivation": self.derivation,
        }
        return tuple(key for key, present in stated.items() if present)


def read_saved(path: Path) -> Saved:
    content = parse_json(read_text(path), str(path))
    version = content.get("format") if isinstance(content, dict) else None
    if isinstance(version, int) and version > FORMAT:
        raise HxError(f"{path}: has format {version}, and this hxdsl reads {FORMAT}; upgrade hxdsl")
    if version != FORMAT or not isinstance(content, dict) or "bundle" not in content:
        raise HxError(f"{path}: is not a saved explanation; write one with `hxc explain --save`")
    try:
        return msgspec.convert(content, Saved)
    except (msgspec.ValidationError, UnicodeEncodeError) as error:
        raise HxError(f"{path}: is damaged: {error}") from None
