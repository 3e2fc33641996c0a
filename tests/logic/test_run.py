import json

RULES = """rel edge = {(1, 2), (2, 3)}
rel path(a, b) = edge(a, b)
rel path(a, c) = path(a, b), edge(b, c)
rel mixed("é\\n", 'c', 0.1, 1.0 / 0.0, true)
"""


def test_text_and_json(hxc, tmp_path):
    (tmp_path / "p.scl").write_text(RULES + "query path query mixed", encoding="utf-8")
    assert hxc("run", "p.scl").stdout.splitlines() == [
        "path: {(1, 2), (1, 3), (2, 3)}",
        """mixed: {("é\\n", 'c', 0.1, inf, true)}""",
    ]
    text = hxc("run", "p.scl", "--json").stdout
    assert "Infinity" not in text
    assert json.loads(text)["relations"] == {
        "path": [[1, 2], [1, 3], [2, 3]],
        "mixed": [["é\n", "c", 0.1, float("inf"), True]],
    }


def test_ground_rules_and_their_size(hxc, tmp_path):
    (tmp_path / "p.scl").write_text(RULES + "query path", encoding="utf-8")
    assert hxc("run", "p.scl", "--ground").stdout.splitlines()[-2:] == [
        "path(1, 3) = path(1, 2), edge(2, 3)  // p.scl:3",
        "// 5 facts, 5 ground rules, 0 gates with 0 operands",
    ]


def test_a_mistake_goes_to_standard_error_with_status_2(hxc, tmp_path):
    (tmp_path / "p.scl").write_text("rel a(1).")
    done = hxc("run", "p.scl", "--json")
    assert (done.returncode, done.stdout) == (2, "")
    assert done.stderr.startswith("p.scl:1:9: error: unexpected `.`\n  rel a(1).\n")


def test_check_takes_a_plain_program(hxc, tmp_path):
    (tmp_path / "A.SCL").write_text("rel a(x) = b(x, y), z > 1")
    run = hxc("check", "A.SCL")
    assert run.returncode == 2 and "A.SCL:1:21: error: `z` is never given a value" in run.stderr
