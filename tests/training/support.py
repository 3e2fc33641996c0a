"""Small specs over points that lie in one cluster for each label."""

import json

import numpy as np

from hxdsl.network.labels import read_labels
from hxdsl.spec.loader import load_spec
from hxdsl.spec.lowering import lower
from hxdsl.training.goal import Goal
from hxdsl.training.pipeline import fit

SIZE = 12


def network(name, labels):
    layers = f"[dense(16), relu, dense({len(labels)})]"
    settings = f"input = vector({SIZE}) layers = {layers} labels = {json.dumps(labels)}"
    return f"network {name} {{ {settings} }}\n"


def points(kinds, rng):
    """A point of kind k is high in entry k."""
    kinds = np.asarray(kinds)
    return rng.uniform(0, 0.4, (*kinds.shape, SIZE)) + 0.6 * np.eye(SIZE)[kinds]


def save_points(path, labels, count=400, seed=0):
    kinds = np.arange(count) % len(labels)
    np.savez(path, x=points(kinds, np.random.default_rng(seed)), y=np.array(labels)[kinds])


def save_tasks(path, tasks):
    lines = (json.dumps(task, default=lambda array: array.tolist()) for task in tasks)
    path.write_text("\n".join(lines))


def compile_text(folder, text):
    (folder / "model.hx").write_text(text)
    spec = load_spec(folder / "model.hx")
    return spec, lower(spec)


def goal_of(spec, lowered):
    return Goal.of(lowered.program, spec)


def fit_text(folder, text, imported=None):
    return fit(*compile_text(folder, text), imported or {})


def share_right(classifier, count):
    """Of fresh points of `count` kinds."""
    kinds = np.arange(50 * count) % count
    logits = classifier.logits(points(kinds, np.random.default_rng(99)))
    return (read_labels(logits, [count])[:, 0] == kinds).mean()
