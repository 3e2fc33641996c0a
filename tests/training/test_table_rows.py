import hxdsl


def test_a_table_is_tested_on_its_own_rows_and_its_odd_cells_are_noted(tmp_path):
    rows = [
        f"{age},{'yes' if age % 2 else 'Yes'},{'old' if age > 50 else 'young'}"
        for age in range(100)
    ]
    (tmp_path / "t.csv").write_text("\n".join(["age,member,kind", *rows]))
    (tmp_path / "m.hx").write_text(
        'input row: table("t.csv") learn kind { from = row, target = "kind" } output kind'
    )
    model = hxdsl.build(tmp_path / "m.hx", tmp_path / "bundle")
    assert model.accuracy >= 0.95 and len(model.examples) == 20
    assert all(x.answer == (("old" if x.values[0] > 50 else "young",),) for x in model.examples)
    doubt, held_out = model.report.notes
    assert "member" in doubt and "Yes" in doubt and "without 20 rows" in held_out
