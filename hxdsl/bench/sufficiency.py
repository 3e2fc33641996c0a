"""Whether some fixed features really keep a model's claim, whichever method chose them."""

from collections.abc import Collection, Mapping
from dataclasses import replace

import numpy as np

from hxdsl.bundle.bundle import Bundle
from hxdsl.bundle.instance import Instance
from hxdsl.explain.case import Case
from hxdsl.explain.claims import make_claim, make_goal, split_assumptions
from hxdsl.explain.clock import Clock
from hxdsl.explain.labeling import Labels, absent_inputs, read_instance
from hxdsl.explain.oracle import Oracle, within
from hxdsl.explain.sat import Effort, Spent
from hxdsl.network.layers import Network
from hxdsl.verifier.query import Region, Verdict
from hxdsl.verifier.reasons import escape
from hxdsl.verifier.results import Witness

SAT_WORK = 100_000_000


def check(
    bundle: Bundle, instance: Instance, fixed: Mapping[int, Collection[int]], epsilon: float
) -> Verdict:
    """Every other feature of every input moves by up to epsilon. Other plain values are free."""
    if not all(isinstance(network, Network) for network in bundle.networks.values()):
        return Verdict.UNKNOWN
    case = _case(bundle, instance, epsilon)
    sources = bundle.plan.signature.inputs
    held = {v: {case.labels[v]} for index in fixed for v in sources[index].variables}
    try:
        oracle = Oracle(case.goal, case.labels, Effort(case.clock.stop, SAT_WORK))
        read = [i for i, value in enumerate(instance.values) if isinstance(value, np.ndarray)]
        possible, shown = dict(held), dict(held)
        seen: dict[int, set[Labels]] = {}
        # The inputs without fixed features need no verifier if the others keep the claim alone.
        for indices in ([i for i in read if i in fixed], [i for i in read if i not in fixed]):
            for index in indices:
                allowed, seen[index] = _reach(case.region(index), fixed.get(index, ()))
                for head, variable in enumerate(sources[index].variables):
                    possible[variable] = allowed[head]
                    shown[variable] = {labels[head] for labels in seen[index]}
            if not oracle.sat.solve(within(case.goal.cnf, possible)):
                return Verdict.PROVED
        if not oracle.sat.solve(within(case.goal.cnf, shown)):
            return Verdict.UNKNOWN
    except Spent:
        return Verdict.UNKNOWN
    labels = oracle.counterexample()
    # Each head's label was witnessed, but perhaps not together with the others of its picture.
    real = all(tuple(labels[v] for v in sources[i].variables) in seen[i] for i in seen)
    return Verdict.REFUTED if real else Verdict.UNKNOWN


def _case(bundle: Bundle, instance: Instance, epsilon: float) -> Case:
    policy = replace(bundle.plan.policy, epsilon=epsilon, epsilons={})
    labels = read_instance(bundle, instance)
    claim = make_claim(bundle, policy, None, labels)
    assumed, _ = split_assumptions(bundle, labels)
    goal = make_goal(bundle, claim, None, assumed, absent_inputs(bundle.plan.signature, instance))
    return Case(bundle, instance, labels, goal, policy, None, Clock(None))


def _reach(region: Region, fixed: Collection[int]) -> tuple[list[set[int]], set[Labels]]:
    """For each head the labels that are not proved out of reach, and the readings witnessed."""
    present = tuple(region.labels(region.point))
    allowed, seen = [{label} for label in present], {present}
    while isinstance(found := escape(region, tuple(map(tuple, allowed)), fixed), Witness):
        seen.add(found.labels)
        logits, before = region.network.logits(found.point), sum(map(len, allowed))
        for labels, head in zip(allowed, region.head_logits(), strict=True):
            own = logits[head.start : head.stop]
            labels.update(np.flatnonzero(own.max() - own <= region.margin).tolist())
        if sum(map(len, allowed)) == before:
            break
    if found is not Verdict.PROVED:
        allowed = [set(range(size)) for size in region.heads]
    return allowed, seen
