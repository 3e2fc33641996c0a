"""Signatures made without the compiler."""

from math import inf

import numpy as np

from hxdsl.bundle.signature import (
    Group,
    Head,
    Input,
    Interval,
    NoFact,
    Reader,
    Signature,
    Space,
    Variable,
)

GREY = Reader("grey", Space("image", (4, 6, 1)), (Head(None, (0, 1, 2)),))
COLOUR = Reader("colour", Space("image", (4, 6, 3)), (Head(None, ("cat", "dog")),))
SCENE = Reader("scene", GREY.space, (Head("red", (False, True)), Head("lane", (0, 1, 2))))
LABS = Reader("labs", Space("vector", (3,), (0.0, -5.0, 0.0), (0.1, 5.0, 9.0)), GREY.heads)
AGE = tuple(range(18, 100))
REAL = (Interval(0, 2.2, True, False), Interval(2.2, 30, True, True), NoFact.MISSING)
TABLE = {
    "age": (Interval(-inf, 30, False, True), Interval(30, inf, False, False), "?", NoFact.OTHER),
    "home town": ("", "007", "Ely", NoFact.OTHER),
    "unused": (NoFact.OTHER,),
}


def signature(**statements):
    """Each is `source`, `(source, shape)` or `(source, shape, "up to")`, with the shape a list."""
    readers, groups, inputs, variables = {}, [], [], []
    for name, statement in statements.items():
        listed = isinstance(statement, tuple) and isinstance(statement[1], list)
        source, shape, *up_to = statement if listed else (statement, [])
        names = [f"{name}[{','.join(map(str, i))}]" if i else name for i in np.ndindex(*shape)]
        if isinstance(source, Reader):
            readers[source.name], kind = source, "network"
            members = {member: [head.labels for head in source.heads] for member in names}
        elif isinstance(source, dict):
            kind, members = "table", {f"{name}.{c}": [labels] for c, labels in source.items()}
        else:
            kind, members = "real" if source is REAL else "choice", dict.fromkeys(names, (source,))
        positions = tuple(range(len(inputs), len(inputs) + len(members)))
        groups.append(Group(name, kind, tuple(shape), positions, bool(up_to)))
        for member, heads in members.items():
            own = tuple(range(len(variables), len(variables) + len(heads)))
            absent = (NoFact.ABSENT,) * len(up_to)
            variables += [Variable(member, len(inputs), labels + absent) for labels in heads]
            inputs.append(Input(member, getattr(source, "name", None), own))
    return Signature(readers, tuple(groups), tuple(inputs), tuple(variables))


def pixels(*shape, seed=0):
    return np.random.default_rng(seed).integers(0, 256, shape, dtype=np.uint8)
