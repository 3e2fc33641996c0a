"""Specs, as `hxc check` reads them."""

from pathlib import Path

from hxdsl.errors import Source
from hxdsl.spec.loader import check_source

SPECS = Path(__file__).parents[3] / "specs"


def seeds():
    return [path.read_bytes() for path in sorted(SPECS.glob("*.hx"))]


def attempt(data, folder):
    check_source(Source(str(SPECS / "fuzzed.hx"), data.decode(errors="replace")))
