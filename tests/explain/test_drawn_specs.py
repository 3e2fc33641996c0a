"""From a spec's text to the saved JSON, with random options, against brute force on values.

`HXDSL_DRAWN_SPECS=2000` tries more of them.
"""

import json
import os
from itertools import combinations, count, product

import numpy as np
import pytest

import hxdsl
from hxdsl.explain import to_json
from hxdsl.reading.labels import label_of, plain_value
from hxdsl.verifier.query import Stop
from tests.audit.saving import audited
from tests.explain.drawn_specs import DrawnSpec
from tests.explain.systems import MARGIN, can_read

QUESTIONS = 8
SLACK = 1e-5  # the MILP cannot tell a gap this small from a tie


@pytest.mark.parametrize("seed", range(int(os.environ.get("HXDSL_DRAWN_SPECS", "24"))))
def test_all_that_an_explanation_says_is_true(seed, tmp_path, monkeypatch):
    spec = DrawnSpec(seed)
    model = hxdsl.build(spec.write(tmp_path), tmp_path / "bundle")
    for _ in range(QUESTIONS):
        given, options = spec.instance(), draw_options(spec)
        print(given, options)
        with monkeypatch.context() as patch:
            if spec.rng.random() < 0.25:  # a timeout, at a moment that repeats
                looks, last = count(), spec.rng.randrange(8) ** 2
                patch.setattr(Stop, "due", lambda _, looks=looks, last=last: next(looks) >= last)
            result = model.explain(spec.arguments(given), **options)
        saved = json.loads(json.dumps(result.to_saved(), allow_nan=False))
        (WhyNot if "why_not" in options else Why)(spec, model, given, options, saved).check()
        checked = audited(model.bundle, saved, tmp_path)
        assert checked.verdict == "confirmed", checked.findings
        assert str(result)


def draw_options(spec):
    rng = spec.rng
    options = {
        "scope": rng.choice(["system", "system", "input"]),
        "neural": rng.choice(["formal"] * 5 + ["none"]),
        "order": rng.choice(["auto", "paper", "raster"]),
        "workers": rng.choice([1, 1, 3]),
    }
    ways = ["smallest", "minimal", "fewest_pixels"]
    options["symbolic"] = rng.choice(ways[: 2 + (options["neural"] == "formal")])
    if spec.numeric:
        options["claim"] = rng.choice(["exactly", "at_least", "at_most"])
        options["or_none"] = options["claim"] != "exactly" and rng.random() < 0.5
    if rng.random() < 0.2:
        name = rng.choice(list(spec.facts))
        columns = name == "hit" or (name == "out" and spec.numeric)
        options["about"] = f"{name}({rng.randrange(4) if columns else ''})"
    if rng.random() < 0.4:
        options["why_not"] = True
        if "about" not in options and rng.random() < 0.5:
            options["to"] = json.dumps(spec.facts["out"](rng.choice(list(spec.worlds(())))))
    elif rng.random() < 0.5:
        options["reasons"] = rng.choice(["all", 1, 2])
    return options


class Truth:
    """A world has a value for each cell."""

    def __init__(self, spec, model, given, options, saved):
        self.spec, self.given, self.options, self.saved = spec, given, options, saved
        self.guarantee, self.finished = saved["guarantee"], "stopped" not in saved
        self.variables = model.plan.signature.variables
        self.entries = {entry["name"]: entry for entry in saved["inputs"]}
        self.selected = [name for name, entry in self.entries.items() if entry["selected"]]
        self.now = self.world_of(given)
        self.free = [at for at, cell in enumerate(spec.cells) if cell.input in given]
        assumed = [name for name in spec.assumptions if spec.facts[name](self.now)]
        absent = {cell.input for cell in spec.cells} - given.keys()
        self.worlds = [w for w in spec.worlds(absent) if all(spec.facts[n](w) for n in assumed)]
        self.broken = list(filter(self.breaks, self.worlds))
        assert list(self.entries) == list(given)
        assert saved["decision"] == self.decision(self.now)
        assert self.guarantee["assumed"] == assumed
        assert {*assumed, *self.guarantee["dropped"]} == set(spec.assumptions)
        for at in self.free:
            assert self.stated(at, "label") == self.label(at, self.now[at])

    def cells_of(self, name):
        return [at for at, cell in enumerate(self.spec.cells) if cell.input == name]

    def world_of(self, given):
        world = [given.get(cell.input) for cell in self.spec.cells]
        for name in given.keys() & self.spec.nets.keys():
            net = self.spec.nets[name]
            first, _, last = net.network.layers
            logits = last.weight @ np.maximum(first.weight @ given[name] + first.bias, 0)
            heads = np.split(logits, np.cumsum(net.sizes)[:-1])
            for at, head in zip(self.cells_of(name), heads, strict=True):
                world[at] = self.spec.cells[at].values[head.argmax()]
        return tuple(world)

    def decision(self, world):
        return [list(row) for row in self.spec.facts["out"](world)]

    def breaks(self, world):
        if "to" in self.options:
            return self.decision(world) == json.loads(self.options["to"])
        if "about" in self.options:
            name, value = self.options["about"].removesuffix(")").split("(")
            row, facts = tuple(map(int, value)), self.spec.facts[name]
            return (row in facts(world)) != (row in facts(self.now))
        rows, now, claim = self.decision(world), self.decision(self.now), self.options.get("claim")
        if claim in (None, "exactly") or not now:
            return rows != now
        if not rows:
            return not self.options["or_none"]
        return min(rows) < min(now) if claim == "at_least" else max(rows) > max(now)

    def label(self, at, value):
        """As the JSON gives it."""
        variable = self.variables[at]
        return to_json.label(variable.labels[label_of(variable, plain_value(variable, value))])

    def stated(self, at, key):
        cell = self.spec.cells[at]
        stated = self.entries[cell.input][key]
        return stated.get(cell.head) if cell.head else stated

    def features(self, name):
        return set(range(self.spec.nets[name].space.features))

    def box_of(self, name, free):
        net, point = self.spec.nets[name], self.given[name]
        moves = np.isin(range(net.space.features), list(free)).repeat(net.space.channels)
        ends = (point + way * net.epsilon * moves for way in (-1, 1))
        return [np.clip(end, net.space.low, net.space.high) for end in ends]

    def can_read(self, name, free, values, margin):
        """Whether some of an input's cells can come within the margin of these values."""
        net, own = self.spec.nets[name], self.cells_of(name)
        target = {own.index(at): self.spec.cells[at].values.index(v) for at, v in values.items()}
        return can_read(net.network, net.sizes, *self.box_of(name, free), target, margin)


class Why(Truth):
    def check(self):
        guarantee, cells = self.guarantee, self.spec.cells
        box = {
            at: {value for value in cells[at].values if self.label(at, value) in allowed}
            for at in self.free
            if cells[at].input in self.selected and (allowed := self.stated(at, "allowed"))
        }
        assert guarantee["sufficient"] and self.safe(box)
        assert all(self.now[at] in values for at, values in box.items())
        reasons = self.reasons()
        least = min(map(self.cost, reasons))
        assert guarantee["fewest_inputs"] <= least[0]
        assert not guarantee["minimal"] or frozenset(box) in reasons
        assert not guarantee["smallest"] or self.cost(box) == least
        if self.finished:
            assert guarantee["minimal"]
            assert guarantee["smallest"] or self.options["symbolic"] != "smallest"
        if self.options["neural"] == "formal":
            for name in self.spec.nets.keys() & self.selected:
                self.check_features(name, box)
        if "reasons" in self.options:
            self.check_list(reasons)

    def safe(self, box):
        def seen(worlds):
            return {tuple(world[at] for at in box) for world in worlds}

        wanted = set(product(*box.values()))
        return wanted <= seen(self.worlds) and wanted.isdisjoint(seen(self.broken))

    def reasons(self):
        changes = {frozenset(a for a in self.free if w[a] != self.now[a]) for w in self.broken}
        found = []
        for size in range(len(self.free) + 1):
            for fixed in map(frozenset, combinations(self.free, size)):
                if not any(each <= fixed for each in found) and all(fixed & c for c in changes):
                    found.append(fixed)
        return found

    def cost(self, cells):
        return len({self.spec.cells[at].input for at in cells}), len(cells)

    def reached(self, name, fixed, box):
        free = self.features(name) - set(fixed)
        return {
            at: {
                v for v in self.spec.cells[at].values if self.can_read(name, free, {at: v}, MARGIN)
            }
            for at in box.keys() & self.cells_of(name)
        }

    def check_features(self, name, box):
        entry = self.entries[name]
        features = set(entry["features"])
        if entry.get("near_tie"):
            assert features == self.features(name)
            return

        def keeps(fixed):
            return all(values <= box[at] for at, values in self.reached(name, fixed, box).items())

        assert features == self.features(name) or keeps(features)
        if bound := entry.get("lower_bound"):
            assert bound <= len(features)
            assert not any(map(keeps, combinations(self.features(name), bound - 1)))
        if not self.guarantee["minimal"]:
            return
        narrow = {at: box[at] if self.is_read(at) else {self.now[at]} for at in box}
        for feature in features:
            wider = narrow | self.reached(name, features - {feature}, box)
            assert not self.safe(wider) if self.options["scope"] == "system" else wider != narrow

    def is_read(self, at):
        return self.spec.cells[at].input in self.spec.nets

    def check_list(self, reasons):
        listed, places = self.saved["reasons"], [cell.name for cell in self.spec.cells]
        found = [frozenset(map(places.index, names)) for names in listed["found"]]
        assert len(set(found)) == len(found) and set(found) <= set(reasons)
        assert not listed["complete"] or len(found) == len(reasons)
        if listed["in_order"]:
            assert list(map(self.cost, found)) == sorted(map(self.cost, reasons))[: len(found)]
        expected = {
            "in_every": frozenset.intersection(*reasons),
            "in_none": set(self.free).difference(*reasons),
        }
        for key, cells in expected.items():
            assert listed[key] in (None, [places[at] for at in sorted(cells)])
        if self.finished:
            wanted = self.options["reasons"]
            assert len(found) == len(reasons[: None if wanted == "all" else wanted])


class WhyNot(Truth):
    def check(self):
        change, guarantee = self.saved["change"], self.guarantee
        outcome, formal = change["outcome"], self.options["neural"] == "formal"
        assert guarantee["sufficient"] == (outcome == "replayed")
        if outcome in ("impossible", "unknown"):
            assert not self.broken if outcome == "impossible" else not self.finished
            return
        within = self.within_reach() if formal else self.broken
        assert not (change["out_of_reach"] and within)
        rivals = within if outcome == "replayed" else self.broken
        fewest = min((len(self.changed(world)) for world in rivals), default=len(self.selected))
        assert guarantee["fewest_inputs"] <= fewest
        assert not guarantee["smallest"] or len(self.selected) <= fewest
        moved = {name: self.entries[name].get("to_value") for name in self.selected}
        world = list(self.world_of(self.given | moved) if outcome == "replayed" else self.now)
        for at in (at for name in self.selected for at in self.cells_of(name)):
            cell, to = self.spec.cells[at], self.stated(at, "to")
            assert outcome != "replayed" or self.label(at, world[at]) == to
            world[at] = next(value for value in cell.values if self.label(at, value) == to)
        assert tuple(world) in self.broken and self.decision(world) == change["decision"]
        for name in self.spec.nets.keys() & self.selected if outcome == "replayed" else ():
            self.check_move(name, np.array(moved[name]), world)

    def changed(self, world):
        return {self.spec.cells[at].input for at in self.free if world[at] != self.now[at]}

    def within_reach(self):
        known = {}

        def reaches(name, world):
            values = {at: world[at] for at in self.cells_of(name)}
            if (key := tuple(values.items())) not in known:
                known[key] = self.can_read(name, self.features(name), values, -SLACK)
            return known[key]

        nets = self.spec.nets.keys()
        return [w for w in self.broken if all(reaches(name, w) for name in nets & self.changed(w))]

    def check_move(self, name, point, world):
        features = set(self.entries[name]["features"])
        low, high = self.box_of(name, features)
        assert ((low <= point) & (point <= high)).all()
        values = {at: world[at] for at in self.cells_of(name)}
        for feature in features if self.guarantee["minimal"] else ():
            assert not self.can_read(name, features - {feature}, values, -SLACK)
