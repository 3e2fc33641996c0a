"""Pictures as people save them, brought to the size and channels that a network reads."""

import warnings
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from hxdsl.bundle.signature import Reader, Space
from hxdsl.errors import HxError
from hxdsl.limits import PIXELS
from hxdsl.reading.archives import reading
from hxdsl.reading.samples import Sample, checked

# Named, because Pillow hands some other formats to outside programs.
FORMATS = ("PNG", "JPEG", "BMP", "TIFF", "WEBP", "GIF", "PPM")
SUFFIXES = frozenset(
    {".png", ".jpg", ".jpeg", ".jfif", ".bmp", ".tif", ".tiff", ".webp", ".gif", ".pgm", ".ppm"}
)
_MODES = {1: "L", 2: "LA", 3: "RGB", 4: "RGBA"}
_RESIZED, _FLATTENED = "was resized", "has transparency"
_DETAIL = 12  # decoded pixels along the side of each that the network reads
_SAVED_SIZE = (-1, -1)  # a key of `info` that no file can set
_KIND = "a PNG, JPEG, BMP, TIFF, WebP or GIF picture"


def open_picture(path: Path, side: int | None = None) -> Image.Image:
    """If it will shrink to `side`, a photo is decoded at a smaller scale, which is faster."""
    if Image.MAX_IMAGE_PIXELS is not None:  # our limit is the one that a user can raise
        Image.MAX_IMAGE_PIXELS = max(Image.MAX_IMAGE_PIXELS, PIXELS.value)
    with reading(path, _KIND), path.open("rb") as file, warnings.catch_warnings(action="ignore"):
        try:
            picture = Image.open(file, formats=FORMATS)
            PIXELS.check(picture.width * picture.height, path)
            if side and min(picture.size) >= 2 * _DETAIL * side:
                picture.info[_SAVED_SIZE] = sorted(picture.size)
                picture.draft(None, (_DETAIL * side,) * 2)
            picture.load()
        except Image.DecompressionBombError:
            raise HxError(f"{path}: {PIXELS.refusal}; {PIXELS.hint}") from None
        except TypeError as error:  # Pillow 12, where a TIFF's size is a fraction
            raise ValueError(error) from None
        ImageOps.exif_transpose(picture, in_place=True)
        return picture


def read_tiles(
    picture: Image.Image, space: Space, grid: tuple[int, int], name: str, notes: list[str]
) -> list[Sample]:
    """Cut a picture into rows and columns of samples. `notes` gains what had to be changed."""
    if 0 in picture.size:
        raise HxError(f"{name}: has no pixels")
    saved = picture.size
    if sides := picture.info.get(_SAVED_SIZE):  # EXIF may have turned it since
        saved = sides[:: 1 if picture.width < picture.height else -1]
    if space.kind == "vector":
        space = _as_image(picture, space, name)
    if space.channels not in _MODES:
        raise HxError(f"{name}: a picture cannot give {space.channels} channels; use a .npy file")
    height, width, channels = space.shape
    rows, columns = grid
    if picture.mode.startswith(("I", "F")):
        picture, kind = _deep(picture, name)
    else:
        picture, kind = _in_mode(picture, _MODES[channels], name, notes), np.uint8
    if picture.size != (columns * width, rows * height):
        sizes = f"from {saved[0]}x{saved[1]} to {columns * width}x{rows * height}"
        notes.append(f"{name} {_RESIZED} {sizes}")
        picture = _resized(picture, grid, (width, height))
    values = np.asarray(picture).reshape(rows, height, columns, width, -1).swapaxes(1, 2)
    if picture.mode == "F":
        values = (values.round() if kind is np.uint16 else values).astype(kind)
        values = np.broadcast_to(values, (rows, columns, *space.shape))
    return list(checked(values.reshape(rows * columns, -1), space, name))


def summarised(notes: list[str], reader: Reader) -> tuple[str, ...]:
    """One note for each kind of change to a network's data."""
    changes = {_RESIZED: "were resized", _FLATTENED: "were laid on white or black"}
    summary = []
    for words, change in changes.items():
        alike = [note for note in notes if words in note]
        many = f"{len(alike):,} pictures for `{reader.name}` {change}"
        summary += [many] if len(alike) > 1 else alike
    return tuple(summary)


def _as_image(picture: Image.Image, space: Space, name: str) -> Space:
    """A vector of as many entries as the picture has pixels reads it row by row."""
    channels, left_over = divmod(space.size, picture.width * picture.height)
    if left_over or channels not in (1, 3):
        raise HxError(
            f"{name}: is a picture of {picture.width}x{picture.height}, "
            f"but the network reads a vector of {space.size}"
        )
    return Space("image", (picture.height, picture.width, channels), space.low, space.high)


def _deep(picture: Image.Image, name: str) -> tuple[Image.Image, type[np.generic]]:
    """Grey of more than eight bits, which Pillow's own conversion would clip."""
    values = np.asarray(picture, dtype=np.float32)
    if picture.mode == "F":
        return picture, np.float32
    if values.min() < 0 or values.max() > 65535:
        raise HxError(f"{name}: has values outside 0 to 65535; save it with 8 or 16 bits")
    return Image.fromarray(values), np.uint16


def _in_mode(picture: Image.Image, mode: str, name: str, notes: list[str]) -> Image.Image:
    if picture.has_transparency_data and not mode.endswith("A"):
        picture = picture.convert("RGBA")
        if picture.getchannel("A").getextrema()[0] != 255:
            background = _background(picture)
            notes.append(f"{name} {_FLATTENED}, and was laid on {background}")
            picture = Image.alpha_composite(Image.new("RGBA", picture.size, background), picture)
    if picture.mode == "LAB":
        picture = picture.convert("RGB")
    return picture if picture.mode == mode else picture.convert(mode)


def _background(picture: Image.Image) -> str:
    """White, as viewers show it, unless the ink is whitish and would vanish there."""
    red, green, blue, alpha = map(np.asarray, picture.split())
    whiteness = np.multiply(np.minimum(np.minimum(red, green), blue), alpha, dtype=np.uint16)
    return "black" if whiteness.sum() > 127.5 * alpha.sum() else "white"


def _resized(picture: Image.Image, grid: tuple[int, int], tile: tuple[int, int]) -> Image.Image:
    """Tile by tile, so that no tile bleeds into its neighbour."""
    (rows, columns), (width, height) = grid, tile
    xs = np.linspace(0, picture.width, columns + 1).round().astype(int).tolist()
    ys = np.linspace(0, picture.height, rows + 1).round().astype(int).tolist()
    shrinks = picture.width >= columns * width and picture.height >= rows * height
    method = Image.Resampling.BOX if shrinks else Image.Resampling.BILINEAR
    if grid == (1, 1):
        return picture.resize(tile, method)
    result = Image.new(picture.mode, (columns * width, rows * height))
    for row, column in np.ndindex(grid):
        part = picture.crop((xs[column], ys[row], xs[column + 1], ys[row + 1]))
        result.paste(part.resize(tile, method), (column * width, row * height))
    return result
