"""The rules run by real Scallop, through scallopy: as a training engine, and as a model."""

import warnings
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor

from hxdsl.arrays import Floats
from hxdsl.bundle.signature import Signature
from hxdsl.circuit.program import InputFact
from hxdsl.errors import HxError
from hxdsl.network.layers import Classifier, Network
from hxdsl.training.goal import Goal
from hxdsl.training.modules.scores import leaf_scores
from hxdsl.training.modules.torch_network import TorchNetwork
from hxdsl.values import Decision, Row

_PROOFS = 3
_SLACK = 1e-6  # scallopy's results are float32


class ScallopRules(torch.nn.Module):
    """Leaf scores (batch, leaves) -> the probability of each output row and assumption."""

    def __init__(self, goal: Goal, text: str, facts: Iterable[InputFact]) -> None:
        super().__init__()
        try:
            import scallopy
        except ImportError:
            raise HxError(
                "scallopy is not installed. It is on no package index: build it from Scallop's "
                "source (github.com/scallop-lang/scallop), or keep `engine = builtin`"
            ) from None
        self._sizes = list(goal.program.circuit.sizes)
        self._facts: dict[str, list[tuple[int, InputFact]]] = {}  # by relation, each with its leaf
        for fact in facts:
            leaf = goal.program.circuit.leaf(fact.variable, fact.label) // 2 - 1
            self._facts.setdefault(fact.relation, []).append((leaf, fact))
        self._outputs = {
            goal.output: [_as_held(row, goal.relation.types) for row in goal.relation.facts]
        }
        self._outputs |= {name: [()] for name in goal.assumptions}
        self.scallop = scallopy.Module(
            program=text,
            provenance="difftopkproofs",
            k=_PROOFS,
            dispatch="serial",
            output_mappings=self._outputs,
        )

    def forward(self, scores: Tensor) -> Tensor:
        p = torch.cat(
            [own.softmax(dim=1) for own in torch.split(scores, self._sizes, dim=1)], 1
        ).float()
        listed: dict[str, list[Any]] = {relation: [] for relation in self._facts}
        exclusive: dict[str, list[Any]] = {relation: [] for relation in self._facts}
        for tags, possible in zip(p, (scores > -torch.inf).tolist(), strict=True):
            each = tags.unbind()
            for relation, facts in self._facts.items():
                held = [(leaf, fact) for leaf, fact in facts if possible[leaf]]
                listed[relation].append([(each[leaf], fact.row) for leaf, fact in held])
                exclusive[relation].append(_alternatives([fact.variable for _, fact in held]))
        try:
            with warnings.catch_warnings():  # scallopy reads each tag with `float`
                warnings.filterwarnings("ignore", "Converting a tensor with requires_grad")
                result = self.scallop(disjunctions=exclusive, **listed)
        except (KeyboardInterrupt, SystemExit):
            raise
        except BaseException as error:  # a panic in Rust is no `Exception`
            raise HxError(f"scallopy failed on these rules: {error}") from None
        results = result if isinstance(result, dict) else dict.fromkeys(self._outputs, result)
        return torch.cat([results[name] for name in self._outputs], dim=1)


def _as_held(row: Row, types: Sequence[str]) -> Row:
    """scallopy finds a row by equality, and gives an f32 with all its digits."""
    pairs = zip(row, types, strict=True)
    return tuple(float(np.float32(value)) if kind == "f32" else value for value, kind in pairs)


def _alternatives(variables: Sequence[int]) -> list[list[int]]:
    """The positions of each variable's facts. Only lists keep several relations exclusive."""
    positions: dict[int, list[int]] = {}
    for position, variable in enumerate(variables):
        positions.setdefault(variable, []).append(position)
    return list(positions.values())


class ScallopEngine:
    """Scallop gives each row's own probability, so the rows of an answer count as independent."""

    def __init__(self, goal: Goal, text: str, facts: Iterable[InputFact]) -> None:
        self._goal, self._rules = goal, ScallopRules(goal, text, facts)

    def of_answers(
        self, scores: Floats, answers: Sequence[Decision], *, gradient: bool = True
    ) -> tuple[Floats, Floats]:
        leaves = torch.tensor(scores, requires_grad=True)
        p = self._rules(leaves).double()
        rows = len(self._goal.relation.facts)
        wanted = torch.zeros_like(p)
        wanted[:, rows:] = 1
        for sample, answer in enumerate(answers):
            for row in answer:
                wanted[sample, list(self._goal.near(row))] = 1
        log_p = (torch.where(wanted > 0, p, 1 - p).clamp(min=0) + _SLACK).log().sum(dim=1)
        (slopes,) = torch.autograd.grad(log_p.sum(), leaves, allow_unused=True)
        return log_p.numpy(force=True), np.zeros_like(scores) if slopes is None else slopes.numpy()


class ScallopModel(torch.nn.Module):
    """Trained networks in front of a `scallopy.Module`. It can be trained further.

    Takes a batch for each `input` statement: a tensor (batch, *shape, height, width, channels) or
    (batch, *shape, n) for a network, and a list of values for a plain input. Gives (batch, rows).
    """

    def __init__(
        self,
        signature: Signature,
        goal: Goal,
        networks: Mapping[str, Classifier],
        text: str,
        facts: Iterable[InputFact],
    ) -> None:
        super().__init__()
        self.signature, self.rows = signature, list(goal.relation.facts)
        self.rules = ScallopRules(goal, text, facts)
        self.networks = torch.nn.ModuleDict()
        for name, network in networks.items():
            if not isinstance(network, Network):
                raise HxError(f"`{name}` has an operator that only onnxruntime can run")
            self.networks[name] = TorchNetwork(network)

    def forward(self, /, **inputs: Any) -> Tensor:
        for group in self.signature.groups:
            name = self.signature.inputs[group.inputs[0]].network
            if name is not None and group.name in inputs:
                given, size = (
                    torch.as_tensor(inputs[group.name]),
                    self.signature.readers[name].space.size,
                )
                logits = self.networks[name](given.reshape(-1, size).float())
                inputs[group.name] = logits.reshape(len(given), -1, logits.shape[1])
        scores = leaf_scores(self.signature, inputs, logits=True)
        probabilities: Tensor = self.rules(scores)
        return probabilities[:, : len(self.rows)]
