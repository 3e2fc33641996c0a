"""Small random specs, each with what it means written out in Python, on values and not labels."""

import json
import operator
import random
from dataclasses import dataclass
from itertools import product
from math import prod

import numpy as np

from hxdsl.bundle.signature import Head, Reader, Space
from hxdsl.network.layers import Dense, Network, Relu
from hxdsl.network.onnx.export import to_onnx
from tests.explain.systems import FEATURES, HIDDEN

MOST_WORLDS = 1500
CUTS, NUMBERS = [0.0, 1.0, 2.5], [0.0, 0.5, 1.0, 2.0, 2.5, 4.0]
TABLE = "job,age\n" + "cook,1\nclerk,2.5\n" * 10 + "pilot,?\n"
TESTS = {"==": operator.eq, "!=": operator.ne, "<": operator.lt, ">=": operator.ge}
TESTS |= {"<=": operator.le, ">": operator.gt}


@dataclass(frozen=True)
class Cell:
    """What one head or plain input may hold. In a world, None gives no fact."""

    name: str
    input: str
    atom: str  # with its value as `v`
    values: tuple
    constants: tuple  # that rules compare it with
    head: str | None = None


@dataclass(frozen=True, eq=False)
class Net:
    name: str
    network: Network  # as in its file
    space: Space
    sizes: tuple
    epsilon: float


class DrawnSpec:
    def __init__(self, seed):
        self.rng = rng = random.Random(seed)
        self.lines, self.rules, self.files = [], [], {"people.csv": TABLE.encode()}
        self.cells, self.nets, self.groups, self.optional = [], {}, {}, set()
        self.facts = {}  # of each relation: a function from a world to its rows
        for name in "abcd":
            if prod(len(cell.values) for cell in self.cells) < MOST_WORLDS / 50:
                rng.choice([self._read, self._read, self._choice, self._real, self._table])(name)
        rng.choice([self._truth, self._rows, self._count, self._best, self._label])()
        self.assumptions = []
        for _ in range(rng.choice([0, 0, 1, 2])):
            names = [*self.assumptions, self._either(self._condition(), self._formula())]
            if any(all(self.facts[name](world) for name in names) for world in self.worlds(())):
                self.assumptions = names

    def write(self, folder):
        epsilons = ", ".join(f"{n.name} = {n.epsilon}" for n in dict.fromkeys(self.nets.values()))
        text = [*self.lines, "rules {", *self.rules, "}", "output out"]
        text += [f"assume {', '.join(self.assumptions)}"] * bool(self.assumptions)
        text += [f"explain {{ neural = formal(epsilon = {{ {epsilons} }}) }}"] * bool(epsilons)
        for name, content in (self.files | {"drawn.hx": "\n".join(text).encode()}).items():
            (folder / name).write_bytes(content)
        return folder / "drawn.hx"

    def worlds(self, absent):
        return product(*((None,) if cell.input in absent else cell.values for cell in self.cells))

    def instance(self):
        """The value of each present input, by its name."""
        rng, given = self.rng, {}
        for group, names in self.groups.items():
            for name in names[: rng.randint(1, 2) if group in self.optional else None]:
                if net := self.nets.get(name):
                    coarse = rng.random() < 0.3  # so that logits tie
                    shares = [rng.randint(0, 2) / 2 if coarse else rng.random() for _ in "1234"]
                    low, high = net.space.low[0], net.space.high[0]
                    given[name] = low + (high - low) * np.array(shares)
                else:
                    values = next(cell.values for cell in self.cells if cell.input == name)
                    known = [value for value in values if value is not None]
                    given[name] = rng.choice(known if group in self.optional else values)
        return given

    def arguments(self, given):
        """As `predict` takes them."""
        found = {}
        for group, names in self.groups.items():
            values = [given[name] for name in names if name in given]
            if "." in names[0]:
                found[group] = dict(zip(["job", "age"], values, strict=True))
            else:
                found[group] = values if "[" in names[0] else values[0]
        return found

    def _declare(self, name, kind, heads):
        """`heads` has the values and constants of each."""
        shape = self.rng.choice(["", "", "[2]", "[..2]"])
        if prod(len(values) for values, _ in heads.values()) > 8:
            shape = ""
        self.lines.append(f"input {name}{shape}: {kind}")
        self.groups[name] = [f"{name}[0]", f"{name}[1]"] if shape else [name]
        self.optional |= {name} if ".." in shape else set()
        for at, own in enumerate(self.groups[name]):
            for head, (values, constants) in heads.items():
                atom = f"{name}{f'_{head}' * bool(head)}({f'{at}, ' * bool(shape)}v)"
                called = f"{own}.{head}" if head else own
                self.cells.append(Cell(called, own, atom, tuple(values), tuple(constants), head))

    def _read(self, name):
        rng = self.rng
        sizes = rng.choice([(2,), (3,), (4,), (2, 2), (3, 2), (3, 3)])
        labels = [tuple(rng.sample(rng.choice([range(5), "pqrst"]), size)) for size in sizes]
        heads = dict(zip(["h", "k"] if len(sizes) > 1 else [None], labels, strict=True))
        space, written = rng.choice(
            [
                (Space("vector", (4,)), "vector(4)"),
                (Space("vector", (4,), (-1.0,), (1.0,)), "vector(4, low = -1)"),
                (Space("image", (2, 2, 1)), "image(2, 2)"),
                (Space("image", (1, 2, 2)), "image(1, 2, channels = 2)"),
            ]
        )
        network = _network(np.random.default_rng(rng.getrandbits(32)), sum(sizes), space)
        reader = Reader(name, space, tuple(Head(*each) for each in heads.items()))
        self.files[f"{name}.onnx"] = to_onnx(network, reader)
        listed = ", ".join(f"{h or 'labels'} = {json.dumps(own)}" for h, own in heads.items())
        listed = f"heads = {{ {listed} }}" if len(heads) > 1 else listed
        self.lines.append(
            f'network n{name} {{ weights = "{name}.onnx", input = {written}, {listed} }}'
        )
        self._declare(name, f"n{name}", {head: (own, own) for head, own in heads.items()})
        net = Net(f"n{name}", network, space, sizes, rng.choice([0, 0.125, 0.3, 0.5, 1]))
        self.nets |= dict.fromkeys(self.groups[name], net)

    def _choice(self, name):
        values = self.rng.choice([[False, True], [3, 1, 2], ["p", "q", "r"], [7]])
        self._declare(name, json.dumps(values), {None: (values, values)})

    def _real(self, name):
        self._declare(name, "real(0, 4)", {None: ([*NUMBERS, None], CUTS)})

    def _table(self, name):
        self.lines.append(f'input {name}: table("people.csv")')
        job, age = self.groups[name] = [f"{name}.job", f"{name}.age"]
        jobs = ("cook", "clerk", "pilot", "nurse", "")
        self.cells.append(Cell(job, job, f"{name}_job(v)", jobs, ("cook", "pilot", "")))
        self.cells.append(Cell(age, age, f"{name}_age(v)", (-1.0, *NUMBERS, "?"), tuple(CUTS)))

    def _relation(self, body, holds):
        name = f"r{len(self.facts)}"
        self.rules.append(f"rel {name}() = {body}")
        self.facts[name] = lambda world: [()] * bool(holds(world))
        return name

    def _condition(self):
        at = self.rng.randrange(len(self.cells))
        cell = self.cells[at]
        constant = self.rng.choice(cell.constants)
        sign = self.rng.choice(list(TESTS)[: 2 if isinstance(constant, str | bool) else None])
        return self._relation(
            f"{cell.atom}, v {sign} {json.dumps(constant)}",
            lambda world: type(world[at]) is type(constant) and TESTS[sign](world[at], constant),
        )

    def _either(self, a, b):
        return self._relation(f"{a}() or {b}()", lambda w: self.facts[a](w) or self.facts[b](w))

    def _formula(self, depth=1):
        a, b = (self._formula(depth - 1) if depth > 1 else self._condition() for _ in "ab")
        first, second = self.facts[a], self.facts[b]
        return self.rng.choice(
            [
                lambda: self._either(a, b),
                lambda: self._relation(f"{a}(), {b}()", lambda w: first(w) and second(w)),
                lambda: self._relation(f"{a}(), not {b}()", lambda w: first(w) and not second(w)),
            ]
        )()

    def _truth(self):
        name = self._formula(2)
        self.rules.append(f"rel out() = {name}()")
        self.facts["out"], self.numeric = self.facts[name], False

    def _rows(self, relation="out"):
        names = [self.rng.choice([self._formula, self._condition])() for _ in range(4)]
        self.rules += [f"rel {relation}({row}) = {name}()" for row, name in enumerate(names)]
        self.facts[relation] = lambda w: [(at,) for at, n in enumerate(names) if self.facts[n](w)]
        self.numeric = True

    def _count(self):
        self._rows("hit")
        self.rules.append("rel out(n) = n := count(i: hit(i))")
        self.facts["out"] = lambda world: [(len(self.facts["hit"](world)),)]

    def _best(self):
        self._rows("hit")
        self.rules.append("rel out(n) = n := max(i: hit(i))")
        self.facts["out"] = lambda world: self.facts["hit"](world)[-1:]

    def _label(self):
        """Whole labels are the answers, where a condition holds."""
        whole = [at for at, cell in enumerate(self.cells) if type(cell.values[0]) is int]
        self._rows("hit")
        self.rules.append("rel out(v) = hit(v), v < 2")
        self.rules += [f"rel out(v) = {self.cells[at].atom}, not hit(3)" for at in whole]

        def rows(world):
            hit = self.facts["hit"](world)
            read = [(world[at],) for at in whole if world[at] is not None and (3,) not in hit]
            return sorted({*read, *(row for row in hit if row < (2,))})

        self.facts["out"] = rows


def _network(rng, outputs, space):
    """Its weights are eighths, which float32 holds exactly."""

    def drawn(*shape):
        return np.round(rng.normal(size=shape) * 8) / 8

    first, middle = drawn(HIDDEN, FEATURES), (space.low[0] + space.high[0]) / 2
    hidden = Dense(first, drawn(HIDDEN) / 4 - first.sum(axis=1) * middle)
    return Network(FEATURES, (hidden, Relu(), Dense(drawn(outputs, HIDDEN), np.zeros(outputs))))
