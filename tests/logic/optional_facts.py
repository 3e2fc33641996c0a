"""Any plain program as one with inputs: some of its facts hold only under a label."""

from dataclasses import replace

from hxdsl.circuit.program import InputFact
from hxdsl.logic.clauses import Facts
from hxdsl.logic.grounder import evaluate, ground
from tests.logic.support import contents, every_labeling

SIZES = (3, 2, 2)
PLACES = [(0, 0), (1, 1), (0, 2), (2, 0)]  # the variable and label of each optional row


def without(checked, dropped):
    def kept(definition):
        if not isinstance(definition, Facts):
            return definition
        rows = [row for row in definition.rows if (definition.relation, row) not in dropped]
        return replace(definition, rows=rows)

    strata = [replace(s, definitions=tuple(map(kept, s.definitions))) for s in checked.strata]
    return replace(checked, strata=tuple(strata))


def assert_grounding_agrees_with_running(checked, choose):
    """`choose(rows, count)` picks the optional ones among the rows that no rule derives."""
    rows = [
        (name, row)
        for name, writers in checked.uses.writers.items()
        if name in checked.types and all(isinstance(writer, Facts) for writer in writers)
        for writer in writers
        for row in writer.rows
        if float("inf") not in row and float("-inf") not in row
    ]
    rows = list(dict.fromkeys(rows))
    optional = dict(zip(choose(rows, min(len(rows), len(PLACES))), PLACES, strict=False))
    facts = [InputFact(*row, *place) for row, place in optional.items()]
    program = ground(without(checked, optional), SIZES, facts)
    labelings = every_labeling(program)
    found = {name: contents(program, name, labelings) for name in checked.shown}
    for number, labeling in enumerate(labelings):
        absent = {row for row, (at, label) in optional.items() if labeling[at] != label}
        for name, expected in evaluate(without(checked, absent)).items():
            assert found[name][number] == set(expected), (name, absent)
