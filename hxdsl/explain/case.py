"""One instance under one policy: what every step of its explanation starts from."""

from dataclasses import dataclass

import numpy as np

from hxdsl.arrays import Floats
from hxdsl.bundle.bundle import Bundle
from hxdsl.bundle.instance import Instance
from hxdsl.bundle.policy import Policy
from hxdsl.bundle.signature import Input
from hxdsl.explain.claims import Goal
from hxdsl.explain.clock import Clock
from hxdsl.explain.labeling import Labels
from hxdsl.network.layers import Network
from hxdsl.verifier.query import Engine, Region


@dataclass(frozen=True, slots=True, eq=False)
class Case:
    bundle: Bundle
    instance: Instance
    labels: Labels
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
