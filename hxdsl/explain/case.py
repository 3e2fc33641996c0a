"""One instance under one policy: what the steps of its explanation start from and give."""

from dataclasses import dataclass

import numpy as np

from hxdsl.arrays import Floats
from hxdsl.bundle.bundle import Bundle
from hxdsl.bundle.instance import Instance
from hxdsl.bundle.policy import Policy
from hxdsl.bundle.signature import Input
from hxdsl.explain.clock import Clock
from hxdsl.explain.result import Change, Claim, InputReason, Reasons
from hxdsl.explain.symbolic.goal import Goal, Labels
from hxdsl.network.layers import Network
from hxdsl.values import Decision
from hxdsl.verifier.query import Engine, Region

Allowed = tuple[tuple[int, ...] | None, ...]  # for each head; None if it is not selected
Outcome = tuple[InputReason, bool]  # and whether it was proved that no feature can be spared


@dataclass(frozen=True, slots=True, eq=False)
class Case:
    bundle: Bundle
    instance: Instance
    labels: Labels
    claim: Claim
    wanted: Decision | None  # of a why-not that asks for one decision
    assumed: tuple[str, ...]
    dropped: tuple[str, ...]  # assumptions that the labels break
    goal: Goal
    policy: Policy
    engine: Engine | None  # None is the built-in one
    clock: Clock

    def input(self, index: int) -> Input:
        return self.bundle.plan.signature.inputs[index]

    def labels_of(self, index: int) -> Labels:
        return tuple(self.labels[variable] for variable in self.input(index).variables)

    def point(self, index: int) -> Floats:
        value = self.instance.values[index]
        assert isinstance(value, np.ndarray)
        return value

    def region(self, index: int) -> Region:
        return region_of(self.bundle, self.instance, self.policy, index)

    def selected(self, index: int, allowed: Allowed) -> InputReason:
        """A selected input, before any neural step."""
        pairs = zip(self.input(index).variables, allowed, strict=True)
        return InputReason(
            index,
            self.labels_of(index),
            selected=True,
            heads=tuple(head for head, labels in enumerate(allowed) if labels),
            allowed=tuple(labels or tuple(self.goal.choices[v]) for v, labels in pairs),
        )


@dataclass(frozen=True, slots=True)
class Findings:
    inputs: dict[int, InputReason]  # the selected ones
    sufficient: bool
    symbolic: bool
    minimal: bool
    smallest: bool
    fewest_inputs: int
    reasons: Reasons | None = None
    change: Change | None = None


def region_of(bundle: Bundle, instance: Instance, policy: Policy, index: int) -> Region:
    """Where the values of a network's input may move."""
    plan, point = bundle.plan, instance.values[index]
    name = plan.signature.inputs[index].network
    assert name is not None and isinstance(point, np.ndarray)
    network, reader = bundle.networks[name], plan.signature.readers[name]
    assert isinstance(network, Network)
    space = reader.space
    width = space.shape[1] if space.kind == "image" else space.size
    return Region.around(
        network,
        point,
        policy.epsilon_of(name),
        (np.array(space.low), np.array(space.high)),
        (space.features // width, width, space.channels),
        reader.head_sizes,
        plan.networks[name].margin,
    )
