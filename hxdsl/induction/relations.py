"""The relations through which rules see a table's columns."""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass

from hxdsl.reading.table import Column


@dataclass(frozen=True, slots=True)
class Relations:
    """A relation has one type, so a numeric column's symbols need one of their own."""

    numbers: str | None  # of f64; None for a categorical column
    symbols: str  # of String


def identifier(text: str) -> str:
    """ASCII letters, digits and inner underscores. Empty if the text has none."""
    letters = unicodedata.normalize("NFKD", text.replace("ß", "ss"))
    unaccented = "".join(c for c in letters if not unicodedata.combining(c))
    return re.sub(r"[^A-Za-z0-9_]+", "_", unaccented).strip("_")


def column_relations(input_name: str, columns: Iterable[Column]) -> dict[str, Relations]:
    """Names for each column's relations. A header that needs no change keeps its name."""
    columns = tuple(columns)
    taken: set[str] = set()

    def claim(wanted: str) -> str:
        name, copy = wanted, 1
        while name in taken:
            copy += 1
            name = f"{wanted}_{copy}"
        taken.add(name)
        return name

    names = {
        column.name: claim(f"{input_name}_{identifier(column.name) or 'column'}")
        for column in sorted(columns, key=lambda c: identifier(c.name) != c.name)
    }
    return {
        column.name: Relations(names[column.name], claim(f"{names[column.name]}_symbol"))
        if column.numeric
        else Relations(None, names[column.name])
        for column in columns
    }
