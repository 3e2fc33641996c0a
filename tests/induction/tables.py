"""Small tables for the learner's tests."""

import numpy as np
import pandas as pd

from hxdsl.reading.table import from_frame

AWKWARD = ['say "hi"', "two\nlines", "back\\slash", '") + (', "é, ü", "", "?", "%* x"]


def table_of(**columns):
    return from_frame(pd.DataFrame(columns), "t", {"y": False} if "y" in columns else {})


def messy_frame(seed, rows=150, classes=2):
    """Numbers with gaps, awkward text and awkward names, and a label that follows them loosely."""
    rng = np.random.default_rng(seed)
    size = rng.integers(-5, 6, rows) * rng.choice([1, 0.1, 1e10])
    count = rng.integers(0, 8, rows)
    kind = rng.integers(0, len(AWKWARD), rows)
    gaps = rng.random((2, rows)) < 0.2
    score = np.where(gaps[0], 1, size > 0) + (kind % 3 == 0) + ((count > 4) & ~gaps[1])
    score += rng.random(rows) < 0.1
    return pd.DataFrame(
        {
            "Größe (cm)": np.where(gaps[0], "?", size.astype(str)),
            "count": np.where(gaps[1], "", count.astype(str)),
            "not": np.array(AWKWARD)[kind],
            "y": np.array(['a"b', "c\\", "d\ne", "f"])[score % classes],
        }
    )


def messy_table(seed, rows=150, classes=2):
    return from_frame(messy_frame(seed, rows, classes), "t", {"y": False})


def passes(test, cell):
    if test.operator == "=":
        plain = cell == test.value
    elif isinstance(cell, str):
        plain = False
    else:
        plain = cell <= test.value if test.operator == "<=" else cell > test.value
    return plain != test.negated


def covers(rule, row):
    body = all(passes(test, row[test.column]) for test in rule.tests)
    return body and not any(covers(exception, row) for exception in rule.exceptions)


def label_by_definition(learned, row):
    pairs = zip(learned.rules, learned.labels, strict=True)
    return next((label for rule, label in pairs if covers(rule, row)), learned.fallback)
