"""Specs from text, and their decisions through the circuit."""

import numpy as np

from hxdsl.circuit.evaluation import decide
from hxdsl.errors import Source
from hxdsl.reading.labels import label_of
from hxdsl.spec.loader import check_source
from hxdsl.spec.lowering import lower


def checked(text, folder=None):
    return check_source(Source(str(folder / "model.hx") if folder else "model.hx", text))


def lowered(text, folder=None):
    return lower(checked(text, folder))


def decisions(model, relation, instances):
    """Each instance has a value or label for each variable."""
    variables = model.signature.variables
    labels = [[label_of(*pair) for pair in zip(variables, row, strict=True)] for row in instances]
    return decide(model.program, relation, np.array(labels, dtype=np.int64))
