import sys
import time

import numpy as np
import pytest

from hxdsl.bundle.policy import Policy
from hxdsl.errors import HxError
from hxdsl.explain.neural.vnnlib import write_vnnlib
from hxdsl.network.layers import Relu
from hxdsl.verifier import marabou
from hxdsl.verifier.marabou import MarabouProver
from hxdsl.verifier.prover import BuiltinProver
from hxdsl.verifier.query import Stop, Verdict
from hxdsl.verifier.reasons import keeping, sufficient_features
from tests.audit.saving import explain, random_explanation
from tests.explain.systems import random_system
from tests.verifier.cases import dense, hard_region, random_case, vector_region


@pytest.fixture
def maraboupy():
    return pytest.importorskip("maraboupy")


def narrow_range():
    """Marabou takes the second ReLU for a constant, and then calls x > 0.5 impossible."""
    layers = [dense([[1], [5e-6]], [0, 0]), Relu(), dense([[-1, 0], [0, 0]], [0.5, 0])]
    return vector_region(layers, [0.2])


def own_query(region):
    return keeping(region, tuple((label,) for label in region.labels(region.point)))


@pytest.mark.parametrize("seed", range(25))
def test_it_gives_the_built_in_engines_verdicts(seed, maraboupy):
    region, _ = random_case(seed)
    query, free = own_query(region), np.arange(region.features) % 3 > 0
    expected = BuiltinProver(query, Stop()).check(free, 1e10).verdict
    assert MarabouProver(query, Stop()).check(free, 1e10).verdict is expected


def test_a_narrow_range_gives_no_false_proof(maraboupy):
    found = sufficient_features(narrow_range(), [{0}], engine=MarabouProver)
    assert found.features == (0,) and found.witnesses[0].point[0] > 0.5
    answer = MarabouProver(own_query(narrow_range()), Stop()).check(np.ones(1, bool), 1e10)
    assert answer.verdict is Verdict.REFUTED


def test_a_false_unsat_is_overruled(maraboupy, monkeypatch):
    monkeypatch.setattr(marabou, "_ask", lambda request, stop: (Verdict.PROVED, None))
    answer = MarabouProver(own_query(narrow_range()), Stop()).check(np.ones(1, bool), 1e10)
    assert answer.verdict is Verdict.REFUTED


def test_the_child_is_killed_at_the_stop(maraboupy, monkeypatch):
    children, start = [], marabou._Child
    monkeypatch.setattr(marabou, "_idle", type(marabou._idle)())
    monkeypatch.setattr(marabou, "_Child", lambda: children.append(start()) or children[-1])
    region = hard_region()
    prover = MarabouProver(own_query(region), Stop(time.monotonic() + 0.05))
    assert prover.check(np.ones(region.features, bool), 1e12).verdict is Verdict.UNKNOWN
    assert [child._process.returncode for child in children] == [-9]


def test_without_maraboupy_one_line_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "maraboupy", None)
    with pytest.raises(HxError, match=r"^[^\n]*hxdsl\[marabou\].*Linux[^\n]*$"):
        explain(*random_system(1), Policy(engine="marabou"))


@pytest.mark.filterwarnings("ignore:Tensorflow")
@pytest.mark.parametrize("seed", [0, 6, 11])
def test_marabou_confirms_an_exported_claim_and_refutes_a_wider_one(seed, maraboupy, tmp_path):
    from maraboupy import Marabou

    def solve(model, claim):
        network = Marabou.read_onnx(str(tmp_path / model))
        options = Marabou.createOptions(verbosity=0)
        return network.solve("", False, options, str(tmp_path / claim))[0]

    bundle, result = random_explanation(seed, epsilon=1.0)
    write_vnnlib(bundle, result, tmp_path)
    listed = [line.split(",")[:2] for line in (tmp_path / "instances.csv").read_text().split()]
    assert listed and all(solve(*pair) == "unsat" for pair in listed)
    for reason in result.inputs:
        if reason.features:
            object.__setattr__(reason, "features", reason.features[1:])
    write_vnnlib(bundle, result, tmp_path)
    assert "sat" in [solve(*pair) for pair in listed]


def test_only_a_proved_reason_is_exported(tmp_path):
    bundle, instance = random_system(1)
    with pytest.raises(HxError, match="needs `neural = formal`"):
        write_vnnlib(bundle, explain(bundle, instance, Policy(neural="none")), tmp_path)
