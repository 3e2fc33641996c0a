"""Examples and an accuracy for a spec whose only input is a table."""

import numpy as np

from hxdsl.bundle.instance import Instance
from hxdsl.bundle.signature import Signature
from hxdsl.spec.lowering import Lowered
from hxdsl.spec.model import Columns, Spec

_EXAMPLES = 1_000


def is_tested_on_rows(spec: Spec) -> bool:
    """Real rows take the place of drawn tasks, unless the spec has tasks of its own."""
    only_a_table = len(spec.inputs) == 1 and isinstance(spec.inputs[0].kind, Columns)
    return only_a_table and not (spec.data.tasks or spec.test.tasks)


def held_out_rows(
    spec: Spec, lowered: Lowered, notes: list[str]
) -> tuple[float | None, list[Instance]]:
    """The accuracy, if the output is learned, and the examples. May add to `notes`."""
    source = spec.inputs[0].kind
    assert isinstance(source, Columns)
    table, names = source.table, _column_names(lowered.signature)

    def values(row: int) -> tuple[float | str, ...]:
        return tuple(table.column(name).cell(row) for name in names)

    learn = next((learn for learn in spec.learns if learn.relation == spec.output), None)
    if learn is None:
        return None, [Instance(values(row)) for row in range(min(len(table), _EXAMPLES))]

    from hxdsl.induction.scoring import hold_out, score, true_labels

    learned, scores = lowered.learned[learn.relation], hold_out(learn.table, learn.settings)
    labels = true_labels(learned, learn.table)
    examples = [
        Instance(values(row), answer=learned.decision(labels[row]))
        for row in scores.rows[:_EXAMPLES].tolist()
    ]
    own = score(learned, learn.table, np.arange(len(table))).accuracy
    notes.append(
        f"`{learn.relation}` is learned from all {len(table):,} rows, and is right on {own:.2%} "
        f"of them; the held-out figure is from a second run without {len(scores.rows):,} rows"
    )
    return scores.accuracy, examples


def _column_names(signature: Signature) -> list[str]:
    prefix = f"{signature.groups[0].name}."
    return [entry.name.removeprefix(prefix) for entry in signature.inputs]
