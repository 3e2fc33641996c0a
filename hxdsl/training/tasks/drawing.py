"""Tasks drawn from labelled examples, with the answers that the rules give."""

from collections import Counter
from collections.abc import Mapping

import numpy as np

from hxdsl.arrays import Ints
from hxdsl.bundle.signature import NoFact
from hxdsl.errors import HxError
from hxdsl.training.dataset import Pool, Tasks
from hxdsl.training.goal import Goal
from hxdsl.training.layout import Layout
from hxdsl.values import Decision

_RARE = 0.02  # what turns up less often than this by chance is left to the SAT solver
_FEWEST, _MOST_PICKS = 200, 1_000_000  # tasks of very many inputs are drawn in smaller numbers
_SOLVED_SHARE = 16  # the solver finds one task for this many that are wanted


class Stock:
    """Some rows of a pool, sorted into kinds: rows of one kind have the same labels."""

    def __init__(self, pool: Pool, rows: Ints) -> None:
        self.pool = pool
        rows = rows[(pool.labels[rows] >= 0).all(axis=1)]
        self.labels, kinds, self.counts = np.unique(
            pool.labels[rows], axis=0, return_inverse=True, return_counts=True
        )
        self.rows = rows[np.argsort(kinds.reshape(-1), kind="stable")]
        self.starts = np.cumsum(self.counts) - self.counts
        self.kinds = np.full(len(pool), -1)
        self.kinds[rows] = kinds.reshape(-1)

    def twins(self, rows: Ints, rng: np.random.Generator, most: int | None = None) -> Ints:
        """For each row a random one of its kind, out of about `most` distinct rows in all."""
        kinds = self.kinds[rows]
        choices = self.counts
        if most is not None and most < len(rows):
            choices = 1 + np.bincount(kinds, minlength=len(self.counts)) * most // len(rows)
        places = rng.integers(self.counts)[kinds] + rng.integers(choices[kinds])
        return np.asarray(self.rows[self.starts[kinds] + places % self.counts[kinds]])


class Drawer:
    def __init__(self, layout: Layout, goal: Goal, stocks: Mapping[str, Stock]) -> None:
        self.layout, self.goal, self.stocks = layout, goal, stocks

    def draw(self, count: int, rng: np.random.Generator, *, streaks: bool = False) -> Tasks:
        """Tasks that satisfy the assumptions, in which no answer has much more than half.

        With `streaks`, some tasks repeat a few labels. A sum of many digits is then often far
        from its mean, which tells a new network much more than a typical sum does.
        """
        count = min(count, max(_FEWEST, _MOST_PICKS // (1 + len(self.layout.signature.inputs))))
        chance = self._by_chance(2 * count, rng, streaks)
        picks = self._allowed(chance)
        if len(picks) < _RARE * len(chance):
            picks = np.concatenate([picks, self._solved(count, rng)])
        if len(picks) == 0:
            names = ", ".join(f"`{name}`" for name in self.goal.assumptions)
            raise HxError(f"no task that satisfies {names} can be made from the labelled examples")
        answers = self.goal.decide(self._labels(picks))
        commonest, times = Counter(answers).most_common(1)[0]
        if times > (1 - _RARE) * len(picks):
            picks = self._with_rare_answers(picks, answers, commonest, count, rng)
            answers = self.goal.decide(self._labels(picks))
        chosen = _balanced(answers, count, rng)
        pools = {name: stock.pool for name, stock in self.stocks.items()}
        fresh = self.refill(picks[chosen], rng)
        return Tasks(self.layout.signature, pools, fresh, [answers[at] for at in chosen])

    def refill(self, picks: Ints, rng: np.random.Generator, most: int | None = None) -> Ints:
        """The same labels, shown by other examples."""
        picks = picks.copy()
        for name, own in self.layout.networks.items():
            rows = picks[:, own.inputs]
            rows[rows >= 0] = self.stocks[name].twins(rows[rows >= 0], rng, most)
            picks[:, own.inputs] = rows
        return picks

    def repeating(self, picks: Ints) -> Ints:
        """In every other task, inputs with the same labels show the same example.

        Errors on it then cancel or add up, so a parity of many inputs is as easy as one of two.
        """
        picks = picks.copy()
        for name, own in self.layout.networks.items():
            rows, stock = picks[::2, own.inputs], self.stocks[name]
            kinds = np.where(rows < 0, -1, stock.kinds[rows])
            keys = kinds + (len(stock.counts) + 1) * np.arange(len(rows))[:, None]
            _, firsts, places = np.unique(keys.ravel(), return_index=True, return_inverse=True)
            picks[::2, own.inputs] = rows.ravel()[firsts][places].reshape(rows.shape)
        return picks

    def _labels(self, picks: Ints) -> Ints:
        known = {name: stock.pool.labels for name, stock in self.stocks.items()}
        return self.layout.labels(picks, known)

    def _allowed(self, picks: Ints) -> Ints:
        return picks[self.goal.allows(self._labels(picks))] if self.goal.assumptions else picks

    def _by_chance(self, count: int, rng: np.random.Generator, streaks: bool = False) -> Ints:
        signature = self.layout.signature
        variables = [signature.variables[source.variables[0]] for source in signature.inputs]
        sizes = [len(v.labels) - (v.labels[-1] is NoFact.ABSENT) for v in variables]
        picks = rng.integers(sizes, size=(count, len(sizes)))
        for name, own in self.layout.networks.items():
            rows = rng.choice(self.stocks[name].rows, (count, len(own.inputs)))
            if streaks:
                favourites = np.take_along_axis(rows, rng.integers(2, size=rows.shape) * -1, axis=1)
                repeats = rng.random(rows.shape) < rng.uniform(-1, 1, (count, 1))
                rows = np.where(repeats, favourites, rows)
            picks[:, own.inputs] = rows
        for group in signature.groups:
            if group.up_to:
                most = len(group.inputs)
                present = np.arange(most) < rng.integers(1, most + 1, (count, 1))
                picks[:, group.inputs] = np.where(present, picks[:, group.inputs], -1)
        return picks

    def _solved(self, count: int, rng: np.random.Generator, unlike: Decision | None = None) -> Ints:
        from hxdsl.training.tasks.solving import repair

        wishes = self._by_chance(max(16, count // _SOLVED_SHARE), rng)
        return repair(self.layout, self.goal, self.stocks, wishes, unlike, rng)

    def _with_rare_answers(
        self,
        picks: Ints,
        answers: list[Decision],
        commonest: Decision,
        count: int,
        rng: np.random.Generator,
    ) -> Ints:
        """Add tasks with other answers, and near misses of those, which differ in one input."""
        found = self._solved(count, rng, commonest)
        if len(found) == 0:
            return picks
        others = self._by_chance(len(found), rng)
        changed = np.arange(found.shape[1]) == rng.integers(found.shape[1], size=(len(found), 1))
        misses = self._allowed(np.where(changed & (found >= 0) & (others >= 0), others, found))
        common = np.array([answer == commonest for answer in answers])
        return np.concatenate([found, misses, picks[~common], picks[common][: len(found)]])


def _balanced(answers: list[Decision], count: int, rng: np.random.Generator) -> list[int]:
    """Draw tasks so that an answer's share is the root of its frequency, and at most a half."""
    numbers: dict[Decision, int] = {}
    kinds = np.array([numbers.setdefault(answer, len(numbers)) for answer in answers])
    frequencies = np.bincount(kinds)
    shares = np.sqrt(frequencies)
    if len(shares) > 1:
        shares = np.minimum(shares, shares.sum() - shares)
    weights = (shares / frequencies)[kinds]
    return list(rng.choice(len(answers), count, p=weights / weights.sum()))
