"""`$hash` and the identity of entities, bit for bit as Scallop computes them."""

import struct
from collections.abc import Iterable
from functools import lru_cache
from typing import Any

from hxdsl.logic.library.scalars import FLOATS, WIDTHS
from hxdsl.values import Row

_WORD = (1 << 64) - 1


def _sip_round(a: int, b: int, c: int, d: int) -> tuple[int, int, int, int]:
    a, c = a + b & _WORD, c + d & _WORD
    b, d = (b << 13 & _WORD | b >> 51) ^ a, (d << 16 & _WORD | d >> 48) ^ c
    a, c = (a << 32 | a >> 32) + d & _WORD, c + b & _WORD
    b, d = (b << 17 & _WORD | b >> 47) ^ c, (d << 21 & _WORD | d >> 43) ^ a
    return a, b, c << 32 & _WORD | c >> 32, d


def _siphash13(message: bytes) -> int:
    """Rust's `DefaultHasher`: SipHash-1-3 under the zero key."""
    a, b, c, d = struct.unpack(">4Q", b"somepseudorandomlygeneratedbytes")
    padded = message + bytes(7 - len(message) % 8) + bytes([len(message) % 256])
    for (word,) in struct.iter_unpack("<Q", padded):
        a, b, c, d = _sip_round(a, b, c, d ^ word)
        a ^= word
    a, b, c, d = _sip_round(*_sip_round(*_sip_round(a, b, c ^ 0xFF, d)))
    return a ^ b ^ c ^ d


def _encoded(value: Any, kind: str) -> bytes:
    if kind in WIDTHS:
        return int.to_bytes(value % (1 << WIDTHS[kind]), WIDTHS[kind] // 8, "little")
    if kind in FLOATS:
        return struct.pack("<f" if kind == "f32" else "<d", value)
    if kind == "Entity":
        return _encoded("entity", "String") + _encoded(value, "u64")
    if kind == "char":
        return _encoded(ord(value), "u32")
    return bytes([value]) if kind == "bool" else str.encode(value) + b"\xff"


def _hash(first: bytes, values: Row, kinds: Iterable[str]) -> int:
    return _siphash13(first + b"".join(map(_encoded, values, kinds)))


def hash_values(values: Row, kinds: tuple[str, ...]) -> int:
    return _hash(_encoded(len(values), "usize"), values, kinds)


@lru_cache(maxsize=1 << 16)
def entity(constructor: str, values: Row, kinds: tuple[str, ...]) -> int:
    return _hash(_encoded(constructor, "String"), values, kinds)
