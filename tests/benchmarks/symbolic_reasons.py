"""Smallest symbolic reasons beside PySAT's OptUx, then on rules that OptUx cannot finish."""

import random
import resource
import time
from math import inf
from pathlib import Path
from statistics import mean, median

from pysat.examples.optux import OptUx
from pysat.formula import WCNF

from hxdsl.circuit import passes
from hxdsl.circuit.cnf import literal
from hxdsl.circuit.evaluation import warm_up
from hxdsl.explain.claims import Topic, make_claim, make_goal, split_assumptions
from hxdsl.explain.symbolic.costs import Costs
from hxdsl.explain.symbolic.oracle import Oracle
from hxdsl.explain.symbolic.reasons import ReasonSearch
from hxdsl.explain.symbolic.sat import Effort
from hxdsl.verifier.query import Stop
from tests.explain.specs import rules_of, rules_of_text

SPECS = Path(__file__).parents[2] / "specs"
PAPER = ["lex6", "lex8", "regexp1_6", "regexp1_8", "regexp2_10", "pacman"]
INSTANCES = 100

COUNT = """input x[{0}]: [0, 1]
rules {{ rel enough() = n := count(i: x(i, 1)), n >= {1} }}
output enough"""
NONE = """input x[5000]: 0..2
rules { rel quiet() = not x(_, 1) }
output quiet"""
DIGITS = """input x[16]: 0..9
rules { rel large() = total := sum[i](d: x(i, d)), total >= 50 }
output large"""
REGEXP = """input x[100]: [0, 1]
rules {
  // (0.*11.*)|(.*00.*1)
  rel edge = {
    (0, 0, 1), (1, 0, 1), (1, 1, 1), (1, 1, 2), (2, 1, 3), (3, 0, 3), (3, 1, 3),
    (4, 0, 4), (4, 1, 4), (4, 0, 5), (5, 0, 6), (6, 0, 6), (6, 1, 6), (6, 1, 3),
  }
  rel state = {(0, 0), (0, 4)}
  rel state(i + 1, t) = state(i, s), x(i, b), edge(s, b, t), s != 6 || t != 3 || i == 99
  rel accepted() = state(100, 3)
}
output accepted"""


def pacman(side, claim):
    text = (SPECS / "pacman.hx").read_text()
    rules = text[text.index("rules {") : text.index("data {")].replace("24", str(side * side - 1))
    cells = f'input cell[{side}, {side}]: ["empty", "ghost", "actor", "flag"]'
    return rules_of_text(f"{cells}\n{rules}\nexplain {{ claim = {claim} }}")


def draw(bundle, count):
    """Uniform labels; a board has one actor, one flag, and ghosts on 8 cells in 25."""
    rng, sizes = random.Random(0), bundle.program.circuit.sizes
    if not bundle.plan.assumptions:
        return [tuple(map(rng.randrange, sizes)) for _ in range(count)]
    board = ([2, 3] + [1] * (len(sizes) * 8 // 25) + [0] * len(sizes))[: len(sizes)]
    return [tuple(rng.sample(board, len(board))) for _ in range(count)]


def goal_of(bundle, labels):
    claim = make_claim(bundle.program, bundle.plan.policy, Topic(bundle.plan.output), labels)
    goal = make_goal(bundle, claim, None, split_assumptions(bundle, labels)[0], frozenset())
    return goal


def ours(goal, labels):
    search = ReasonSearch(Oracle(goal, labels, Effort(Stop())), Costs(goal))
    search.find_smallest()
    search.find_minimal()
    return search


def formula_of(goal, labels):
    formula = WCNF()
    formula.extend([*goal.cnf.clauses, [literal(goal.breaks)]])
    for variable, label in enumerate(labels):
        formula.append([goal.cnf.leaves(variable)[label]], weight=1)
    return formula


def optux(formula):
    with OptUx(formula) as solver:
        return solver.compute()


def timed(work, *arguments):
    start = time.process_time()
    return work(*arguments), 1000 * (time.process_time() - start)


def beside_optux(name):
    """Both load the same clauses into a solver on the clock; only we make them on it too."""
    bundle, sizes, mine, theirs = rules_of(SPECS / f"{name}.hx"), [], [], []
    for labels in draw(bundle, INSTANCES):
        goal = goal_of(bundle, labels)
        search, milliseconds = timed(ours, goal, labels)
        if search.best:  # OptUx fails on an empty reason
            reason, other = timed(optux, formula_of(goal, labels))
            assert search.smallest and len(reason) == len(search.best)
            sizes.append(len(reason)), mine.append(milliseconds), theirs.append(other)
    times = " | ".join(f"{median(each):.2f} | {mean(each):.2f}" for each in (mine, theirs))
    print(f"| {name} | {mean(sizes):.1f} | {times} |", flush=True)


def at_scale(name, bundle, instances):
    """From labels: making the clauses counts too."""
    runs = [timed(lambda each: ours(goal_of(bundle, each), each), each) for each in instances]
    sizes, times = [len(search.best) for search, _ in runs], [ms for _, ms in runs]
    proved = f"{sum(search.smallest for search, _ in runs)} of {len(runs)}"
    row = f"{mean(sizes):.1f} | {proved} | {median(times):,.0f} | {max(times):,.0f}"
    print(f"| {name} | {bundle.program.circuit.gates:,} | {row} |", flush=True)


def main():
    passes.measure_depths.expect(inf)  # no time below is Numba's
    warm_up(rules_of_text(NONE).program.circuit, inf)
    print("| Task | Mean inputs | Ours, median ms | mean | OptUx, median ms | mean |")
    print("| --- |" + " ---: |" * 5)
    for name in PAPER:
        beside_optux(name)
    counting = rules_of_text(COUNT.format(24, 12))
    ours(goal_of(counting, (1,) * 24), (1,) * 24)  # loads the diagram's kernels
    print("\n| Rules | Gates | Mean inputs | Proved smallest | Median ms | Longest ms |")
    print("| --- |" + " ---: |" * 5)
    at_scale("At least 12 of 24, all set", counting, [(1,) * 24])
    at_scale("At least 50 of 100, all set", rules_of_text(COUNT.format(100, 50)), [(1,) * 100])
    at_scale("At least 300 of 600, all set", rules_of_text(COUNT.format(600, 300)), [(1,) * 600])
    at_scale("None of 5,000 is set", rules_of_text(NONE), [(0,) * 5000])
    regexp = rules_of_text(REGEXP)
    at_scale("100-bit regular expression, 0101…", regexp, [(0, 1) * 50])
    for name, bundle, count in [
        ("100-bit regular expression, random", regexp, 20),
        ("16 digits add up to at least 50", rules_of_text(DIGITS), 5),
        ("Pacman 8x8, `at_least`", pacman(8, "at_least(or_none = true)"), 20),
        ("Pacman 8x8, `exactly`", pacman(8, "exactly"), 20),
    ]:
        at_scale(name, bundle, draw(bundle, count))
    print(f"\nPeak memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024:.0f} MiB")


if __name__ == "__main__":
    main()
