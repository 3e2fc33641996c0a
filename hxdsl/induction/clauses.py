"""Learned rules as the clauses of a logic program, in a syntax that a subclass gives."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from itertools import groupby

from hxdsl.induction.rules import Learned, Rule, Test


class ClauseWriter(ABC):
    def __init__(self) -> None:
        self._helpers: list[str] = []
        self._heads: dict[Rule, str] = {}

    @abstractmethod
    def clause(self, head: str, body: Sequence[str]) -> str: ...

    @abstractmethod
    def helper(self, name: str) -> str: ...

    @abstractmethod
    def has_label(self, label: str) -> str: ...

    @abstractmethod
    def has_symbol(self, column: str, symbol: str) -> str: ...

    @abstractmethod
    def has_number(self, column: str, variable: int) -> str: ...

    @abstractmethod
    def comparison(self, variable: int, test: Test) -> str: ...

    def any_rule(self, learned: Learned, head: str) -> list[str]:
        """`head` holds if some rule covers the row."""
        lines = [self.clause(head, self._body(rule)) for rule in learned.rules]
        return lines + self._helpers

    def one_label(self, learned: Learned) -> list[str]:
        """Exactly one label holds. A run of rules with one label is one case."""
        lines: list[str] = []
        earlier: list[str] = []
        runs = groupby(zip(learned.labels, learned.rules, strict=True), lambda pair: pair[0])
        for number, (label, run) in enumerate(runs, 1):
            case, past = self.helper(f"case{number}"), self.helper(f"past{number}")
            lines += [self.clause(case, self._body(rule)) for _, rule in run]
            lines.append(self.clause(self.has_label(label), [*earlier, case]))
            lines.append(self.clause(past, [*earlier, f"not {case}"]))
            earlier = [past]
        return [*lines, self.clause(self.has_label(learned.fallback), earlier), *self._helpers]

    def _body(self, rule: Rule) -> list[str]:
        variables: dict[str, int] = {}
        parts = []
        for test in rule.tests:
            if isinstance(test.value, str):
                parts.append("not " * test.negated + self.has_symbol(test.column, test.value))
            elif test.negated:  # must hold of a symbol too, which binds no variable
                parts.append(f"not {self._exception(Rule((~test,)))}")
            else:
                if test.column not in variables:
                    variables[test.column] = len(variables) + 1
                    parts.append(self.has_number(test.column, len(variables)))
                parts.append(self.comparison(variables[test.column], test))
        return parts + [f"not {self._exception(other)}" for other in rule.exceptions]

    def _exception(self, rule: Rule) -> str:
        if rule not in self._heads:
            position = len(self._helpers)
            self._heads[rule] = self.helper(f"unless{len(self._heads) + 1}")
            self._helpers.insert(position, self.clause(self._heads[rule], self._body(rule)))
        return self._heads[rule]
