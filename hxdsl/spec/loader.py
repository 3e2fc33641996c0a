"""A spec's text to a checked `Spec`, with every mistake reported at once. It runs no user code."""

from collections.abc import Iterator
from dataclasses import replace
from hashlib import sha256
from pathlib import Path
from typing import TypeVar

from hxdsl.errors import Diagnostic, Source, Span
from hxdsl.logic.sources import read_source
from hxdsl.spec import vocabulary
from hxdsl.spec.doubts import doubts
from hxdsl.spec.forms import Arguments, Form
from hxdsl.spec.inputs import check_input, check_sizes
from hxdsl.spec.mistakes import Mistakes
from hxdsl.spec.model import Columns, Data, InputSpec, LearnSpec, NetworkSpec, Spec
from hxdsl.spec.networks import check_network
from hxdsl.spec.rules import (
    Parse,
    Rules,
    check_assumption,
    check_claim,
    check_rules,
    parse_rules,
)
from hxdsl.spec.sections import check_data, check_explain, check_train, data_form
from hxdsl.spec.tables import check_learn, only_from_inputs, with_relations
from hxdsl.syntax.headroom import headroom
from hxdsl.syntax.scallop.parser import parse_scallop
from hxdsl.syntax.spec import tree
from hxdsl.syntax.spec.parser import parse_spec
from hxdsl.syntax.spec.tokens import significant

Named = TypeVar("Named", tree.Network, tree.Input, tree.Learn)
Node = TypeVar("Node")


def load_spec(path: Path) -> Spec:
    return check_source(read_source(path))


@headroom
def check_source(source: Source) -> Spec:
    return Checker(source).spec()


class Checker:
    """Checks all that can be checked. A name that maps to None was declared with a mistake."""

    def __init__(self, source: Source, parse: Parse = parse_scallop) -> None:
        self.source = source
        self.tree = parse_spec(source)
        self.log = Mistakes(self.tree.mistakes)
        self.networks = self._networks()
        self.inputs, self.learns = self._inputs_and_learns()
        self.output, self.tolerance = self._output()
        self.assumptions = [name for node in self._all(tree.Assume) for name in node.names]
        self.written, self.rule_files = parse_rules(source, self.tree, parse, self.log)
        self.rules = self._rules()
        self.data = check_data(self._section(data_form("data", self.networks)))
        self.test = check_data(self._section(data_form("test", self.networks)))
        self.train = check_train(self._section(vocabulary.TRAIN), self.log)
        explain = self._section(vocabulary.EXPLAIN)
        self.policy = check_explain(explain, self.networks, self.log)
        if self.rules:
            self._check_questions(self.rules, explain.span_of("claim"))

    def spec(self) -> Spec:
        self.log.raise_any()
        assert self.rules and self.output
        inputs = tuple(filter(None, self.inputs.values()))
        networks = self._used_networks()
        data, test = (_only_for(networks, block) for block in (self.data, self.test))
        files = [*self.rule_files, *self.rules.checked.files, *_files(networks, inputs, data, test)]
        return Spec(
            name=Path(self.source.name).stem,
            networks=networks,
            output=self.output.text,
            tolerance=self.tolerance,
            assumptions=tuple(dict.fromkeys(name.text for name in self.assumptions)),
            data=data,
            test=test,
            train=self.train,
            policy=self.policy,
            inputs=inputs,
            learns=tuple(filter(None, self.learns.values())),
            rules=self.rules,
            files=tuple(dict.fromkeys(files)),
            fingerprint=self._fingerprint(),
            warnings=tuple(self.warnings()),
        )

    def _all(self, kind: type[Node]) -> list[Node]:
        return [node for node in self.tree.statements if isinstance(node, kind)]

    def _broken(self, *keywords: str | None) -> list[str | None]:
        return [node.name for node in self._all(tree.Broken) if node.keyword in keywords]

    def _declared(self, kind: type[Named], keyword: str) -> dict[str, Named | None]:
        first: dict[str, Named] = {}
        for node in self._all(kind):
            name = node.name.text
            if first.setdefault(name, node) is not node:
                self._twice(node.name.span, f"{keyword} `{name}` is declared", first[name].span)
        return dict.fromkeys(filter(None, self._broken(keyword))) | first

    def _twice(self, span: Span, what: str, first: Span) -> None:
        self.log.add(span, f"{what} twice", f"the first is on line {first.line}")

    def _networks(self) -> dict[str, NetworkSpec | None]:
        declared = self._declared(tree.Network, "network")
        taken = {"tasks": "data { tasks = … }"}
        for name, node in declared.items():
            # Each is a file in the bundle, and some file systems ignore case.
            if node and taken.setdefault(name.lower(), name) != name:
                message = f"the name `{name}` clashes with `{taken[name.lower()]}`"
                self.log.add(node.name.span, message, "give the network another name")
        return {n: check_network(node, self.log) if node else None for n, node in declared.items()}

    def _inputs_and_learns(self) -> tuple[dict[str, InputSpec | None], dict[str, LearnSpec | None]]:
        # A statement that could not be read at all may have declared any network.
        networks = (
            dict.fromkeys(self._named_networks() if self._broken(None) else ()) | self.networks
        )
        inputs = {
            name: check_input(node, networks, self.log) if node else None
            for name, node in self._declared(tree.Input, "input").items()
        }
        learns = {
            name: check_learn(node, inputs, self.log) if node else None
            for name, node in self._declared(tree.Learn, "learn").items()
        }
        known = list(filter(None, learns.values()))
        inputs |= {name: with_relations(spec, known) for name, spec in inputs.items() if spec}
        learns |= {learn.relation: only_from_inputs(learn, inputs) for learn in known}
        with self.log.noted():
            check_sizes(list(filter(None, inputs.values())))
        if not inputs and not self._broken(None):
            self._lacks("input", "declare one, such as `input age: 18..99`")
        return inputs, learns

    def _output(self) -> tuple[tree.Name | None, float]:
        nodes = self._all(tree.Output)
        if not nodes:
            if not self._broken("output", None):
                self._lacks("output", "name the relation that is the decision: `output name`")
            return None, 0.0
        for node in nodes[1:]:
            self._twice(node.span, "`output` is given", nodes[0].span)
        settings = nodes[0].block.settings if nodes[0].block else ()
        given = vocabulary.OUTPUT.bind(settings, nodes[0].span, self.log)
        return nodes[0].name, given.values.get("tolerance", 0.0)

    def _lacks(self, keyword: str, hint: str) -> None:
        self.log.add(Span(self.source, 1, 1), f"this spec has no `{keyword}`", hint)

    def _rules(self) -> Rules | None:
        # A statement that could not be read at all may have defined any relation.
        if self.written is None or self._broken("rules", None):
            return None
        needed = list(filter(None, [self.output, *self.assumptions]))
        return check_rules(self.written, self.inputs, self.learns, needed, self.log)

    def _check_questions(self, rules: Rules, claim: Span) -> None:
        for name in self.assumptions:
            with self.log.noted():
                check_assumption(name, rules)
        if self.output:
            with self.log.noted():
                check_claim(self.policy.claim, claim, self.output.text, rules)

    def _section(self, form: Form) -> Arguments:
        nodes = [node for node in self._all(tree.Section) if node.keyword == form.name]
        if not nodes or (form.name in ("data", "test") and self._broken(None)):
            return Arguments(form.name, Span(self.source, 1, 1))
        for node in nodes[1:]:
            self._twice(node.span, f"`{form.name}` is given", nodes[0].span)
        return form.bind(nodes[0].block.settings, nodes[0].span, self.log)

    def _fingerprint(self) -> str:
        explain = [node for node in self._all(tree.Section) if node.keyword == "explain"]
        statements = [node for node in self.tree.statements if node not in explain]
        rules = [significant(self.source.text[n.start : n.end]) for n in self._all(tree.Rules)]
        return sha256(repr((statements, rules)).encode()).hexdigest()

    def _used_networks(self) -> dict[str, NetworkSpec]:
        used = self._named_networks()
        return {name: spec for name, spec in self.networks.items() if spec and name in used}

    def _named_networks(self) -> set[str]:
        return {n.kind.text for n in self._all(tree.Input) if isinstance(n.kind, tree.Name)}

    def warnings(self) -> Iterator[Diagnostic]:
        """Of a spec without mistakes."""
        used = self._named_networks()
        for network in filter(None, self.networks.values()):
            name = network.reader.name
            if name not in used:
                hint = f"declare `input x: {name}`, or remove it"
                yield Diagnostic(network.span, f"no input is read by `{name}`", hint, "warning")
            elif not (network.weights or self.data.tasks or name in self.data.examples):
                hint = f"to build, add `data {{ {name} = … }}` or `weights`"
                yield Diagnostic(network.span, f"`{name}` has no data to train on", hint, "warning")
        if self.rules:
            yield from doubts(self.rules.checked, filter(None, self.inputs.values()))


def _only_for(networks: dict[str, NetworkSpec], data: Data) -> Data:
    return replace(data, examples={n: data.examples[n] for n in data.examples if n in networks})


def _files(
    networks: dict[str, NetworkSpec], inputs: tuple[InputSpec, ...], *blocks: Data
) -> Iterator[Path]:
    yield from (network.weights for network in networks.values() if network.weights)
    yield from (spec.kind.path for spec in inputs if isinstance(spec.kind, Columns))
    for data in blocks:
        for source in filter(None, (*data.examples.values(), data.tasks)):
            yield from source.paths
