import math

import numpy as np
import pytest

from hxdsl.audit.milp import Milp
from hxdsl.audit.verdicts import Clock
from hxdsl.verifier.prover import BuiltinProver
from hxdsl.verifier.query import Contest, Query, Stop, Verdict
from tests.verifier.cases import random_case


@pytest.mark.parametrize("seed", range(80))
def test_the_least_gap_agrees_with_samples_and_branch_and_bound(seed):
    region, _ = random_case(seed)
    milp = Milp(region.network, region.low, region.high, Clock(math.inf))
    samples = np.random.default_rng(seed).uniform(region.low, region.high, (500, len(region.low)))
    logits = region.network.logits(samples)
    least = float((logits[:, 0] - logits[:, 1]).min())
    for ceiling in (least + 1e-4, least - 0.01, least - 0.3):
        point = milp.find([(0, 1)], ceiling)
        prover = BuiltinProver(Query(region, ((Contest((0,), 1),),), ceiling), Stop())
        verdict = prover.check(np.ones(region.features, bool), 1e9).verdict
        assert verdict is (Verdict.PROVED if point is None else Verdict.REFUTED)
        assert point is not None or ceiling < least
