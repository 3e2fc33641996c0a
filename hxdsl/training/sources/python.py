"""Runs the function that a `python(file, function)` source names."""

import os
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from importlib import invalidate_caches
from pathlib import Path
from types import ModuleType
from typing import Any

from hxdsl.errors import HxError, did_you_mean
from hxdsl.reading.archives import reading


@contextmanager
def called(path: Path, function: str) -> Iterator[Any]:
    """What the function returns. A generator runs inside the block, so its faults are told too."""
    with reading(path, "Python"):
        code = path.read_bytes()
    module = ModuleType(f"hxdsl_data_{path.stem}")
    module.__file__ = str(path)
    sys.modules[module.__name__] = module  # dataclasses look their module up
    sys.path.insert(0, str(path.parent))
    invalidate_caches()
    before = set(sys.modules)
    try:
        with redirect_stdout(sys.stderr):  # standard output is for results
            exec(compile(code, path, "exec"), vars(module))
            if not callable(getattr(module, function, None)):
                names = [name for name, value in vars(module).items() if callable(value)]
                hint = did_you_mean(function, names)
                raise HxError(f"{path}: has no function `{function}`{f'; {hint}' if hint else ''}")
            yield _call(getattr(module, function), f"{path}: `{function}`")
    except SyntaxError as error:
        raise HxError(f"{error.filename}:{error.lineno}: SyntaxError: {error.msg}") from None
    except HxError:
        raise
    except (Exception, SystemExit) as error:
        frames = [f for f in traceback.extract_tb(error.__traceback__) if f.filename == str(path)]
        if not frames:
            raise
        raise _failure(f"{path}:{frames[-1].lineno}", error) from error
    finally:
        sys.path.remove(str(path.parent))
        _forget(sys.modules.keys() - before, path.parent)


def _forget(modules: set[str], folder: Path) -> None:
    """Else the next build in this process would run an old helper, or another project's."""
    for name in modules:
        file, top = (
            getattr(sys.modules[name], "__dict__", {}).get("__file__"),
            name.partition(".")[0],
        )
        if top in modules and str(file).startswith(
            (f"{folder / top}.py", f"{folder / top}{os.sep}")
        ):
            del sys.modules[name]


def _call(function: Any, name: str) -> Any:
    try:
        return function()
    except TypeError as error:
        if error.__traceback__ and error.__traceback__.tb_next is None:
            raise HxError(f"{name} must take no arguments") from None
        raise


def items(returned: Any, name: str) -> Iterator[Any]:
    """The items of what a function returned. Code in any file may run to make them."""
    if hasattr(returned, "columns") and hasattr(returned, "to_dict"):
        returned = returned.astype(object).where(returned.notna(), None).to_dict("records")
    elif not hasattr(returned, "__iter__") and hasattr(returned, "__len__"):
        returned = map(returned.__getitem__, range(len(returned)))  # a torch Dataset
    try:
        iterator = iter(returned)
    except TypeError:
        raise HxError(f"{name} returned {returned!r:.60}, which holds no data") from None
    try:
        yield from iterator
    except Exception as error:
        frames = traceback.extract_tb(error.__traceback__)[1:]
        frames = [frame for frame in frames if frame.filename == frames[0].filename]
        place = f"{frames[-1].filename}:{frames[-1].lineno}" if frames else name
        raise _failure(place, error) from error


def _failure(place: str, error: BaseException) -> HxError:
    return HxError(f"{place}: {type(error).__name__}: {error}")
