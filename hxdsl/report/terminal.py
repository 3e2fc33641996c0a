"""A result as text. Users' words are never read as markup."""

import io
from collections.abc import Iterator, Sequence

from rich.console import Console, RenderableType
from rich.padding import Padding
from rich.table import Table
from rich.text import Text
from rich.tree import Tree

from hxdsl.explain.result import Explanation, Prediction
from hxdsl.phrases import counted
from hxdsl.report.escaping import printable
from hxdsl.report.readings import Reading
from hxdsl.report.screen import Screen
from hxdsl.report.steps import Step, steps
from hxdsl.report.story import Story, tell

_SHORT_TREE = 14  # steps; a longer derivation would bury the reason
_OTHERS_NAMED = 24


def plain_text(result: Prediction) -> str:
    return render(result, Screen())


def render(result: Prediction, screen: Screen) -> str:
    text = io.StringIO()
    console = Console(
        file=text,
        width=screen.width,
        force_terminal=screen.styled,
        color_system="standard" if screen.styled else None,
        force_jupyter=False,
    )
    for paragraph in _paragraphs(result):
        for part in paragraph:
            console.print(part)
        console.print()
    return "\n".join(line.rstrip() for line in text.getvalue().rstrip().split("\n"))


def _text(words: str, style: str = "") -> Text:
    return Text(printable(words), style, overflow="fold")


def _paragraphs(result: Prediction) -> Iterator[list[RenderableType]]:
    story, roots = tell(result), steps(result)
    yield [_text(story.decision, "bold")]
    if story.lead:
        yield [_text(story.lead), *_reason(story)]
        yield [_text(story.guarantee)]
    else:
        yield [_table([(each.name, each.now) for each in story.readings])]
    for section in story.sections:
        yield [_text(f"{section.title}:"), *(_indented(_text(item)) for item in section.items)]
    size = sum(root.size for root in roots)
    if size > _SHORT_TREE and not (isinstance(result, Explanation) and result.question.tree):
        yield [_text(f"The rules take {counted(size, 'step')}; --tree shows them.", "dim")]
    elif roots:
        yield [_text("By the rules:"), *(_indented(_tree(root)) for root in roots)]
    if story.notes:
        yield [_text(f"Note: {note}", "bold") for note in story.notes]


def _reason(story: Story) -> list[RenderableType]:
    if not story.selected:
        return []
    parts = [_table([(each.name, each.role, each.extent) for each in story.selected])]
    if story.unselected:
        parts.append(_indented(_text(f"The others: {_others(story.unselected)}", "dim")))
    return parts


def _others(readings: Sequence[Reading]) -> str:
    named = [f"{each.name}={each.now}" for each in readings[:_OTHERS_NAMED]]
    if len(readings) > _OTHERS_NAMED:
        named.append(f"and {len(readings) - _OTHERS_NAMED:,} more")
    return ", ".join(named)


def _table(rows: Sequence[tuple[str, ...]]) -> RenderableType:
    table = Table.grid(padding=(0, 2))
    for name, *rest in rows:
        table.add_row(_text(name, "bold"), *map(_text, rest))
    return _indented(table)


def _indented(part: RenderableType) -> RenderableType:
    return Padding(part, (0, 0, 0, 2))


def _tree(root: Step) -> Tree:
    def label(step: Step) -> Text:
        return Text.assemble(_text(step.fact), _text(f"  {step.source}", "dim"), overflow="fold")

    tree = Tree(label(root))
    waiting = [(tree, root)]
    while waiting:
        branch, step = waiting.pop()
        waiting += [(branch.add(label(child)), child) for child in step.children]
    return tree
