"""What is done with each instance, wherever it runs."""

import hashlib
import os
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

from hxdsl.batch.records import id_of
from hxdsl.bundle.instance import Instance
from hxdsl.bundle.plan import FORMAT
from hxdsl.bundle.store import onnx_file
from hxdsl.errors import HxError
from hxdsl.explain.result import Explanation, Prediction
from hxdsl.model import Model, Reference
from hxdsl.options import Options
from hxdsl.reading.instances import Record
from hxdsl.report.screen import Screen
from hxdsl.report.summary import summary

if TYPE_CHECKING:
    from hxdsl.report.html import Card

Item: TypeAlias = Record | Instance | int  # a number is a held-out example
_WITH_WITNESSES = 20  # instances of a page; their witnesses outweigh all the rest of it


@dataclass(frozen=True, slots=True)
class Outputs:
    screen: Screen | None = None  # the text report is drawn for it
    card: bool = False  # for an HTML page
    row: bool = False  # for a CSV file
    png: Path | None = None
    save: Path | None = None
    vnnlib: Path | None = None
    numbered: bool = False  # each instance's number goes into the names of its files

    def path(self, path: Path, number: int) -> Path:
        return path.with_stem(f"{path.stem}-{number}") if self.numbered else path

    def files(self, model: Model, instances: int) -> Iterator[Path]:
        """Those that so many instances write, but for `.vnnlib` properties."""
        beside_properties = ("instances.csv", *map(onnx_file, model.plan.networks))
        for number in range(instances):
            yield from (self.path(path, number) for path in (self.png, self.save) if path)
            if self.vnnlib:
                yield from (self.path(self.vnnlib, number) / name for name in beside_properties)


@dataclass(frozen=True, slots=True)
class Outcome:
    number: int
    data: dict[str, Any]  # the JSON
    text: str = ""
    card: "Card | None" = None
    interrupted: bool = False
    row: tuple[str, ...] = ()
    id: str = ""  # the user's name for the instance

    @property
    def error(self) -> str | None:
        return self.data.get("error")

    @property
    def name(self) -> str:
        return self.id or str(self.number)


@dataclass(frozen=True, slots=True)
class Job:
    model: Reference
    options: Options | None  # None only predicts
    probabilities: int = 0
    outputs: Outputs = field(default_factory=Outputs)

    def key(self, number: int, item: Item, files: object) -> str:
        """Tells, on resuming, whether a stored result answers this very question."""
        asked = (self.options.policy, self.options.question) if self.options else None
        identity = (self.model.digest, asked, self.probabilities, number, item, files)
        return "k" + hashlib.sha256(ascii(identity).encode()).hexdigest()[:16]  # never a number

    def answer(self, model: Model, number: int, item: Item) -> Outcome:
        if isinstance(item, int):
            item = model.example(item)
        answer_types = model.bundle.program.relations[model.plan.output].types
        instance = (
            item if isinstance(item, Instance) else item.read(model.plan.signature, answer_types)
        )
        if self.options is None:
            return self._present(
                model, number, model.explainer.predict(instance, self.probabilities)
            )
        policy, question = self.options.policy, self.options.question
        result = model.explainer.explain(instance, policy, question, self.options.workers)
        return self._present(model, number, result)

    def attempt(self, model: Model, number: int, item: Item) -> Outcome:
        """A bad instance does not stop the rest."""
        name = id_of(item, model.plan.signature)
        try:
            outcome = self.answer(model, number, item)
        except HxError as error:
            message = str(error)
            if isinstance(item, Record):  # reports are passed on, so name files as the line does
                message = message.replace(f": {item.base}{os.sep}", ": ")
            return Outcome(number, {"format": FORMAT, "error": message}, id=name)
        return replace(outcome, data=outcome.data | {"id": name}, id=name) if name else outcome

    def attempt_elsewhere(self, chunk: list[tuple[int, Item]]) -> list[Outcome]:
        model = self.model.open()
        return [self.attempt(model, number, item) for number, item in chunk]

    def _present(self, model: Model, number: int, result: Prediction) -> Outcome:
        outputs, text, card = self.outputs, "", None
        if outputs.png:
            result.to_png(outputs.path(outputs.png, number))
        if outputs.save and isinstance(result, Explanation):
            result.save(outputs.path(outputs.save, number))
        if outputs.vnnlib and isinstance(result, Explanation):
            from hxdsl.explain.neural.vnnlib import write_vnnlib

            write_vnnlib(model.bundle, result, outputs.path(outputs.vnnlib, number))
        if outputs.screen:
            from hxdsl.report.terminal import render

            text = render(result, outputs.screen)
        if outputs.card:
            from hxdsl.report.html import make_card

            card = make_card(result, witnesses=number < _WITH_WITNESSES)
        interrupted = isinstance(result, Explanation) and result.stopped == "interrupt"
        row = summary(result) if outputs.row else ()
        return Outcome(number, result.to_dict(), text, card, interrupted, row)
