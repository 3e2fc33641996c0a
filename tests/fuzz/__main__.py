"""Fuzz one reader of users' text or files with atheris: `python -m tests.fuzz TARGET`.

A target is a module in `targets/` with `seeds()`, which gives sound inputs as bytes, and
`attempt(data, folder)`, which may raise `HxError` and nothing else. It imports hxdsl at its top or
in those functions. Inputs that fail go to `build/fuzz/TARGET/`; once mended, they move to
`found/TARGET/`, where `test_targets.py` replays them.
"""

import argparse
import os
import signal
import tempfile
import time
import traceback
from importlib import import_module
from pathlib import Path

import atheris

ROOT = Path(__file__).parents[2]
PATIENCE = 20  # seconds of CPU time, within which any input must be read or refused


class TooSlow(BaseException):
    pass


def give_up(number, frame):
    raise TooSlow


def numba_modules():
    """Numba cannot compile instrumented bytecode."""
    return [
        ".".join(path.relative_to(ROOT).with_suffix("").parts)
        for path in (ROOT / "hxdsl").rglob("*.py")
        if path.parent.name == "verifier" or "hxdsl.jit" in path.read_text()
    ]


class Run:
    """Goes on after a failure, and keeps one input for each place that fails."""

    def __init__(self, name, seconds, scratch):
        from hxdsl.errors import HxError

        self.name, self.scratch, self.refusal = name, scratch, HxError
        self.target = import_module(f"tests.fuzz.targets.{name}")
        self.folder = ROOT / "build" / "fuzz" / name
        self.corpus = self.folder / "corpus"
        self.corpus.mkdir(parents=True, exist_ok=True)
        for number, seed in enumerate(self.target.seeds()):
            (self.corpus / f"seed-{number}").write_bytes(seed)
        self.tried, self.accepted, self.failures = 0, 0, set()
        self.seconds, self.started = seconds, time.process_time()

    def __call__(self, data):
        if time.process_time() - self.started > self.seconds:
            self.finish()
        self.tried += 1
        signal.setitimer(signal.ITIMER_PROF, PATIENCE)
        try:
            self.target.attempt(data, self.scratch)
            self.accepted += 1
        except self.refusal as error:
            str(error)
        except (Exception, TooSlow) as error:
            self.keep(data, error)
        finally:
            signal.setitimer(signal.ITIMER_PROF, 0)

    def keep(self, data, error):
        frames = traceback.extract_tb(error.__traceback__)
        last = next((f for f in reversed(frames) if "hxdsl" in Path(f.filename).parts), frames[-1])
        place = f"{type(error).__name__}-{Path(last.filename).stem}-{last.lineno}"
        if place not in self.failures:
            self.failures.add(place)
            (self.folder / place).write_bytes(data)
            print(place, *traceback.format_exception(error, limit=-6), sep="\n", flush=True)

    def finish(self):
        counts = f"{self.tried:,} | {self.accepted:,} | {len(self.failures)}"
        print(f"| `{self.name}` | {self.seconds / 60:g} | {counts} |", flush=True)
        os._exit(bool(self.failures))  # libFuzzer can only be told a wall time


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("target")
    parser.add_argument("--minutes", type=float, default=10, help="of CPU time")
    given, flags = parser.parse_known_args()
    signal.signal(signal.SIGPROF, give_up)
    with (
        tempfile.TemporaryDirectory() as scratch,
        atheris.instrument_imports(include=["hxdsl"], exclude=numba_modules()),
    ):
        run = Run(given.target, 60 * given.minutes, Path(scratch))
        defaults = ["-verbosity=0", "-rss_limit_mb=4096", f"-artifact_prefix={run.folder}/"]
        if (words := Path(__file__).parent / "targets" / f"{given.target}.dict").exists():
            defaults.append(f"-dict={words}")
        atheris.Setup(["fuzz", *defaults, *flags, str(run.corpus)], run)
        atheris.Fuzz()


main()
