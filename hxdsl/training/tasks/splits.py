"""Parting data into what is trained on, what steers training, and what is only tested."""

from dataclasses import dataclass
from zlib import crc32

import numpy as np

from hxdsl.arrays import Bools, Ints
from hxdsl.training.dataset import Pool, Tasks
from hxdsl.training.layout import Layout

TEST_SHARE, VALIDATION_SHARE = 0.2, 0.1
_MOST_HELD_OUT = 10_000
_COMMON, _FEW_USES = 0.005, 20  # an example is common past both: a share of all uses, and a count
_VALUES_AT_ONCE = 1 << 20


@dataclass(frozen=True, slots=True, eq=False)
class Split:
    train: Ints
    validation: Ints
    test: Ints


def chunks(pool: Pool, rows: Ints) -> list[Ints]:
    """The rows in parts that are small enough to hold in memory."""
    parts = 1 + len(rows) * pool.space.size // _VALUES_AT_ONCE
    return np.array_split(rows, min(parts, max(1, len(rows))))


def fingerprints(pool: Pool) -> Ints:
    """A number for each row that copies of it share."""
    parts = chunks(pool, np.arange(len(pool)))
    return np.array([crc32(row.data) for part in parts for row in pool.take(part)], np.int64)


def split_examples(pool: Pool, prints: Ints, seed: int, test_share: float) -> Split:
    """Each label keeps its share in each part, and copies of an example stay together.

    The part depends on the content alone, so networks that read one source hold out the same rows.
    """
    salt = crc32(str(seed).encode())
    keys = (prints ^ salt) * 0x5BD1E995 % (1 << 32)
    parts = np.zeros(len(pool), np.int64)
    classes = np.unique(pool.labels, axis=0, return_inverse=True)[1].reshape(-1)
    if np.median(np.bincount(classes)) < 10:  # many heads: too few rows share all their labels
        classes = pool.labels[:, 0]
    for rows in (np.flatnonzero(classes == number) for number in np.unique(classes)):
        parts[rows] = _deal(np.unique(keys[rows], return_inverse=True)[1], test_share, len(pool))
    order = np.argsort(keys, kind="stable")
    return Split(*(order[parts[order] == part] for part in range(3)))


@dataclass(frozen=True, slots=True, eq=False)
class TaskSplit(Split):
    held_out: dict[str, Bools]  # the rows of each pool that training must not learn from
    recurring: bool  # whether some examples are too common to be held out


def split_tasks(
    tasks: Tasks, prints: dict[str, Ints], rng: np.random.Generator, test_share: float
) -> TaskSplit:
    """Hold out tasks, and with them their examples, wherever else those turn up.

    Users often fill many tasks from one stock of pictures. Then fewer tasks are held out, so that
    most examples are still learned from. One that makes up much of the data, such as the only
    picture of a plus sign, is never held out.
    """
    examples = np.full(tasks.picks.shape, -1)  # the fingerprints of those that can be held out
    recurring = False
    for name, own in Layout(tasks.signature).networks.items():
        picks = tasks.picks[:, own.inputs]
        used = prints[name][picks[picks >= 0]]
        _, places, uses = np.unique(used, return_inverse=True, return_counts=True)
        common = uses[places] > max(_FEW_USES, _COMMON * len(used))
        picks[picks >= 0] = np.where(common, -1, used)
        examples[:, own.inputs] = picks
        recurring |= bool(common.any())
    distinct = len(np.unique(examples[examples >= 0]))
    tests, validations = _counts(len(tasks), test_share, len(tasks))
    order = rng.permutation(len(tasks))
    test = _leading(order[:tests], examples, TEST_SHARE * distinct)
    tested = np.setdiff1d(examples[test], [-1])
    order = order[len(test) :]
    cleanest = order[np.argsort(np.isin(examples[order], tested).sum(axis=1), kind="stable")]
    validation = _leading(cleanest[:validations], examples, VALIDATION_SHARE * distinct)
    held_out = np.union1d(tested, examples[validation])
    rows = {name: np.isin(own, held_out) for name, own in prints.items()}
    return TaskSplit(order[~np.isin(order, validation)], validation, test, rows, recurring)


def _leading(tasks: Ints, examples: Ints, most: float) -> Ints:
    """The first tasks, until they hold `most` distinct examples."""
    found, firsts = np.unique(examples[tasks], return_index=True)
    new = np.bincount(firsts[found >= 0] // examples.shape[1], minlength=len(tasks))
    return np.asarray(tasks[np.cumsum(new) - new <= most])


def _deal(places: Ints, test_share: float, total: int) -> Ints:
    """The part of each row, given its place in a random order."""
    test, validation = _counts(int(places.max()) + 1, test_share, total)
    return np.where(places < test, 2, np.where(places < test + validation, 1, 0))


def _counts(count: int, test_share: float, total: int) -> tuple[int, int]:
    """How many of `count` go to testing and to validation. Training is served first."""
    scale = min(1.0, _MOST_HELD_OUT / (TEST_SHARE * total))
    test = max(round(count * test_share * scale), 1) if test_share and count > 1 else 0
    return test, max(round(count * VALIDATION_SHARE * scale), 1) if count - test > 2 else 0
