"""Conjunction of decision diagrams that share one arena.

A node is a run of cells: its level, the next node in its hash bucket, then an edge for each
label. An edge is twice a node's offset, plus one if negated, so that 0 is false and 1 is true,
as for wires. A node's first edge is never negated, which makes each function's edge unique.
"""

from typing import Any, NamedTuple

import numpy as np

from hxdsl.arrays import Ints, Ints32
from hxdsl.jit import kernel

LEVEL, NEXT, EDGES = 0, 1, 2  # the cells of a node
USED, STEPS, STEP_LIMIT, GENERATION = 0, 1, 2, 3  # the counters
PAST_BUDGET = -1
MIX = 0x2545F4914F6CDD1D

# Nothing here allocates, and counting references to the arena doubles the time to compile.
entry = kernel(_nrt=False)
helper = kernel(_nrt=False, no_cpython_wrapper=True, no_cfunc_wrapper=True)
wide: Any = np.int64  # one type of argument, so that each helper is compiled once


class Arena(NamedTuple):
    cells: Ints32
    buckets: Ints32  # the newest node of each hash
    memo: Ints32  # rows of (edge, edge, their conjunction, generation); newer ones overwrite
    counters: Ints
    widths: Ints32  # labels of each level
    calls: Ints32  # the stack of `_conjoin`: rows of (edge, edge, level, start in `pending`)
    pending: Ints32  # edges of the nodes that are being made


@helper
def _bucket(arena: Arena, level: int, edges: Ints32, first: int) -> int:
    code = level + 1
    for at in range(first, first + arena.widths[level]):
        code = (code + edges[at]) * MIX
    return (code >> 32) & (len(arena.buckets) - 1)


@helper
def _node(arena: Arena, level: int, first: int) -> int:
    """The edge to the node whose edges stand in `pending` from `first` on."""
    cells, edges, width = arena.cells, arena.pending, arena.widths[level]
    negated = edges[first] & 1
    differs = False
    for at in range(first, first + width):
        edges[at] ^= negated
        differs |= edges[at] != edges[first]
    if not differs:
        return int(edges[first] ^ negated)
    bucket = _bucket(arena, level, edges, first)
    node = wide(arena.buckets[bucket])
    while node:
        if cells[node + LEVEL] == level:
            label = 0
            while label < width and cells[node + EDGES + label] == edges[first + label]:
                label += 1
            if label == width:
                return int(2 * node + negated)
        node = cells[node + NEXT]
    node = arena.counters[USED]
    if node + EDGES + width > len(cells):
        return PAST_BUDGET
    cells[node + LEVEL] = level
    cells[node + NEXT] = arena.buckets[bucket]
    for label in range(width):
        cells[node + EDGES + label] = edges[first + label]
    arena.buckets[bucket] = node
    arena.counters[USED] += EDGES + width
    return int(2 * node + negated)


@helper
def _conjoin(arena: Arena, a: int, b: int) -> int:
    """The edge of `a and b`. The recursion is on a stack, as Numba caches only plain loops."""
    cells, memo, calls, counters = arena.cells, arena.memo, arena.calls, arena.counters
    depth = filled = 0
    while True:
        if a > b:
            a, b = b, a
        slot = ((a * MIX + b) * MIX >> 32) & (len(memo) - 1)
        if a == 0 or a == b ^ 1:
            result = 0
        elif a == 1 or a == b:
            result = b
        elif memo[slot, 0] == a and memo[slot, 1] == b and memo[slot, 3] == counters[GENERATION]:
            result = memo[slot, 2]
        else:
            level = max(cells[(a >> 1) + LEVEL], cells[(b >> 1) + LEVEL])
            counters[STEPS] += arena.widths[level]
            if counters[STEPS] > counters[STEP_LIMIT]:
                return PAST_BUDGET
            calls[depth, 0], calls[depth, 1], calls[depth, 2], calls[depth, 3] = a, b, level, filled
            depth += 1
            result = -1
        while True:  # hand the result up until a call has a label left to descend on
            if depth == 0:
                return result
            top = depth - 1
            a, b, level, first = calls[top, 0], calls[top, 1], calls[top, 2], calls[top, 3]
            if result >= 0:
                arena.pending[filled] = result
                filled += 1
            if filled - first < arena.widths[level]:
                break
            result = _node(arena, wide(level), wide(first))
            if result == PAST_BUDGET:
                return PAST_BUDGET
            slot = ((a * MIX + b) * MIX >> 32) & (len(memo) - 1)
            memo[slot, 0], memo[slot, 1], memo[slot, 2] = a, b, result
            memo[slot, 3] = counters[GENERATION]
            depth, filled = top, first
        if cells[(a >> 1) + LEVEL] == level:
            a = cells[(a >> 1) + EDGES + filled - first] ^ (a & 1)
        if cells[(b >> 1) + LEVEL] == level:
            b = cells[(b >> 1) + EDGES + filled - first] ^ (b & 1)


@entry
def make_leaves(arena: Arena, levels: Ints, labels: Ints, edges: Ints32) -> int:
    """Fill `edges` with those of "the level's variable has the label"; say how many fitted."""
    for at in range(len(levels)):
        for label in range(arena.widths[levels[at]]):
            arena.pending[label] = label == labels[at]
        edges[at] = _node(arena, levels[at], wide(0))
        if edges[at] == PAST_BUDGET:
            return at
    return len(levels)


@entry
def conjoin_gates(
    arena: Arena,
    starts: Ints32,
    operands: Ints32,
    gates: Ints,
    inputs: Ints32,
    care: int,
    outputs: Ints32,
) -> int:
    """Set `outputs[gate]` to the gate's conjunction with `care`; say how many gates fitted.

    `inputs` has the edge of each node of the circuit. Operands are taken lowest level first,
    so that each step builds on top of what is there and leaves little garbage.
    """
    cells = arena.cells
    for done in range(len(gates)):
        gate = gates[done]
        edge, level = wide(1), -1
        while level < len(arena.widths) and edge > 0:
            next_level = len(arena.widths)
            for at in range(starts[gate], starts[gate + 1]):
                operand = inputs[operands[at] >> 1] ^ (operands[at] & 1)
                operand_level = cells[(operand >> 1) + LEVEL]
                if operand_level > level:
                    next_level = min(next_level, operand_level)
                elif operand_level == level and edge > 0:
                    edge = _conjoin(arena, edge, operand)
            level = next_level
        if edge > 0:
            edge = _conjoin(arena, edge, care)
        if edge == PAST_BUDGET:
            return done
        outputs[gate] = edge
    return len(gates)


@entry
def harvest(arena: Arena, edges: Ints32, count: int, seen: Ints32, keep: int) -> int:
    """Extend `edges[:count]` by all that they reach, and say how many there are then.

    Nodes from offset `keep` on are freed; their cells stay readable until more are made.
    `seen[node + negated]` is set for each edge listed.
    """
    cells, buckets = arena.cells, arena.buckets
    at = 0
    while at < count:
        node, negated = edges[at] >> 1, edges[at] & 1
        for label in range(arena.widths[cells[node + LEVEL]]):
            edge = cells[node + EDGES + label] ^ negated
            if edge > 1 and not seen[(edge >> 1) + (edge & 1)]:
                seen[(edge >> 1) + (edge & 1)] = 1
                edges[count] = edge
                count += 1
        at += 1
    node = keep
    while node < arena.counters[USED]:
        level = wide(cells[node + LEVEL])
        bucket = _bucket(arena, level, cells, node + EDGES)
        while buckets[bucket] >= keep:
            buckets[bucket] = cells[buckets[bucket] + NEXT]
        node += EDGES + arena.widths[level]
    arena.counters[USED] = keep
    arena.counters[GENERATION] += 1
    return count
