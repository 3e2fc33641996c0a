"""A result as one PNG: every input, the unselected ones dimmed, the features marked."""

import textwrap
from collections.abc import Sequence
from functools import cache
from importlib.metadata import distribution
from math import ceil, isqrt
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from hxdsl.bundle.signature import Group
from hxdsl.errors import writing
from hxdsl.explain.result import Prediction
from hxdsl.report.escaping import printable
from hxdsl.report.readings import Reading
from hxdsl.report.story import Story, tell
from hxdsl.report.tiles import FIXED, PAPER, UNDECIDED, Colour, tile

_INK: Colour = (20, 20, 20)
_FAINT: Colour = (110, 110, 110)
_GAP = 14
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
        *_values([each for each in plain if each.reason.selected], width, _INK),
        *_values([each for each in plain if not each.reason.selected], width, _FAINT),
        *_legend(story),
        *(caption(text, width) for text in (story.guarantee, *story.notes) if text),
    ]
    body = flow(parts, 0)
    page = Image.new("RGB", (width + 4 * _GAP, body.height + 4 * _GAP), PAPER)
    page.paste(body, (2 * _GAP, 2 * _GAP))
    return page


def columns_of(group: Group) -> int:
    """A board keeps its shape; a long row is wrapped."""
    size = len(group.inputs)
    return group.shape[-1] if len(group.shape) > 1 else min(size, max(10, isqrt(size)))


def _panel(result: Prediction, story: Story, group: Group) -> Image.Image | None:
    columns = columns_of(group)
    rows = ceil(len(group.inputs) / columns)
    side = max(84, min(336, _WIDEST // columns - _GAP, 1000 // rows))
    cells = [
        _cell(result, story, each, side)
        for each in story.readings
        if each.space and each.reason.input in group.inputs
    ]
    if not cells:
        return None
    pitch = max(cell.width for cell in cells)
    cells = [_widened(cell, pitch) for cell in cells]
    return flow(cells, columns * (pitch + _GAP))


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
    colour = _FAINT if dimmed else _INK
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


def caption(text: str, width: int, size: int = 16, colour: Colour = _INK) -> Image.Image:
    font, text = _font(size), printable(text)
    letter = 1.08 * font.getlength(text) / max(1, len(text))
    lines = textwrap.wrap(text, max(1, int(width / max(1.0, letter)))) or [""]
    pitch = round(1.3 * size)
    image = Image.new("RGB", (width, pitch * len(lines)), PAPER)
    for number, line in enumerate(lines):
        ImageDraw.Draw(image).text((0, number * pitch), line, colour, font)
    return image


@cache
def _font(size: int) -> ImageFont.FreeTypeFont:
    """Pillow's own font has no accents. Matplotlib ships DejaVu, and need not be imported."""
    path = distribution("matplotlib").locate_file("matplotlib/mpl-data/fonts/ttf/DejaVuSans.ttf")
    return ImageFont.truetype(str(path), size)


def _widened(image: Image.Image, width: int) -> Image.Image:
    wide = Image.new("RGB", (width, image.height), PAPER)
    wide.paste(image)
    return wide


def flow(images: Sequence[Image.Image], width: int, gap: int = _GAP) -> Image.Image:
    """Left to right, and on to a new row at `width`: with 0, one below the other."""
    x = y = right = bottom = 0
    places = []
    for image in images:
        if x and x + image.width > width:
            x, y = 0, bottom + gap
        places.append((x, y))
        right, bottom = max(right, x + image.width), max(bottom, y + image.height)
        x += image.width + gap
    canvas = Image.new("RGB", (right, bottom), PAPER)
    for image, place in zip(images, places, strict=True):
        canvas.paste(image, place)
    return canvas
