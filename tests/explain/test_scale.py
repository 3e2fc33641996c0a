"""Many inputs, whose answers are known; and what small rules need not load."""

import subprocess
import sys
from pathlib import Path

import pytest

from hxdsl.bundle.instance import Instance
from hxdsl.errors import HxError
from hxdsl.explain.explainer import Explainer
from hxdsl.explain.question import Question
from tests.audit.saving import audited
from tests.explain.specs import rules_of_text


def explained(inputs, rules, values):
    bundle = rules_of_text(f"input x{inputs}\nrules {{ {rules} }}\noutput out")
    return bundle, Explainer(bundle).explain(Instance(tuple(values)))


def test_a_majority_needs_just_over_half():
    rules = "rel out() = n := count(i: x(i, 1)), n > 100"
    _, result = explained("[200]: 0..1", rules, [int(i % 3 > 0) for i in range(200)])
    assert result.guarantee.smallest and result.guarantee.minimal
    assert [each.labels for each in result.inputs if each.selected] == [(1,)] * 101


def test_each_of_many_rows_keeps_its_own_labels(tmp_path):
    values = [i * i % 7 % 4 for i in range(1000)]
    bundle, result = explained("[1000]: 0..3", "rel out(i) = x(i, v), v > 1", values)
    assert [r.allowed for r in result.inputs] == [((2, 3) if v > 1 else (0, 1),) for v in values]
    assert audited(bundle, result.to_saved(), tmp_path).verdict == "confirmed"
    likely = Explainer(bundle).predict(result.instance, probabilities=2).probabilities
    assert likely.decisions == ((result.decision, 1.0),)


def test_labels_widen_in_turn_where_they_clash():
    """The first of each pair takes the 2, which the second may then not have."""
    rules = "rel out() = not x(_, 1), not clash()  rel clash() = x(i, 2), x(i + 1, 2), i % 2 == 0"
    _, result = explained("[60]: 0..2", rules, [0] * 60)
    assert [each.allowed for each in result.inputs] == [((0, 2),), ((0,),)] * 30


def test_a_question_is_refused_before_any_instance():
    bundle = rules_of_text("input x: 0..3\nrules { rel out(v) = x(v) }\noutput out")
    for question in (Question(about="otu(1)"), Question(to='"a"')):
        with pytest.raises(HxError):
            Explainer(bundle).prepare(bundle.plan.policy, question)


def test_small_rules_without_networks_load_no_numba():
    script = """if True:
        import sys
        from hxdsl.bundle.instance import Instance
        from hxdsl.explain.explainer import Explainer
        from hxdsl.explain.question import Question
        from tests.explain.specs import rules_of_text
        explainer = Explainer(rules_of_text("input x: 0..3 rules { rel out(v) = x(v) } output out"))
        explainer.predict(Instance((1,)))
        for question in Question(), Question(why_not=True):
            explainer.explain(Instance((1,)), None, question)
        assert "numba" not in sys.modules
    """
    subprocess.run([sys.executable, "-c", script], check=True, cwd=Path(__file__).parents[2])
