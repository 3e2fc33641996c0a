"""The progress bar, on standard error."""

from collections.abc import Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn


class Bar:
    def __init__(self, progress: Progress) -> None:
        self._progress = progress
        self._task = progress.add_task("training", total=None, accuracy="")

    def stage(self, name: str) -> None:
        self._progress.update(self._task, description=name, completed=0)

    def expect(self, steps: int) -> None:
        """Training stops by itself, so the end of the bar is a guess that moves."""
        done = self._progress.tasks[0].completed
        self._progress.update(self._task, total=done + steps)

    def advance(self) -> None:
        self._progress.advance(self._task)

    def show(self, accuracy: float) -> None:
        self._progress.update(self._task, accuracy=f"{accuracy:.1%} on validation")


@contextmanager
def progress_bar() -> Iterator[Bar]:
    columns = (
        TextColumn("{task.description}"),
        BarColumn(bar_width=24),
        TextColumn("{task.completed:.0f} steps"),
        TextColumn("{task.fields[accuracy]}"),
        TimeElapsedColumn(),
    )
    console = Console(stderr=True)
    with Progress(*columns, console=console, redirect_stdout=False, refresh_per_second=4) as shown:
        bar = Bar(shown)
        yield bar
        bar.expect(0)
