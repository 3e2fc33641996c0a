"""Loops over every gate of a circuit.

Loading Numba takes as long as Python does over millions of operands. So each loop is run as it is
written until that would have paid, and as a kernel from then on.
"""

from collections.abc import Callable
from functools import cached_property
from typing import Any

from numpy.typing import NDArray

from hxdsl.arrays import Bools, Ints, Ints32

LANES = 63  # labelings evaluated at once: the bits of a word, but for its sign
PATIENCE = 1_000_000  # steps that Python takes, at about ten million a second


class Pass:
    def __init__(self, loop: Callable[..., None]) -> None:
        self._loop, self._patience = loop, PATIENCE

    def __call__(self, steps: int, *arrays: NDArray[Any]) -> None:
        self._patience -= steps
        if self._patience < 0:
            self._kernel(*arrays)
        else:
            self._loop(*(array.data for array in arrays))  # plain numbers, not NumPy's

    def expect(self, steps: float) -> None:
        """Use the kernel from the next call on, if so many more steps would bring it in."""
        if steps > self._patience:
            self._patience = -1

    @cached_property
    def _kernel(self) -> Callable[..., None]:
        from hxdsl.jit import kernel

        return kernel(_nrt=False)(self._loop)


@Pass
def mark_operands(starts: Ints32, operands: Ints32, marked: Bools) -> None:
    """Also mark each node that a marked one depends on."""
    first_gate = len(marked) - (len(starts) - 1)
    for gate in range(len(starts) - 2, -1, -1):
        if marked[first_gate + gate]:
            for at in range(starts[gate], starts[gate + 1]):
                marked[operands[at] >> 1] = True


@Pass
def measure_depths(starts: Ints32, operands: Ints32, depths: Ints32) -> None:
    """A gate lies one deeper than its deepest operand."""
    first_gate = len(depths) - (len(starts) - 1)
    for gate in range(len(starts) - 1):
        deepest = 0
        for at in range(starts[gate], starts[gate + 1]):
            deepest = max(deepest, depths[operands[at] >> 1])
        depths[first_gate + gate] = deepest + 1


@Pass
def evaluate(
    starts: Ints32,
    operands: Ints32,
    usual: Ints,
    lost: Ints,
    gained: Ints,
    wires: Ints,
    words: Ints,
    result: Bools,
) -> None:
    """In each trial the `usual` leaves hold, but for a row of `lost` and with one of `gained`.

    `words[wire]` holds the wire in several trials, one a bit.
    """
    first_gate = len(words) // 2 - (len(starts) - 1)
    for first in range(0, len(result), LANES):
        count = min(LANES, len(result) - first)
        for node in range(first_gate):
            words[2 * node] = 0
        for leaf in usual:
            words[2 * leaf] = -1
        for bit in range(count):
            for at in range(lost.shape[1]):
                words[2 * lost[first + bit, at]] &= ~(1 << bit)
            for at in range(gained.shape[1]):
                words[2 * gained[first + bit, at]] |= 1 << bit
        for node in range(first_gate):
            words[2 * node + 1] = ~words[2 * node]
        for gate in range(len(starts) - 1):
            word = -1
            for at in range(starts[gate], starts[gate + 1]):
                word &= words[operands[at]]
            words[2 * (first_gate + gate)] = word
            words[2 * (first_gate + gate) + 1] = ~word
        for bit in range(count):
            for at in range(len(wires)):
                result[first + bit, at] = (words[wires[at]] >> bit) & 1
