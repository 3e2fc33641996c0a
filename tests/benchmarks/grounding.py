"""Time and size of grounding, and `hxc run` beside Scallop's `scli` if its path is given."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from tests.logic import large_rules as rules
from tests.logic.support import grounded

GROUNDED = {
    "sum of 16 digits, one rule": rules.digit_sum(16),
    "sum of 64 digits, one rule": rules.digit_sum(64),
    "regular expression, 100 bits": rules.regular_expression(100),
    "regular expression, 1,000 bits": rules.regular_expression(1000),
    "shortest walk, 5x5": rules.shortest_walk(5),
    "shortest walk, 8x8": rules.shortest_walk(8),
    "reachability with cycles, 8x8": rules.grid_reachability(8),
    "reachability with cycles, 24x24": rules.grid_reachability(24),
    "at least 12 of 24": rules.at_least_half(24),
    "at least 250 of 500": rules.at_least_half(500),
    "formula of up to 7 symbols": rules.formula(7),
    "adding two 15-digit numbers": rules.addition(15),
    "9x9 Sudoku check": rules.sudoku(3),
    "comparing two inputs of 500 labels": rules.comparison(500),
    "checksum of 500 digits": rules.checksum(500),
}
PLAIN = {
    "closure: 440 edges, 97,020 paths": rules.closure(440, 440),
    "closure: 100,000 edges, 550,000 paths": rules.closure(100_000),
}
REFUSED = {
    "endless counter": "rel n(0) rel n(x + 1) = n(x)",
    "endless doubling": "type n(i64) rel n(1) rel n(2 * x) = n(x) rel n(2 * x + 1) = n(x)",
    "endless string": 'rel s("a") rel s(x + "a") = s(x)',
    "product of 10^12 rows": "rel n(x) = x in 0..1000 rel p(a, b, c, d) = n(a), n(b), n(c), n(d)",
    "search of 10^12 rows": "rel n(x) = x in 0..1000000 rel p() = n(a), n(b), a % (b + 1) < 0",
}


def child(*command):
    """CPU seconds and peak MiB of a command, as table cells."""
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    usage = os.wait4(process.pid, 0)[2]
    return f"{usage.ru_utime + usage.ru_stime:.2f} | {usage.ru_maxrss / 1024:,.0f}"


def main():
    scli = sys.argv[1] if len(sys.argv) > 1 else None
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "rules.scl")
        print("| `hxc run` | Seconds | MiB | `scli` seconds | `scli` MiB |\n|---|---|---|---|---|")
        for name, text in (PLAIN | REFUSED).items():
            file.write_text(text)
            peer = child(scli, file) if scli and name in PLAIN else " | "
            print(f"| {name} | {child(sys.executable, '-m', 'hxdsl', 'run', file)} | {peer} |")
    grounded("rel warm_up()")
    print("\n| Rules | Seconds | Facts | Gates |\n|---|---|---|---|")
    for name, (text, inputs) in GROUNDED.items():
        start = time.process_time()
        program = grounded(text, **inputs)
        seconds = time.process_time() - start
        facts = sum(len(relation.facts) for relation in program.relations.values())
        print(f"| {name} | {seconds:.2f} | {facts:,} | {program.circuit.gates:,} |")


if __name__ == "__main__":
    main()
