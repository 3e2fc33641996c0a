"""Pacman boards: 5x5 tiles of 20x20 pixels, with an actor, a flag and eight ghosts.

`python pacman.py board.png` draws one, for `hxc explain pacman.hx cell=board.png`.
"""

import sys
from collections import deque

import numpy as np
from PIL import Image, ImageDraw

SIDE, TILE, ICON, GHOSTS = 5, 20, 16, 8
KINDS = ("empty", "ghost", "actor", "flag")


def boards():
    rng = np.random.default_rng(0)
    for _ in range(2000):
        grid = solvable_grid(rng)
        yield {"cell": draw(grid, rng), "answer": shortest_path(grid)}


def tiles():
    rng = np.random.default_rng(1)
    for kind in KINDS * 100:
        yield draw(np.array([[kind]]), rng), kind


def solvable_grid(rng):
    cells = ["actor", "flag"] + ["ghost"] * GHOSTS + ["empty"] * (SIDE * SIDE - GHOSTS - 2)
    while True:
        grid = rng.permutation(cells).reshape(SIDE, SIDE)
        if shortest_path(grid) is not None:
            return grid


def shortest_path(grid):
    start = tuple(np.argwhere(grid == "actor")[0])
    steps, queue = {start: 0}, deque([start])
    while queue:
        row, column = here = queue.popleft()
        if grid[here] == "flag":
            return steps[here]
        for there in ((row - 1, column), (row + 1, column), (row, column - 1), (row, column + 1)):
            inside = min(there) >= 0 and max(there) < SIDE
            if inside and there not in steps and grid[there] != "ghost":
                steps[there] = steps[here] + 1
                queue.append(there)
    return None


def draw(grid, rng):
    picture = grass(len(grid) * TILE, rng)
    for (row, column), kind in np.ndenumerate(grid):
        if kind != "empty":
            icon = ICONS[kind][rng.integers(len(ICONS[kind]))]
            x, y = rng.integers(0, TILE - ICON + 1, 2).tolist()
            picture.paste(icon, (column * TILE + x, row * TILE + y), icon)
    return picture


def grass(side, rng):
    coarse = Image.fromarray(rng.normal(0, 9, (side // 7, side // 7)).astype(np.float32))
    patches = np.asarray(coarse.resize((side, side), Image.Resampling.BICUBIC))
    shade = patches + rng.normal(0, 5, (side, side))
    return Image.fromarray(np.clip(shade[..., None] + (32, 72, 48), 0, 255).astype(np.uint8))


def icon(paint, *details):
    """Paint four times too large, then shrink, for smooth edges."""
    picture = Image.new("RGBA", (64, 64))
    paint(ImageDraw.Draw(picture), *details)
    return picture.resize((ICON, ICON), Image.Resampling.LANCZOS)


def actor(pen, mouth):
    pen.pieslice((2, 2, 62, 62), mouth, 360 - mouth, fill="gold")
    pen.ellipse((28, 11, 37, 20), fill="black")


def ghost(pen, colour):
    pen.pieslice((5, 2, 59, 56), 180, 360, fill=colour)
    hem = [(5 + 9 * i, 50 if i % 2 else 63) for i in range(7)]
    pen.polygon([(5, 28), *hem, (59, 28)], fill=colour)
    for x in (13, 36):
        pen.ellipse((x, 16, x + 16, 36), fill="white")
        pen.ellipse((x + 6, 23, x + 15, 32), fill="navy")


def flag(pen, droop):
    pen.polygon([(16, 2), (62, 19 + droop), (16, 38)], fill="red")
    pen.rectangle((9, 0, 16, 62), fill="white")


ICONS = {
    "actor": [icon(actor, mouth) for mouth in (25, 35, 45)],
    "ghost": [icon(ghost, colour) for colour in ("deepskyblue", "cornflowerblue", "turquoise")],
    "flag": [icon(flag, droop) for droop in (-4, 0, 4)],
}

if __name__ == "__main__":
    generator = np.random.default_rng()
    draw(solvable_grid(generator), generator).save(sys.argv[1])
