"""Runs Lark's LALR table over tokens, in half the time of Lark's own general loop."""

from typing import Any

from lark import Lark
from lark.parse_tree_builder import ExpandSingleChild
from lark.parsers.lalr_analysis import Shift

from hxdsl.syntax.scallop_tokens import Token


class UnexpectedTokenError(Exception):
    def __init__(self, token: Token) -> None:
        self.token = token


class Driver:
    def __init__(self, parser: Lark) -> None:
        table: Any = parser.parse_interactive().parser_state.parse_conf
        self._start, self._end = table.start_state, table.end_state
        # An action is the state to shift to, or what to reduce: (length, callback, rule name),
        # or the name alone of a rule that only passes its one part on.
        self._actions: dict[int, dict[str, Any]] = {
            state: {
                str(symbol): target if action is Shift else _reduction(target, table.callbacks)
                for symbol, (action, target) in actions.items()
            }
            for state, actions in table.states.items()
        }

    def parse(self, tokens: list[Token]) -> Any:
        """The last token is `$END`."""
        table, state = self._actions, self._start
        states, values = [state], list[Any]()
        for token in tokens:
            kind = token.type
            while type(action := table[state].get(kind)) is not int:
                if type(action) is str:
                    state = states[-1] = table[states[-2]][action]
                    continue
                if action is None:
                    raise UnexpectedTokenError(token)
                length, reduce, name = action
                first = len(values) - length
                values[first:] = (reduce(values[first:]),)
                state = table[states[first]][name]
                states[first + 1 :] = (state,)
                if state == self._end:
                    return values[0]
            states.append(state := action)
            values.append(token)
        raise UnexpectedTokenError(token)


def _reduction(rule: Any, callbacks: Any) -> Any:
    name, callback = str(rule.origin.name), callbacks[rule]
    passes_on = len(rule.expansion) == 1 and type(callback) is ExpandSingleChild
    return name if passes_on else (len(rule.expansion), callback, name)
