import json
import pickle
import sys
from decimal import Decimal
from math import inf

import numpy as np
import pandas as pd
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from hxdsl.bundle.signature import Interval, NoFact, Reader, Space
from hxdsl.errors import HxError
from hxdsl.reading.answers import read_answer
from hxdsl.reading.instances import Record, from_arguments, from_values, records
from hxdsl.reading.labels import label_of, value_of
from tests.reading.signatures import AGE, COLOUR, GREY, LABS, REAL, TABLE, pixels, signature

TILES = pixels(2, 2, 4, 6, 3)
BOARD = np.vstack([np.hstack(row) for row in TILES])
FLAT = TILES.reshape(4, 4, 6, 3)
MIXED = signature(x=(GREY, [2]), labs=LABS, age=AGE, missed=((False, True), [2]), level=REAL)


@pytest.mark.parametrize(
    "supplied",
    [
        TILES,
        FLAT / 255,
        (TILES / 255).tolist(),
        TILES.reshape(4, -1) / 255,
        torch.from_numpy(FLAT).permute(0, 3, 1, 2),
        [FLAT[0], FLAT[1] / 255, Image.fromarray(FLAT[2]), torch.from_numpy(FLAT[3])],
        [[Image.fromarray(tile) for tile in row] for row in TILES],
        BOARD,
        torch.from_numpy(BOARD / 255).permute(2, 0, 1),
        Image.fromarray(BOARD),
    ],
    ids=range(10),
)
def test_a_grid_in_any_form(supplied):
    instance = from_values(signature(cell=(COLOUR, [2, 2])), {"cell": supplied})
    assert (np.array(instance.values) == TILES.reshape(4, -1) / 255).all()


@pytest.fixture
def folder(tmp_path):
    Image.fromarray(pixels(4, 6)).save(tmp_path / "a.png")
    np.save(tmp_path / "b.npy", np.asfortranarray(pixels(4, 6, seed=1) / 255))
    return tmp_path


def check_mixed(instance):
    first, second, labs, *plain = instance.values
    assert (first == pixels(24) / 255).all()
    assert (second == pixels(24, seed=1) / 255).all()
    assert labs.tolist() == [0.1, -5.0, 3.0]
    assert repr(plain) == "[30, True, False, None]"


def test_the_command_line(folder, monkeypatch):
    monkeypatch.chdir(folder)
    supplied = ["x=a.png,b.npy", "labs=0.1,-5,3", "age=30.0", "missed=TRUE, 0", "level="]
    check_mixed(from_arguments(MIXED, supplied))


LINE = {"x": ["a.png", "b.npy"], "labs": [0.1, -5, 3], "age": 30, "missed": [True, False]}
FILES = {
    "a.jsonl": "\ufeff\r\n" + json.dumps(LINE | {"level": None, "id": 7, "answer": 4}) + "\r\n",
    "a.csv": "x[0],x[1],labs,age,missed[0],missed[1],level,answer\n"
    'a.png,b.npy,"0.1,-5,3",30,true,false,,4\n',
    "b.CSV": "Cases\n\nid;x; labs ;Age;missed;level;answer\n"
    "7;a.png,b.npy;[0.1, -5, 3];30;1,0;NA;4\n\n",
}


@pytest.mark.parametrize("name", FILES)
def test_files_of_instances(name, folder):
    (folder / name).write_text(FILES[name], encoding="utf-8")
    (record,) = records(MIXED, folder / name)
    instance = pickle.loads(pickle.dumps(record)).read(MIXED, ["i32"])
    check_mixed(instance)
    assert instance.answer == ((4,),)


def test_a_bad_line_fails_alone_and_is_placed(tmp_path):
    lines = ['{"age": 20}', '{"age": 17}', "", "{'age': 20}", "[20]", '{"age": 99}']
    (tmp_path / "a.jsonl").write_text("\n".join(lines))
    ages = signature(age=AGE)
    first, *bad, last = records(ages, tmp_path / "a.jsonl")
    assert (first.read(ages).values, last.read(ages).values) == ((20,), (99,))
    messages = [":2: age: expected one of 18, .*99, not 17", ":4: is not JSON", ":5: expected one"]
    for record, message in zip(bad, messages, strict=True):
        with pytest.raises(HxError, match=message):
            record.read(ages)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"x": "a.png"}, "x: takes 2 inputs, but 1 was given"),
        ({"x": "a.png,a.png,a.png"}, "x: takes 2 inputs, but 3 were given"),
        ({"x": ["a.png", None]}, r"x\[1\]: has no value"),
        ({"x": np.ones((2, 6, 4))}, r"has the shape \(2, 6, 4\), but the network reads \(4, 6\)"),
        ({"x": np.full((2, 4, 6), 255.0)}, "255 at row 0, column 0 is outside .* divide by 255"),
        ({"labs": [0, 5.5, 0]}, "labs: the value 5.5 at entry 1 is outside .* -5 to 5"),
        ({"labs": [0, 0, np.nan]}, "labs: the value at entry 2 is NaN"),
        ({"labs": "0,0,inf"}, "labs: 'inf' at entry 2 is not a finite number"),
        ({"labs": "nan,0,0"}, "labs: 'nan' at entry 0 is not a finite number"),
        ({"labs": "0,,0"}, "labs: '' at entry 1 is not a finite number"),
        ({"labs": {"a": 1}}, "labs: expected a path, picture or array"),
        ({"level": 30.5}, "level: 30.5 is outside its range, 0 to 30"),
        ({"level": "2,5"}, "level: '2,5' is not a number"),
        ({"level": float("inf")}, "level: inf is not a finite number"),
        ({"level": 10**400}, "level: "),
        ({"level": True}, "level: True is not a number"),
        ({"age": 30.5}, "age: expected one of"),
        ({"age": None}, "age: has no value"),
        ({"missed": [True]}, "missed: takes 2 inputs"),
        ({"missed[0]": False}, r"`missed\[0\]` is given twice"),
        ({"agge": 3}, "no input `agge`; did you mean `age`"),
    ],
)
def test_wrong_values_are_named(change, message, folder):
    with pytest.raises(HxError, match=message):
        from_values(MIXED, LINE | {"level": 1} | change, folder)


def test_deep_nesting_is_named(folder):
    nested = []
    for _ in range(sys.getrecursionlimit()):  # which the rules' parser may have raised
        nested = [nested]
    with pytest.raises(HxError, match="x: is nested too deeply"):
        from_values(MIXED, LINE | {"level": 1} | {"x": nested}, folder)


def test_an_empty_file_is_an_error(tmp_path):
    (tmp_path / "a.jsonl").write_text("\n")
    with pytest.raises(HxError, match="holds no instances"):
        records(MIXED, tmp_path / "a.jsonl")


def test_accents_match_however_they_are_composed():
    supplied = {"place": "cafe\N{COMBINING ACUTE ACCENT}"}
    assert from_values(signature(place=("home", "café")), supplied).values == ("café",)


def test_an_input_left_out_is_named(folder):
    with pytest.raises(HxError, match="no value is given for the input `level`"):
        from_values(MIXED, LINE, folder)


def test_damaged_arrays_are_named(folder):
    whole = (folder / "b.npy").read_bytes()
    np.save(folder / "objects.npy", np.array([print], object))
    np.save(folder / "text.npy", np.full((4, 6), "a"))
    (folder / "cut.npy").write_bytes(whole[:-8])
    (folder / "vast.npy").write_bytes(whole.replace(b"(4, 6), }        ", b"(4, 600000000), }"))
    messages = {"objects": "holds pickled", "text": "expected numbers", "cut": "is damaged"}
    for name, message in (messages | {"vast": "more than"}).items():
        with pytest.raises(HxError, match=f"{name}.npy: {message}"):
            from_values(signature(x=GREY), {"x": f"{name}.npy"}, folder)


def test_a_float32_bound_is_inside_the_range():
    (labs,) = from_values(signature(labs=LABS), {"labs": np.float32([0.1, 5, 9])}).values
    assert labs.tolist() == [0.1, 5, 9]


def test_absent_inputs(folder):
    short = signature(x=(GREY, [3], "up to"), n=(AGE, [3], "up to"))
    for supplied in (
        {"x": "a.png", "n": "20,21"},
        {"x[0]": "a.png", "x[1]": "", "n": [20, 21, None]},
    ):
        values = from_values(short, supplied, folder).values
        assert [value is None for value in values] == [False, True, True, False, False, True]
    with pytest.raises(HxError, match="x: takes at most 3 inputs, but 4 were given"):
        from_values(short, {"x": ["a.png"] * 4, "n": []}, folder)
    with pytest.raises(HxError, match=r"n\[0\]: has no value; only the last"):
        from_values(short, {"x": [], "n": [None, 20]}, folder)


@pytest.mark.parametrize(("value", "label"), [(0, 0), (2.1999, 0), ("2.2", 1), (30, 1), ("?", 2)])
def test_a_real_value_on_a_threshold(value, label):
    real = signature(level=REAL)
    assert label_of(real.variables[0], from_values(real, {"level": value}).values[0]) == label


@pytest.mark.parametrize(
    ("supplied", "labels"),
    [
        ({"p.age": "30", "p.home town": "007"}, [0, 1, 0]),
        ({"age": 31, "home town": "Rome", "unused": 5, "outcome": 1}, [1, 3, 0]),
        ({"p": {"age": "?", "home town": None, "outcome": 1}}, [2, 0, 0]),
        ({"p": pd.DataFrame({"age": [np.nan], "home town": [" Ely"]})}, [3, 2, 0]),
        (pd.DataFrame({"age": [31], "home town": [None], "outcome": [1]}), [1, 0, 0]),
        ({"p": pd.Series({"age": 29.5, "home town": pd.NA})}, [0, 0, 0]),
    ],
)
def test_a_tables_row(supplied, labels):
    table = signature(p=TABLE)
    values = from_values(table, supplied).values
    assert [label_of(*pair) for pair in zip(table.variables, values, strict=True)] == labels


@pytest.mark.parametrize("age", ["1,500", "1 500", "30 years"])
def test_a_number_with_marks_is_not_taken_for_another_symbol(age):
    with pytest.raises(HxError, match=r"p\.age: .* is not a plain number"):
        from_values(signature(p=TABLE), {"age": age, "home town": "Ely"})


def test_each_label_has_a_value_that_gives_it():
    for variable in signature(p=TABLE, level=REAL, n=(AGE, [1], "up to")).variables:
        found = [label_of(variable, value_of(label)) for label in variable.labels]
        assert found == list(range(len(variable.labels)))


@pytest.mark.parametrize(
    ("supplied", "types", "decision"),
    [
        ("TRUE", [], ((),)),
        (0, [], ()),
        ([[]], [], ((),)),
        ("false", ["bool"], ((False,),)),
        ("7.0", ["usize"], ((7,),)),
        (np.int64(7), ["f64"], ((7.0,),)),
        (1 / 3, ["f32"], ((0.33333334,),)),
        (None, ["i32"], ()),
        ('["stop", "honk"]', ["String"], (("honk",), ("stop",))),
        ("[/x]", ["String"], (("[/x]",),)),
        ([0, 7], ["i32", "i32"], ((0, 7),)),
        (np.array([[1, 2], [0, 7]]), ["i32", "i32"], ((0, 7), (1, 2))),
    ],
)
def test_answers(supplied, types, decision):
    assert repr(read_answer(supplied, types)) == repr(decision)


@pytest.mark.parametrize(
    ("supplied", "types"), [(2, []), (7.5, ["i32"]), ("x", ["f32"]), ([1, 2, 3], ["i32", "i32"])]
)
def test_wrong_answers(supplied, types):
    with pytest.raises(HxError, match=r"^answer: "):
        read_answer(supplied, types)


WORDS = st.sampled_from(
    ["a.png", "b.npy", "", "1,2", "[1]", "[", "NA", "1e999", "\0", "\ud800", "."]
)
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=3) | WORDS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(WORDS, inner, max_size=1),
    max_leaves=5,
)


@settings(max_examples=400)
@given(st.sampled_from([*LINE, "level", "answer", "p", "p.age", "x[2]"]), JSON)
def test_any_json_is_read_or_refused(folder, name, value):
    everything = signature(
        x=(GREY, [2]), labs=LABS, age=AGE, missed=((False, True), [2]), level=REAL, p=TABLE
    )
    line = LINE | {"level": 1, "p.age": 3, "home town": "Ely", name: value}
    try:
        instance = Record("here", folder, json.dumps(line)).read(everything, ["i32"])
    except HxError as error:
        assert str(error).startswith("here: ")
    else:
        assert [np.size(values) for values in instance.values] == [24, 24, 3] + [1] * 7


@pytest.mark.parametrize("statement", [(GREY, [2]), LABS, (AGE, [2]), AGE])
def test_a_list_that_holds_itself_is_refused(statement):
    endless = []
    endless += [endless, endless]
    with pytest.raises(HxError, match="x: is nested too deeply"):
        from_values(signature(x=statement), {"x": endless})


def test_parquet_cells_of_every_type(tmp_path):
    frame = pd.DataFrame({
        "labs": [[0.1, 1, 2], [0, 0, 0]], "level": pd.array([None, 3], "Int64"),
        "age": [Decimal(30), Decimal(40)],
    })  # fmt: skip
    frame.to_parquet(tmp_path / "in.parquet")
    taken = signature(labs=LABS, level=REAL, age=AGE)
    first, second = (
        record.read(taken).values for record in records(taken, tmp_path / "in.parquet")
    )
    assert (first[0].tolist(), first[1:], second[1:]) == ([0.1, 1, 2], (None, 30), (3, 40))


@pytest.mark.parametrize("end", [3.4, 0.7, float(np.float32(3.4)), float(np.float32(0.7))])
def test_a_float32_cell_lies_on_its_threshold(end):
    labels = (Interval(-inf, end, False, False), Interval(end, end, True, True), NoFact.OTHER)
    taken = signature(p={"x": labels})
    (value,) = from_values(taken, pd.DataFrame({"x": np.float32([end]), "n": [1]}).iloc[0]).values
    assert label_of(taken.variables[0], value) == 1


def test_infinity_is_refused_where_the_range_is_wider_than_the_type():
    wide = Reader("wide", Space("vector", (1,), (0.0,), (1e6,)), GREY.heads)
    with pytest.raises(HxError, match="infinite"):
        from_values(signature(x=wide), {"x": np.float16([inf])})


def test_another_models_instance_is_read_by_name():
    mine = signature(x=GREY, age=AGE)
    instance = from_values(mine, {"x": pixels(4, 6), "age": 30})
    assert from_values(signature(x=GREY, age=AGE), instance) is instance
    age, x = from_values(signature(age=AGE, x=GREY), instance).values
    assert age == 30 and np.array_equal(x, instance.values[0])
    turned = Reader("grey", Space("image", (6, 4, 1)), GREY.heads)
    for other, message in [
        (signature(x=turned, age=AGE), "has the shape"),
        (signature(x=GREY, age=(1, 2)), "expected one of 1, 2"),
        (signature(x=GREY, years=AGE), "no input `age`"),
    ]:
        with pytest.raises(HxError, match=message):
            from_values(other, instance)


def test_a_comma_in_a_list_is_no_decimal_mark(tmp_path):
    pair = Reader("pair", Space("vector", (2,), (0.0,), (9.0,)), GREY.heads)
    (tmp_path / "in.csv").write_text('v[0],Level\n"1,2","3,4"\n')
    taken = signature(v=(pair, [1]), level=(REAL, [2], "up to"))
    (record,) = records(taken, tmp_path / "in.csv")
    vector, *levels = record.read(taken).values
    assert (vector.tolist(), levels) == ([1, 2], [3, 4])


def test_a_vectors_numbers_may_be_text():
    assert from_values(signature(v=LABS), {"v": ["0", "-1.5", "3"]}).values[0].tolist() == [
        0,
        -1.5,
        3,
    ]
