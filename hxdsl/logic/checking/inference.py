"""Type inference: each column, variable and value has a slot, and uses narrow and join slots."""

from hxdsl.errors import Diagnostic, Span
from hxdsl.logic.library.scalars import ALL_TYPES, FLOATS, INTEGERS, NUMBERS, SIGNED, STRINGS

ONLY = {kind: frozenset((kind,)) for kind in ALL_TYPES}
_FAMILIES = {
    NUMBERS: "a number",
    INTEGERS: "an integer",
    FLOATS: "a float",
    SIGNED: "a signed integer",
    SIGNED | FLOATS: "a signed number",
    STRINGS: "a string",
    NUMBERS | {"String"}: "a number or a string",
}
_DEFAULTS = ("i32", "f32", "String")


class Slot:
    """The types that are still possible. Slots that must agree share a root."""

    __slots__ = ("allowed", "cause", "parent")

    def __init__(self, allowed: frozenset[str] = ALL_TYPES, cause: Span | None = None) -> None:
        self.allowed = allowed
        self.cause = cause  # what narrowed it last
        self.parent: Slot | None = None

    def root(self) -> "Slot":
        slot = self
        while (parent := slot.parent) is not None:
            slot.parent = parent.parent or parent
            slot = parent
        return slot

    @property
    def type(self) -> str:
        allowed = self.root().allowed
        for kind in _DEFAULTS:
            if kind in allowed:
                return kind
        return min(allowed)


def _described(allowed: frozenset[str]) -> str:
    return _FAMILIES.get(allowed) or " or ".join(f"`{kind}`" for kind in sorted(allowed))


def _mismatch(span: Span, what: str, found: Slot, wanted: Slot) -> Diagnostic:
    message = f"{what} is {_described(found.allowed)}, but {_described(wanted.allowed)} is expected"
    causes = [c for c in (found.cause, wanted.cause) if c is not None and c != span]
    hints = [f"the type comes from {' and '.join(map(str, causes))}"] if causes else []
    if found.allowed | wanted.allowed <= NUMBERS:
        hints.append("`as` converts between number types")
    return Diagnostic(span, message, "; ".join(hints) or None)


class Inference:
    def __init__(self, mistakes: list[Diagnostic]) -> None:
        self._mistakes = mistakes

    def narrow(self, slot: Slot, allowed: frozenset[str], span: Span, what: str) -> None:
        """`what` has one of the `allowed` types, and stands where `slot` is expected."""
        root = slot.root()
        if root.allowed <= allowed:
            return
        if common := root.allowed & allowed:
            root.allowed, root.cause = common, span
        else:
            self._mistakes.append(_mismatch(span, what, Slot(allowed), root))

    def join(self, found: Slot, wanted: Slot, span: Span, name: str) -> None:
        found, wanted = found.root(), wanted.root()
        if found is wanted:
            return
        if not wanted.allowed <= found.allowed:
            if not (common := found.allowed & wanted.allowed):
                self._mistakes.append(_mismatch(span, f"`{name}`", found, wanted))
                return
            wanted.allowed, wanted.cause = common, found.cause
        found.parent = wanted
