"""What the user may say about learning."""

import math
from dataclasses import dataclass
from typing import Literal, TypeAlias, get_args

from hxdsl.errors import HxError

Method: TypeAlias = Literal["auto", "fold_se", "fold_rpp"]
METHODS: tuple[Method, ...] = get_args(Method)
DEFAULT_RATIO = 0.5
DEFAULT_TAIL = 0.005


@dataclass(frozen=True, slots=True)
class Settings:
    target: str
    positive: str | None = None  # None learns every label of the target
    ignore: tuple[str, ...] = ()
    method: Method = "auto"
    ratio: float | None = None  # exceptions that a rule may leave, for each row that it covers
    tail: float | None = None  # the least rows that a rule covers: a share below 1, else a count

    def __post_init__(self) -> None:
        if self.method not in METHODS:
            raise HxError(f"method must be one of {', '.join(METHODS)}, not {self.method!r}")
        if self.ratio is not None and not 0 <= self.ratio <= 1:
            raise HxError(f"ratio must lie between 0 and 1, not {self.ratio}")
        if self.tail is not None and not 0 <= self.tail < math.inf:
            raise HxError(f"tail must be a share or a count of rows, not {self.tail}")
        if self.tail is not None and self.method != "fold_se":
            raise HxError("only the method fold_se takes a tail")
        if self.ratio is not None and self.method == "auto":
            raise HxError("only the methods fold_se and fold_rpp take a ratio")
