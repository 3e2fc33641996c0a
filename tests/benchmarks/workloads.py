"""Projects that grow along one axis. Each writes its files to the current folder.

NumPy and pandas are imported late, as they would count in the peak memory of each command timed.
"""

import random
import sys
from functools import partial
from pathlib import Path


def write_blobs(side, count=600):
    """A noisy blob in the upper or the lower half."""
    import numpy as np

    rng = np.random.default_rng(0)
    labels = np.arange(count) % 2
    centres = rng.uniform(0.2, 0.4, (count, 2)) + 0.4 * labels[:, None]
    axis = np.linspace(0, 1, side)
    down, across = (np.exp(-30 * (axis - centres[:, [n]]) ** 2) for n in (0, 1))
    pictures = 200 * down[:, :, None] * across[:, None] + rng.uniform(0, 50, (count, side, side))
    np.savez("blobs.npz", x=pictures.astype(np.uint8), y=labels)


def blob_spec(side, inputs, rule):
    write_blobs(side)
    return f"""\
network eye {{ input = image({side}, {side}), layers = [dense(16), relu, dense(2)] }}
input x[{inputs}]: eye
rules {{ {rule} }}
output out
data {{ eye = npz("blobs.npz") }}
"""


def inputs(size):
    return blob_spec(8, size, f"rel out() = n := count(i: x(i, 1)), 2 * n > {size}")


def pixels(size):
    return blob_spec(round(size**0.5), 2, "rel out(a + 2 * b) = x(0, a), x(1, b)")


def labels(size):
    return f"input x[2]: 1..{size}\nrules {{ rel out() = x(0, a), x(1, b), a < b }}\noutput out\n"


def rules(size):
    chain = [f"rel r{n + 1}() = r{n}() or (x({n % 20}, 1) and x({n % 7}, 0))" for n in range(size)]
    program = "\n".join(["rel r0() = x(0, 1)", *chain])
    return f"input x[20]: 0..1\nrules {{\n{program}\n}}\noutput r{size}\n"


def rows(size):
    import numpy as np
    import pandas as pd

    rng = np.random.default_rng(0)
    table = pd.DataFrame({f"n{n}": rng.normal(50, 20, size).round(1) for n in range(8)})
    for n in range(4):
        table[f"c{n}"] = rng.choice(list("abcdefgh"), size)
    holds = ((table.n0 > 60) & (table.c0 != "a")) | ((table.n1 < 30) & (table.n2 > 45))
    table["label"] = np.where(holds ^ (rng.random(size) < 0.05), "yes", "no")
    table.to_csv("rows.csv", index=False)
    return 'input x: table("rows.csv")\nlearn out { positive = "yes" }\noutput out\n'


def write(workload, size):
    Path("model.hx").write_text(workload(size))


def write_graph(edges):
    """Which nodes a random graph reaches from its first few."""
    node = partial(random.Random(0).randrange, edges // 3)
    facts = ", ".join(f"({node()}, {node()})" for _ in range(edges))
    reach = "rel reach(b) = (edge(a, b) and a < 9) or (reach(a) and edge(a, b))\nquery reach"
    Path("graph.scl").write_text(f"rel edge = {{{facts}}}\n{reach}\n")


SMALL_SIZES = {inputs: 20, labels: 50, rules: 200, rows: 10_000, pixels: 1_000}


def chosen(names):
    return {each: size for each, size in SMALL_SIZES.items() if each.__name__ in names or not names}


def title(workload):
    small = SMALL_SIZES[workload]
    return f"{small:,} → {10 * small:,} {workload.__name__}"


def print_growth(corner, columns):
    """Each column has the figures at its two sizes, by the name of their row."""
    print(f"| {corner} | {' | '.join(columns)} |\n| --- |" + " ---: |" * len(columns))
    for name in dict.fromkeys(name for small, _ in columns.values() for name in small):
        cells = (
            " → ".join(size[name] for size in sizes if name in size) for sizes in columns.values()
        )
        print(f"| {name} | {' | '.join(cells)} |")


if __name__ == "__main__":
    write(globals()[sys.argv[1]], int(sys.argv[2]))
