"""A checked spec: every name resolved, every default filled in, every path absolute."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Literal, TypeAlias

from hxdsl.bundle.policy import Policy
from hxdsl.bundle.signature import Reader
from hxdsl.errors import Diagnostic, Span
from hxdsl.values import Value

if TYPE_CHECKING:
    from hxdsl.induction.relations import Relations
    from hxdsl.induction.settings import Settings
    from hxdsl.reading.table import Table
    from hxdsl.spec.rules import Rules


@dataclass(frozen=True, slots=True)
class LayerSpec:
    kind: Literal["dense", "conv", "maxpool", "avgpool", "relu"]
    size: int = 0  # units of `dense`, channels of `conv`
    kernel: int = 0
    stride: int = 1  # a pool's is its kernel
    padding: int = 0


@dataclass(frozen=True, slots=True)
class NetworkSpec:
    reader: Reader
    span: Span = field(compare=False, repr=False)
    layers: tuple[LayerSpec, ...] = ()  # to train; empty with `weights`
    weights: Path | None = None
    mean: tuple[float, ...] = (0.0,)  # of `normalize`: one, or one a channel or vector entry
    std: tuple[float, ...] = (1.0,)
    threshold: float = 0.5  # the probability above which the second of two labels is read


@dataclass(frozen=True, slots=True)
class Choice:
    labels: tuple[Value, ...]


@dataclass(frozen=True, slots=True)
class Real:
    low: float
    high: float


@dataclass(frozen=True, slots=True)
class Columns:
    """A table, and the relations of those columns that are inputs."""

    path: Path
    table: "Table" = field(compare=False, repr=False)
    ignored: tuple[str, ...]
    categorical: tuple[str, ...]
    relations: "dict[str, Relations]" = field(default_factory=dict)  # by column


InputKind: TypeAlias = Reader | Choice | Real | Columns


@dataclass(frozen=True, slots=True)
class InputSpec:
    name: str
    span: Span = field(compare=False, repr=False)
    kind: InputKind
    shape: tuple[int, ...] = ()
    up_to: bool = False


@dataclass(frozen=True, slots=True)
class LearnSpec:
    relation: str
    span: Span = field(compare=False, repr=False)
    input: str
    table: "Table" = field(compare=False, repr=False)
    settings: "Settings"


@dataclass(frozen=True, slots=True)
class DataSource:
    kind: Literal["mnist", "idx", "folders", "npz", "python", "csv", "jsonl"]
    span: Span = field(compare=False, repr=False)
    paths: tuple[Path, ...] = ()
    function: str | None = None  # of `python`


@dataclass(frozen=True, slots=True)
class Data:
    examples: dict[str, DataSource] = field(default_factory=dict)  # by network
    tasks: DataSource | None = None


@dataclass(frozen=True, slots=True)
class Train:
    """None leaves the choice to the trainer."""

    epochs: int | None = None
    batch: int | None = None
    rate: float | None = None
    seed: int = 0
    device: str = "cpu"
    compact: bool = False
    supervise: float = 0.0
    engine: Literal["builtin", "scallopy"] = "builtin"


@dataclass(frozen=True, slots=True)
class Spec:
    name: str
    networks: dict[str, NetworkSpec]
    output: str
    tolerance: float
    assumptions: tuple[str, ...]
    data: Data
    test: Data  # the `test { … }` block: the user's own held-out set, if any
    train: Train
    policy: Policy
    inputs: tuple[InputSpec, ...]
    learns: tuple[LearnSpec, ...]
    rules: "Rules" = field(compare=False, repr=False)
    files: tuple[Path, ...]  # every file or folder that the spec names, and the rules' imports
    fingerprint: str  # of the spec's own text, but for comments, layout and the `explain` block
    warnings: tuple[Diagnostic, ...] = field(default=(), compare=False, repr=False)
