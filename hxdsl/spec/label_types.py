"""Labels and indices as values of the types that the rules declare for them."""

from hxdsl.values import Value

FLOATS = frozenset(("f32", "f64"))
_BITS = {"8": 8, "16": 16, "32": 32, "64": 64, "128": 128, "size": 64}
_INTEGERS = {f"u{name}": range(2**bits) for name, bits in _BITS.items()} | {
    f"i{name}": range(-(2 ** (bits - 1)), 2 ** (bits - 1)) for name, bits in _BITS.items()
}
NUMERIC = FLOATS | _INTEGERS.keys()


def fits(value: Value, type_name: str) -> bool:
    if isinstance(value, bool):
        return type_name == "bool"
    if isinstance(value, str):
        return type_name in ("String", "&str", "Symbol") or (
            type_name == "char" and len(value) == 1
        )
    return type_name in FLOATS or (isinstance(value, int) and value in _INTEGERS.get(type_name, ()))


def as_type(value: Value, type_name: str) -> Value:
    return float(value) if type_name in FLOATS else value
