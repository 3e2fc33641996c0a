import gzip
import io

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hxdsl.errors import HxError
from hxdsl.induction.relations import Relations, column_relations
from hxdsl.reading import table_file
from hxdsl.reading.table import from_frame, read_table
from hxdsl.reading.table_cells import cell_number
from hxdsl.reading.table_doubts import doubts
from hxdsl.reading.table_floats import as_typed

CLEAN = 'pay,âge réel,job\n1234.5,30,"nurse, night"\n-0.25,?,NA\n7,41,\n'
ROWS = [
    {"pay": 1234.5, "âge réel": 30, "job": "nurse, night"},
    {"pay": -0.25, "âge réel": "?", "job": "NA"},
    {"pay": 7, "âge réel": 41, "job": ""},
]
SEMICOLONS = "pay;âge réel;job\n1.234,5;30;nurse, night\n-0,25;?;NA\n7;41;\n"
SAVED = {
    "clean": CLEAN,
    "windows": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "old mac": CLEAN.replace("\n", "\r"),
    "decimal comma": SEMICOLONS,
    "excel hint": "sep=;\n" + SEMICOLONS,
    "tabs": SEMICOLONS.replace(";", "\t").replace("1.234", "1 234"),
    "accounts": CLEAN.replace("1234.5", '"$1,234.50"').replace("-0.25", "(0.25)"),
    "title": "Staff, by pay\n\n" + CLEAN,
    "padded title": "Staff,,\nExported,today,\n,,\n" + CLEAN,
    "empty rows": CLEAN.replace("\n7", "\n\n,,\n   \n7") + "\n\n",
    "padded cells": 'pay , âge réel, job\n 1234.5 ,30, "nurse, night"\n-0.25, ? ,NA \n7,41, \n',
    "trailing separator": CLEAN.replace("\n", ",\n"),
    "index": "".join(f"{i or ''},{line}\n" for i, line in enumerate(CLEAN.splitlines())),
    "joined": CLEAN.replace("\n7", "\npay,âge réel,job\n7"),
    "decomposed accents": CLEAN.replace("é", "e\u0301"),
}


def rows_of(path, **options):
    table = read_table(path, **options)
    return [table.row(index) for index in range(len(table))]


def saved(tmp_path, text, name="t.csv"):
    (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return tmp_path / name


@pytest.mark.parametrize("form", SAVED)
def test_text_as_people_save_it(tmp_path, form):
    assert rows_of(saved(tmp_path, SAVED[form])) == ROWS


def test_gzip_parquet_and_xlsx(tmp_path):
    frame = pd.read_csv(io.StringIO(CLEAN), keep_default_na=False, na_values=[""])
    frame.to_parquet(tmp_path / "t.parquet")
    with pd.ExcelWriter(tmp_path / "t.xlsx") as book:
        pd.DataFrame({"Read me": ["A note"]}).to_excel(book, sheet_name="Notes", index=False)
        frame.to_excel(book, sheet_name="Data", startrow=2, startcol=1, index=False)
        frame.to_excel(book, sheet_name="Lookups")
        book.sheets["Lookups"].sheet_state = "hidden"
    saved(tmp_path, gzip.compress(CLEAN.encode()), "t.CSV.GZ")
    for name in ("t.parquet", "t.xlsx", "t.CSV.GZ"):
        assert rows_of(tmp_path / name) == ROWS


def test_a_workbooks_numbers_do_not_follow_its_text(tmp_path):
    pd.DataFrame({"a": [1.234], "b": ["0,5"]}).to_excel(tmp_path / "t.xlsx", index=False)
    assert rows_of(tmp_path / "t.xlsx") == [{"a": 1.234, "b": 0.5}]


def test_categorical_columns_keep_their_spelling(tmp_path):
    path = saved(tmp_path, 'zip,grade\n007,"1,5"\n010,"2,0"\n')
    assert rows_of(path, categorical=["zip", "grade"])[0] == {"zip": "007", "grade": "1,5"}


def test_one_column_settles_the_notation_of_another(tmp_path):
    assert rows_of(saved(tmp_path, "a;b\n1.234;0,5\n999;1\n"))[0] == {"a": 1234, "b": 0.5}
    assert rows_of(saved(tmp_path, 'a,b\n"1,234",0.5\n999,1\n'))[0] == {"a": 1234, "b": 0.5}


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("t.csv", "", "is empty"),
        ("t.csv", "a,b\n", "has no rows"),
        ("t.csv", "a,b,c\n1,2,3\n4,5\n", r"t.csv:3: ragged row: it has 2 cells"),
        ("t.csv", "a,b,c\n1,2,3,4\n5,6,7,8\n", r"t.csv:2: ragged row: it has 4 cells"),
        ("t.csv", "a,b\n1,2,3\n4,5\n", r"t.csv:2: ragged row: it has 3 cells"),
        ("t.csv", "a,b,c\n1,2,3,4,5,6,7\n4,5,6\n", r"t.csv:2: ragged row: it has 7 cells"),
        ("t.csv", "a,b, a\n1,2,3\n", "duplicate column name `a`"),
        ("t.csv", "a,,c\n1,2,3\n", "column 2 has values but no name"),
        ("t.csv", 'a,b\n1,"x\n2,y\n', "t.csv:2: a quote opens in this row"),
        ("t.csv", "a;b\n1,234;x\n5;y\n", "`1,234` in column `a` may have a decimal mark"),
        ("t.csv", 'a,id\n"1,200",12.345.678\n', "`1,200` in column `a` may have a decimal mark"),
        ("t.csv", "a;b\n1.200;x\n950;y\n", "`1.200` in column `a` may have a decimal mark"),
        ("t.csv", "a,b\né,1\n".encode("cp1252"), "is not UTF-8"),
        ("t.csv.gz", gzip.compress(b"a,b\n1,2\n")[:-9], "cannot be read"),
        ("t.xlsx", "a,b\n", "cannot be read"),
        ("t.parquet", "a,b\n", "cannot be read"),
    ],
)
def test_faults_are_named(tmp_path, name, content, message):
    with pytest.raises(HxError, match=message):
        read_table(saved(tmp_path, content, name))


@pytest.mark.parametrize("row", range(6))
def test_a_long_row_is_found_wherever_a_chunk_ends(tmp_path, monkeypatch, row):
    monkeypatch.setattr(table_file, "CHUNK_CELLS", 4)
    lines = ["a,b", *["1,2"] * row, "1,2,3", *["1,2"] * (6 - row)]
    with pytest.raises(HxError, match=f":{row + 2}: ragged"):
        read_table(saved(tmp_path, "\n".join(lines)))


def test_a_table_past_the_limit_is_refused(tmp_path, monkeypatch):
    monkeypatch.setenv("HXDSL_MAX_TABLE_CELLS", "5")
    with pytest.raises(HxError, match="more than 5 table cells"):
        read_table(saved(tmp_path, CLEAN))


@given(st.lists(st.from_regex(r"[-+0-9.e$ ]{0,6}|nan|inf|1e999", fullmatch=True), min_size=1))
def test_a_column_reads_each_cell_as_an_instance_does(cells):
    column = from_frame(pd.DataFrame({"x": cells}), "t", {"x": True}).column("x")
    for row, cell in enumerate(cells):
        number = cell_number(cell)
        assert column.cell(row) == (cell.strip() if number is None else number)


def test_doubtful_cells_are_pointed_out(tmp_path):
    table = read_table(saved(tmp_path, "a;b;c;d\nyes;1;x;0.5\nYes.;2;X;0,5\nno;3 kg;y;1\n"))
    assert [doubt.split("column ")[1] for doubt in doubts(table)] == [
        "'a', 'Yes.' and 'yes' count as different values",
        "'b', '3 kg' is read as text, not as a number",
        "'d', '0,5' is read as text, not as a number",
    ]


def test_relation_names_are_safe_and_distinct(tmp_path):
    table = read_table(saved(tmp_path, "a b,a_b,a_b_symbol,Größe,年\nx,1,x,x,x\n"))
    assert list(column_relations("p", table.columns).values()) == [
        Relations(None, "p_a_b_2"),
        Relations("p_a_b", "p_a_b_symbol_2"),
        Relations(None, "p_a_b_symbol"),
        Relations(None, "p_Grosse"),
        Relations(None, "p_column"),
    ]


@pytest.mark.parametrize(
    ("text", "first"),
    [
        ("a,b\n1.200,x\n950,y\n", 1.2),
        ("a;b\n1.200;0.5\n950;1\n", 1.2),
        ("a;b\n1.200;x\n0.125;y\n", 1.2),
        ("a,b\n1.200,x\n1.200.000,y\n950,z\n", 1200),
        ("a,id\n1.200,12.345.678\n950,23.456.789\n", 1.2),
        ("a;b\n1.200;2.500.000\n950;1\n", 1200),
        ("a,b\n1.200,192.168.100.101\n950,192.168.100.102\n", 1.2),
    ],
)
def test_the_file_says_what_a_point_before_three_digits_is(tmp_path, text, first):
    assert rows_of(saved(tmp_path, text))[0]["a"] == first


def test_a_cell_may_be_long(tmp_path):
    assert len(rows_of(saved(tmp_path, f"a,b\n1,{'x' * 200_000}\n"))[0]["b"]) == 200_000


def test_a_workbook_with_a_far_cell_is_refused(tmp_path):
    with pd.ExcelWriter(tmp_path / "t.xlsx") as book:
        pd.DataFrame(ROWS).to_excel(book, sheet_name="Data")
        book.sheets["Data"]["XFD1000000"] = 1
    with pytest.raises(HxError, match="table cells"):
        read_table(tmp_path / "t.xlsx")


def test_float32_reads_as_it_was_typed(tmp_path):
    typed = [3.4, 0.7, -1234.56, 1e-7, 0.5]
    exact = [123456792.0, 1.99609375, 0.1 + 0.2]
    frame = pd.DataFrame({"a": np.float32(typed), "b": [*exact, 0, 0]})
    frame.to_parquet(tmp_path / "t.parquet")
    rows = rows_of(tmp_path / "t.parquet")
    assert [row["a"] for row in rows] == typed
    assert [row["b"] for row in rows[:3]] == exact


@given(st.lists(st.floats(width=32, allow_nan=False, allow_infinity=False), min_size=1))
def test_a_column_reads_a_float32_as_an_instance_does(cells):
    column = from_frame(pd.DataFrame({"x": cells}), "t").column("x")
    assert [column.cell(row) for row in range(len(cells))] == list(map(as_typed, cells))
    assert column.distinct == len(set(cells))
