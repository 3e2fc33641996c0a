"""Whether some fixed features really keep a model's claim, whichever method chose them."""

from collections.abc import Collection, Mapping
from dataclasses import replace

import numpy as np

from hxdsl.bundle.bundle import Bundle
from hxdsl.bundle.instance import Instance
from hxdsl.explain.case import Case
from hxdsl.explain.explainer import Explainer
from hxdsl.explain.symbolic.oracle import Oracle, within
from hxdsl.explain.symbolic.sat import Effort, Spent
from hxdsl.network.layers import Network
from hxdsl.verifier.query import Region, Verdict
from hxdsl.verifier.reasons import escape
from hxdsl.verifier.results import Witness

SAT_WORK = 100_000_000
GLANCE, LOOK = 2e8, 3e9  # work for one query: of any input, and then of those with fixed features


def check(
    bundle: Bundle,
    instance: Instance,
    fixed: Mapping[int, Collection[int]],
    epsilon: float,
    proved_at: float = -1,
) -> Verdict:
    """Every other feature of every input moves by up to epsilon. Other plain values are free.

    A set already proved at an epsilon as large is only searched briefly for a counterexample.
    """
    if not all(isinstance(network, Network) for network in bundle.networks.values()):
        return Verdict.UNKNOWN
    try:
        search = _Search(_case(bundle, instance, epsilon), fixed)
        if epsilon > proved_at:
            return search.run((GLANCE, LOOK))
        return Verdict.REFUTED if search.run((GLANCE,)) is Verdict.REFUTED else Verdict.PROVED
    except Spent:
        return Verdict.UNKNOWN


class _Search:
    """Closes in on each input's labels from both sides, as far as the claim needs."""

    def __init__(self, case: Case, fixed: Mapping[int, Collection[int]]) -> None:
        self._case, self._fixed = case, fixed
        self._oracle = Oracle(case.goal, case.labels, Effort(case.clock.stop, SAT_WORK))
        values = enumerate(case.instance.values)
        self._seen = {i: {case.labels_of(i)} for i, v in values if isinstance(v, np.ndarray)}
        given = fixed.keys() - self._seen.keys()
        # By variable. One that is left out may take any label.
        self._possible = {v: {case.labels[v]} for i in given for v in case.input(i).variables}
        self._shown = self._possible | {
            v: {case.labels[v]} for i in self._seen for v in case.input(i).variables
        }

    def run(self, efforts: tuple[float, ...]) -> Verdict:
        case, unsettled = self._case, set(self._seen)
        for work in efforts:
            waiting = set(unsettled)
            while not self._breaks(self._shown):
                if not self._breaks(self._possible):
                    return Verdict.PROVED
                if not waiting:
                    break
                labels = enumerate(self._oracle.counterexample())
                changed = {case.goal.inputs[v] for v, label in labels if label != case.labels[v]}
                index = min(waiting & self._fixed.keys() or waiting & changed or waiting)
                waiting.remove(index)
                if self._examine(index, work):
                    unsettled.remove(index)
            else:
                return Verdict.REFUTED if self._witnessed() else Verdict.UNKNOWN
            unsettled &= self._fixed.keys()
        return Verdict.UNKNOWN

    def _breaks(self, box: Mapping[int, Collection[int]]) -> bool:
        return self._oracle.sat.solve(within(self._case.goal.cnf, box))

    def _witnessed(self) -> bool:
        """Each head's label has a witness, but a picture needs one for all its heads at once."""
        box = dict(self._shown)
        for index, seen in self._seen.items():
            variables = self._case.input(index).variables
            for labels in sorted(seen):
                box |= {v: {label} for v, label in zip(variables, labels, strict=True)}
                if self._breaks(box):
                    break
            else:
                return False
        return True

    def _examine(self, index: int, work: float) -> bool:
        """Whether it was proved that the input reaches no label beyond those found."""
        region, seen = self._case.region(index), self._seen[index]
        fixed, variables = self._fixed.get(index, ()), self._case.input(index).variables
        allowed = [set(self._shown[variable]) for variable in variables]
        while isinstance(
            found := escape(region, tuple(map(tuple, allowed)), fixed, work=work), Witness
        ):
            seen.add(found.labels)
            if not _widen(allowed, region, found):
                break
        for head, variable in enumerate(variables):
            self._shown[variable] = {labels[head] for labels in seen}
            if found is Verdict.PROVED:
                self._possible[variable] = allowed[head]
        return found is Verdict.PROVED


def _case(bundle: Bundle, instance: Instance, epsilon: float) -> Case:
    policy = replace(bundle.plan.policy, epsilon=epsilon, epsilons={}, timeout=None)
    return Explainer(bundle).case(instance, policy)


def _widen(allowed: list[set[int]], region: Region, witness: Witness) -> bool:
    """Add the labels that come within the margin at a witness. False if none is new."""
    logits, before = region.network.logits(witness.point), sum(map(len, allowed))
    for labels, head in zip(allowed, region.head_logits(), strict=True):
        own = logits[head.start : head.stop]
        labels.update(np.flatnonzero(own.max() - own <= region.margin).tolist())
    return sum(map(len, allowed)) > before
