"""Random programs, each written twice: in Scallop, and as Python set comprehensions.

The comprehensions try every value of every variable, and share no code with the grounder.
"""

import math
from dataclasses import dataclass
from random import Random

INPUTS = {"d": ((2,), [0, 1, 3]), "e": ((2, 2), [0, 2]), "opt": ((), [1, None])}
VALUES = range(4)  # every relation stays inside these
FIXED = {(0, 1), (1, 2), (2, 0), (3, 3)}


@dataclass
class RandomProgram:
    text: str
    strata: list  # of lists of (relation, compiled comprehension)

    def relations(self, input_rows):
        names = {"V": VALUES, "math": math, "fixed": FIXED, **input_rows}
        derived = {}
        for stratum in self.strata:
            derived |= {relation: set() for relation, _ in stratum}
            names |= derived
            size = -1
            while size != (size := sum(map(len, derived.values()))):
                for relation, comprehension in stratum:
                    derived[relation] |= eval(comprehension, names)
        return derived


def both(template, *parts):
    """One text in Scallop and one in Python, from a pair of templates and pairs of parts."""
    pair = (template, template) if isinstance(template, str) else template
    return tuple(pair[side].format(*(part[side] for part in parts)) for side in (0, 1))


def loops(variables):
    return "".join(f" for {name} in V" for name in variables) or " for _ in [0]"


def row(texts):
    return f"({''.join(f'{text}, ' for text in texts)})"


class Generator:
    def __init__(self, seed):
        self.random = Random(seed)
        self.lower = {"d": 2, "e": 3, "opt": 1, "fixed": 2}

    def atom(self, relations, variables, cover=()):
        """An atom over the variables that holds all of `cover`."""
        name = self.random.choice([n for n, arity in relations.items() if arity >= len(cover)])
        options = [*variables, *variables, "_", "0", "1", "2"]
        if variables and not cover:
            options.append(f"{variables[0]} + 1")
        arguments = [*cover, *self.random.choices(options, k=relations[name] - len(cover))]
        self.random.shuffle(arguments)
        blanks = [f"_{at}" if a == "_" else a for at, a in enumerate(arguments)]
        python = f"any({row(blanks)} in {name}{loops(a for a in blanks if a[0] == '_')})"
        return f"{name}({', '.join(arguments)})", python

    def value(self, variables):
        a, b, c = self.random.choices([*variables, *variables, "1", "2"], k=3)
        d = self.random.choice(variables)
        return self.random.choice([
            (a, a), (a, a), both(f"({a} + {b} + {c}) % 4"), both(f"({a} * 2 + {b} * {c}) % 4"),
            (f"$max({a}, {b})", f"max({a}, {b})"),
            (f"(if {d} == 0 then {c} else {b} / {d})", f"({c} if {d} == 0 else {b} // {d})"),
        ])  # fmt: skip

    def condition(self, variables):
        symbol = self.random.choice(["==", "!=", "<", ">="])
        return both(f"{{}} {symbol} {{}}", self.value(variables), self.value(variables))

    def body(self, relations, variables):
        parts = []
        while len(parts) < len(variables) or not parts:
            covered = variables[len(parts) : len(parts) + self.random.choice([1, 2])]
            parts.append(self.atom(relations, variables[: len(parts)], covered))
            if self.random.random() < 0.3:
                parts[-1] = both("({} or {})", parts[-1], self.atom(relations, [], covered))
        for _ in range(self.random.choice([0, 0, 1, 1, 2, 4])):
            parts.append(self.random.choice([self.literal, self.choice])(relations, variables))
        self.random.shuffle(parts)
        return both(" and ".join(["{}"] * len(parts)), *parts)

    def literal(self, relations, variables):
        return self.random.choice([
            both("not {}", self.atom(self.lower, variables)),
            self.atom(relations, variables),
            self.condition(variables),
        ])  # fmt: skip

    def choice(self, relations, variables):
        first, second, third = (self.literal(relations, variables) for _ in range(3))
        if self.random.random() < 0.3:
            premise = self.atom(self.lower, variables)
            return both(("({} implies {})", "(not {} or {})"), premise, second)
        return both("({} or {} or {})", first, second, third)

    def rule(self, name, arity, relations):
        variables = ["x", "y", "z"][: self.random.randint(max(1, arity), 3)]
        body = self.body(relations, variables)
        head = [both(v) if self.random.random() < 0.7 else self.value(variables) for v in variables]
        scallop, python = zip(*head[:arity], strict=True) if arity else ((), ())
        text = f"rel {name}({', '.join(scallop)}) = {body[0]}"
        return text, f"{{{row(python)}{loops(variables)} if {body[1]}}}"

    def cycle(self, name):
        step = self.atom(self.lower, [], ["y", "z"])
        text, python = self.random.choice([
            both((f"{name}(x, y), {{}}", f"(x, y) in {name} and {{}}"), step),
            (f"{name}(x, y), {name}(y, z)", f"(x, y) in {name} and (y, z) in {name}"),
            (f"{name}(y, x), {name}(y, z)", f"(y, x) in {name} and (y, z) in {name}"),
        ])  # fmt: skip
        return f"rel {name}(x, z) = {text}", f"{{(x, z){loops('xyz')} if {python}}}"

    def aggregate(self, name):
        """A rule for name(g, n), where g is a group."""
        inner, python = self.body(self.lower, ["g", "k", "v"])
        other, other_python = self.literal(self.lower, ["k", "v"])
        text, result, results = self.random.choice([
            ("n := count(k, v: {})", "n as i32", "[len(rows)]"),
            ("n := count(v: {})", "n as i32", "[len({v for k, v in rows})]"),
            ("n := sum[k](v: {})", "n", "[sum(v for k, v in rows)]"),
            ("n := sum(v: {})", "n", "[sum({v for k, v in rows})]"),
            ("n := prod[k](v: {})", "n", "[math.prod(v for k, v in rows)]"),
            ("n := min(v: {})", "n", "sorted(v for k, v in rows)[:1]"),
            ("(_, n) := max(k, v: {})", "n", "[v for k, v in rows[-1:]]"),
            ("n := argmax[k](v: {})", "n", "[k for k, v in rows if v == max(w for _, w in rows)]"),
            ("(n, _, _) := enumerate(k, v: {})", "n as i32", "range(len(rows))"),
            ("(_, n) := top<2>(k, v: {})", "n", "[v for k, v in rows[:2]]"),
            ("(i, n) := argsort[k](v: {})", "(i as i32 * 3 + n)", "[i * 3 + k for i, (k, v) in enumerate(sorted(rows, key=lambda r: -r[1]))]"),  # noqa: E501
            ("n := exists(k, v: {})", "(n ? 1 : 0)", "[int(bool(rows))]"),
            ("n := forall(k, v: {})", "(n ? 1 : 0)", "[int(not rows)]"),
        ])  # fmt: skip
        if "forall" in text:
            inner, python = f"{inner} implies {other}", f"{python} and not {other_python}"
        rows = f"[(k, v){loops('kv')} if {python}]"
        kind = self.random.choice(["implicit", "where", "none"])
        if kind == "where":
            domain = self.atom(self.lower, [], ["g"])
            inner += f" where g: {domain[0]}"
            groups = f"for g in V if {domain[1]} for rows in [{rows}]"
        elif kind == "implicit":
            groups = f"for g in V for rows in [{rows}] if rows"
        else:
            groups = f"for g in [0] for rows in [sorted({{r for g in V for r in {rows}}})]"
        scallop = (
            f"rel {name}({'0' if kind == 'none' else 'g'}, {result} % 4) = {text.format(inner)}"
        )
        return scallop, f"{{(g, n % 4) {groups} for n in {results}}}"

    def program(self):
        lines, strata = [f"rel fixed = {FIXED}"], []
        for level in range(self.random.randint(2, 4)):
            first, second = f"p{level}", f"q{level}"
            if self.random.random() < 0.4:
                own, rules = {first: 2}, [(first, self.aggregate(first))]
            else:
                own = {first: 2, second: self.random.randint(0, 2)}
                rules = [(name, self.rule(name, arity, self.lower)) for name, arity in own.items()]
                rules += [
                    (n, self.rule(n, own[n], self.lower | own))
                    for n in own
                    if self.random.random() < 0.5
                ]
                rules += [(first, self.cycle(first))] * (self.random.random() < 0.7)
            lines += [text for _, (text, _) in rules]
            strata.append([(name, compile(python, name, "eval")) for name, (_, python) in rules])
            self.lower |= own
        return RandomProgram("\n".join(lines), strata)


def random_program(seed):
    return Generator(seed).program()
