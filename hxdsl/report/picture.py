"""A result as one PNG: every input, the unselected ones dimmed, the features marked."""

from collections.abc import Sequence
from math import ceil, isqrt
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from hxdsl.bundle.signature import Group
from hxdsl.errors import writing
from hxdsl.explain.result import Prediction
from hxdsl.report.canvas import GAP, INK, caption, flow, widened
from hxdsl.report.readings import Reading
from hxdsl.report.story import Story, tell
from hxdsl.report.tiles import FIXED, PAPER, UNDECIDED, Colour, tile

_FAINT: Colour = (110, 110, 110)
_NARROWEST = 620
_WIDEST = 1400


def write_png(result: Prediction, path: Path) -> None:
    with writing(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        draw(result).save(path, format="PNG")


def draw(result: Prediction) -> Image.Image:
    story = tell(result)
    panels = [_panel(result, story, group) for group in result.plan.signature.groups]
    pictures = flow([panel for panel in panels if panel], _WIDEST)
    width = max(_NARROWEST, pictures.width)
    plain = [each for each in story.readings if each.space is None]
    parts = [
        caption(story.decision, width, size=26),
        *([caption(story.lead, width)] if story.lead else []),
        pictures,
        *_values([each for each in plain if each.reason.selected], width, INK),
        *_values([each for each in plain if not each.reason.selected], width, _FAINT),
        *_legend(story),
        *(caption(text, width) for text in (story.guarantee, *story.notes) if text),
    ]
    return ImageOps.expand(flow(parts, 0), 2 * GAP, PAPER)


def columns_of(group: Group) -> int:
    """A board keeps its shape; a long row is wrapped."""
    size = len(group.inputs)
    return group.shape[-1] if len(group.shape) > 1 else min(size, max(10, isqrt(size)))


def _panel(result: Prediction, story: Story, group: Group) -> Image.Image | None:
    columns = columns_of(group)
    rows = ceil(len(group.inputs) / columns)
    side = max(84, min(336, _WIDEST // columns - GAP, 1000 // rows))
    cells = [_cell(result, story, each, side) for each in story.pictured(group)]
    if not cells:
        return None
    pitch = max(cell.width for cell in cells)
    cells = [widened(cell, pitch) for cell in cells]
    return flow(cells, columns * (pitch + GAP))


def _cell(result: Prediction, story: Story, each: Reading, side: int) -> Image.Image:
    reason, values = each.reason, result.instance.values[each.reason.input]
    assert each.space is not None and isinstance(values, np.ndarray)
    dimmed = bool(story.lead) and not reason.selected
    views = [tile(each.space, values, reason.features or (), reason.undecided, dimmed, side)]
    if isinstance(reason.changed, np.ndarray):
        views.append(tile(each.space, reason.changed, side=side))
    captions = [
        f"{each.name} {each.role}" if each.role else f"{each.name}: {each.now}",
        each.extent,
    ]
    width, size = max(views[0].width, min(side, 160)), 15 if side > 150 else 12
    colour = _FAINT if dimmed else INK
    return flow([*views, *(caption(t, width, size, colour) for t in captions if t)], 0, gap=4)


def _values(readings: Sequence[Reading], width: int, colour: Colour) -> list[Image.Image]:
    lines = [f"{each.name} {each.role}" for each in readings if each.role]
    rest = ", ".join(f"{each.name} = {each.now}" for each in readings if not each.role)
    return [caption(line, width, colour=colour) for line in (*lines, rest) if line]


def _legend(story: Story) -> list[Image.Image]:
    reasons = [each.reason for each in story.selected]
    keys = [(FIXED, story.mark)] * any(reason.features for reason in reasons)
    keys += [(UNDECIDED, "kept, but undecided")] * any(reason.undecided for reason in reasons)
    parts = []
    for colour, meaning in keys:
        parts += [Image.new("RGB", (18, 18), colour), caption(meaning, 12 * len(meaning))]
    return [flow(parts, _WIDEST, gap=8)] if parts else []
