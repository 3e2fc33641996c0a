"""Whole commands, in wall time: start-up, batches, and growth with the size of the job."""

import os
import subprocess
import sys
import tempfile
import time
from contextlib import chdir
from math import nan
from pathlib import Path

from tests.benchmarks import workloads

SPECS = Path(__file__).parents[2] / "specs"
HXC = (sys.executable, "-m", "hxdsl")
REPORTS = ("--png", "a.png", "--html", "a.html", "--save", "a.json")
EVERY_ROW = ("--instances", "rows.csv")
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
    """The least wall time, and the peak memory in MiB of the largest process.

    The time is NaN where `hxc verify` does not confirm.
    """
    best = float("inf")
    for _ in range(runs):
        started = time.perf_counter()
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        process = subprocess.Popen(command, env=os.environ | environment, **quiet)
        _, status, usage = os.wait4(process.pid, 0)
        if "verify" in command and os.waitstatus_to_exitcode(status) == 1:
            return nan, usage.ru_maxrss / 1024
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
    row("`hxc init`", measure(*HXC, "init", "new"))
    row("`hxc check`", measure(*HXC, "check", SPECS / "lex6.hx", runs=3))
    row("`hxc build`", measure(*HXC, "build", SPECS / "lex6.hx", runs=2))
    explain = (*HXC, "explain", "build/lex6")
    row("`hxc predict`", measure(*HXC, "predict", "build/lex6", runs=3))
    row("`hxc explain`", measure(*explain, runs=5))
    row("`hxc explain`, given the spec", measure(*HXC, "explain", SPECS / "lex6.hx", runs=3))
    row("`hxc explain --png --html --save`", measure(*explain, *REPORTS, runs=2))
    row("`hxc verify`", measure(*HXC, "verify", "build/lex6", "a.json"))
    row("`hxc explain`, the first after an install", measure(*explain, NUMBA_CACHE_DIR="cold"))


def batches():
    print("| Instances | 1 worker, s | MiB | 2 workers, s | MiB |\n| ---: |" + " ---: |" * 4)
    measure(sys.executable, "-c", MAKE_INSTANCES)
    for count in (100, 1000):
        command = (*HXC, "explain", "build/lex6", "--json", "--instances", f"{count}.jsonl")
        row(f"{count:,}", *(measure(*command, "--workers", workers) for workers in "12"))


def every_command(workload, size):
    explain = ("explain", "build/model")
    commands = {
        "`fmt`": ("fmt", "model.hx"),
        "`check`": ("check", "model.hx"),
        "`build`": ("build", "model.hx"),
        "`predict`": ("predict", "build/model"),
        "`explain`": explain,
        "`explain --why-not`": (*explain, "--why-not"),
        "`explain --png --html --save`": (*explain, *REPORTS),
        "`verify`": ("verify", "build/model", "a.json", "--timeout", "10"),
    }
    if workload is workloads.rows:
        commands["`learn`"] = ("learn", "rows.csv", "--target", "label")
        commands["`predict --instances`"] = ("predict", "build/model", "--json", *EVERY_ROW)
    if workload is workloads.pixels:
        commands["`bench --quick`"] = ("bench", "model.hx", "--quick")
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        # Written by a child, as a child's peak memory starts from this process's.
        measure(sys.executable, workloads.__file__, workload.__name__, str(size))
        measured = {name: measure(*HXC, *command) for name, command in commands.items()}
    seconds = {
        name: f"{each[0]:.1f}".replace("nan", "unconfirmed") for name, each in measured.items()
    }
    return seconds | {"Most MiB of any": f"{max(peak for _, peak in measured.values()):,.0f}"}


def growth():
    columns = {
        workloads.title(workload): [every_command(workload, n * small) for n in (1, 10)]
        for workload, small in workloads.SMALL_SIZES.items()
    }
    workloads.print_growth("Seconds", columns)


def plain_programs():
    print("| Edges | `run`, s | MiB |\n| ---: | ---: | ---: |")
    for edges in (10_000, 100_000):
        workloads.write_graph(edges)
        row(f"{edges:,}", measure(*HXC, "run", "graph.scl", "--json"))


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
        for name in sys.argv[1:] or (
            "start_up",
            "batches",
            "larger_jobs",
            "growth",
            "plain_programs",
        ):
            globals()[name]()
            print()


if __name__ == "__main__":
    main()
