"""Labelled examples for `model.hx`."""

import random
from collections.abc import Iterator

from PIL import Image, ImageDraw


def examples() -> Iterator[tuple[Image.Image, str]]:
    rng = random.Random(0)
    for label in ("disc", "ring", "cross") * 300:
        yield draw(label, rng.uniform(28, 36), rng.uniform(28, 36), rng.uniform(18, 26)), label


def draw(label: str, x: float, y: float, radius: float) -> Image.Image:
    picture = Image.new("L", (64, 64))
    pen = ImageDraw.Draw(picture)
    if label == "cross":
        pen.line((x - radius, y - radius, x + radius, y + radius), fill=255, width=8)
        pen.line((x - radius, y + radius, x + radius, y - radius), fill=255, width=8)
    else:
        pen.circle((x, y), radius, fill=255 if label == "disc" else 0, outline=255, width=7)
    return picture.reduce(4)
