"""Why the rules give one row its label: what justifies a rule, and what rebuts the others."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from hxdsl.induction.english import conclusion, shown, statement
from hxdsl.induction.rules import Learned, Rule, Test


@dataclass(frozen=True, slots=True)
class Step:
    text: str
    holds: bool
    because: tuple["Step", ...] = ()

    def lines(self, indent: str = "") -> Iterator[str]:
        yield indent + self.text
        for step in self.because:
            yield from step.lines(indent + "  ")

    def __str__(self) -> str:
        return "\n".join(self.lines())


def justify(learned: Learned, row: Mapping[str, float | str]) -> Step:
    """The first covering rule, after a rebuttal of each earlier one that gives another label."""
    rebuttals: list[tuple[Step, str]] = []
    for number, (rule, label) in enumerate(zip(learned.rules, learned.labels, strict=True), 1):
        name = f"rule {number} ({shown(label)})" if learned.ordered else f"rule {number}"
        step = _account(rule, name, row)
        if step.holds:
            rivals = (rebuttal for rebuttal, other in rebuttals if other != label)
            return Step(f"{conclusion(learned, label)}, because", True, (step, *rivals))
        rebuttals.append((step, label))
    text = f"{conclusion(learned, learned.fallback)}, as a fallback, because no rule applies"
    return Step(text, False, tuple(rebuttal for rebuttal, _ in rebuttals))


def _account(rule: Rule, name: str, row: Mapping[str, float | str]) -> Step:
    """A rule that applies shows all its parts, and one that does not, the first that stops it."""
    steps = [_outcome(test, row[test.column]) for test in rule.tests]
    obstacle = next((step for step in steps if not step.holds), None)
    if obstacle is None:
        for number, exception in enumerate(rule.exceptions, 1):
            steps.append(_account(exception, f"its exception {number}", row))
            if steps[-1].holds:
                obstacle = steps[-1]
                break
    if obstacle is None:
        return Step(f"{name} applies:", True, tuple(steps))
    return Step(f"{name} does not apply:", False, (obstacle,))


def _outcome(test: Test, cell: float | str) -> Step:
    holds = test.accepts(cell)
    if test.operator == "=" and cell == test.value:
        return Step(f"{shown(test.column)} is {shown(cell)}", holds)
    true_of_cell = statement(test if holds else ~test)
    return Step(f"{true_of_cell} (it is {shown(cell)})", holds)
