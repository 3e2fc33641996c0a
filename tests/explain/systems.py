"""Small whole systems, and what brute force and a MILP say about them."""

import random
from itertools import combinations, product

import numpy as np
from scipy.optimize import Bounds, LinearConstraint, milp

from hxdsl.bundle.bundle import Bundle
from hxdsl.bundle.instance import Instance
from hxdsl.bundle.plan import NetworkPlan, Plan
from hxdsl.bundle.policy import Policy
from hxdsl.bundle.signature import (
    Group,
    Head,
    Input,
    Interval,
    NoFact,
    Reader,
    Signature,
    Space,
    Variable,
)
from hxdsl.circuit.program import GroundProgram, Relation
from hxdsl.network.layers import Dense, Network, Relu
from tests.circuit.sample_circuits import Gates, holds

MARGIN = 1e-4
FEATURES, HIDDEN = 4, 4
REAL = (
    Interval(0, 2.2, True, False),
    Interval(2.2, 4, True, True),
    Interval(4, 30, False, True),
    NoFact.MISSING,
)


class System:
    """Declare inputs, make wires with `gates()`, then `finish`."""

    def __init__(self):
        self.readers, self.networks = {}, {}
        self.groups, self.inputs, self.variables = [], [], []

    def plain(self, name, labels, count=1, up_to=False):
        kind = "real" if isinstance(labels[0], Interval) else "choice"
        return self._declare(name, kind, None, [Head(None, tuple(labels))], count, up_to)

    def read(self, name, network, sizes, count=1, up_to=False):
        names = [None] if len(sizes) == 1 else [f"h{head}" for head in range(len(sizes))]
        heads = tuple(Head(n, tuple(range(size))) for n, size in zip(names, sizes, strict=True))
        self.readers[name] = Reader(name, Space("vector", (network.inputs,)), heads)
        self.networks[name] = network
        return self._declare(name, "network", name, heads, count, up_to)

    def _declare(self, name, kind, network, heads, count, up_to):
        first = len(self.inputs)
        for index in range(first, first + count):
            own = name if count == 1 else f"{name}[{index - first}]"
            variables = range(len(self.variables), len(self.variables) + len(heads))
            self.inputs.append(Input(own, network, tuple(variables)))
            for head in heads:
                labels = head.labels + (NoFact.ABSENT,) * up_to
                called = f"{own}.{head.name}" if head.name else own
                self.variables.append(Variable(called, index, labels))
        shape = () if count == 1 else (count,)
        self.groups.append(Group(name, kind, shape, tuple(range(first, first + count)), up_to))
        return self

    def gates(self):
        return Gates([len(variable.labels) for variable in self.variables])

    def finish(self, gates, output, assumptions=(), types=("i32",), **relations):
        relations["out"] = Relation(types, output)
        names = tuple(f"assumed{at}" for at in range(len(assumptions)))
        relations |= {n: Relation((), {(): w}) for n, w in zip(names, assumptions, strict=True)}
        signature = Signature(
            self.readers, tuple(self.groups), tuple(self.inputs), tuple(self.variables)
        )
        plans = {name: NetworkPlan(MARGIN, False) for name in self.networks}
        plan = Plan("test", signature, plans, "out", 0.0, names, Policy(), None)
        means = {name: np.full(net.inputs, 0.5) for name, net in self.networks.items()}
        return Bundle(plan, GroundProgram(gates.finish(), relations), self.networks, means, "abc")


def random_network(seed, outputs):
    rng = np.random.default_rng(seed)
    first, second = rng.normal(size=(HIDDEN, FEATURES)), rng.normal(size=(outputs, HIDDEN))
    bias = rng.normal(size=HIDDEN) * 0.2 - first.sum(axis=1) / 2
    last = Dense(second, rng.normal(size=outputs) * 0.1)
    return Network(FEATURES, (Dense(first, bias), Relu(), last))


def random_system(seed):
    """A bundle and an instance, with heads, real values, absent inputs and assumptions by turns."""
    rng = random.Random(seed)
    system, values = System(), []
    for name in "abc"[: rng.choice([2, 3])]:
        kind = rng.choice(["one", "one", "one", "heads", "real", "choice", "up_to"])
        if kind == "real":
            system.plain(name, REAL)
            values.append(rng.choice([0.0, 2.2, 4.0, 4.5, None]))
        elif kind == "choice":
            system.plain(name, [False, True], count=2)
            values += [rng.random() < 0.5, rng.random() < 0.5]
        else:
            sizes = rng.choice([(2, 2), (3, 2), (3, 3)] if kind == "heads" else [(2,), (3,), (4,)])
            count = 1 + (kind == "up_to")
            network = random_network(rng.getrandbits(32), sum(sizes))
            system.read(name, network, sizes, count, up_to=kind == "up_to")
            values += [np.array([rng.random() for _ in range(FEATURES)]), None][:count]
    gates = system.gates()
    variables = range(len(system.variables))
    if seed % 2:
        totals, step = gates.sums(variables), rng.choice([2, 3, 4])
        rows = sorted({total // step for total in totals})
        output = {(r,): gates.any_of(w for t, w in totals.items() if t // step == r) for r in rows}
    else:
        output = {(row,): varying_wire(gates, rng) for row in range(rng.randint(1, 3))}
    assumptions = [
        gates.any_of([gates.random_wire(rng, 2), gates.random_wire(rng, 1)])
        for _ in range(rng.choice([0, 1, 2]))
    ]
    return system.finish(gates, output, assumptions), Instance(tuple(values))


def varying_wire(gates, rng):
    """Most random wires are nearly constant, and have empty reasons."""
    while True:
        wire = gates.random_wire(rng, 2)
        circuit = gates.finish()
        tries = [[rng.randrange(size) for size in gates.sizes] for _ in range(12)]
        if 4 <= sum(holds(circuit, labels, [wire])[0] for labels in tries) <= 8:
            return wire


class BruteForce:
    """Every labeling, with the definitions of docs/explanations.md applied one by one."""

    def __init__(self, bundle, result):
        self.bundle, self.signature, self.claim = bundle, bundle.plan.signature, result.claim
        present = {
            variable: label
            for reason in result.inputs
            for variable, label in zip(self.variables(reason), reason.labels, strict=True)
        }
        sizes = bundle.program.circuit.sizes
        self.labels = tuple(present.get(v, size - 1) for v, size in enumerate(sizes))
        self.free = sorted(present)
        domains = [
            [at for at, x in enumerate(variable.labels) if (x is NoFact.ABSENT) != (v in present)]
            for v, variable in enumerate(self.signature.variables)
        ]
        self.assumed = [n for n in bundle.plan.assumptions if self.rows(self.labels, n)]
        self.worlds = {
            labels: self.rows(labels, self.claim.relation)
            for labels in product(*domains)
            if all(self.rows(labels, name) for name in self.assumed)
        }
        self.broken = [labels for labels, rows in self.worlds.items() if not self.keeps(rows)]

    def variables(self, reason):
        return self.signature.inputs[reason.input].variables

    def rows(self, labels, relation="out"):
        facts = self.bundle.program.relations[relation].facts
        truths = holds(self.bundle.program.circuit, labels, facts.values())
        return tuple(row for row, true in zip(facts, truths, strict=True) if true)

    def keeps(self, rows):
        claim, now = self.claim, self.worlds[self.labels]
        if claim.kind == "about":
            return (claim.fact in rows) == (claim.fact in now)
        if claim.kind == "exactly" or not now:
            return rows == now
        if not rows:
            return claim.or_none
        return min(rows) >= min(now) if claim.kind == "at_least" else max(rows) <= max(now)

    def suffices(self, fixed):
        return not any(all(world[v] == self.labels[v] for v in fixed) for world in self.broken)

    def reasons(self):
        found = []
        for size in range(len(self.free) + 1):
            for fixed in map(frozenset, combinations(self.free, size)):
                if not any(reason <= fixed for reason in found) and self.suffices(fixed):
                    found.append(fixed)
        return found

    def inputs_of(self, variables):
        return {self.signature.variables[variable].input for variable in variables}

    def cost(self, variables):
        return len(self.inputs_of(variables)), len(variables)

    def safe(self, box):
        """Each combination has an assumed labeling, and each of those keeps the claim."""
        wanted = set(product(*box.values()))

        def seen(worlds):
            return {tuple(world[variable] for variable in box) for world in worlds} & wanted

        return seen(self.worlds) == wanted and not seen(self.broken)

    def can_read(self, index, point, epsilon, free, target, margin=0.0):
        """Whether each head in `target` can come within `margin` of reading its label."""
        name = self.signature.inputs[index].network
        moves = np.isin(range(FEATURES), list(free)) * epsilon
        low, high = np.clip(point - moves, 0, 1), np.clip(point + moves, 0, 1)
        sizes = self.signature.readers[name].head_sizes
        return can_read(self.bundle.networks[name], sizes, low, high, target, margin)


def can_read(network, sizes, low, high, target, margin):
    first, _, last = network.layers
    big, eye, none = 50.0, np.eye(HIDDEN), np.zeros((HIDDEN, HIDDEN))
    rows = [  # over the input, the ReLUs' values, and whether each is on
        LinearConstraint(np.c_[-first.weight, eye, none], lb=first.bias),
        LinearConstraint(np.c_[-first.weight, eye, big * eye], ub=first.bias + big),
        LinearConstraint(np.c_[0 * first.weight, eye, -big * eye], ub=0),
    ]
    ends = np.cumsum([0, *sizes])
    for head, label in target.items():
        own = ends[head] + label
        if others := [at for at in range(ends[head], ends[head + 1]) if at != own]:
            lead = np.pad(last.weight[own] - last.weight[others], [(0, 0), (FEATURES, HIDDEN)])
            floor = last.bias[others] - last.bias[own] - margin
            rows.append(LinearConstraint(lead, lb=floor))
    zeros, ones = np.zeros(HIDDEN), np.ones(HIDDEN)
    solved = milp(
        np.r_[0 * low, zeros, zeros],
        constraints=rows,
        integrality=np.r_[0 * low, zeros, ones],
        bounds=Bounds(np.r_[low, zeros, zeros], np.r_[high, big * ones, ones]),
    )
    assert solved.status in (0, 2)
    return solved.status == 0
