from pathlib import Path

import pytest

from hxdsl.bundle.policy import Policy
from hxdsl.bundle.signature import Head, Space
from hxdsl.errors import SourceError
from hxdsl.spec import vocabulary
from hxdsl.spec.forms import OneOf
from hxdsl.spec.kinds import ListOf
from hxdsl.spec.loader import load_spec
from hxdsl.spec.model import LayerSpec, Train
from tests.spec.models import checked

ROOT = Path(__file__).parents[2]
EVERYTHING = """
explain {
  neural = formal(epsilon = { eye = 0.1 }, order = paper, engine = marabou, timeout = 5)
  claim = at_most(or_none = true), scope = input, symbolic = minimal
}
output test { tolerance = 1e-2 }
network eye {
  input = image(8, 6, channels = 3)
  layers = [conv(4, 3, padding = 1), relu, maxpool(2), conv(2, 2, stride = 2), dense(5)]
  heads = { red = [false, true], lane = -1..1 }
}
network lab {
  weights = "lab.onnx"  input = vector(2, low = [0, -5], high = 10)
  labels = ["well", "ill"]  normalize = ([1, 2], 0.5)  threshold = 0.3
}
input scene: eye  input blood[..2]: lab
rules from "sub/main.scl"
rules { rel sane() = blood(0, _) }  assume sane
data { eye = folders("sub")  tasks = python("make.py", "tasks") }
test { lab = idx(labels = "y", images = "x") }
train { epochs = 3 batch = 8 rate = .5 seed = 7 device = "cuda:1" compact = true supervise = 2 }
"""


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "sub").mkdir()
    (tmp_path / "sub/main.scl").write_text('import "more.scl"')
    (tmp_path / "sub/more.scl").write_text("rel test(l) = scene_lane(l)")
    for name in ("lab.onnx", "make.py", "x", "y"):
        (tmp_path / name).touch()
    return tmp_path.resolve()


def test_every_setting_arrives(folder):
    spec = checked(EVERYTHING, folder)
    eye, lab = spec.networks["eye"], spec.networks["lab"]
    assert eye.reader.space == Space("image", (8, 6, 3))
    assert eye.reader.heads == (Head("red", (False, True)), Head("lane", (-1, 0, 1)))
    assert eye.layers[:3] == (
        LayerSpec("conv", 4, 3, 1, 1),
        LayerSpec("relu"),
        LayerSpec("maxpool", kernel=2, stride=2),
    )
    assert lab.reader.space == Space("vector", (2,), (0, -5), (10,))
    assert (lab.mean, lab.std, lab.threshold, lab.layers) == ((1, 2), (0.5,), 0.3, ())
    assert (spec.output, spec.tolerance, spec.assumptions) == ("test", 0.01, ("sane",))
    assert spec.train == Train(3, 8, 0.5, 7, "cuda:1", True, 2)
    assert spec.policy == Policy(
        symbolic="minimal", epsilons={"eye": 0.1}, order="paper", engine="marabou", timeout=5,
        claim="at_most", or_none=True, scope="input",
    )  # fmt: skip
    assert spec.data.tasks.function == "tasks"
    assert spec.test.examples["lab"].paths == (folder / "x", folder / "y")
    named = {"sub/main.scl", "sub/more.scl", "lab.onnx", "sub", "make.py", "x", "y"}
    assert set(spec.files) == {folder / name for name in named}


def test_a_mistyped_label_gets_a_warning():
    rules = 'rules { rel ok() = x(0, "whole"), not x(1, "mising") }'
    (warning,) = checked(f'input x[2]: ["whole", "missing"] {rules} output ok').warnings
    assert warning.message == '"mising" is not among the known values of `x`'
    assert warning.hint == "did you mean `missing`?"


def test_weights_in_another_format_get_the_call_that_exports_them(tmp_path):
    (tmp_path / "net.pt").touch()
    (tmp_path / "a.hx").write_text('network n { weights = "net.pt" } input x: n output x')
    with pytest.raises(SourceError, match=r"takes an ONNX file(?s:.*)torch\.onnx\.export"):
        load_spec(tmp_path / "a.hx")


def test_defaults_and_warnings():
    spec = checked("network n { } network spare { } input x: n output x rules { type xs(i32) }")
    assert list(spec.networks) == ["n"]
    assert spec.networks["n"].reader.heads == (Head(None, (0, 1)),)
    assert spec.networks["n"].layers[-1] == LayerSpec("dense", 2)
    assert (spec.train, spec.policy) == (Train(), Policy())
    assert [warning.message for warning in spec.warnings] == [
        "`n` has no data to train on",
        "no input is read by `spare`",
        "no input or rule gives `xs`",
    ]


@pytest.mark.parametrize(
    ("old", "new", "same"),
    [
        ("timeout = 5", "timeout = 9", True),
        ("rules { rel sane()", "// why\nrules {\n /* } */ rel  sane( )", True),
        ("seed = 7", "seed = 8", False),
        ("blood(0, _)", "blood(1, _)", False),
        ("[..2]", "[2]", False),
        ("[false, true]", "[0, 1]", False),
    ],
)
def test_the_fingerprint_follows_the_model_alone(folder, old, new, same):
    before, after = (checked(text, folder) for text in (EVERYTHING, EVERYTHING.replace(old, new)))
    assert old in EVERYTHING and (before.fingerprint == after.fingerprint) is same


def test_a_spec_saved_on_windows_is_the_same_spec(tmp_path):
    text = (ROOT / "specs/loan.hx").read_text().replace("  ", "\t")
    (tmp_path / "loan.hx").write_text(text, encoding="utf-8-sig", newline="\r\n")
    saved, clean = load_spec(tmp_path / "loan.hx"), load_spec(ROOT / "specs/loan.hx")
    assert saved == clean


def test_braces_in_strings_and_comments_do_not_end_the_rules():
    spec = checked("""input x: ["}"] rules { rel c('}') // }\n rel a() = x("}") } output a""")
    assert {"a", "c"} <= spec.rules.checked.types.keys()


def words_of(form):
    yield form.name
    for parameter in form.parameters:
        yield parameter.name
        kind = parameter.kind.item if isinstance(parameter.kind, ListOf) else parameter.kind
        for inner in kind.forms if isinstance(kind, OneOf) else ():
            yield from words_of(inner)


def test_the_reference_names_every_word_and_its_examples_check():
    page = (ROOT / "docs/language.md").read_text(encoding="utf-8")
    code = " ".join(page.replace("```", "").split("`")[1::2])
    forms = [*vocabulary.STATEMENTS.values(), *vocabulary.PLAIN_INPUT.forms]
    forms += vocabulary.EXAMPLES.forms
    assert [word for form in forms for word in words_of(form) if word not in code] == []
    examples = [part.split("```")[0] for part in page.split("```hx")[1:]]
    assert [checked(example).output for example in examples] == ["total", "raised"]


@pytest.mark.parametrize(
    ("body", "doubted"),
    [
        ('light("rde")', True),
        ('light(c), c == "rde"', True),
        ('exists(c: light(c), c != "rde")', True),
        ('light(c), c == "red"', False),
        ('(light(c) or other(c)), c == "rde"', False),
    ],
)
def test_a_mistyped_label_is_noticed(body, doubted):
    rules = f'rel other = {{"rde"}} rel stop() = {body}'
    spec = checked(f'input light: ["red", "green"] rules {{ {rules} }} output stop')
    assert [warning.hint for warning in spec.warnings] == ["did you mean `red`?"] * doubted


def test_an_unclosed_string_of_escaped_quotes_is_scanned_once():
    with pytest.raises(SourceError, match="this string is never closed"):
        checked('input x: 0..1 output a rules { rel a("' + '\\"' * 30_000 + ") }")
