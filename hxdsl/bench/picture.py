"""One instance, as each method explains it."""

import numpy as np
from PIL import Image, ImageOps

from hxdsl.bench.comparison import Results
from hxdsl.phrases import counted
from hxdsl.report.canvas import caption, flow
from hxdsl.report.picture import columns_of
from hxdsl.report.tiles import PAPER, tile

WIDTH, BOARD, GAP = 1300, 400, 16


def side_by_side(results: Results, number: int) -> Image.Image:
    results.model.example(number)  # refuses one that is not there
    panels = [
        _panel(results, number, method, dict(entries[number]["sets"]))
        for method, entries in results.methods.items()
        if number < len(entries)
    ]
    body = flow(panels, WIDTH, GAP)
    legend = "Orange frames mark each method's features. Pale inputs have none."
    return ImageOps.expand(flow([body, caption(legend, body.width, 14)], 0, GAP), GAP, PAPER)


def _panel(results: Results, number: int, method: str, sets: dict[int, list[int]]) -> Image.Image:
    signature, instance = results.model.plan.signature, results.model.examples[number]
    blocks = []
    for group in signature.groups:
        columns = columns_of(group)
        side = min(140, (BOARD if len(group.shape) > 1 else WIDTH) // columns)
        tiles = [
            tile(signature.readers[name].space, values, sets.get(i, ()), (), not sets.get(i), side)
            for i in group.inputs
            if (name := signature.inputs[i].network)
            and isinstance(values := instance.values[i], np.ndarray)
        ]
        if tiles:
            blocks.append(flow(tiles, columns * (tiles[0].width + 2), 2))
    body = flow(blocks, 0)
    count = sum(map(len, sets.values()))
    title = f"{method}: {counted(count, 'feature')}"
    return flow([caption(title, max(body.width, BOARD)), body], 0, 4)
