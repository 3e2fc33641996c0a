"""Examples and an accuracy for a spec whose only input is a table."""

from dataclasses import replace

import numpy as np

from hxdsl.bundle.instance import Instance
from hxdsl.bundle.signature import Signature
from hxdsl.spec.lowering import Lowered
from hxdsl.spec.model import Columns, Spec
from hxdsl.training.pipeline import Fitted

EXAMPLES = 1_000


def with_table_rows(fitted: Fitted, spec: Spec, lowered: Lowered) -> Fitted:
    """Real rows in place of drawn labels, unless the spec has test tasks of its own."""
    source = spec.inputs[0].kind if len(spec.inputs) == 1 else None
    if not isinstance(source, Columns) or fitted.accuracy is not None:
        return fitted
    table, names = source.table, _column_names(lowered.signature)

    def values(row: int) -> tuple[float | str, ...]:
        return tuple(table.column(name).cell(row) for name in names)

    learn = next((learn for learn in spec.learns if learn.relation == spec.output), None)
    if learn is None:
        rows = range(min(len(table), EXAMPLES))
        return replace(fitted, examples=[Instance(values(row)) for row in rows])

    from hxdsl.induction.scoring import hold_out, score, true_labels

    learned, scores = lowered.learned[learn.relation], hold_out(learn.table, learn.settings)
    labels = true_labels(learned, learn.table)
    examples = [
        Instance(values(row), answer=learned.decision(labels[row]))
        for row in scores.rows[:EXAMPLES].tolist()
    ]
    own = score(learned, learn.table, np.arange(len(table))).accuracy
    note = (
        f"`{learn.relation}` is learned from all {len(table):,} rows, and is right on {own:.2%} "
        f"of them; the held-out figure is from a second run without {len(scores.rows):,} rows"
    )
    return replace(fitted, accuracy=scores.accuracy, examples=examples, notes=(*fitted.notes, note))


def _column_names(signature: Signature) -> list[str]:
    prefix = f"{signature.groups[0].name}."
    return [entry.name.removeprefix(prefix) for entry in signature.inputs]
