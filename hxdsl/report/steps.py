"""A derivation in words, cut into trees shallow enough to lay out."""

from collections import deque
from dataclasses import dataclass

from hxdsl.bundle.signature import Interval, NoFact
from hxdsl.circuit.derivation import Derivation
from hxdsl.explain.result import Explanation, InputReason, Prediction
from hxdsl.report.readings import reading

_DEEPEST = 8


@dataclass(frozen=True, slots=True)
class Step:
    fact: str
    source: str = ""
    children: tuple["Step", ...] = ()

    @property
    def size(self) -> int:
        return 1 + sum(child.size for child in self.children)


def steps(result: Prediction) -> list[Step]:
    waiting = deque(result.derivations if isinstance(result, Explanation) else ())
    reasons = {each.input: each for each in result.inputs}
    quoted: set[object] = set()

    def step(node: Derivation, depth: int) -> Step:
        fact = node.text if node.holds else f"not {node.text}"
        if node.variable is not None:
            return _input(result, reasons, node.variable, fact)
        if node.rule is None:
            return Step(fact, "no rule can give it" if node.kind == "impossible" else "")
        if depth == _DEEPEST and node.premises:
            waiting.append(node)
            return Step(fact, "continued below")
        source = f"{node.rule.file}:{node.rule.line}"
        if node.rule not in quoted:  # a recursive rule would otherwise fill the tree
            quoted.add(node.rule)
            source += ": " + " ".join(node.rule.text.split())
        children = [step(premise, depth + 1) for premise in node.premises]
        children += [Step(f"and {node.omitted:,} more")] * bool(node.omitted)
        return Step(fact, source + " (shown elsewhere)" * node.repeated, tuple(children))

    roots = []
    while waiting:
        roots.append(step(waiting.popleft(), 0))
    return roots


def _input(result: Prediction, reasons: dict[int, InputReason], variable: int, fact: str) -> Step:
    declared = result.plan.signature.variables[variable]
    reason = reasons.get(declared.input)
    if reason is None:
        return Step(fact, f"{declared.name} is absent")
    each = reading(result, reason)
    words = f"{each.name} is {'read as ' * bool(each.space)}{each.now}"
    # The rules see a stand-in for each interval, which would only mislead.
    stand_in = any(
        isinstance(label, Interval) or label is NoFact.OTHER for label in declared.labels
    )
    return Step(words, "input") if stand_in else Step(fact, words)
