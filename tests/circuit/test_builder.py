from itertools import product
from random import Random

import numpy as np
import pytest

from hxdsl.circuit.builder import Builder
from hxdsl.circuit.circuit import FALSE, TRUE
from tests.logic.support import wire_values


@pytest.mark.parametrize("first_size", [1, 2047], ids=["masked", "past the mask"])
@pytest.mark.parametrize("seed", range(5))
def test_every_wire_means_what_was_asked_for(seed, first_size):
    random, sizes = Random(seed), (first_size - (first_size > 1), 2, 3, 4)
    labelings = np.array(list(product([0], *map(range, sizes[1:]))))
    builder = Builder(sizes)
    made = [(builder.leaf(v, k), labelings[:, v] == k) for v in (1, 2, 3) for k in range(sizes[v])]
    for step in range(300):
        if step == 200:
            builder = Builder.extending(builder.finish())
        parts = [
            (w ^ 1, ~t) if random.random() < 0.3 else (w, t) for w, t in random.choices(made, k=3)
        ]
        wires, truths = zip(*parts[: random.randint(2, 3)], strict=True)
        assert not (builder.excludes(*wires[:2]) and (truths[0] & truths[1]).any())
        is_and = random.random() < 0.4
        made.append(
            (builder.all_of(wires), np.all(truths, 0))
            if is_and
            else (builder.any_of(wires), np.any(truths, 0))
        )
    values = wire_values(builder.finish(), labelings)
    assert all((values[wire] == truth).all() for wire, truth in made)


@pytest.mark.parametrize("size", [3, 3000])
def test_exactly_one_label_holds_and_equal_gates_are_shared(size):
    builder = Builder([size, 2])
    leaves, other = [builder.leaf(0, label) for label in range(size)], builder.leaf(1, 0)
    assert builder.all_of(leaves[:2]) == FALSE
    assert builder.any_of(leaves) == TRUE
    assert builder.all_of([leaves[0], other]) == builder.all_of([other, TRUE, leaves[0], other])
    assert builder.finish().gates == 1
