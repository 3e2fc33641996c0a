"""Samples a second through the rules, forward and backward, beside scallopy's `difftopkproofs`."""

import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import scallopy
import torch

from hxdsl.spec.loader import load_spec
from hxdsl.spec.lowering import lower
from hxdsl.training.goal import Goal
from hxdsl.training.modules.rules_layer import RulesLayer

SPECS = Path(__file__).parents[2] / "specs"
BATCH = 64
SECONDS = 1.0


def sum_of(count, folder):
    total = " + ".join(f"d{i}" for i in range(count))
    atoms = ", ".join(f"digit({i}, d{i})" for i in range(count))
    path = folder / f"sum{count}.hx"
    path.write_text(
        "network reader { input = image(28, 28) labels = 0..9 }\n"
        f"input digit[{count}]: reader\nrules {{ rel total({total}) = {atoms} }}\noutput total"
    )
    return path


def arrivals(folder):
    """Pacman without its `min` and assumptions, with which scallopy did not finish a batch."""
    text = (SPECS / "pacman.hx").read_text()
    path = folder / "arrivals.hx"
    path.write_text(text[: text.index("rel length")] + "}\noutput arrival")
    return path


def compiled(path):
    spec = load_spec(path)
    lowered = lower(spec)
    return lowered, Goal.of(lowered.program, spec)


def speed(loss_of, logits, first):
    """`loss_of` takes probabilities. The `first` batch, which compiles, is not timed."""

    def step(batch):
        loss_of(batch.clone().requires_grad_().softmax(dim=-1)).backward()

    step(first)
    steps, started = 0, time.process_time()
    while time.process_time() - started < SECONDS:
        step(logits)
        steps += 1
    return steps * len(logits) / (time.process_time() - started)


def peer(lowered, goal, group):
    """One tensor for all inputs, with exclusive labels: scallopy's quickest form."""
    rows = [fact.row for fact in lowered.program.inputs]
    size = len(lowered.signature.variables[0].labels)
    mapping = [rows[start : start + size] for start in range(0, len(rows), size)]
    module = scallopy.Module(
        program=lowered.scallop,
        provenance="difftopkproofs",
        k=3,
        dispatch="serial",
        input_mappings={group: scallopy.InputMapping(mapping, disjunctive_dim=1)},
        output_relation=goal.output,
        output_mapping=list(goal.relation.facts),
    )
    return lambda p: module(**{group: p})


def measure(path, peers_path):
    lowered, goal = compiled(path)
    layer, group = RulesLayer(lowered.signature, goal), lowered.signature.groups[0].name
    sizes = goal.program.circuit.sizes
    rng = np.random.default_rng(0)
    logits = torch.tensor(rng.normal(size=(BATCH, len(sizes), sizes[0]))).float()
    likely = layer(**{group: logits.softmax(dim=-1)}).double().numpy()
    if layer.rows == [()]:
        answers = torch.tensor(rng.random(BATCH) < likely[:, 0])
    else:
        answers = torch.tensor([layer.rows[rng.choice(np.flatnonzero(p))][0] for p in likely])
    scallop = peer(*compiled(peers_path), group)
    return (
        speed(lambda p: layer.loss(answers, **{group: p}), logits, logits),
        speed(lambda p: layer(**{group: p}).square().sum(), logits, logits),
        speed(lambda p: scallop(p).square().sum(), logits, logits[:1]),
    )


def main():
    torch.set_num_threads(1)
    print("| Rules | The answer | All rows | scallopy | Ratio: answer | Ratio: all rows |")
    print("| --- | --- | --- | --- | --- | --- |")
    with TemporaryDirectory() as folder:
        paths = [sum_of(count, Path(folder)) for count in (2, 4)]
        for path in paths + [SPECS / f"{name}.hx" for name in ("lex6", "regexp1_6", "pacman")]:
            peers_path = arrivals(Path(folder)) if path.stem == "pacman" else path
            answer, rows, theirs = measure(path, peers_path)
            print(
                f"| {path.stem} | {answer:,.0f} | {rows:,.0f} | {theirs:,.1f} "
                f"| {answer / theirs:,.0f}x | {rows / theirs:,.0f}x |",
                flush=True,
            )


if __name__ == "__main__":
    main()
