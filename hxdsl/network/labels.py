"""From logits to labels."""

from collections.abc import Sequence
from itertools import accumulate, pairwise

import numpy as np

from hxdsl.arrays import Floats, Ints


def head_slices(head_sizes: Sequence[int]) -> list[slice]:
    """Where each head's logits lie."""
    return [slice(start, end) for start, end in pairwise(accumulate(head_sizes, initial=0))]


def read_labels(logits: Floats, head_sizes: Sequence[int]) -> Ints:
    """(…, outputs) -> (…, heads): each head's argmax. A tie goes to the lower index."""
    return np.stack([logits[..., head].argmax(axis=-1) for head in head_slices(head_sizes)], -1)
