"""What the user asks of one instance."""

from dataclasses import dataclass, field
from typing import Literal

from hxdsl.errors import HxError
from hxdsl.values import Decision


@dataclass(frozen=True, slots=True)
class Question:
    about: str | None = None  # one fact, as typed: 'action("stop")'
    why_not: bool = False
    to: Decision | str | None = None  # why not this decision: its rows, or their JSON
    reasons: int | Literal["all"] | None = None  # also list the minimal symbolic reasons
    derivation: bool = True  # add the tree of rules behind the decision
    lower_bound: bool = True  # add a bound on the size of any sufficient set of features
    tree: bool = field(default=False, repr=False)  # print that tree, however long; no new result

    def __post_init__(self) -> None:
        if self.about is not None and self.to is not None:
            raise HxError("`about` names a fact and `to` a whole decision; give one of them")
        if self.reasons is None:
            return
        if self.contrastive:
            raise HxError("`reasons` lists reasons why, so it cannot go with `why_not` or `to`")
        if self.reasons != "all" and not (isinstance(self.reasons, int) and self.reasons > 0):
            raise HxError(f"`reasons` must be a positive number or `all`, not {self.reasons!r}")

    @property
    def contrastive(self) -> bool:
        return self.why_not or self.to is not None
