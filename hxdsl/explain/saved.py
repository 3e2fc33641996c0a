"""The file that `--save` writes: the JSON, with the inputs and the witnesses added."""

from __future__ import annotations

import json
import zlib
from base64 import b64encode
from collections.abc import Iterable, Iterator
from itertools import chain, pairwise
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from hxdsl.arrays import Floats
from hxdsl.errors import writing
from hxdsl.explain import to_json
from hxdsl.explain.to_json import Json

if TYPE_CHECKING:
    from hxdsl.explain.result import Explanation, InputReason


def content(result: Explanation) -> Json:
    saved = result.to_dict()
    for entry, reason in zip(saved["inputs"], result.inputs, strict=True):
        value = result.instance.values[reason.input]
        if isinstance(value, np.ndarray):
            entry |= {"value": value.tolist(), **_evidence(result, reason, value)}
        else:
            entry["value"] = value
    return saved | {"bundle": result.digest}


def write(result: Explanation, path: Path) -> None:
    text = json.dumps(content(result))
    with writing(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text + "\n", encoding="utf-8")


def _evidence(result: Explanation, reason: InputReason, value: Floats) -> Json:
    evidence: Json = {}
    if reason.witnesses:
        listed: list[Json] = []

        def points() -> Iterator[Floats]:
            """One at a time, as each is built on look-up and all together can fill the memory."""
            for feature in sorted(reason.witnesses):
                witness = reason.witnesses[feature]
                label = to_json.labels(result.plan.signature, reason.input, witness.labels)
                listed.append({"feature": feature, "label": label, "near_tie": witness.near_tie})
                yield witness.point

        evidence = {"witnesses": listed, "witness_points": _pack(points(), value)}
    if isinstance(reason.changed, np.ndarray):
        evidence["to_value"] = reason.changed.tolist()
    return evidence


def _pack(points: Iterable[Floats], value: Floats) -> str:
    """Each point's bits XOR those of the one before: neighbours differ little, so it deflates."""
    deflater = zlib.compressobj(3)  # higher levels take several times as long
    bits = (np.asarray(point, "<f8").view("<u8") for point in chain([value], points))
    parts = [deflater.compress((after ^ before).tobytes()) for before, after in pairwise(bits)]
    return b64encode(b"".join([*parts, deflater.flush()])).decode("ascii")
