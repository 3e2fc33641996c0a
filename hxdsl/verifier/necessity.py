"""Proving in one search, for many features, that a box has no witness with that one fixed.

A branch's bound is linear in the inputs, so it says at once what fixing each feature adds to it.
"""

import numpy as np

from hxdsl.arrays import Bools
from hxdsl.verifier.branching import PROGRESS, Branch
from hxdsl.verifier.prover import BuiltinProver

FEW = 2  # features in doubt are quicker to ask about one by one
TIGHT = 0.1  # a branch whose bound is within this share of a typical rise gains little by a split


def necessary(prover: BuiltinProver, free: Bools, work: float) -> Bools:
    """Those of the `free` features that are proved to move in every witness."""
    brancher, region, margin = prover.brancher, prover.query.region, prover.query.margin
    until, proved = brancher.spent + work, free.copy()
    if (root := prover.enclose(free, work / 2)) is None:
        return np.zeros_like(free)
    for threat in prover.open_threats(root, free):
        stack, shortfall = [Branch.of(threat, root)], np.inf
        while stack and proved.any():
            if brancher.spent > until or prover.stop.due():
                return np.zeros_like(free)
            bound, gap = brancher.bound(stack[-1], past_witnesses=True)
            rises = brancher.rises(stack[-1], region.point).reshape(len(free), -1).sum(1)
            doubtful = proved & ~(bound + rises > margin)
            loose = doubtful.sum() > FEW and gap - bound > TIGHT * rises[free].mean()
            if doubtful.any() and margin - bound < PROGRESS * shortfall:
                shortfall = margin - bound
                continue
            if loose and (halves := brancher.split(stack[-1])):
                stack[-1:] = halves
            else:
                proved &= ~doubtful
                stack.pop()
            shortfall = np.inf
    return proved
