"""What may stand at a point of a spec, found from tokens alone, as the text is often half typed."""

from collections.abc import Collection
from dataclasses import dataclass

from hxdsl.spec import vocabulary
from hxdsl.spec.forms import Form, Kind, OneOf
from hxdsl.spec.kinds import ListOf
from hxdsl.spec.sections import data_form
from hxdsl.syntax.spec.tokens import CLOSING, OPENING, TOKEN, is_comment

_BEFORE_A_NAME = frozenset(("network", "input", "learn", "output", "assume", ":", ","))


@dataclass(slots=True)
class _Bracket:
    form: Form | None = None  # whose settings stand inside
    kind: Kind | None = None  # of the value that is being written
    setting: str = ""


@dataclass(frozen=True, slots=True)
class Place:
    statement: str
    depth: int
    previous: str  # the token before
    form: Form | None  # if one of its settings may be named here
    kind: Kind | None  # if a value may stand here
    setting: str  # the innermost one whose value this is

    @property
    def starts_statement(self) -> bool:
        return self.depth == 0 and self.previous not in _BEFORE_A_NAME


def place_at(text: str, offset: int, networks: Collection[str]) -> Place:
    top = _Bracket()
    brackets, statement, previous = [top], "", ""
    for word in TOKEN.findall(text, 0, offset):
        if is_comment(word):
            continue
        inner = brackets[-1]
        if word in OPENING:
            form = _form(statement, networks) if inner is top and word == "{" else None
            brackets.append(_Bracket(form) if form else _entered(inner, previous, word))
        elif word in CLOSING and inner is not top:
            brackets.pop()
        elif word == "=" and inner.form:
            kinds = {parameter.name: parameter.kind for parameter in inner.form.parameters}
            inner.kind, inner.setting = kinds.get(previous), previous
        elif inner is top and word == ":":
            top.kind = vocabulary.PLAIN_INPUT
        elif inner is top and word in vocabulary.STATEMENTS and previous not in _BEFORE_A_NAME:
            statement, top.kind = word, None
        previous = word
    inner = brackets[-1]
    is_value = previous in ("=", ":") or (inner.form is None and inner is not top)
    form, kind = (None, inner.kind) if is_value else (inner.form, None)
    return Place(statement, len(brackets) - 1, previous, form, kind, inner.setting)


def _form(statement: str, networks: Collection[str]) -> Form | None:
    if statement in ("data", "test"):
        return data_form(statement, networks)
    return vocabulary.STATEMENTS.get(statement)


def _entered(outer: _Bracket, previous: str, bracket: str) -> _Bracket:
    if bracket == "(" and isinstance(outer.kind, OneOf):
        return _Bracket(next((form for form in outer.kind.forms if form.name == previous), None))
    item = outer.kind.item if isinstance(outer.kind, ListOf) else None
    return _Bracket(None, item, outer.setting)
