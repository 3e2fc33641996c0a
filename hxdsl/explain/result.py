"""What a model answers. Inputs, variables and labels are positions in the `Signature`."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from hxdsl.arrays import Floats
from hxdsl.bundle.instance import InputValue, Instance
from hxdsl.bundle.plan import Plan
from hxdsl.bundle.policy import Policy
from hxdsl.circuit.derivation import Derivation
from hxdsl.explain import saved, to_json
from hxdsl.explain.question import Question
from hxdsl.values import Decision, Row
from hxdsl.verifier.results import Witness


@dataclass(frozen=True, slots=True, eq=False)
class InputReason:
    """`labels`, `allowed` and `to` have one entry for each variable of the input."""

    input: int
    labels: tuple[int, ...]
    selected: bool = False
    heads: tuple[int, ...] = ()  # those of its variables, from 0, that are selected or change
    allowed: tuple[tuple[int, ...], ...] = ()  # an unselected head has all its labels
    features: tuple[int, ...] | None = None  # None without a neural step
    undecided: tuple[int, ...] = ()
    witnesses: Mapping[int, Witness] = field(default_factory=dict)  # by feature; built on look-up
    near_tie: bool = False
    lower_bound: int | None = None  # no sufficient set of features is smaller
    attributions: Floats | None = None  # SHAP's, one for each feature
    shap: Mapping[str, object] | None = None  # how they were made: method, base, seed, samples
    to: tuple[int, ...] | None = None  # why-not: the new labels
    changed: InputValue = None  # why-not: the picture or value that is read so
    seconds: float = 0.0


@dataclass(frozen=True, slots=True)
class Claim:
    """What a reason keeps true, or a why-not breaks."""

    kind: Literal["exactly", "at_least", "at_most", "about"]
    relation: str
    types: tuple[str, ...]
    rows: Decision  # what the relation holds now; with none, every kind but `about` keeps it empty
    or_none: bool = False
    fact: Row | None = None  # `about`: the row that stays as true or as false as it is

    @property
    def bound(self) -> Row | None:
        """The row that `at_least` or `at_most` is measured from."""
        if not self.rows or self.kind not in ("at_least", "at_most"):
            return None
        return min(self.rows) if self.kind == "at_least" else max(self.rows)

    @property
    def fact_holds(self) -> bool:
        return self.fact in self.rows


@dataclass(frozen=True, slots=True)
class Guarantee:
    """Each flag is true only if it was proved."""

    sufficient: bool  # why-not: the change was replayed, and does what was asked
    minimal: bool
    smallest: bool
    assumed: tuple[str, ...]
    dropped: tuple[str, ...] = ()  # assumptions that the instance's own labels break
    fewest_inputs: int = 0  # no reason, or no change, has fewer
    symbolic: bool = True  # the labels do what is claimed, whatever is known of the features


@dataclass(frozen=True, slots=True)
class Reasons:
    """Minimal symbolic reasons, as sets of variables, smallest first."""

    found: tuple[tuple[int, ...], ...]
    complete: bool  # there are no more
    in_order: bool  # none that is left out is smaller than one that is listed
    in_every: tuple[int, ...] | None  # of all the reasons, listed or not
    in_none: tuple[int, ...] | None  # either is None if the budget ran out first


@dataclass(frozen=True, slots=True)
class Change:
    """How a why-not ended.

    `replayed`: the changed inputs gave `decision` in the whole model.
    `labels_only`: no change was found within epsilon; the labels alone would give `decision`.
    `impossible`: no labels do it.  `unknown`: the search ran out of budget or time.
    """

    outcome: Literal["replayed", "labels_only", "impossible", "unknown"]
    decision: Decision | None = None
    wanted: Decision | None = None  # the decision in `Question.to`
    out_of_reach: bool = False  # `labels_only`: proved, and not merely not found


@dataclass(frozen=True, slots=True)
class Probabilities:
    """The likeliest decisions, given that the assumptions hold."""

    decisions: tuple[tuple[Decision, float], ...]
    assumed: tuple[str, ...]
    assumed_probability: float


@dataclass(frozen=True, eq=False, repr=False)
class Prediction:
    plan: Plan
    instance: Instance
    decision: Decision
    inputs: tuple[InputReason, ...]  # absent ones are left out
    probabilities: Probabilities | None = field(default=None, kw_only=True)

    def to_dict(self) -> dict[str, Any]:
        return to_json.prediction(self)

    def to_png(self, path: str | Path) -> None:
        from hxdsl.report.picture import write_png

        write_png(self, Path(path))

    def to_html(self, path: str | Path) -> None:
        from hxdsl.report.html import write_page

        write_page(self, Path(path))

    def __str__(self) -> str:
        from hxdsl.report.terminal import plain_text

        return plain_text(self)

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self.plan.output} = {to_json.rows(self.decision)}>"

    def _repr_html_(self) -> str:
        from hxdsl.report.html import notebook

        return notebook(self)


@dataclass(frozen=True, eq=False, repr=False)
class Explanation(Prediction):
    kind: Literal["abductive", "contrastive"]
    guarantee: Guarantee
    seconds: float
    claim: Claim
    policy: Policy
    question: Question
    digest: str  # of the bundle
    reasons: Reasons | None = None
    change: Change | None = None  # of a contrastive explanation
    derivations: tuple[Derivation, ...] = ()  # of each row of the decision, or of the fact
    stopped: Literal["timeout", "interrupt"] | None = None

    def to_dict(self) -> dict[str, Any]:
        return to_json.explanation(self)

    def to_saved(self) -> dict[str, Any]:
        """`to_dict()` with all that a checker needs besides the bundle."""
        return saved.content(self)

    def save(self, path: str | Path) -> None:
        saved.write(self, Path(path))
