"""Runs a grammar's LALR tables over tokens, and builds the tree as it goes."""

from collections.abc import Callable, Iterable
from operator import itemgetter
from typing import Any

from hxdsl.syntax.lexer import Token
from hxdsl.syntax.tables import Rule, Tables


class UnexpectedTokenError(Exception):
    def __init__(self, token: Token) -> None:
        self.token = token


class Driver:
    def __init__(self, tables: Tables, methods: object) -> None:
        """`methods` has one for each rule or alias, which takes its parts and gives its node."""
        rules = [(r["name"], r["length"], _builder(r, methods)) for r in tables["rules"]]
        self._end = tables["end"]
        self._actions: list[dict[str, Any]] = []  # a state to shift to, or a reduction
        for state in tables["states"]:
            self._actions.append(dict(state["shifts"]))
            for number, terminals in state["reductions"]:
                self._actions[-1] |= dict.fromkeys(terminals.split(), rules[number])

    def parse(self, tokens: Iterable[Token]) -> Any:
        """The last token is `END`."""
        table, state = self._actions, 0
        states, values = [state], list[Any]()
        for token in tokens:
            kind = token.type
            while type(action := table[state].get(kind)) is not int:
                if action is None:
                    raise UnexpectedTokenError(token)
                name, length, build = action
                if build is None:
                    state = states[-1] = table[states[-2]][name]
                    continue
                first = len(values) - length
                values[first:] = (build(values[first:]),)
                state = table[states[first]][name]
                states[first + 1 :] = (state,)
                if state == self._end:
                    return values[0]
            states.append(state := action)
            values.append(token)
        raise UnexpectedTokenError(token)

    def accepted(self, tokens: Iterable[Token]) -> set[str]:
        """The terminals that may follow a sound beginning."""
        states = [0]
        for token in tokens:
            self._feed(states, token.type)
        terminals = filter(str.isupper, self._actions[states[-1]])
        return {kind for kind in terminals if self._feed(states.copy(), kind)}

    def _feed(self, states: list[int], kind: str) -> bool:
        while isinstance(action := self._actions[states[-1]].get(kind), tuple):
            name, length, _ = action
            del states[len(states) - length :]
            states.append(self._actions[states[-1]][name])
            if states[-1] == self._end:
                return True
        if action is not None:
            states.append(action)
        return action is not None


def _builder(rule: Rule, methods: object) -> Callable[[list[Any]], Any] | None:
    """From the values of a rule's symbols to its own. None if that is the one value as it is."""
    layout = rule["parts"]
    positions = [at for at, is_list in layout if at is not None and not is_list]
    if rule["passes_one"]:
        return None if rule["length"] == 1 else itemgetter(*positions)

    def arranged(values: list[Any]) -> list[Any]:
        parts: list[Any] = []
        for position, is_list in layout:
            value: Any = None if position is None else values[position]
            if not is_list:
                parts.append(value)
            elif parts:
                parts += value
            else:
                parts = value  # not copied, or a long list would take quadratic time
        return parts

    if rule["method"] is None:
        return arranged
    method = getattr(methods, rule["method"])
    if len(positions) == len(layout) == rule["length"]:
        return lambda values: method(*values)
    if len(layout) > 1 and not any(is_list for _, is_list in layout):
        picked = itemgetter(*(-1 if at is None else at for at, _ in layout))
        return lambda values: method(*picked([*values, None]))
    return lambda values: method(*arranged(values))
