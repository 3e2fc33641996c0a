"""One input as a picture, with some of its features marked."""

from collections.abc import Sequence
from math import ceil, isqrt

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from hxdsl.arrays import Floats
from hxdsl.bundle.signature import Space

Colour = tuple[int, int, int]
# From Okabe and Ito's palette, which colour-blind readers can tell apart.
FIXED: Colour = (230, 159, 0)
UNDECIDED: Colour = (86, 180, 233)
PAPER: Colour = (255, 255, 255)
_ROW = 16  # entries of a short vector in one row


def grid_of(space: Space) -> tuple[int, int]:
    """Rows and columns. A vector is wrapped, and may leave its last row short."""
    if space.kind == "image":
        return space.shape[0], space.shape[1]
    columns = min(space.size, max(_ROW, isqrt(space.size)))
    return ceil(space.size / columns), columns


def colours(space: Space, values: Floats) -> NDArray[np.uint8]:
    """(rows, columns, 3). Black is the low end of a value's range, and white the high end."""
    low, high = np.array(space.low), np.array(space.high)
    shades = ((values - low) / np.where(high > low, high - low, 1)).reshape(-1, space.channels)
    if space.channels != 3:
        shades = shades.mean(axis=1, keepdims=True)
    rows, columns = grid_of(space)
    canvas = np.full((rows * columns, 3), 255, np.uint8)
    canvas[: len(shades)] = np.rint(255 * shades.clip(0, 1))
    return canvas.reshape(rows, columns, 3)


def tile(
    space: Space,
    values: Floats,
    fixed: Sequence[int] = (),
    undecided: Sequence[int] = (),
    dimmed: bool = False,
    side: int = 224,
) -> Image.Image:
    """Enlarged to about `side`. A mark is a frame, so the value inside it can still be seen."""
    small = colours(space, values)
    if dimmed:
        small = (0.3 * small + 0.7 * 255).astype(np.uint8)
    rows, columns, _ = small.shape
    scale = max(1, min(side // max(rows, columns), side // 6))
    cells = np.tile(small.reshape(-1, 1, 1, 3), (1, scale, scale, 1))
    inner = slice(max(1, scale // 5), scale - max(1, scale // 5))
    for features, colour in ((list(fixed), FIXED), (list(undecided), UNDECIDED)):
        own = small.reshape(-1, 1, 1, 3)[features]
        if scale >= 4:
            cells[features] = colour
            cells[features, inner, inner] = own
        else:
            cells[features] = 0.35 * own + 0.65 * np.array(colour)
    pixels = cells.reshape(rows, columns, scale, scale, 3).swapaxes(1, 2)
    return Image.fromarray(pixels.reshape(rows * scale, columns * scale, 3))
