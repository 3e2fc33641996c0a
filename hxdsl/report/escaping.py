"""Keeping users' text plain text."""

import re

_NUMBER = re.compile(r"-?\d+(\.\d+)?([eE][-+]?\d+)?")


def printable(text: str) -> str:
    """Spell out line breaks and terminal control codes."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)


def spreadsheet_cell(text: str) -> str:
    """A leading apostrophe keeps a spreadsheet from running the cell as a formula."""
    text = printable(text)
    formula = text.lstrip().startswith(("=", "+", "-", "@")) and not _NUMBER.fullmatch(text)
    return f"'{text}" if formula else text
