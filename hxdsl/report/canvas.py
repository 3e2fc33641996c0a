"""Text as pictures, and pictures side by side."""

import textwrap
from collections.abc import Sequence
from functools import cache, lru_cache
from importlib.metadata import distribution

from PIL import Image, ImageDraw, ImageFont

from hxdsl.report.escaping import printable
from hxdsl.report.tiles import PAPER, Colour

INK: Colour = (20, 20, 20)
GAP = 14


@lru_cache(maxsize=64)  # many inputs share a caption, and drawing text is slow
def caption(text: str, width: int, size: int = 16, colour: Colour = INK) -> Image.Image:
    text = printable(text)
    font = _font(_font_file(frozenset(c for c in text if c > "\u017f" and c != "…")), size)
    letter = 1.08 * font.getlength(text) / max(1, len(text))
    lines = textwrap.wrap(text, max(1, int(width / max(1.0, letter)))) or [""]
    pitch = round(1.3 * size)
    image = Image.new("RGB", (width, pitch * len(lines)), PAPER)
    for number, line in enumerate(lines):
        ImageDraw.Draw(image).text((0, number * pitch), line, colour, font)
    return image


@cache
def _font(file: str, size: int) -> ImageFont.FreeTypeFont:
    return ImageFont.truetype(file, size)


@lru_cache(maxsize=256)
def _font_file(beyond_latin: frozenset[str]) -> str:
    """Matplotlib's DejaVu, or for labels in another script, an installed font that has them."""
    fonts = "matplotlib/mpl-data/fonts/ttf"
    usual = str(distribution("matplotlib").locate_file(f"{fonts}/DejaVuSans.ttf"))
    if not beyond_latin:  # Matplotlib takes long to import
        return usual
    from matplotlib.font_manager import fontManager, get_font

    upright = [font for font in fontManager.ttflist if font.style == "normal"]
    others = sorted(upright, key=lambda font: (font.weight != 400, font.fname))
    for file in (usual, *(font.fname for font in others if "Last Resort" not in font.name)):
        if all(get_font(file).get_char_index(ord(letter)) for letter in (*beyond_latin, "a")):
            return file
    return usual


def widened(image: Image.Image, width: int) -> Image.Image:
    wide = Image.new("RGB", (width, image.height), PAPER)
    wide.paste(image)
    return wide


def flow(images: Sequence[Image.Image], width: int, gap: int = GAP) -> Image.Image:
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
