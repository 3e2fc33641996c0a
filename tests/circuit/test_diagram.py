import random
from math import prod

import numpy as np
import pytest

from hxdsl.circuit.diagram_forest import compile_wires
from tests.circuit.sample_circuits import Gates, addition, holds, labelings, random_circuit


@pytest.mark.parametrize("seed", range(120))
def test_probabilities_equal_enumeration(seed):
    rng = random.Random(seed)
    circuit, wires = random_circuit(rng)
    assumed = wires[: seed % 3]
    chances = [np.random.default_rng(seed).dirichlet(np.ones(size)) for size in circuit.sizes]
    forest = compile_wires(circuit, wires, assumed, budget=100_000)
    for _ in range(3):  # later calls reuse the cells that earlier ones freed
        asked = [[w ^ rng.getrandbits(1) for w in rng.sample(wires, n)] for n in (0, 1, 1, 2, 3)]
        expected = [
            sum(
                prod(chance[label] for chance, label in zip(chances, labels, strict=True))
                for labels in labelings(circuit.sizes)
                if all(holds(circuit, labels, [*conjunction, *assumed]))
            )
            for conjunction in asked
        ]
        diagram = forest.diagram(asked)
        assert diagram.probabilities(chances) == pytest.approx(expected)
        for level in range(len(diagram.order)):
            block = diagram.level(level)
            assert (block < diagram.level_starts[level]).all()
            assert len(np.unique(block, axis=0)) == len(block)
            assert (block != block[:, :1]).any(axis=1).all()


def test_the_order_is_found_from_the_circuit():
    circuit, places = addition(15)
    forest = compile_wires(circuit, [wire for place in places for wire in place])
    answer = [9] * 15 + [0]  # each pair of digits adds up to 9
    wires = [
        wire ^ (digit != shown)
        for place, shown in zip(places, answer, strict=True)
        for digit, wire in enumerate(place)
    ]
    diagram = forest.diagram([wires])
    assert diagram.nodes < 200
    assert diagram.probabilities([np.full(10, 0.1)] * 30) * 1e15 == pytest.approx([1])


def test_a_sum_of_sixteen_digits_shares_its_nodes():
    gates = Gates([10] * 16)
    totals = list(gates.sums(range(16)).values())
    diagram = compile_wires(gates.finish(), totals).diagram([[wire] for wire in totals])
    assert diagram.nodes == 2 + sum(9 * digits + 1 for digits in range(1, 17))


def test_gives_up_past_the_budget():
    gates = Gates([10] * 16)
    totals = list(gates.sums(range(16)).values())
    for budget in (0, 100, 10_000):
        assert compile_wires(gates.finish(), totals, budget=budget) is None
