"""The `data`, `test`, `train` and `explain` blocks checked."""

import re
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path
from typing import Any

from hxdsl.bundle.policy import Policy
from hxdsl.spec import vocabulary
from hxdsl.spec.forms import Arguments, Form, Parameter
from hxdsl.spec.mistakes import Mistakes, unknown
from hxdsl.spec.model import Data, DataSource, Train
from hxdsl.syntax.spec import tree


def data_form(keyword: str, networks: Collection[str]) -> Form:
    """`data` or `test`, whose settings are named after the spec's networks."""
    form = vocabulary.STATEMENTS[keyword]
    sources = (Parameter(name, vocabulary.EXAMPLES, "Labelled examples.") for name in networks)
    return replace(form, parameters=(*sources, *form.parameters))


def check_data(given: Arguments) -> Data:
    sources = {name: _source(source) for name, source in given.values.items()}
    tasks = sources.pop("tasks", None)
    return Data(sources, tasks)


def _source(given: Arguments) -> DataSource:
    kind: Any = given.form
    order = ("images", "labels", "dir", "file")
    paths: tuple[Path, ...] = tuple(given.values[name] for name in order if name in given.values)
    return DataSource(kind, given.span, paths, given.values.get("function"))


def check_train(given: Arguments, log: Mistakes) -> Train:
    train = Train(**given.values)
    if not re.fullmatch(r"cpu|mps|cuda(:[0-9]+)?", train.device):
        hint = 'choose from: cpu, cuda, "cuda:1", mps'
        log.add(given.span_of("device"), f"unknown device `{train.device}`", hint)
    return train


def check_explain(given: Arguments, networks: Collection[str], log: Mistakes) -> Policy:
    fields = dict(given.values)
    for name in ("neural", "claim"):
        if name in fields:
            fields |= {name: fields[name].form, **fields[name].values}
    if isinstance(fields.get("epsilon"), dict):
        fields["epsilons"] = fields.pop("epsilon")
        _check_epsilons(given.values["neural"].nodes["epsilon"].value, networks, log)
    return Policy(**fields)


def _check_epsilons(node: tree.Expression, networks: Collection[str], log: Mistakes) -> None:
    assert isinstance(node, tree.Block)
    for name in (setting.name for setting in node.settings):
        if name.text not in networks:
            with log.noted():
                raise unknown(name.span, "network", name.text, networks)
