"""A ground program in one file. It may come from a stranger, so every position is checked."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import astuple
from itertools import accumulate, pairwise
from pathlib import Path
from typing import Any

import numpy as np

from hxdsl import limits
from hxdsl.arrays import Ints32
from hxdsl.circuit.circuit import Circuit
from hxdsl.circuit.program import GroundProgram, Relation
from hxdsl.circuit.trace import Role, RuleText, Trace
from hxdsl.errors import HxError
from hxdsl.reading.archives import load_archive

FILE = "rules.npz"
_TRACE_ARRAYS = ("wires", "roles", "body_starts", "body_rules", "premise_starts", "premises")
_DAMAGE = (ValueError, TypeError, LookupError, AttributeError, RecursionError, OverflowError)


def _encoded(data: object) -> bytes:
    return json.dumps(data, separators=(",", ":")).encode()


def write_program(program: GroundProgram, folder: Path) -> None:
    circuit, relations, trace = program.circuit, program.relations, program.trace
    texts = [_encoded(list(relation.facts)) for relation in relations.values()]
    index = {
        "sizes": list(map(int, circuit.sizes)),
        "types": {name: relation.types for name, relation in relations.items()},
        "inputs": program.input_relations,
        "rules": trace and [astuple(rule) for rule in trace.rules],
        "captions": trace and trace.captions,
        "texts": trace and trace.texts,
    }
    integers: dict[str, Any] = {
        "starts": circuit.starts,
        "operands": circuit.operands,
        "text_starts": list(accumulate(map(len, texts), initial=0)),
        "row_starts": list(accumulate((len(r.facts) for r in relations.values()), initial=0)),
        "row_wires": [wire for relation in relations.values() for wire in relation.facts.values()],
    }
    if trace:
        integers |= {name: getattr(trace, name) for name in _TRACE_ARRAYS}
        integers["row_facts"] = np.concatenate([[], *(trace.numbers[name] for name in relations)])
    arrays: dict[str, Any] = {name: np.asarray(data, np.int32) for name, data in integers.items()}
    arrays["index"] = np.frombuffer(_encoded(index), np.uint8)
    arrays["text"] = np.frombuffer(b"".join(texts), np.uint8)
    np.savez(folder / FILE, **arrays)


def _damaged(path: Path) -> HxError:
    return HxError(f"{path}: the bundle is damaged: its rules do not fit together; build it again")


def _require(holds: object) -> None:
    if not holds:
        raise ValueError


def _below(values: Ints32, end: int | Ints32) -> Ints32:
    _require(values.dtype == np.int32 and values.ndim == 1)
    _require(((values >= 0) & (values < end)).all())
    return values


def _starts(values: Ints32, total: int, count: int | None = None) -> Ints32:
    """Where each of `count` runs starts, and last where all end."""
    _below(values, total + 1)
    _require(values[0] == 0 and values[-1] == total and (np.diff(values) >= 0).all())
    _require(count in (None, len(values) - 1))
    return values


def read_program(folder: Path) -> GroundProgram:
    path = folder / FILE
    arrays = load_archive(path, limits.GROUND_STEPS)
    try:
        index = json.loads(arrays["index"].tobytes())
        circuit = _circuit(tuple(index["sizes"]), arrays["starts"], arrays["operands"])
        relations = _StoredRelations(path, index["types"], arrays, circuit)
        _require(set(index["inputs"]) <= relations.keys())
        trace = None if index["rules"] is None else _trace(index, arrays, circuit)
    except _DAMAGE:
        raise _damaged(path) from None
    return GroundProgram(circuit, relations, tuple(index["inputs"]), trace)


def _circuit(sizes: tuple[int, ...], starts: Ints32, operands: Ints32) -> Circuit:
    _require(all(type(size) is int and size > 0 for size in sizes))
    circuit = Circuit(sizes, _starts(starts, len(operands)), operands)
    _require(circuit.nodes < 2**30)
    gates = np.arange(circuit.first_gate, circuit.nodes, dtype=np.int32)
    _below(operands, 2 * np.repeat(gates, np.diff(starts)))
    return circuit


def _trace(index: Any, arrays: dict[str, Any], circuit: Circuit) -> Trace:
    rules = [RuleText(str(file), int(line), str(text)) for file, line, text in index["rules"]]
    wires, roles, body_starts, body_rules, premise_starts, premises = map(
        arrays.__getitem__, _TRACE_ARRAYS
    )
    facts = len(_below(wires, 2 * circuit.nodes))
    _require(len(_below(roles, len(Role))) == facts)
    _starts(body_starts, len(_below(body_rules, len(rules))), facts)
    _starts(premise_starts, len(_below(premises, 2 * facts)), len(body_rules))
    captions = list(map(str, index["captions"]))
    _require(len(captions) == np.count_nonzero(roles == Role.RESULT))
    named = _below(arrays["row_facts"], facts)
    _require(np.array_equal(wires[named], arrays["row_wires"]))
    runs = pairwise(arrays["row_starts"].tolist())
    numbers = {name: named[a:b] for name, (a, b) in zip(index["types"], runs, strict=True)}
    texts = {int(fact): str(text) for fact, text in index.get("texts", {}).items()}
    return Trace(rules, numbers, captions, texts, *map(arrays.__getitem__, _TRACE_ARRAYS))


def _class_of(kind: str) -> type:
    if kind in ("String", "&str", "Symbol", "char"):
        return str
    return bool if kind == "bool" else float if kind in ("f32", "f64") else int


class _StoredRelations(Mapping[str, Relation]):
    def __init__(self, path: Path, types: Any, arrays: dict[str, Any], circuit: Circuit) -> None:
        self._path = path
        self._types = {name: tuple(map(str, kinds)) for name, kinds in types.items()}
        self._positions = {name: position for position, name in enumerate(types)}
        self._text = arrays["text"].tobytes()
        self._wires = _below(arrays["row_wires"], 2 * circuit.nodes)
        self._text_starts = _starts(arrays["text_starts"], len(self._text), len(types))
        self._row_starts = _starts(arrays["row_starts"], len(self._wires), len(types))
        self._decoded: dict[str, Relation] = {}

    def __iter__(self) -> Iterator[str]:
        return iter(self._types)

    def __len__(self) -> int:
        return len(self._types)

    def __contains__(self, name: object) -> bool:
        return name in self._types

    def __getitem__(self, name: str) -> Relation:
        if name not in self._decoded:
            position = self._positions[name]
            try:
                self._decoded[name] = self._decode(position, self._types[name])
            except _DAMAGE:
                raise _damaged(self._path) from None
        return self._decoded[name]

    def _decode(self, position: int, types: tuple[str, ...]) -> Relation:
        text = self._text[slice(*self._text_starts[position : position + 2])]
        wires = self._wires[slice(*self._row_starts[position : position + 2])].tolist()
        facts = dict(zip(map(tuple, json.loads(text)), wires, strict=True))
        _require(len(facts) == len(wires))
        _require({tuple(map(type, row)) for row in facts} <= {tuple(map(_class_of, types))})
        return Relation(types, facts)
