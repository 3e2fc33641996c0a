"""What `predict` and `explain` share: choosing the instances, and printing each outcome."""

import json
import sys
from collections.abc import Iterable, Mapping
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace
from pathlib import Path

import typer

from hxdsl.batch.job import Item, Job, Outcome, Outputs
from hxdsl.batch.journal import Journal, is_csv
from hxdsl.cli.destinations import check_destinations
from hxdsl.errors import HxError
from hxdsl.model import Model, open_model
from hxdsl.options import Options
from hxdsl.phrases import counted
from hxdsl.reading.instances import from_arguments, records
from hxdsl.report.escaping import printable
from hxdsl.report.screen import Screen

_NOT_WRITTEN = (".xlsx", ".xls", ".ods", ".tsv", ".parquet", ".html", ".gz")


@dataclass(frozen=True, slots=True)
class Selection:
    values: list[str]
    example: int | None
    examples: int | None
    instances: Path | None

    def __post_init__(self) -> None:
        ways = (self.values or None, self.example, self.examples, self.instances)
        if sum(way is not None for way in ways) > 1:
            raise HxError("give only one of NAME=VALUE, --example, --examples and --instances")

    @property
    def is_batch(self) -> bool:
        return self.examples is not None or self.instances is not None

    @property
    def files(self) -> list[Path | None]:
        """Those that it may read. A value that is no file's name does no harm here."""
        texts = [value.partition("=")[2] for value in self.values]
        names = [name.strip() for text in texts for name in (text, *text.split(","))]
        return [self.instances, *map(Path, filter(None, names))]

    def items(self, model: Model) -> Iterable[Item]:
        if self.instances:
            return records(model.plan.signature, self.instances)
        if self.examples:
            model.example(self.examples - 1)
            return range(self.examples)
        if self.values:
            return [from_arguments(model.plan.signature, self.values)]
        return [self.example or 0]


@dataclass(frozen=True, slots=True)
class Session:
    target: Path
    selection: Selection
    json: bool
    html: Path | None
    results: Path | None
    workers: int | None
    scheduler: str | None

    def run(
        self,
        options: Mapping[str, object] | None,
        probabilities: int = 0,
        **files: Path | None,
    ) -> None:
        is_batch = self.selection.is_batch
        if not is_batch and (self.results or self.scheduler):
            raise HxError(
                "--results and --scheduler are for a batch: add --instances or --examples"
            )
        if self.results and self.results.suffix.lower() in _NOT_WRITTEN:
            raise HxError(f"{self.results}: --results writes a .jsonl or a .csv file")
        model = open_model(self.target)
        if model.report:
            print(model.report, end="\n\n", file=sys.stderr)
        chosen = None if options is None else Options.over(model.plan, options)
        screen = None if self.json or self.results else Screen.of_stdout()
        paths = {name: path.absolute() for name, path in files.items() if path}
        outputs = Outputs(screen, bool(self.html), is_csv(self.results), numbered=is_batch, **paths)
        job = Job(model.reference, chosen, probabilities, outputs)
        items = self.selection.items(model)
        read = [self.target, *self.selection.files]
        if paths or self.html:
            items = list(items)
            check_destinations(model, items, read, outputs, self.html, self.results)
        elif self.results:  # it replaces nothing, so the instances can stream
            check_destinations(model, [], read, outputs, self.results)
        if is_batch:
            self._run_batch(model, job, items)
            return
        outcome = job.answer(model, 0, *items)
        self._print(outcome)
        self._write_page(model, [outcome])

    def _run_batch(self, model: Model, job: Job, items: Iterable[Item]) -> None:
        from hxdsl.batch.runner import run

        if job.options:  # a wrong option fails once, and forked workers inherit the kernels
            model.explainer.prepare(job.options.policy, job.options.question)
        failures, shown = 0, []
        with ExitStack() as stack:
            journal = Journal(self.results, job, model.plan.signature) if self.results else None
            if journal:
                stack.callback(journal.close)
            # A page needs every instance, so those that the file holds are answered again for it.
            numbered = (
                journal.pending(items, again=bool(self.html)) if journal else enumerate(items)
            )
            outcomes = run(model, job, numbered, self.workers, self.scheduler)
            for outcome in stack.enter_context(closing(outcomes)):
                self._print(outcome)
                if outcome.interrupted:
                    raise KeyboardInterrupt
                if journal:
                    journal.append(outcome)
                if self.html:
                    shown.append(outcome)
                failures += outcome.error is not None
        self._write_page(model, shown)
        if journal:
            failed = f", of which {journal.failures:,} failed" * bool(journal.failures)
            print(f"{journal.path}: {counted(journal.lines, 'instance')}{failed}", file=sys.stderr)
        if failures or (journal and journal.failures):
            raise typer.Exit(2)

    def _print(self, outcome: Outcome) -> None:
        if outcome.error:
            print(f"error: {outcome.error}", file=sys.stderr)
        if self.json:
            print(json.dumps(outcome.data), flush=True)
        elif outcome.text and self.selection.is_batch:
            print(f"--- instance {printable(outcome.name)} ---\n{outcome.text}\n", flush=True)
        elif outcome.text:
            print(outcome.text)

    def _write_page(self, model: Model, outcomes: list[Outcome]) -> None:
        if self.html:
            from hxdsl.report.html import failed_card, write_cards

            cards = [replace(o.card or failed_card(o.error or ""), name=o.name) for o in outcomes]
            write_cards(model.plan.name, cards, self.html, listed=self.selection.is_batch)
