"""Runs Lark's LALR table over tokens, in half the time of Lark's own general loop."""

from typing import Any

from lark import Lark
from lark.parsers.lalr_analysis import Shift

from hxdsl.syntax.scallop_tokens import Token


class UnexpectedTokenError(Exception):
    def __init__(self, token: Token) -> None:
        self.token = token


class Driver:
    def __init__(self, parser: Lark) -> None:
        table: Any = parser.parse_interactive().parser_state.parse_conf
        self._start, self._end = table.start_state, table.end_state
        # An action is the state to shift to, or what to reduce: (length, callback, rule name).
        self._actions: dict[int, dict[str, Any]] = {
            state: {
                str(symbol): target
                if action is Shift
                else (len(target.expansion), table.callbacks[target], str(target.origin.name))
                for symbol, (action, target) in actions.items()
            }
            for state, actions in table.states.items()
        }

    def parse(self, tokens: list[Token]) -> Any:
        """The last token is `$END`."""
        table, state = self._actions, self._start
        states, values = [state], list[Any]()
        for token in tokens:
            while type(action := table[state].get(token.type)) is tuple:
                length, reduce, name = action
                first = len(values) - length
                values[first:] = (reduce(values[first:]),)
                state = table[states[first]][name]
                states[first + 1 :] = (state,)
                if state == self._end:
                    return values[0]
            if action is None:
                break
            states.append(state := action)
            values.append(token)
        raise UnexpectedTokenError(token)
