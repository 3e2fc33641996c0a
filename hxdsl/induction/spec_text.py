"""The spec that learns the same rules as a run of `hxc learn`."""

import json
import os
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from hxdsl.induction.relations import identifier
from hxdsl.induction.settings import Settings
from hxdsl.logic.library.functions import PREDICATES
from hxdsl.syntax.scallop.tokens import RESERVED

INPUT = "row"
_MUTE = {"yes", "no", "positive", "negative", "pos", "neg"}  # labels that name nothing


def relation_name(target: str, positive: str | None) -> str:
    """A report reads `refused = true`, so it is named after the positive, or else the target."""
    words = [positive] if positive and positive.isalpha() and len(positive) > 2 else []
    for name in (identifier(text).lower() for text in (*words, target)):
        is_taken = name in RESERVED or name in PREDICATES or name.split("_")[0] == INPUT
        if name[:1].isalpha() and not is_taken and name not in _MUTE:
            return name
    return "outcome"


def to_spec(table: Path, categorical: Sequence[str], settings: Settings, folder: Path) -> str:
    """`folder` is where the spec will lie."""
    arguments = [_literal(Path(os.path.relpath(table.resolve(), folder.resolve())).as_posix())]
    for name, columns in (("ignore", settings.ignore), ("categorical", categorical)):
        if columns:
            arguments.append(f"{name} = {_literal(columns)}")
    lines = {"from": INPUT, "target": _literal(settings.target)}
    if settings.positive is not None:
        lines["positive"] = _literal(settings.positive)
    lines["method"] = _method(settings)
    relation = relation_name(settings.target, settings.positive)
    width = max(map(len, lines))
    block = "".join(f"  {name:{width}} = {value}\n" for name, value in lines.items())
    return (
        f"input {INPUT}: table({', '.join(arguments)})\n\n"
        f"learn {relation} {{\n{block}}}\n\n"
        f"output {relation}\n"
    )


def _method(settings: Settings) -> str:
    given = ", ".join(
        f"{name} = {np.format_float_positional(value, trim='-')}"
        for name, value in (("ratio", settings.ratio), ("tail", settings.tail))
        if value is not None
    )
    return f"{settings.method}({given})" if given else settings.method


def _literal(value: str | Sequence[str]) -> str:
    return json.dumps(value, ensure_ascii=False)
