import os

import pytest

from hxdsl.editor.files import format_file
from hxdsl.errors import HxError

MESSY, TIDY = "input  x:0..9\n", "input x: 0..9\n"


def test_a_folder_is_formatted_but_for_broken_files_and_bundles(hxc, tmp_path):
    (tmp_path / "bundle").mkdir()
    files = {"a.hx": "input x", "b.hx": MESSY, "c.scl": "rel  a( 1 )", "bundle/plan.json": "{}"}
    files |= {"bundle/rules.scl": "rel  a( 1 )"}
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    assert hxc("fmt", "--check", "b.hx").returncode == 1
    assert (tmp_path / "b.hx").read_text() == MESSY
    run = hxc("fmt", ".")
    assert run.returncode == 2 and run.stderr.startswith("a.hx:1:8: error:")
    found = {p.relative_to(tmp_path).as_posix(): p.read_text() for p in tmp_path.rglob("*.*")}
    assert found == files | {"b.hx": TIDY, "c.scl": "rel a(1)\n"}
    assert hxc("fmt", "--check", "b.hx", "c.scl").returncode == 0


def test_links_permissions_and_line_ends_stay(tmp_path):
    real, link = tmp_path / "real.hx", tmp_path / "link.hx"
    real.write_text(MESSY, newline="\r\n")
    real.chmod(0o640)
    link.symlink_to(real)
    assert format_file(link, write=True)
    assert link.is_symlink() and real.stat().st_mode & 0o777 == 0o640
    assert real.read_bytes() == b"input x: 0..9\r\n"


def test_a_full_disk_leaves_the_file_whole(tmp_path, monkeypatch):
    def full(_):
        raise OSError(28, "No space left on device")

    path = tmp_path / "a.hx"
    path.write_text(MESSY)
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(HxError, match="No space left"):
        format_file(path, write=True)
    assert list(tmp_path.iterdir()) == [path] and path.read_text() == MESSY
