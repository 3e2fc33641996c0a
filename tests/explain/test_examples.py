"""Small models whose explanations can be worked out by hand."""

import json
import os
import signal
import zlib
from base64 import b64decode
from dataclasses import replace
from itertools import product

import numpy as np
import pytest

from hxdsl.bundle.instance import Instance
from hxdsl.bundle.policy import Policy
from hxdsl.bundle.signature import NoFact
from hxdsl.errors import HxError
from hxdsl.explain.explainer import Explainer
from hxdsl.explain.neural import reasons as neural
from hxdsl.explain.question import Question
from hxdsl.explain.symbolic import oracle
from hxdsl.explain.symbolic.changes import ChangeSearch
from hxdsl.explain.symbolic.sat import Effort
from hxdsl.network.layers import Dense, Network
from tests.explain.systems import REAL, System


def explain(bundle, values, question=None, **policy):
    values = [np.array(value, float) if isinstance(value, list) else value for value in values]
    return Explainer(bundle).explain(
        Instance(tuple(values)), Policy(**policy), question or Question(), 1
    )


def chosen(result, key="name"):
    return [entry[key] for entry in result.to_dict()["inputs"] if entry["selected"]]


def linear(weight, bias):
    return Network(len(weight[0]), (Dense(np.array(weight, float), np.array(bias, float)),))


def by_table(system, function, assume=None):
    """The output is `function` of the labels' positions."""
    gates, ways, assumed = system.gates(), {}, []
    for labels in product(*map(range, gates.sizes)):
        wire = gates.all_of(gates.leaf(*pair) for pair in enumerate(labels))
        ways.setdefault((function(*labels),), []).append(wire)
        assumed += [wire] if assume and assume(*labels) else []
    output = {row: gates.any_of(wires) for row, wires in sorted(ways.items())}
    types = ("bool" if isinstance(next(iter(output))[0], bool) else "i32",)
    return system.finish(gates, output, [gates.any_of(assumed)] if assume else [], types)


def at_least(count, inputs):
    system = System().plain("x", [False, True], inputs)
    gates = system.gates()
    enough = gates.any_of(w for total, w in gates.sums(range(inputs)).items() if total >= count)
    return system.finish(gates, {(): enough}, types=())


def comparison():
    """Label k is read where the mean of three features is nearest to k / 3."""
    network = linear([[2 * k / 9] * 3 for k in range(4)], [-((k / 3) ** 2) for k in range(4)])
    return by_table(System().read("x", network, [4], count=2), lambda a, b: a > b)


def test_the_papers_worked_example():
    bundle = by_table(System().plain("digit", [0, 1], 6), lambda *bits: bits[:3] > bits[3:])
    result = explain(bundle, [0, 0, 0, 1, 0, 1])
    assert result.decision == ((False,),) and chosen(result) == ["digit[0]", "digit[3]"]


@pytest.mark.parametrize("inputs", [24, 60])
def test_counting_gets_proved_smallest_answers(inputs):
    bundle, values = at_least(inputs // 2, inputs), [True] * inputs
    result = explain(bundle, values)
    assert len(chosen(result)) == inputs // 2 and result.guarantee.smallest
    result = explain(bundle, values, Question(why_not=True))
    assert len(chosen(result)) == inputs // 2 + 1 and result.guarantee.smallest
    listed = explain(bundle, values, Question(reasons=3)).reasons
    assert len(set(listed.found)) == 3 and listed.in_order and not listed.complete
    assert listed.in_every == ()


def test_past_the_budget_a_reason_is_minimal_but_not_called_smallest(monkeypatch):
    monkeypatch.setattr(oracle, "ROUNDS", ((500_000, 0),))
    result = explain(at_least(12, 24), [True] * 24)
    assert len(chosen(result)) == 12 and result.guarantee.minimal
    assert not result.guarantee.smallest and 1 < result.guarantee.fewest_inputs < 12


def test_asking_for_more_reasons_than_there_are():
    bundle = by_table(System().plain("digit", range(10), 2), lambda a, b: a + b)
    listed = explain(bundle, [9, 9], Question(reasons=3)).reasons
    assert listed.found == ((0, 1),) and listed.complete


def test_the_whole_system_needs_fewer_features_than_each_input():
    values = [[1, 1, 1], [0, 0, 0]]
    assert chosen(explain(comparison(), values, scope="input"), "features") == [[0, 1, 2]] * 2
    result = explain(comparison(), values)
    assert chosen(result, "allowed") == [[1, 2, 3], [0]]
    assert list(map(len, chosen(result, "features"))) == [1, 3]


def test_a_label_that_no_assumed_labeling_has_is_not_allowed():
    system = System().plain("x", range(3)).plain("y", range(2))
    result = explain(by_table(system, lambda x, y: x > 0, assume=lambda x, y: x < 2), [1, 0])
    assert chosen(result, "allowed") == [[1]]


def test_a_broken_assumption_is_dropped():
    bundle = by_table(System().plain("x", [0, 1], 2), lambda a, b: a + b, lambda a, b: a != b)
    assert explain(bundle, [0, 1]).guarantee.assumed == ("assumed0",)
    assert chosen(explain(bundle, [0, 1])) == []
    result = explain(bundle, [1, 1])
    assert result.guarantee.dropped == ("assumed0",) and len(chosen(result)) == 2


def test_a_head_keeps_no_feature_for_a_label_that_another_never_reads():
    """The first head always reads 0. The second reads 0 at x = 0, then 1, then never 2."""
    network = linear([[0], [0], [0], [0], [1], [0]], [1, 0, 0, 0.5, 0, -1])
    bundle = by_table(System().read("x", network, [3, 3]), lambda a, b: a + b < 2)
    result = explain(bundle, [[0.0]])
    assert chosen(result, "allowed") == [{"h0": [0], "h1": [0, 1]}]
    assert chosen(result, "features") == [[]] and result.guarantee.minimal


def test_a_real_value_on_its_threshold():
    bundle = by_table(System().plain("lactate", REAL), lambda level: level in (1, 2))
    (entry,) = explain(bundle, [2.2]).to_dict()["inputs"]
    assert entry["value"] == 2.2 and len(entry["allowed"]) == 2
    assert entry["label"] == {"low": 2.2, "high": 4, "low_closed": True, "high_closed": True}
    assert chosen(explain(bundle, [1.0], Question(why_not=True)), "to_value") == [2.2]
    assert chosen(explain(bundle, [None]), "label") == [None]


def test_the_length_is_fixed_context():
    system = System().plain("x", [0, 1], 3, up_to=True)
    absent = system.variables[0].labels.index(NoFact.ABSENT)
    result = explain(by_table(system, lambda *x: x.count(absent)), [1, 0, None])
    assert chosen(result) == [] and len(result.inputs) == 2


def test_each_network_has_its_own_epsilon():
    network = linear([[0], [1]], [0.5, 0])
    bundle = by_table(System().read("a", network, [2]).read("b", network, [2]), lambda a, b: a + b)
    result = explain(bundle, [[0.2], [0.2]], epsilon=0.4, epsilons={"b": 0.1})
    assert chosen(result, "features") == [[0], []] and chosen(result, "epsilon") == [0.4, 0.1]


def test_why_not_says_when_epsilon_is_too_small():
    values = [[1, 1, 1], [0, 0, 0]]
    result = explain(comparison(), values, Question(why_not=True), epsilon=0.05)
    assert result.change.outcome == "labels_only" and result.change.out_of_reach
    assert len(chosen(result)) == 1 and not result.guarantee.sufficient
    result = explain(comparison(), values, Question(to="false"), epsilon=0.7)
    assert result.change.outcome == "replayed" and len(chosen(result)) == 2


def test_with_no_time_everything_is_kept():
    result = explain(comparison(), [[1, 1, 1], [0, 0, 0]], timeout=0)
    assert chosen(result, "features") == chosen(result, "undecided") == [[0, 1, 2]] * 2
    assert result.stopped == "timeout" and result.guarantee.sufficient
    assert not result.guarantee.minimal


def test_with_no_time_nothing_is_said_of_other_reasons_or_of_changes():
    bundle, values = at_least(2, 4), [True] * 4
    listed = explain(bundle, values, Question(reasons="all"), timeout=0).to_dict()["reasons"]
    assert not listed["complete"] and listed["in_none"] is None
    result = explain(bundle, values, Question(why_not=True), timeout=0)
    assert result.change.outcome == "unknown" and not result.guarantee.smallest


def test_past_the_budget_a_change_is_minimal_but_not_called_smallest(monkeypatch):
    monkeypatch.setattr(oracle, "ROUNDS", ())
    result = explain(at_least(12, 24), [True] * 24, Question(why_not=True))
    assert len(chosen(result)) == 13 and result.change.decision == ()
    assert result.guarantee.sufficient and not result.guarantee.smallest


def test_hard_proposals_of_a_change_share_one_budget(monkeypatch):
    monkeypatch.setattr(oracle, "ROUNDS", ((1_000_000, 0),))
    case = Explainer(at_least(2, 3)).case(Instance((True,) * 3), Policy(), Question(why_not=True))
    effort, granted = Effort(case.clock.stop), []
    search = ChangeSearch(oracle.Oracle(case.goal, case.labels, effort), case.clock)

    def hard():
        granted.append(effort.left)
        effort.spend(500_000)
        return [0, 0, 1]

    monkeypatch.setattr(search, "_by_cores", hard)
    assert all(search.propose() for _ in range(10))
    assert granted == [1_000_000, 600_000, 200_000]


def test_rules_too_large_for_exact_probabilities_are_refused(monkeypatch):
    monkeypatch.setenv("HXDSL_MAX_DIAGRAM_STEPS", "50")
    with pytest.raises(HxError, match="HXDSL_MAX_DIAGRAM_STEPS"):
        Explainer(at_least(12, 24)).predict(Instance((True,) * 24), probabilities=1)


def test_ctrl_c_gives_the_best_so_far(monkeypatch):
    def prove_then_interrupt(*arguments, prove=neural.prove):
        outcome = prove(*arguments)
        if not arguments[0].clock.stop.due():
            os.kill(os.getpid(), signal.SIGINT)
        return outcome

    monkeypatch.setattr(neural, "prove", prove_then_interrupt)
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    result = explain(comparison(), [[1, 1, 1], [0, 0, 0]])
    assert signal.signal(signal.SIGINT, before) is signal.default_int_handler
    assert result.stopped == "interrupt" and chosen(result, "undecided") == [[], [0, 1, 2]]


def test_the_saved_file_holds_the_inputs_and_exact_witnesses(tmp_path):
    result = explain(comparison(), [[1, 0.9, 1], [0, 0.1, 0]], scope="input")
    result.save(tmp_path / "why.json")
    saved = json.loads((tmp_path / "why.json").read_text())
    assert saved["bundle"] == "abc" and saved["inputs"][0]["value"] == [1, 0.9, 1]
    for entry, reason in zip(saved["inputs"], result.inputs, strict=True):
        steps = np.frombuffer(zlib.decompress(b64decode(entry["witness_points"])), "<u8")
        rows = np.vstack([np.array(entry["value"], "<f8").view("<u8"), steps.reshape(-1, 3)])
        points = np.bitwise_xor.accumulate(rows).view("<f8")[1:]
        assert points.tolist() == [reason.witnesses[f].point.tolist() for f in entry["features"]]
    with pytest.raises(HxError, match="cannot be written"):
        result.save(tmp_path)


def test_an_opaque_network_has_no_formal_explanation():
    class Opaque:
        logits = staticmethod(comparison().networks["x"].logits)

    bundle = replace(comparison(), networks={"x": Opaque()})
    with pytest.raises(HxError, match=r"network `x`.*--neural shap"):
        explain(bundle, [[1, 1, 1], [0, 0, 0]])
    assert len(chosen(explain(bundle, [[1, 1, 1], [0, 0, 0]], neural="none"))) == 2


@pytest.mark.parametrize(
    "setting",
    [{"epsilon": -1}, {"epsilon": float("nan")}, {"timeout": float("nan")}, {"scope": "all"}],
)
def test_a_wrong_setting_is_named(setting):
    with pytest.raises(HxError, match=next(iter(setting))):
        Policy(**setting)


def test_at_least_needs_a_number():
    with pytest.raises(HxError, match="one numeric column"):
        explain(at_least(1, 2), [True, True], claim="at_least")


def test_a_label_that_a_head_gains_late_binds_the_later_inputs():
    """The second head gains label 1 only once the first is known never to leave 0."""
    pair = linear([[0], [0], [0], [0], [1], [0]], [1, 0, 0, 0.5, 0, -1])
    single = linear([[0], [1], [0]], [0.5, 0, -1])
    system = System().read("x", pair, [3, 3]).read("y", single, [3])
    bundle = by_table(system, lambda a, b, c: 2 in (a, b, c) or (b == 1 and 1 in (a, c)))
    result = explain(bundle, [[0.0], [0.0]])
    assert chosen(result, "allowed") == [{"h0": [0], "h1": [0, 1]}, [0]]
    assert chosen(result, "features") == [[], [0]] and result.guarantee.minimal


def test_why_not_lets_a_head_that_no_rule_reads_move():
    """The first head changes only together with the third; at the far end the second does too."""
    network = linear([[0], [1], [0], [1], [0], [1]], [0.4, 0, 0.8, 0, 0.2, 0])
    system = System().read("x", network, [2, 2, 2])
    gates = system.gates()
    bundle = system.finish(
        gates, {(): gates.all_of([gates.leaf(0, 1), gates.leaf(1, 0)])}, types=()
    )
    result = explain(bundle, [[0.0]], Question(why_not=True))
    assert result.change.outcome == "replayed"
    assert chosen(result, "to") == [{"h0": 1, "h1": 0, "h2": 1}]
