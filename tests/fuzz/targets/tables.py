"""CSV tables and their numbers."""

import math

import hxdsl.reading.table_file  # noqa: F401 (so that it is instrumented)
from hxdsl.reading.table import read_table
from hxdsl.reading.table_cells import cell_number
from hxdsl.reading.table_doubts import doubts

SEEDS = [
    "age,town,ok\n30,Ely,yes\n41.5,?,no\n",
    'Sales\n\nsum;share;note\n1.234,5;12 %;"a;b"\n(7);0,5%;"two\nlines"\n',
    "\ufeff\tx\ty\r\n0\t$1,200.00\tTRUE\r\n1\t1e3\ttrue\r\n\t\t\r\n",
    "a|b\n1 200|3 kg\n-.5|NA\na|b\n2|4\n",
    "one\n1\n2\n",
]


def seeds():
    return [text.encode() for text in SEEDS]


def attempt(data, folder):
    path = folder / "table.csv"
    path.write_bytes(data)
    table = read_table(path)
    list(doubts(table))
    assert 0 < len(table) <= data.count(b"\n") + data.count(b"\r")
    for column in table.columns:
        assert column.name and len(column.codes) == len(table)
        assert set(column.codes.tolist()) == set(range(column.distinct))
        assert all(map(math.isfinite, column.numbers))
        # Learning reads whole columns, and an instance one cell: they must agree.
        assert not column.numeric or all(cell_number(text) is None for text in column.symbols)
