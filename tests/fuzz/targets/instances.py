"""Instances and answers. The first byte picks a model, and arguments, JSON Lines or CSV."""

import os

import numpy as np
from PIL import Image

import hxdsl.reading.table_file  # noqa: F401 (so that it is instrumented)
from hxdsl.errors import HxError
from hxdsl.reading.instances import from_arguments, records
from hxdsl.reading.labels import label_of
from tests.reading.signatures import AGE, GREY, LABS, REAL, TABLE, pixels, signature

MODELS = [
    (signature(d=(GREY, [2]), age=AGE, lactate=REAL), ["i32"]),
    (signature(v=LABS, w=((False, True), [3], "up to")), ["String", "f32"]),
    (signature(p=TABLE, c=(("a", "b,c"), [1, 2])), []),
]
SEEDS = [
    "d=a.png,a.npy\nage=30\nlactate=2.5",
    '{"d": ["a.png", "a.npy"], "age": 30, "lactate": null, "answer": [7, 8]}',
    "d[0],d[1],Age,lactate,answer\na.png,a.npy,30.0,NA,7\n",
    "v=0.05,-1,3\nw=true,no",
    '{"v": [0.1, 5, 9], "w[0]": true, "answer": [["x", 0.5]]}',
    'v;w;answer\n"[0, 0, 1]";TRUE,FALSE;"[""x"", 1]"\n',
    'p.age=31\nhome town=Ely\nc=["a", "b,c"]',
    '{"p": {"age": "?", "home town": "007"}, "c": [["a", "a"]], "answer": true}',
    'age,home town,"c[0, 0]","c[0,1]",answer\n"1,200.5",Ely,a,"b,c",no\n',
]


def seeds():
    return [bytes([number]) + text.encode() for number, text in enumerate(SEEDS)]


def attempt(data, folder):
    if not (folder / "a.png").exists():
        Image.fromarray(pixels(4, 6)).save(folder / "a.png")
        np.save(folder / "a.npy", pixels(4, 6) / 255)
    if not data or b"/" in data or b"~" in data:
        raise HxError("names a file outside the folder")
    model, form = divmod(data[0] % 9, 3)
    taken, types = MODELS[model]
    if form == 0:
        text = os.fsdecode(data[1:]).replace("a.", f"{folder}/a.")
        instances = [from_arguments(taken, text.split("\n"))]
    else:
        path = folder / ("in.jsonl" if form == 1 else "in.csv")
        path.write_bytes(data[1:])
        instances = [record.read(taken, types) for record in records(taken, path)]
    for instance in instances:
        check(taken, instance, types)


def check(taken, instance, types):
    assert all(len(row) == len(types) for row in instance.answer or ())
    for source, value in zip(taken.inputs, instance.values, strict=True):
        if source.network:
            space = taken.readers[source.network].space
            assert value.shape == (space.size,)
            assert ((space.low <= value) & (value <= space.high)).all()
        else:
            try:
                label_of(taken.variables[source.variables[0]], value)
            except HxError as error:
                raise AssertionError("a value that was read has no label") from error
