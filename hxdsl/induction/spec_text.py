"""The spec that learns the same rules as a run of `hxc learn`."""

import json
import os
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from hxdsl.induction.settings import Settings

INPUT, RELATION = "row", "outcome"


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
    width = max(map(len, lines))
    block = "".join(f"  {name:{width}} = {value}\n" for name, value in lines.items())
    return (
        f"input {INPUT}: table({', '.join(arguments)})\n\n"
        f"learn {RELATION} {{\n{block}}}\n\n"
        f"output {RELATION}\n"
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
