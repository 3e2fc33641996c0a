"""Circuits made by hand or by chance, and an evaluator too simple to be wrong."""

from itertools import accumulate, product

import numpy as np

from hxdsl.circuit.circuit import FALSE, TRUE, Circuit


class Gates:
    """Makes every gate that it is asked for, with no simplification."""

    def __init__(self, sizes):
        self.sizes, self.gates = tuple(sizes), []
        self.first = list(accumulate(sizes, initial=1))

    def leaf(self, variable, label):
        return 2 * (self.first[variable] + label)

    def all_of(self, wires):
        self.gates.append(list(wires))
        return 2 * (self.first[-1] + len(self.gates) - 1)

    def any_of(self, wires):
        return self.all_of([wire ^ 1 for wire in wires]) ^ 1

    def sums(self, variables):
        """The wire of each total of these variables' labels."""
        totals = {0: TRUE}
        for variable in variables:
            ways = {}
            for (total, wire), label in product(totals.items(), range(self.sizes[variable])):
                way = self.all_of([wire, self.leaf(variable, label)])
                ways.setdefault(total + label, []).append(way)
            totals = {total: self.any_of(wires) for total, wires in sorted(ways.items())}
        return totals

    def random_wire(self, rng, depth=3):
        if depth == 0 or rng.random() < 0.1:
            return rng.randrange(2 * (self.first[-1] + len(self.gates)))
        operands = [self.random_wire(rng, depth - 1) for _ in range(rng.choice([2, 2, 3]))]
        return self.any_of(operands) if rng.random() < 0.6 else self.all_of(operands)

    def finish(self):
        starts = list(accumulate(map(len, self.gates), initial=0))
        operands = [wire for gate in self.gates for wire in gate]
        return Circuit(self.sizes, np.array(starts, np.int32), np.array(operands, np.int32))


def random_circuit(rng, roots=4):
    gates = Gates([rng.choice([1, 2, 2, 3, 4]) for _ in range(rng.randint(1, 5))])
    wires = [gates.random_wire(rng) for _ in range(roots)]
    return gates.finish(), [*wires, FALSE, TRUE]


def labelings(sizes):
    return list(product(*map(range, sizes)))


def holds(circuit, labels, wires):
    nodes = [False]
    for size, label in zip(circuit.sizes, labels, strict=True):
        nodes += [each == label for each in range(size)]
    operands, starts = circuit.operands.tolist(), circuit.starts.tolist()
    for gate in range(circuit.gates):
        reads = operands[starts[gate] : starts[gate + 1]]
        nodes.append(all(nodes[wire // 2] != wire % 2 for wire in reads))
    return [nodes[wire // 2] != wire % 2 for wire in wires]


def addition(digits):
    """Two numbers whose digits are declared apart; the wires of each digit of their sum."""
    gates = Gates([10] * 2 * digits)
    carries, results = {0: TRUE}, []
    for place in range(digits):
        pairs = gates.sums([place, digits + place])
        ways = [
            (total + carry, gates.all_of([pair, wire]))
            for (total, pair), (carry, wire) in product(pairs.items(), carries.items())
        ]
        results.append([gates.any_of(w for t, w in ways if t % 10 == d) for d in range(10)])
        carries = {c: gates.any_of(w for t, w in ways if t // 10 == c) for c in range(2)}
    return gates.finish(), [*results, list(carries.values())]
