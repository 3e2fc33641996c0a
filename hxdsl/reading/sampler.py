"""Whatever a user gives for a network's inputs, as one sample for each input."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from math import prod
from os import PathLike
from pathlib import Path
from typing import Any, Generic, TypeVar

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps

from hxdsl.bundle.signature import Group, Space
from hxdsl.errors import HxError
from hxdsl.limits import PIXELS
from hxdsl.reading.archives import load_array, reading
from hxdsl.reading.labels import MOST_AXES, parse_number, split_text
from hxdsl.reading.pictures import open_picture, read_tiles
from hxdsl.reading.samples import Sample, checked, stacked, wrong_shape

Kept = TypeVar("Kept")
_PROPORTION_SLACK = 0.03  # a board's tiles may differ this much from the input's proportions


@dataclass(eq=False)
class Sampler(Generic[Kept]):
    """Hands each sample to `keep`, and reads a file once however often it is named."""

    space: Space
    keep: Callable[[Sample], Kept]
    base: Path | None = None
    notes: list[str] = field(default_factory=list)
    _files: dict[tuple[str, Group | None], list[Kept | None]] = field(default_factory=dict)

    def one(self, given: object, name: str) -> Kept | None:
        found = self.many(given, name)
        if len(found) > 1:
            raise HxError(f"{name}: takes one input, not {len(found)}")
        return found[0] if found else None

    def many(self, given: object, name: str, board: Group | None = None) -> list[Kept | None]:
        """A lone picture may be a board of tiles, one for each input of `board`."""
        if given is None:
            return [None]
        if isinstance(given, str):
            return self._text(given, name, board)
        if isinstance(given, PathLike):
            return self._file(str(given), board)
        if isinstance(given, Image.Image):
            with reading(name, "a picture"):  # Pillow may not have decoded it yet
                given = ImageOps.exif_transpose(given)
            return self._picture(given, name, board)
        if (array := _as_array(given)) is not None:
            return self._array(array, name, board, channels_first=hasattr(given, "detach"))
        if not isinstance(given, Iterable) or isinstance(given, Mapping | bytes | set):
            raise HxError(f"{name}: expected a path, picture or array, not {given!r:.60}")
        items = list(given)
        if numbers := self._numbers(items, name):
            return self.many(numbers, name, board)
        board = board if len(items) == 1 and board and not board.up_to else None
        return [kept for item in items for kept in self.many(item, name, board)]

    def _numbers(self, items: list[Any], name: str) -> list[float | None]:
        """What the items spell, if they are numbers and not the names of files."""
        numbers = [parse_number(item) if isinstance(item, str) else None for item in items]
        first = next((item for item, n in zip(items, numbers, strict=True) if n is not None), None)
        if first is None or self._is_file(first):
            return []
        if None not in numbers:
            return numbers
        if self.space.size == 1:  # each item is an input, and some may be files or absent
            return []
        entry = numbers.index(None)
        raise HxError(f"{name}: {items[entry]!r:.60} at entry {entry} is not a finite number")

    def _text(self, text: str, name: str, board: Group | None) -> list[Kept | None]:
        if not text.strip():
            return [None]
        if self._is_file(text):
            return self._file(text, board)
        parts = split_text(text, name)
        if parts == [text.strip()] and parse_number(text) is None:
            return self._file(text.strip(), board)
        return self.many(parts, name, board)

    def _path(self, text: str) -> Path:
        path = Path(text).expanduser() if text.startswith("~/") else Path(text)
        return path if self.base is None else self.base / path

    def _is_file(self, text: str) -> bool:
        try:
            return self._path(text).is_file()
        except OSError:  # a long list of numbers is too long a name
            return False

    def _file(self, text: str, board: Group | None) -> list[Kept | None]:
        if (text, board) not in self._files:
            path = self._path(text)
            if path.suffix.lower() == ".npy":
                found = self._array(load_array(path, PIXELS), text, board, channels_first=False)
            else:
                whole = self.space.kind == "image" and (board is None or not board.shape)
                picture = open_picture(path, max(self.space.shape[:2]) if whole else None)
                found = self._picture(picture, text, board)
            self._files[text, board] = found
        return self._files[text, board]

    def _picture(self, picture: Image.Image, name: str, board: Group | None) -> list[Kept | None]:
        grid = self._grid(picture.height, picture.width, board) or (1, 1)
        return [self.keep(tile) for tile in read_tiles(picture, self.space, grid, name, self.notes)]

    def _grid(self, height: int, width: int, board: Group | None) -> tuple[int, int] | None:
        """The rows and columns of tiles that a picture of these proportions holds."""
        if board is None or self.space.kind != "image" or 0 in (height, width):
            return None
        across, down = width / self.space.shape[1], height / self.space.shape[0]
        if across == down == 1:
            return None
        count = len(board.inputs)
        if board.up_to:
            return (1, int(across)) if down == 1 and across.is_integer() else None
        columns = board.shape[-1] if board.shape else 1
        grids = [(count // columns, columns)] + [(count, 1)] * (len(board.shape) == 1)
        for rows, columns in grids:
            fits = abs(across / columns / (down / rows) - 1) <= _PROPORTION_SLACK
            at_size = down == rows and across.is_integer()  # then the count is plain to see
            if fits and height >= rows and width >= columns and (across == columns or not at_size):
                return rows, columns
        return None

    def _array(
        self, array: NDArray[Any], name: str, board: Group | None, channels_first: bool
    ) -> list[Kept | None]:
        rows = stacked(array, self.space, channels_first)
        if rows is None:
            rows = self._tiled(array, board, channels_first)
        if rows is None:
            raise wrong_shape(array.shape, self.space, name)
        return [self.keep(sample) for sample in checked(rows, self.space, name)]

    def _tiled(
        self, array: NDArray[Any], board: Group | None, channels_first: bool
    ) -> NDArray[Any] | None:
        if board is None or self.space.kind != "image":
            return None
        height, width, channels = self.space.shape
        views = [array[..., None]] if array.ndim == 2 else [array]
        if array.ndim == 3:
            views.insert(0 if channels_first else 1, array.transpose(1, 2, 0))
        for view in views:
            grid = self._grid(view.shape[0], view.shape[1], board) if view.ndim == 3 else None
            if grid and view.shape == (grid[0] * height, grid[1] * width, channels):
                tiles = view.reshape(grid[0], height, grid[1], width, channels).swapaxes(1, 2)
                return tiles.reshape(prod(grid), -1)
        return None


def _as_array(given: Any) -> NDArray[Any] | None:
    """Numbers, however nested. None for a list of arrays, whose types must not be mixed."""
    if hasattr(given, "detach"):
        given = given.detach().cpu()
        given = given.float() if given.is_floating_point() and given.itemsize < 4 else given
        return np.asarray(given.numpy())
    first = given
    for _ in range(MOST_AXES):
        if not (isinstance(first, list | tuple) and first):
            break
        first = first[0]
    if not isinstance(first, int | float | np.number | np.bool_) and (
        first is not given or not hasattr(given, "__array__")
    ):
        return None
    try:
        array = np.asarray(given)
    except ValueError:  # ragged
        return None
    return array if array.dtype.kind not in "OU" else None
