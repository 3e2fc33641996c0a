"""What a build must say about the labels that its networks read."""

import json
from collections.abc import Iterator, Sequence

import numpy as np

from hxdsl.arrays import Ints
from hxdsl.bundle.signature import Head, Reader

_FEWEST_WRONG = 4  # misread examples, below which chance could explain them
_POOR = 0.7  # of an imported network's accuracy


def head_accuracies(said: Ints, known: Ints) -> tuple[float | None, ...]:
    """Both are (examples, heads); a head with no known label has no accuracy."""
    right, counted = (said == known).sum(axis=0), (known >= 0).sum(axis=0)
    return tuple(float(r / n) if n else None for r, n in zip(right, counted, strict=True))


def shortcuts(reader: Reader, said: Ints, known: Ints, accuracy: float) -> Iterator[str]:
    """A warning for each head that errs far more often than the answers do.

    Each label counts alike, as a rare one that is never read hardly shows in the plain accuracy.
    """
    for head, read, truth in zip(reader.heads, said.T, known.T, strict=True):
        read, truth = read[truth >= 0], truth[truth >= 0]
        if np.count_nonzero(read != truth) < _FEWEST_WRONG:
            continue
        errors = {label: (read[truth == label] != label).mean() for label in np.unique(truth)}
        if np.mean(list(errors.values())) > 0.1 + 2 * (1 - accuracy):
            worst = max(errors, key=errors.__getitem__)
            instead = np.bincount(read[(truth == worst) & (read != worst)]).argmax()
            yield (
                f"the answers are right ({accuracy:.1%}) but the labels are not: "
                f"{_name(reader, head)} is right on {(read == truth).mean():.1%} of labelled "
                f"examples, and often reads {_label(head, worst)} as {_label(head, instead)}. "
                "Reasons can name the wrong thing; train with `supervise`, or on tasks whose "
                "answers tell these labels apart"
            )


def poor_import(reader: Reader, accuracies: Sequence[float | None]) -> Iterator[str]:
    for head, accuracy in zip(reader.heads, accuracies, strict=True):
        if accuracy is not None and accuracy < _POOR:
            yield (
                f"the imported {_name(reader, head)} is right on only {accuracy:.1%} of labelled "
                "examples; check its `normalize` and the order of its labels"
            )


def ambiguity(reader: Reader, logits: Sequence[int]) -> str:
    names = [
        f"{head.name} = {_label(head, label)}" if head.name else _label(head, label)
        for head in reader.heads
        for label in range(len(head.labels))
    ]
    shown = [names[at] for at in logits]
    return (
        f"the rules cannot tell the labels {', '.join(shown[:-1])} and {shown[-1]} of "
        f"`{reader.name}` apart, so they may have been learned swapped; a few labelled examples "
        "in `data` would name them"
    )


def _name(reader: Reader, head: Head) -> str:
    return f"`{reader.name}`" if head.name is None else f"`{reader.name}.{head.name}`"


def _label(head: Head, position: int | np.integer) -> str:
    return json.dumps(head.labels[position], ensure_ascii=False)
