"""Whole commands, in wall time: start-up, batches, and growth with the size of the job."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

SPECS = Path(__file__).parents[2] / "specs"
HXC = (sys.executable, "-m", "hxdsl")
FLOOR = """
import numba, pysat.solvers

@numba.njit(cache=True)
def kernel(x):
    return x + 1

kernel(1)
"""
MAKE_INSTANCES = """
import json, random, hxdsl
from PIL import Image

digits = [values for example in hxdsl.load("build/lex6").examples for values in example.values]
for n, values in enumerate(digits):
    Image.fromarray((255 * values).round().astype("uint8").reshape(28, 28)).save(f"{n}.png")
random.seed(0)
for count in (100, 1000):
    with open(f"{count}.jsonl", "w") as file:
        for _ in range(count):
            names = [f"{random.randrange(len(digits))}.png" for _ in range(6)]
            print(json.dumps({"digit": names}), file=file)
"""


def measure(*command, runs=1, **environment):
    """The least wall time, and the peak memory in MiB of the largest process."""
    best = float("inf")
    for _ in range(runs):
        started = time.perf_counter()
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        process = subprocess.Popen(command, env=os.environ | environment, **quiet)
        _, status, usage = os.wait4(process.pid, 0)
        assert status == 0, command
        best = min(best, time.perf_counter() - started)
    return best, usage.ru_maxrss / 1024


def row(name, *measures):
    print(
        f"| {name} |", *(f"{seconds:.2f} | {peak:.0f} |" for seconds, peak in measures), flush=True
    )


def start_up():
    print("| Command | Seconds | MiB |\n| --- | ---: | ---: |")
    Path("floor.py").write_text(FLOOR)
    row("Python, numba, pysat and one cached kernel", measure(sys.executable, "floor.py", runs=5))
    row("`hxc --help`", measure(*HXC, "--help", runs=5))
    row("`hxc check`", measure(*HXC, "check", SPECS / "lex6.hx", runs=3))
    row("`hxc build`", measure(*HXC, "build", SPECS / "lex6.hx", runs=2))
    explain = (*HXC, "explain", "build/lex6")
    row("`hxc predict`", measure(*HXC, "predict", "build/lex6", runs=3))
    row("`hxc explain`", measure(*explain, runs=5))
    row("`hxc explain`, given the spec", measure(*HXC, "explain", SPECS / "lex6.hx", runs=3))
    files = ("--png", "a.png", "--html", "a.html", "--save", "a.json")
    row("`hxc explain --png --html --save`", measure(*explain, *files, runs=2))
    row("`hxc verify`", measure(*HXC, "verify", "build/lex6", "a.json"))
    row("`hxc explain`, the first after an install", measure(*explain, NUMBA_CACHE_DIR="cold"))


def batches():
    print("| Instances | 1 worker, s | MiB | 2 workers, s | MiB |\n| ---: |" + " ---: |" * 4)
    measure(sys.executable, "-c", MAKE_INSTANCES)
    for count in (100, 1000):
        command = (*HXC, "explain", "build/lex6", "--json", "--instances", f"{count}.jsonl")
        row(f"{count:,}", *(measure(*command, "--workers", workers) for workers in "12"))


def many_inputs(size):
    rules = f"rel most() = n := count(i: x(i, true)), 2 * n > {size}"
    return f"input x[{size}]: [false, true]\nrules {{ {rules} }}\noutput most\n"


def many_labels(size):
    return f"input x[2]: 1..{size}\nrules {{ rel less() = x(0, a), x(1, b), a < b }}\noutput less\n"


def many_rules(size):
    chain = [f"rel r{n + 1}() = r{n}() or (x({n % 20}, 1) and x({n % 7}, 0))" for n in range(size)]
    rules = "\n".join(["rel r0() = x(0, 1)", *chain])
    return f"input x[20]: 0..1\nrules {{\n{rules}\n}}\noutput r{size}\n"


def growth():
    print("| Job | Small, s | MiB | Ten times, s | MiB |\n| --- |" + " ---: |" * 4)
    jobs = (
        ("a majority of 20 or 200 inputs", many_inputs, 20),
        ("comparing 50 or 500 labels", many_labels, 50),
        ("200 or 2,000 rules", many_rules, 200),
    )
    for name, write, small in jobs:
        sizes = (small, 10 * small)
        for size in sizes:
            Path(f"s{size}.hx").write_text(write(size))
        for command in ("fmt", "check", "build", "predict", "explain"):
            row(f"`{command}`, {name}", *(measure(*HXC, command, f"s{n}.hx") for n in sizes))


def larger_jobs():
    print("| Spec | `build`, s | MiB | `explain`, s | MiB | `--why-not`, s | MiB |")
    print("| --- |" + " ---: |" * 6)
    for name in ("pacman", "driving", "triage", "formula", "addition15", "sudoku9"):
        explain = (*HXC, "explain", f"build/{name}")
        built = measure(*HXC, "build", SPECS / f"{name}.hx")
        row(name, built, measure(*explain), measure(*explain, "--why-not"))


def main():
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        for name in sys.argv[1:] or ("start_up", "batches", "growth", "larger_jobs"):
            globals()[name]()
            print()


if __name__ == "__main__":
    main()
