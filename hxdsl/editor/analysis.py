"""One version of an open file: its mistakes, and what each name in it means."""

import re
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Literal

from hxdsl.editor.places import Place, place_at
from hxdsl.editor.reparsing import Reparser
from hxdsl.errors import Diagnostic, HxError, Source, SourceError, Span
from hxdsl.logic.checker import CheckedProgram, check
from hxdsl.spec import vocabulary
from hxdsl.spec.forms import OneOf
from hxdsl.spec.inputs import relations
from hxdsl.spec.kinds import Flag
from hxdsl.spec.loader import Checker
from hxdsl.spec.rules import defined
from hxdsl.syntax.headroom import headroom
from hxdsl.syntax.scallop import tree as scallop
from hxdsl.syntax.scallop.parser import is_scallop
from hxdsl.syntax.scallop.tokens import RESERVED
from hxdsl.syntax.spec import tree
from hxdsl.syntax.spec.tokens import TOKEN

Role = Literal["keyword", "setting", "word", "network", "input", "relation", "constant"]


@dataclass(frozen=True, slots=True)
class Entry:
    name: str
    role: Role
    usage: str = ""
    about: str = ""
    span: Span | None = None  # where the user declares it


class Analysis:
    @headroom
    def __init__(self, source: Source, earlier: "Analysis | None" = None) -> None:
        """`earlier` still knows the names while a half-typed rule does not parse."""
        self.source = source
        self.is_scallop = is_scallop(source.name)
        self.diagnostics: tuple[Diagnostic, ...] = ()
        self.networks: dict[str, Entry] = {}
        self.inputs: dict[str, Entry] = {}
        self.rule_names: dict[str, Entry] = {}
        self._rules_parse = False
        self._reparser: Reparser = Reparser(earlier._reparser if earlier else None)
        try:
            self.diagnostics = self._study_scallop() if self.is_scallop else self._study_spec()
        except SourceError as error:
            self.diagnostics = error.diagnostics
        except HxError as error:
            self.diagnostics = (Diagnostic(Span(source, 1, 1), str(error)),)
        if earlier and not self._rules_parse:
            known = {name: replace(entry, span=None) for name, entry in earlier.rule_names.items()}
            self.rule_names = known | self.rule_names

    def entry_at(self, offset: int) -> Entry | None:
        word = self._token_at(offset)
        if word is None:
            return None
        known = [*self._entries(word.start()), *self.networks.values(), *self.inputs.values()]
        if not self.is_scallop:
            known += self.rule_names.values()
        return next((entry for entry in known if entry.name == word[0]), None)

    def completions(self, offset: int) -> list[Entry]:
        word = self._token_at(offset)
        if word and not word[0].isidentifier() and not word[0].startswith("$"):
            return []
        return self._entries(word.start() if word else offset)

    def _token_at(self, offset: int) -> re.Match[str] | None:
        """The word, number, string or comment that the cursor touches."""
        for token in TOKEN.finditer(self.source.text):
            if token.start() > offset:
                break
            if offset <= token.end() and re.match(r"""[\w"']|/[/*]""", token[0]):
                return token
        return None

    def _entries(self, offset: int) -> list[Entry]:
        place = None if self.is_scallop else place_at(self.source.text, offset, self.networks)
        if place is None or (place.statement == "rules" and place.depth):
            keywords = (Entry(word, "keyword") for word in sorted(RESERVED) if word.isidentifier())
            return [*self.rule_names.values(), *keywords]
        if place.starts_statement:
            return [Entry(n, "keyword", n, f.about) for n, f in vocabulary.STATEMENTS.items()]
        if place.form:
            return [
                self.networks[p.name]
                if p.kind is vocabulary.EXAMPLES
                else Entry(p.name, "setting", p.name, p.about)
                for p in place.form.parameters
            ]
        return self._values(place)

    def _values(self, place: Place) -> list[Entry]:
        if place.depth == 0 and place.statement in ("output", "assume"):
            return [entry for entry in self.rule_names.values() if entry.role == "relation"]
        if place.setting == "from":
            return list(self.inputs.values())
        if isinstance(place.kind, Flag):
            return [Entry("true", "keyword"), Entry("false", "keyword")]
        forms = place.kind.forms if isinstance(place.kind, OneOf) else ()
        words = [Entry(form.name, "word", form.usage, form.about) for form in forms]
        wants_network = place.kind is vocabulary.PLAIN_INPUT or place.setting == "epsilon"
        return [*self.networks.values(), *words] if wants_network else words

    def _study_scallop(self) -> tuple[Diagnostic, ...]:
        program = self._reparser.parse(self.source)
        self._note_written(program)
        checked = check(program, crisp=False)
        self._note_types(checked)
        return tuple(checked.warnings)

    def _study_spec(self) -> tuple[Diagnostic, ...]:
        checker = Checker(self.source, self._reparser.parse)
        if checker.written:
            self._note_written(checker.written)
        for node in checker.tree.statements:
            self._note_statement(node, checker)
        if checker.rules:
            self._note_types(checker.rules.checked)
        checker.log.raise_any()
        return tuple(checker.warnings())

    def _note_statement(self, node: tree.Statement, checker: Checker) -> None:
        match node:
            case tree.Network(name=name):
                usage = f"network {name.text} {_text_of(node.block.span)}"
                self.networks[name.text] = Entry(name.text, "network", usage, "", name.span)
            case tree.Broken(keyword="network", name=str(text)):
                self.networks[text] = Entry(text, "network")
            case tree.Input(name=name):
                usage = self.source.line(name.span.line).strip()
                self.inputs[name.text] = Entry(name.text, "input", usage, "", name.span)
                spec = checker.inputs.get(name.text)
                for relation in relations(spec) if spec else ():
                    self._note_relation(relation.name, name.span, f"Given by `{usage}`.")
            case tree.Learn(name=name):
                self._note_relation(name.text, name.span, "Learned from a table.")

    def _note_written(self, program: scallop.Program) -> None:
        self._rules_parse = True
        with suppress(SourceError):  # of an import, which the checker reports
            for name, span in defined(program).items():
                self._note_relation(name, span)
        for item in program.items:
            for node in _constants(item):
                usage = node.span.source.line(node.span.line).strip()
                self.rule_names[node.name] = Entry(node.name, "constant", usage, "", node.span)

    def _note_relation(self, name: str, span: Span | None, about: str = "") -> None:
        self.rule_names[name] = Entry(name, "relation", f"rel {name}", about, span)

    def _note_types(self, checked: CheckedProgram) -> None:
        for name, span in checked.spans.items():
            if name in checked.types:
                entry = self.rule_names.get(name) or Entry(name, "relation", span=span)
                usage = f"rel {name}({', '.join(checked.types[name])})"
                self.rule_names[name] = replace(entry, usage=usage)


_Declared = scallop.Definition | scallop.Alias | scallop.Enum | scallop.DataType | scallop.Shape


def _constants(item: scallop.Item) -> tuple[_Declared, ...]:
    match item:
        case scallop.Constants():
            return item.definitions
        case scallop.Alias():
            return (item,)
        case scallop.Enum():
            return item, *item.members
        case scallop.DataType():
            return item, *item.constructors
    return ()


def _text_of(span: Span) -> str:
    from_line = span.source.text.split("\n", span.line - 1)[-1]
    return from_line[span.column - 1 :][: span.width]
