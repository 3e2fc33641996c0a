"""Accuracy, time and memory of whole builds, each in a process of its own.

Usage: python -m tests.benchmarks.training [--seeds N] [--compact] [--hard | SPEC …]
"""

import argparse
import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

SPECS = Path(__file__).parents[2] / "specs"
PAPER = ("lex6", "lex8", "regexp1_6", "regexp1_8", "regexp2_10", "pacman")
TOTAL = "s := sum[i](d: x(i, d))"
# Rules whose answers say little about any one digit: (labels, inputs, rules).
HARD = {
    "parity of 20 bits": (2, 20, f"rel out(s % 2) = {TOTAL}"),
    "sum of 4, modulo 10": (10, 4, f"rel out(s % 10) = {TOTAL}"),
    "4 in order": (10, 4, "rel falls() = x(i, a), x(i + 1, b), a > b rel out() = not falls()"),
    "palindrome of 5": (10, 5, "rel odd() = x(i, a), x(4 - i, b), a != b rel out() = not odd()"),
    "less than": (10, 2, "rel out(a < b) = x(0, a), x(1, b)"),
    "equal": (10, 2, "rel out(a == b) = x(0, a), x(1, b)"),
}


def hard_specs(folder):
    for name, (labels, inputs, rules) in HARD.items():
        spec = Path(folder, f"{name}.hx")
        spec.write_text(f"""
            network n {{
              input = image(28, 28) layers = [dense(32), relu, dense({labels})]
              labels = 0..{labels - 1}
            }}
            input x[{inputs}]: n
            rules {{ {rules} }}
            output out
            data {{ n = mnist() }}""")
        yield spec


def with_settings(text, settings):
    text, found = re.subn(r"(?m)^train\s*\{", f"train {{ {settings}, ", text)
    return text if found else f"{text}\ntrain {{ {settings} }}\n"


def build(spec, settings):
    """The plan, the CPU seconds and the peak memory in MiB."""
    with TemporaryDirectory() as scratch:
        for path in spec.parent.glob("*.py"):
            shutil.copy(path, scratch)
        copy, bundle = Path(scratch, spec.name), Path(scratch, "bundle")
        copy.write_text(with_settings(spec.read_text(), settings))
        command = [sys.executable, "-m", "hxdsl", "build", copy, "--out", bundle]
        environment = os.environ | {"OMP_NUM_THREADS": "1"}
        child = subprocess.Popen(command, env=environment, stdout=sys.stderr)
        _, status, usage = os.wait4(child.pid, 0)
        assert status == 0, f"{spec} did not build"
        plan = json.loads((bundle / "plan.json").read_text())
    return plan, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def row(spec, seeds, more):
    builds = (build(spec, f"seed = {seed}{more}") for seed in range(seeds))
    plans, seconds, memory = zip(*builds, strict=True)
    answers = [plan["accuracy"] for plan in plans]
    labels = [
        min(own for network in plan["networks"].values() for own in network["accuracy"])
        for plan in plans
    ]
    return (
        f"| {spec.stem} | {median(answers):.2%} | {min(answers):.2%} | {median(labels):.2%} "
        f"| {min(labels):.2%} | {median(seconds):.1f} | {max(memory):.0f} "
        f"| {sum(len(plan['warnings']) for plan in plans)} |"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("specs", nargs="*", type=Path, default=[SPECS / f"{n}.hx" for n in PAPER])
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--compact", action="store_true")
    parser.add_argument("--hard", action="store_true")
    options = parser.parse_args()
    print("| Spec | Answers: median | worst | Labels: median | worst | CPU s | MiB | Warnings |")
    print("| --- | --- | --- | --- | --- | --- | --- | --- |")
    with TemporaryDirectory() as folder:
        for spec in hard_specs(folder) if options.hard else options.specs:
            print(row(spec, options.seeds, ", compact = true" * options.compact), flush=True)


if __name__ == "__main__":
    main()
