import numpy as np
import pytest
from PIL import Image

from hxdsl.errors import HxError
from hxdsl.reading.instances import from_values
from tests.reading.signatures import COLOUR, GREY, pixels, signature

CLEAN = pixels(4, 6)


def read(picture, path, reader=GREY, shape=(), **options):
    picture.save(path, **options)
    return from_values(signature(x=(reader, list(shape))), {"x": path})


def palette():
    picture = Image.fromarray(255 - CLEAN, "P")
    picture.putpalette([255 - index for index in range(256) for _ in range(3)])
    return picture


def turned():
    exif = Image.Exif()
    exif[0x0112] = 6
    return Image.fromarray(np.rot90(CLEAN)), {"exif": exif}


def ink(colour, alpha):
    return Image.fromarray(np.dstack([np.full_like(alpha, colour)] * 3 + [alpha]))


SAVED = {
    "grey.png": (Image.fromarray(CLEAN), {}),
    "GREY.BMP": (Image.fromarray(CLEAN), {}),
    "grey.tiff": (Image.fromarray(CLEAN), {"compression": "tiff_lzw"}),
    "grey.webp": (Image.fromarray(CLEAN), {"lossless": True}),
    "misnamed.jpg": (Image.fromarray(CLEAN), {"format": "PNG"}),
    "colour.png": (Image.fromarray(CLEAN).convert("RGB"), {}),
    "opaque.png": (Image.fromarray(CLEAN).convert("RGBA"), {}),
    "cmyk.tif": (Image.fromarray(CLEAN).convert("CMYK"), {}),
    "palette.png": (palette(), {}),
    "deep.png": (Image.fromarray(CLEAN.astype(np.uint16) * 257), {}),
    "deep.tif": (Image.fromarray((CLEAN.astype(np.uint16) * 257).astype(">u2")), {}),
    "turned.png": turned(),
    "turned.tif": turned(),
    "double.png": (Image.fromarray(CLEAN.repeat(2, 0).repeat(2, 1)), {}),
    "deep double.png": (Image.fromarray(CLEAN.repeat(2, 0).repeat(2, 1) * np.uint16(257)), {}),
    "black ink.png": (ink(0, 255 - CLEAN), {}),
    "white ink.png": (ink(255, CLEAN), {}),
}
NOTES = {"double": "resized from 12x8 to 6x4", "black": "laid on white", "white": "laid on black"}


@pytest.mark.parametrize("reader", [GREY, COLOUR], ids=["grey", "colour"])
@pytest.mark.parametrize("name", SAVED)
def test_every_way_of_saving_gives_the_clean_values(name, reader, tmp_path):
    picture, options = SAVED[name]
    instance = read(picture, tmp_path / name, reader, **options)
    assert (instance.values[0] == CLEAN.repeat(reader.space.channels) / 255).all()
    notes = [note for word, note in NOTES.items() if word in name]
    assert len(instance.notes) == len(notes)
    assert all(note in given for note, given in zip(notes, instance.notes, strict=True))


def test_one_bit_and_jpeg(tmp_path):
    bits = read(Image.fromarray(CLEAN > 99), tmp_path / "bits.png").values[0]
    assert (bits == (CLEAN > 99).ravel()).all()
    picture, options = turned()
    lossy = read(picture, tmp_path / "turned.JPG", quality=100, **options).values[0]
    assert lossy == pytest.approx(CLEAN.ravel() / 255, abs=0.02)


@pytest.mark.parametrize("zoom", [1, 3])
@pytest.mark.parametrize(("shape", "grid"), [((2, 3), (2, 3)), ((5,), (1, 5)), ((5,), (5, 1))])
def test_a_board_is_cut_into_tiles(shape, grid, zoom, tmp_path):
    tiles = pixels(*grid, 4, 6, 3)
    board = np.vstack([np.hstack(row) for row in tiles]).repeat(zoom, 0).repeat(zoom, 1)
    instance = read(Image.fromarray(board), tmp_path / "board.png", COLOUR, shape)
    assert (np.array(instance.values) == tiles.reshape(-1, 72) / 255).all()


@pytest.mark.parametrize(
    ("shape", "size"), [((2,), (4, 6)), ((2, 2), (4, 6)), ((6,), (4, 30)), ((40,), (4, 234))]
)
def test_a_picture_of_other_proportions_is_not_cut(shape, size, tmp_path):
    with pytest.raises(HxError, match=r"x: takes \d+ inputs, but 1 was given"):
        read(Image.fromarray(pixels(*size)), tmp_path / "one.png", GREY, shape)


def test_unreadable_pictures_are_named(tmp_path, monkeypatch):
    Image.fromarray(pixels(40, 60)).save(tmp_path / "whole.png")
    (tmp_path / "cut.png").write_bytes((tmp_path / "whole.png").read_bytes()[:900])
    (tmp_path / "text.png").write_text("%!PS-Adobe-3.0 EPSF-3.0")
    messages = {
        "cut.png": "is damaged",
        "text.png": "is damaged, or is not a PNG",
        "none.png": "cannot be read: No such file",
    }
    for name, message in messages.items():
        with pytest.raises(HxError, match=f"{name}: {message}"):
            from_values(signature(x=GREY), {"x": name}, tmp_path)
    monkeypatch.setenv("HXDSL_MAX_PIXELS", "2399")
    with pytest.raises(HxError, match="more than 2,399 pixels"):
        from_values(signature(x=GREY), {"x": "whole.png"}, tmp_path)


@pytest.mark.parametrize("quarter_turn", [False, True])
def test_a_large_photo_is_averaged_as_if_decoded_whole(tmp_path, quarter_turn):
    exif = Image.Exif()
    exif[0x0112] = 6 if quarter_turn else 1
    upright = Image.fromarray(pixels(8, 12)).resize((1803, 1201), Image.Resampling.BICUBIC)
    stored = upright.rotate(90 * quarter_turn, expand=True)
    instance = read(stored, tmp_path / "photo.jpg", exif=exif)
    whole = np.asarray(upright.resize((6, 4), Image.Resampling.BOX))
    assert instance.values[0] * 255 == pytest.approx(whole.ravel(), abs=3.01)
    assert "resized from 1803x1201 to 6x4" in instance.notes[0]


def test_a_picture_in_memory_that_is_cut_short_or_empty_is_refused(tmp_path):
    Image.fromarray(pixels(40, 60)).save(path := tmp_path / "cut.png")
    path.write_bytes(path.read_bytes()[:500])
    with Image.open(path) as cut, pytest.raises(HxError, match="x: is damaged"):
        from_values(signature(x=GREY), {"x": cut})
    with pytest.raises(HxError, match="x: has no pixels"):
        from_values(signature(x=GREY), {"x": Image.new("L", (0, 3))})


@pytest.mark.parametrize("suffix", ["png", "jpg", "bmp", "tiff", "webp", "gif", "ppm"])
def test_changed_bytes_are_read_or_refused(tmp_path, suffix):
    picture, options = turned()
    picture.convert("RGB").save(path := tmp_path / f"a.{suffix}", **options)
    rng, content, refused = np.random.default_rng(0), path.read_bytes(), 0
    for _ in range(150):
        changed = bytearray(content)
        changed[rng.integers(min(200, len(changed)))] = rng.integers(256)
        path.write_bytes(changed)
        try:
            assert from_values(signature(x=GREY), {"x": path}).values[0].shape == (24,)
        except HxError:
            refused += 1
    assert refused
