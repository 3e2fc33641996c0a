"""Whole tasks: instances with their answers, and any labels that they carry."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from hxdsl.bundle.signature import Group, Input, Signature
from hxdsl.errors import HxError
from hxdsl.reading.answers import ANSWER, read_answer
from hxdsl.reading.fields import names_of, read_fields, tidy
from hxdsl.reading.instances import at, json_records, table_records
from hxdsl.reading.labels import flatten, label_of, split_text
from hxdsl.reading.sampler import Sampler
from hxdsl.spec.model import DataSource
from hxdsl.training.dataset import Tasks
from hxdsl.training.sources.pool import PoolWriter, positions_of
from hxdsl.training.sources.python import called, items
from hxdsl.values import Decision, Value

_LABELS = "labels"


def load_tasks(
    source: DataSource, signature: Signature, output_types: Sequence[str], output: str = ANSWER
) -> Tasks:
    """A task's answer stands under `answer`, or under `output`, the output relation's name."""
    (path,) = source.paths
    writer = _TaskWriter(signature, output_types, output, source)
    if source.kind == "python":
        name = f"{path}: `{source.function}`"
        with called(path, source.function or "") as returned:
            for number, task in enumerate(items(returned, name)):
                with at(f"{name}, task {number}"):
                    writer.add(_task_fields(task, signature))
    else:
        records = json_records(path) if source.kind == "jsonl" else table_records(signature, path)
        for record in records:
            fields = record.fields(signature)
            with at(record.place):
                writer.add(fields)
    if not writer.answers:
        raise HxError(f"{path}: holds no tasks")
    return writer.finish()


def _task_fields(task: object, signature: Signature) -> dict[str, object]:
    if isinstance(task, Mapping):
        return tidy(task)
    if isinstance(task, tuple | list) and len(task) == 2:
        inputs, answer = task
        if isinstance(inputs, Mapping):
            return {**tidy(inputs), ANSWER: answer}
        if len(signature.groups) == 1:
            return {signature.groups[0].name: inputs, ANSWER: answer}
    raise HxError(f'expected a dict of the inputs and their "{ANSWER}", not {task!r:.60}')


class _TaskWriter:
    def __init__(
        self, signature: Signature, output_types: Sequence[str], output: str, source: DataSource
    ) -> None:
        self.signature, self.output_types = signature, output_types
        self.names = names_of(signature)
        self.answer_keys = [key for key in (ANSWER, output) if key not in self.names]
        self.pools = {name: PoolWriter(reader) for name, reader in signature.readers.items()}
        self.samplers = {
            name: Sampler(pool.reader.space, pool.add, source.paths[0].parent, pool.notes)
            for name, pool in self.pools.items()
        }
        self.picks: list[list[int]] = []
        self.given: list[dict[int, Value | None]] = []
        self.answers: list[Decision] = []

    def add(self, fields: Mapping[str, object]) -> None:
        key = next((key for key in self.answer_keys if key in fields), None)
        if key is None:
            raise HxError(f"the task has no `{'` or `'.join(dict.fromkeys(self.answer_keys))}`")
        self.answers.append(read_answer(fields[key], self.output_types))
        values = read_fields(self.signature, fields, self.samplers)
        inputs = self.signature.inputs
        self.given.append({i: values[i] for i, x in enumerate(inputs) if x.network is None})
        self.picks.append([pick for g in self.signature.groups for pick in self._picks(g, values)])
        for position, label in self._labels(fields):
            self._label(inputs[position], self.picks[-1][position], label)

    def finish(self) -> Tasks:
        pools = {name: writer.finish() for name, writer in self.pools.items()}
        return Tasks(self.signature, pools, np.array(self.picks), self.answers, self.given)

    def _picks(self, group: Group, values: Sequence[Any]) -> list[int]:
        given = [values[position] for position in group.inputs]
        while group.up_to and given and given[-1] is None:
            given.pop()
        if group.kind != "network":
            inputs = (self.signature.inputs[position] for position in group.inputs)
            variables = (self.signature.variables[source.variables[0]] for source in inputs)
            given = [label_of(*pair) for pair in zip(variables, given, strict=False)]
        return given + [-1] * (len(group.inputs) - len(given))

    def _labels(self, fields: Mapping[str, object]) -> Iterable[tuple[int, object]]:
        """The labels that a task carries, by input."""
        nested = {} if _LABELS in self.names else fields.get(_LABELS) or {}
        if not isinstance(nested, Mapping):
            raise HxError(f'{_LABELS}: expected an object such as {{"name": label}}')
        nested = tidy(nested)
        for name in nested.keys() - self.names:
            raise HxError(f"{_LABELS}: the model has no input `{name}`")
        for group in self.signature.groups:
            if group.kind != "network":
                continue
            whole = nested.get(group.name, fields.get(f"{group.name}.label"))
            if whole is not None:
                yield from self._spread(group, whole)
            for position in group.inputs:
                source = self.signature.inputs[position]
                if group.shape and source.name in nested:
                    yield position, nested[source.name]
                for head in self.signature.readers[source.network or ""].heads:
                    if (column := f"{source.name}.{head.name or 'label'}") in fields:
                        yield position, {head.name: fields[column]}

    def _spread(self, group: Group, whole: object) -> Iterable[tuple[int, object]]:
        if not group.shape:
            return [(group.inputs[0], whole)]
        labels = split_text(whole, _LABELS) if isinstance(whole, str) else flatten(whole, _LABELS)
        heads = len(self.signature.inputs[group.inputs[0]].variables)
        if heads > 1 and not any(isinstance(label, Mapping) for label in labels):
            labels = [labels[start : start + heads] for start in range(0, len(labels), heads)]
        present = sum(self.picks[-1][position] >= 0 for position in group.inputs)
        if labels != [""] and not present <= len(labels) <= len(group.inputs):
            raise HxError(f"{_LABELS}: `{group.name}` has {present} inputs, not {len(labels)}")
        return zip(group.inputs[:present], labels, strict=False)

    def _label(self, source: Input, row: int, label: object) -> None:
        if row < 0:
            return
        pool = self.pools[source.network or ""]
        positions = positions_of(pool.reader, label, source.name)
        if positions is None:
            shown = (
                next(iter(label.values())) if isinstance(label, dict) and None in label else label
            )
            raise HxError(f"{source.name}: {shown!r} is not a label of `{pool.reader.name}`")
        if not pool.label(row, positions):
            raise HxError(f"{source.name}: an earlier task gives this file another label")
