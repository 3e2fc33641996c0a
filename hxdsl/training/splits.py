"""Parting data into what is trained on, what steers training, and what is only tested."""

from dataclasses import dataclass
from zlib import crc32

import numpy as np

from hxdsl.arrays import Bools, Ints
from hxdsl.training.dataset import Pool, Tasks
from hxdsl.training.layout import Layout

TEST_SHARE, VALIDATION_SHARE = 0.2, 0.1
_MOST_HELD_OUT = 10_000
_VALUES_AT_ONCE = 1 << 22


@dataclass(frozen=True, slots=True, eq=False)
class Split:
    train: Ints
    validation: Ints
    test: Ints


def chunks(pool: Pool, rows: Ints) -> list[Ints]:
    """The rows in parts that are small enough to hold in memory."""
    return np.array_split(rows, 1 + len(rows) * pool.space.size // _VALUES_AT_ONCE)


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


def split_tasks(
    tasks: Tasks, prints: dict[str, Ints], rng: np.random.Generator, test_share: float
) -> tuple[Split, bool]:
    """Tasks that share an example stay together, if that can be done; the flag says so."""
    groups = _connected(tasks, prints)
    apart = np.bincount(groups).max() <= max(1, len(tasks) // 2)
    if not apart:
        groups = np.arange(len(tasks))
    parts = _deal(rng.permutation(groups.max() + 1)[groups], test_share, len(tasks))
    order = rng.permutation(len(tasks))
    return Split(*(order[parts[order] == part] for part in range(3))), bool(apart)


def unseen(prints: Ints, seen: Ints) -> Bools:
    return ~np.isin(prints, seen)


def _deal(groups: Ints, test_share: float, total: int) -> Ints:
    """The part of each row, given its group's place in a random order. Training is served first."""
    count = int(groups.max()) + 1
    scale = min(1.0, _MOST_HELD_OUT / (TEST_SHARE * total))
    test = max(round(count * test_share * scale), 1) if test_share and count > 1 else 0
    validation = max(round(count * VALIDATION_SHARE * scale), 1) if count - test > 2 else 0
    return np.where(groups < test, 2, np.where(groups < test + validation, 1, 0))


def _connected(tasks: Tasks, prints: dict[str, Ints]) -> Ints:
    """A number for each task, the same for all that are linked by shared examples."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    owners, examples = [], []
    for name, seats in Layout(tasks.signature).seats.items():
        picks = tasks.picks[:, seats.inputs]
        owners.append(np.nonzero(picks >= 0)[0])
        examples.append(prints[name][picks[picks >= 0]])
    distinct, numbers = np.unique(np.concatenate(examples), return_inverse=True)
    size = len(tasks) + len(distinct)
    links = np.ones(len(numbers), np.bool_), (np.concatenate(owners), len(tasks) + numbers)
    components = connected_components(coo_array(links, shape=(size, size)), directed=False)[1]
    return np.unique(components[: len(tasks)], return_inverse=True)[1]
