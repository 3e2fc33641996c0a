"""How soon a real client hears from `hxc lsp`, and how `check` and `fmt` grow with the spec."""

import asyncio
import time
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import psutil

from hxdsl.errors import Source
from hxdsl.spec.loader import check_source
from hxdsl.syntax.formatter import format_source
from tests.editor.client import connected

REPEATS = 20


def spec_of(lines):
    """A tenth of the lines declare networks and inputs. The rest are rules, one a line."""
    count = lines // 60
    text = [
        f"network n{i} {{  // réseau 😀\n  input  = image(28, 28)\n"
        f"  layers = [dense(16), relu, dense(10)]\n  labels = 0..9\n}}\ninput x{i}[4]: n{i}"
        for i in range(count)
    ]
    rules = lines - 6 * count - 4
    text += ["rules {", "  rel r0(a) = x0(0, a)"]
    text += [f"  rel r{i + 1}(a + b) = r{i}(a), x{i % count}(1, b), a < {i}" for i in range(rules)]
    return "\n".join([*text, "}", f"output r{rules}"])


def cpu_milliseconds(work, *arguments):
    start = time.process_time()
    work(*arguments)
    return 1000 * (time.process_time() - start)


async def round_trips(uri, text):
    """The CPU time of server and client together, for one request of each kind."""
    line = text.count("\n") - 2 + REPEATS  # the last rule, once the lines have moved
    async with connected() as editor:
        (server,) = psutil.Process().children()
        await editor.write(uri, text)
        requests = {
            "Errors after an edit": lambda i: editor.write(uri, text.replace("< 99", f"< {i}")),
            "With a syntax error": lambda _: editor.write(uri, text.replace("a < 99", "")),
            "With every line moved": lambda i: editor.write(uri, "\n" * (i + 1) + text),
            "Opening another file": lambda i: editor.write(f"{uri}{i}.hx", text),
            "Hover": lambda _: editor.hover(uri, line, 7),
            "Go to definition": lambda _: editor.definition(uri, line, 22),
            "Completion": lambda _: editor.completions(uri, line, 22),
        }
        for name, request in requests.items():
            start = sum(server.cpu_times()[:2]) + time.process_time()
            for i in range(REPEATS):
                answer = await request(i)
            spent = sum(server.cpu_times()[:2]) + time.process_time() - start
            assert answer or name.startswith(("Errors", "With", "Opening"))
            print(f"| {name} | {1000 * spent / REPEATS:.0f} |")


def main():
    print("| Request, on 500 lines | Mean ms |\n| --- | --- |")
    with TemporaryDirectory() as folder:
        asyncio.run(round_trips(Path(folder, "long.hx").as_uri(), spec_of(500)))
    print("\n| Lines | Check, ms | Format, ms |\n| --- | --- | --- |")
    for lines in (500, 5000):
        source = Source("long.hx", spec_of(lines))
        times = (
            median(cpu_milliseconds(work, source) for _ in range(3))
            for work in (check_source, format_source)
        )
        print(f"| {source.text.count(chr(10)) + 1:,} | {' | '.join(f'{t:.0f}' for t in times)} |")


if __name__ == "__main__":
    main()
