import json

import pytest

from hxdsl.editor.files import format_file
from hxdsl.editor.templates import template_names, write_template
from hxdsl.errors import HxError


@pytest.mark.parametrize("name", template_names())
def test_a_new_project_explains_at_once(hxc, tmp_path, name):
    started = hxc("init", "new", "--template", name)
    assert started.stdout.endswith("next: hxc explain new/model.hx\n")
    assert not format_file(tmp_path / "new/model.hx", write=False)
    run = hxc("explain", "new/model.hx", "--json")
    assert run.returncode == 0, run.stderr
    assert json.loads(run.stdout)["guarantee"]["sufficient"]


def test_nothing_is_overwritten(tmp_path):
    (tmp_path / "people.csv").write_text("mine")
    with pytest.raises(HxError, match="already exists"):
        write_template("table", tmp_path)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


def test_an_unknown_template_names_the_nearest(tmp_path):
    with pytest.raises(HxError, match="did you mean `table`"):
        write_template("tables", tmp_path)
