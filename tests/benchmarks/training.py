"""Accuracy, time and memory of whole builds, each in a process of its own.

Usage: python -m tests.benchmarks.training [--seeds N] [--compact] [SPEC …]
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
    options = parser.parse_args()
    print("| Spec | Answers: median | worst | Labels: median | worst | CPU s | MiB | Warnings |")
    print("| --- | --- | --- | --- | --- | --- | --- | --- |")
    for spec in options.specs:
        print(row(spec, options.seeds, ", compact = true" * options.compact), flush=True)


if __name__ == "__main__":
    main()
