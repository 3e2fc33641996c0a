import pytest

import hxdsl
from hxdsl.editor.files import format_file
from hxdsl.editor.templates import template_names, write_template
from hxdsl.errors import HxError


@pytest.mark.parametrize("name", template_names())
def test_a_new_project_explains_at_once(tmp_path, name):
    write_template(name, tmp_path)
    assert not format_file(tmp_path / "model.hx", write=False)
    model = hxdsl.build(tmp_path / "model.hx", tmp_path / "build")
    assert model.accuracy is None or model.accuracy > 0.9
    explained = model.explain(model.example()).to_dict()
    assert explained["guarantee"]["sufficient"]
    assert any(found["selected"] for found in explained["inputs"])


def test_the_command_says_what_to_run_next(hxc, tmp_path):
    run = hxc("init", "my project")
    assert run.stdout.endswith("next: hxc explain 'my project/model.hx'\n")
    assert (tmp_path / "my project/model.hx").is_file()


def test_nothing_is_overwritten(tmp_path):
    (tmp_path / "people.csv").write_text("mine")
    with pytest.raises(HxError, match="already exists"):
        write_template("table", tmp_path)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


def test_an_unknown_template_names_the_nearest(tmp_path):
    with pytest.raises(HxError, match="did you mean `table`"):
        write_template("tables", tmp_path)
