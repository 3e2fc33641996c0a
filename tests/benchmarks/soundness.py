"""The verifier against a MILP and exact fractions, on many random networks and boxes.

python -m tests.benchmarks.soundness [CASES]

A false proof or a false witness stops the run with its seed.
"""

import sys

from hxdsl.verifier.query import Verdict
from tests.verifier.checks import check_at_the_edge, check_concession, check_exactly, check_reason

FIRST_SEED = 100_000
CHECKS = {
    "Explanation, by MILP": lambda seed: check_reason(seed).minimal,
    "Margin at the least gap, by MILP": lambda seed: check_at_the_edge(seed) is Verdict.PROVED,
    "The same in fractions, extreme weights": lambda seed: check_exactly(seed) is Verdict.PROVED,
    "Concession with little work, by MILP": lambda seed: check_concession(seed) == 1.0,
}


def main():
    cases = int(sys.argv[1]) if len(sys.argv) > 1 else 3400
    print("| Check | Cases | Left undecided |\n| --- | --- | --- |")
    for number, (name, is_decided) in enumerate(CHECKS.items()):
        undecided = 0
        for seed in range(FIRST_SEED + number * cases, FIRST_SEED + (number + 1) * cases):
            try:
                undecided += not is_decided(seed)
            except AssertionError as error:
                error.add_note(f"seed {seed}")
                raise
        print(f"| {name} | {cases:,} | {undecided:,} |", flush=True)


if __name__ == "__main__":
    main()
