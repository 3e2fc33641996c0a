"""A spec's data, loaded and parted: what to train on, what to steer by, and what to test on."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass, field

import numpy as np

from hxdsl.arrays import Bools, Ints
from hxdsl.errors import Diagnostic, SourceError
from hxdsl.spec.model import Data, DataSource, Spec
from hxdsl.training.dataset import Pool, Tasks
from hxdsl.training.goal import Goal
from hxdsl.training.layout import Layout
from hxdsl.training.sources.examples import load_examples
from hxdsl.training.sources.tasks import load_tasks
from hxdsl.training.tasks import splits
from hxdsl.training.tasks.batch import Labelled, subset
from hxdsl.training.tasks.drawing import Drawer, Stock
from hxdsl.training.tasks.table_rows import is_tested_on_rows

TRAINING_TASKS, VALIDATION_TASKS, TEST_TASKS, PLAIN_TASKS = 4096, 1024, 2048, 200
_MOST_CHECKED = 10_000  # labelled examples that measure or name a network's labels
_CHANCE_OVERLAP = 0.01  # of a test set: a few copies, or fingerprints that collide


def _by_network() -> defaultdict[str, list[Labelled]]:
    return defaultdict(list)


@dataclass(eq=False)
class Partition:
    layout: Layout
    goal: Goal
    train: Tasks | None = None
    drawer: Drawer | None = None  # shows drawn training tasks with other examples
    validation: Tasks | None = None
    test: Tasks | None = None
    known: defaultdict[str, list[Labelled]] = field(default_factory=_by_network)  # may be learned
    checks: defaultdict[str, list[Labelled]] = field(default_factory=_by_network)  # never learned
    held_out: dict[str, Bools] = field(default_factory=dict)  # rows that give no gradient
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    def learned_rows(self) -> dict[str, Ints]:
        """The examples in the training tasks that the networks learn from."""
        if self.train is None:
            return {}
        rows = self.layout.distinct(self.train.picks)[0]
        return rows | {name: rows[name][~held[rows[name]]] for name, held in self.held_out.items()}


def partition(spec: Spec, layout: Layout, goal: Goal, learners: Collection[str]) -> Partition:
    """`learners` are the networks to train. Without any, all the data is for testing."""
    planner = _Planner(spec, Partition(layout, goal))
    examples, tasks = planner.load(spec.data)
    test_examples, test_tasks = planner.load(spec.test)
    if not learners:
        own_test = test_tasks or (test_examples and planner.covers(test_examples))
        planner.test_on(examples | test_examples, test_tasks if own_test else tasks)
    elif tasks is not None:
        planner.part_tasks(tasks, hold_out=test_tasks is None and not planner.covers(test_examples))
        planner.part_checks(examples, test_examples.keys())
        planner.test_on(test_examples, test_tasks)
    else:
        held_out = planner.draw(examples, learners, test_examples.keys())
        planner.test_on(test_examples, test_tasks, held_out)
    if learners:
        planner.note_overlap([test_examples, test_tasks.pools if test_tasks else {}])
    return planner.data


class _Planner:
    def __init__(self, spec: Spec, data: Partition) -> None:
        self.spec, self.data, self.layout = spec, data, data.layout
        self.rng = np.random.default_rng([abs(spec.train.seed), 0])
        self.seen: dict[str, Ints] = {}  # fingerprints of the examples that are trained on
        self.withheld: dict[str, Ints] = {}  # and of those in the tasks that are held out

    def load(self, data: Data) -> tuple[dict[str, Pool], Tasks | None]:
        signature, goal = self.layout.signature, self.data.goal
        examples = {
            name: load_examples(source, signature.readers[name])
            for name, source in data.examples.items()
            if name in signature.readers
        }
        tasks = None
        if data.tasks is not None:
            tasks = load_tasks(data.tasks, signature, goal.relation.types, goal.output)
        for pool in [*examples.values(), *(tasks.pools.values() if tasks else ())]:
            self.data.notes += pool.notes
        return examples, tasks

    def covers(self, networks: Collection[str]) -> bool:
        return all(name in networks for name in self.layout.networks)

    def draw(
        self, examples: dict[str, Pool], learners: Collection[str], tested: Collection[str]
    ) -> dict[str, Labelled]:
        """Draw training and validation tasks; give back the examples left for testing."""
        parts = {}
        for name in self.layout.networks:
            if name not in examples:
                message = f"tasks cannot be drawn without examples for `{name}`"
                hint = f"add `{name} = …` to `data`, or give whole tasks with `tasks = …`"
                raise SourceError([Diagnostic(self.spec.networks[name].span, message, hint)])
            pool, share = examples[name], 0.0 if name in tested else splits.TEST_SHARE
            if name in learners:
                self._require_every_label(name, pool, self.spec.data.examples[name])
            prints = splits.fingerprints(pool)
            parts[name] = splits.split_examples(pool, prints, self.spec.train.seed, share)
            if name in learners:
                self.seen[name] = prints[parts[name].train]
            self.data.known[name].append(Labelled.among(pool, parts[name].train))
        train = {name: Stock(examples[name], own.train) for name, own in parts.items()}
        self.data.drawer = Drawer(self.layout, self.data.goal, train)
        self.data.train = self.data.drawer.draw(TRAINING_TASKS, self.rng, streaks=True)
        spare = {name: Stock(examples[name], own.validation) for name, own in parts.items()}
        if all(len(spare[name].rows) and _as_varied(spare[name], train[name]) for name in spare):
            drawer = Drawer(self.layout, self.data.goal, spare)
            self.data.validation = drawer.draw(VALIDATION_TASKS, self.rng)
        return {name: Labelled.among(examples[name], own.test) for name, own in parts.items()}

    def part_tasks(self, tasks: Tasks, hold_out: bool) -> None:
        data = self.data
        prints = {name: splits.fingerprints(tasks.pools[name]) for name in self.layout.networks}
        split = splits.split_tasks(tasks, prints, self.rng, splits.TEST_SHARE * hold_out)
        data.train, data.held_out = subset(tasks, split.train), split.held_out
        if len(split.validation):
            data.validation = subset(tasks, split.validation[:VALIDATION_TASKS])
        for name, rows in data.learned_rows().items():
            self.seen[name] = prints[name][rows]
            self.withheld[name] = prints[name][split.held_out[name]]
            data.known[name].append(Labelled.among(tasks.pools[name], rows))
            self._check_on(name, tasks.pools[name], np.flatnonzero(split.held_out[name]))
        if len(split.test):
            data.test = subset(tasks, split.test)
            if split.recurring:
                data.notes.append(
                    "some examples recur in so many tasks that they cannot be held out, so test "
                    "tasks hold them too; a `test` block gives the accuracy on unseen ones"
                )

    def part_checks(self, examples: dict[str, Pool], tested: Collection[str]) -> None:
        """Labelled examples beside given tasks. Only `supervise` makes a test share necessary."""
        for name, pool in examples.items():
            prints = splits.fingerprints(pool)
            known = checks = np.arange(len(pool))
            if self.spec.train.supervise and name not in tested:
                split = splits.split_examples(pool, prints, self.spec.train.seed, splits.TEST_SHARE)
                known, checks = np.concatenate([split.train, split.validation]), split.test
            if self.spec.train.supervise:
                known = known[~np.isin(prints[known], self.withheld.get(name, ()))]
                self.seen[name] = np.append(self.seen.get(name, prints[:0]), prints[known])
            self.data.known[name].append(Labelled.among(pool, known))
            if name not in tested:
                self._check_on(name, pool, checks, prints)

    def test_on(
        self,
        examples: dict[str, Pool],
        tasks: Tasks | None,
        held_out: dict[str, Labelled] | None = None,
    ) -> None:
        data = self.data
        own = {name: Labelled.among(pool, np.arange(len(pool))) for name, pool in examples.items()}
        labelled = (held_out or {}) | own
        for name, each in labelled.items():
            self._check_on(name, each.pool, each.rows)
        if tasks is not None:
            data.test = tasks
            for name, pool in tasks.pools.items():
                self._check_on(name, pool, np.arange(len(pool)))
        elif data.test is None and self.covers(labelled) and not is_tested_on_rows(self.spec):
            stocks = {name: Stock(each.pool, each.rows) for name, each in labelled.items()}
            if all(len(stock.rows) for stock in stocks.values()):
                count = TEST_TASKS if stocks else PLAIN_TASKS
                data.test = Drawer(self.layout, data.goal, stocks).draw(count, self.rng)

    def note_overlap(self, tested: list[dict[str, Pool]]) -> None:
        """A `test` block is taken as it is, even where it repeats the training data."""
        for name, pool in (pair for pools in tested for pair in pools.items()):
            if name in self.seen and len(pool):
                share = np.isin(splits.fingerprints(pool), self.seen[name]).mean()
                if share > _CHANCE_OVERLAP:
                    self.data.notes.append(
                        f"{share:.0%} of the examples that `test` has for `{name}` are "
                        "trained on too, so the accuracy is not that on unseen ones"
                    )

    def _check_on(self, name: str, pool: Pool, rows: Ints, prints: Ints | None = None) -> None:
        if prints is not None and name in self.seen:
            rows = rows[~np.isin(prints[rows], self.seen[name])]
        rows = self.rng.permutation(Labelled.among(pool, rows).rows)[:_MOST_CHECKED]
        self.data.checks[name].append(Labelled(pool, np.sort(rows)))

    def _require_every_label(self, name: str, pool: Pool, source: DataSource) -> None:
        whole = pool.labels[(pool.labels >= 0).all(axis=1)]
        for head, present in zip(self.layout.signature.readers[name].heads, whole.T, strict=True):
            missing = np.setdiff1d(np.arange(len(head.labels)), present)
            if len(missing):
                owner = name if head.name is None else f"{name}.{head.name}"
                message = f"no example has the label {head.labels[missing[0]]!r} of `{owner}`"
                hint = "add examples of it, or take it out of the network's labels"
                raise SourceError([Diagnostic(source.span, message, hint)])


def _as_varied(stock: Stock, whole: Stock) -> bool:
    """Whether every label of every head is there."""
    return all(set(a) == set(b) for a, b in zip(stock.labels.T, whole.labels.T, strict=True))
