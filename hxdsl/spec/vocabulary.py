"""Every block, setting and word of a spec, with what it takes. The checker and editors read it."""

from hxdsl.spec.forms import Form, OneOf, Option, Parameter
from hxdsl.spec.kinds import (
    ByName,
    Flag,
    Labels,
    ListOf,
    Location,
    Number,
    Plain,
    Text,
    Whole,
    Word,
)


def _form(name: str, about: str, *parameters: Parameter) -> Form:
    return Form(name, about, parameters)


def _option(name: str, about: str, **words: str) -> Parameter:
    forms = tuple(Form(word, meaning) for word, meaning in words.items())
    return Parameter(name, Option(f"`{name}` value", forms), f"{about} Default: `{forms[0].name}`.")


def _size(name: str, about: str) -> Parameter:
    return Parameter(name, Whole(), about, required=True)


def _file(name: str, about: str) -> Parameter:
    return Parameter(name, Location(), about, required=True)


_NUMBERS = ListOf(Number(), or_one=True)
_COLUMNS = ListOf(Text(), or_one=True)

_IMAGE = _form(
    "image",
    "A picture, with values from 0 to 1.",
    _size("height", "Rows of pixels."),
    _size("width", "Columns of pixels."),
    Parameter("channels", Whole(), "1 for grey, 3 for colour. Default: 1."),
)
_VECTOR = _form(
    "vector",
    "A list of numbers.",
    _size("n", "How many numbers."),
    Parameter("low", _NUMBERS, "The least value, of all entries or of each. Default: 0."),
    Parameter("high", _NUMBERS, "The greatest value, of all entries or of each. Default: 1."),
)
_SQUARE = _size("k", "The side of a square.")
_LAYERS = (
    _form("dense", "A fully connected layer; flattening is implied.", _size("n", "Units.")),
    _form(
        "conv",
        "A convolution with a square kernel.",
        _size("channels", "Channels that come out."),
        _size("kernel", "The side of the kernel."),
        Parameter("stride", Whole(), "The step between windows. Default: 1."),
        Parameter("padding", Whole(0), "Zeros added on each side. Default: 0."),
    ),
    _form("maxpool", "The largest value of each square.", _SQUARE),
    _form("avgpool", "The mean of each square.", _SQUARE),
    _form("relu", "Turns negative values into 0."),
)
NETWORK = _form(
    "network",
    "A classifier: `layers` to train, or `weights` that were trained elsewhere.",
    Parameter(
        "input", OneOf("input", (_IMAGE, _VECTOR)), "What it reads. Default: `image(28, 28)`."
    ),
    Parameter(
        "layers",
        ListOf(OneOf("layer", _LAYERS)),
        "The last gives a value for each label. Default: one hidden layer of 32.",
    ),
    Parameter("labels", Labels(2), "One for each output, in order. Default: 0, 1, …"),
    Parameter("heads", ByName(Labels(2)), "Several labels of one input, in place of `labels`."),
    Parameter("weights", Location(), "An ONNX classifier, used as it is."),
    Parameter("normalize", ListOf(_NUMBERS), "`(mean, std)` that its data loader applied."),
    Parameter(
        "threshold",
        Number(0, 1, closed=False),
        "The probability above which the second of two labels is read. Default: 0.5.",
    ),
)

_REAL = _form(
    "real",
    "A number that may be missing. The rules may only compare it with constants.",
    Parameter("low", Number(), "The least value. Default: no bound."),
    Parameter("high", Number(), "The greatest value. Default: no bound."),
)
_TABLE = _form(
    "table",
    "An input for each column of a table.",
    _file("file", "CSV, TSV, Parquet or xlsx."),
    Parameter("ignore", _COLUMNS, "Columns that are no inputs."),
    Parameter("categorical", _COLUMNS, "Columns whose numbers are only names."),
)
PLAIN_INPUT = OneOf("kind of input", (_REAL, _TABLE))

_RATIO = Parameter("ratio", Number(0, 1), "Exceptions allowed for each covered row. Default: 0.5.")
_TAIL = Parameter("tail", Number(0), "The least share, or count, of rows that a rule covers.")
_METHODS = (
    _form("auto", "FOLD-SE, tuned on a validation split."),
    _form("fold_se", "FOLD-SE as published.", _RATIO, _TAIL),
    _form("fold_rpp", "FOLD-R++ as published.", _RATIO),
)
LEARN = _form(
    "learn",
    "A relation whose rules are learned from a table's rows.",
    Parameter("from", Word(), "The table input. Default: the only one."),
    Parameter("target", Text(), "The column to predict. Default: the last."),
    Parameter("positive", Plain(), "The value for which the relation holds. Default: all values."),
    Parameter("ignore", _COLUMNS, "Columns that these rules may not use."),
    Parameter("method", OneOf("method", _METHODS), "The learner. Default: `auto`."),
)

OUTPUT = _form(
    "output",
    "The relation that is the decision.",
    Parameter("tolerance", Number(0), "How far a numeric answer may be off. Default: 0."),
)

_PYTHON = _form(
    "python",
    "What a function returns. Building runs it; checking does not.",
    _file("file", "A Python file."),
    Parameter("function", Text(), "The function's name.", required=True),
)
EXAMPLES = OneOf(
    "source of examples",
    (
        _form("mnist", "5,000 handwritten digits."),
        _form(
            "idx", "IDX files.", _file("images", "The pictures."), _file("labels", "The labels.")
        ),
        _form(
            "folders",
            "A folder for each label.",
            Parameter("dir", Location(folder=True), "The folder that holds them.", required=True),
        ),
        _form("npz", "Arrays of inputs and labels.", _file("file", "A NumPy archive.")),
        _PYTHON,
    ),
)
TASKS = Parameter(
    "tasks",
    OneOf(
        "source of tasks",
        (
            _form("csv", "A task in each row.", _file("file", "A table.")),
            _form("jsonl", "A task on each line.", _file("file", "A JSON Lines file.")),
            _PYTHON,
        ),
    ),
    "Whole tasks, with their answers.",
)
DATA = _form("data", "Labelled examples for each network, or whole `tasks`.", TASKS)
TEST = _form("test", "A test set of your own, written like `data`.", TASKS)

TRAIN = _form(
    "train",
    "How the networks are trained.",
    Parameter("epochs", Whole(), "Passes over the tasks. Default: until it stops improving."),
    Parameter("batch", Whole(), "Tasks in a step. Default: chosen by the trainer."),
    Parameter(
        "rate", Number(0, closed=False), "The learning rate. Default: chosen by the trainer."
    ),
    Parameter("seed", Whole(0, 2**32 - 1), "The same seed gives the same model. Default: 0."),
    Parameter("device", Word(), 'A torch device, such as `"cuda"`. Default: `"cpu"`.'),
    Parameter("compact", Flag(), "Train for small explanations. Default: `false`."),
    Parameter("supervise", Number(0), "The weight of a loss on known labels. Default: 0."),
    _option(
        "engine",
        "What computes the probability of an answer.",
        builtin="Exact probabilities from a decision diagram.",
        scallopy="Scallop's own Python binding.",
    ),
)

_FORMAL = _form(
    "formal",
    "Features that are proved to keep the label.",
    Parameter(
        "epsilon",
        ByName(Number(0), or_one=True),
        "How far a free value may move: one number, or `{ network = number }`. Default: 1.",
    ),
    _option(
        "order",
        "The order in which features are freed.",
        auto="Whatever gives the smallest sets.",
        paper="Dark features far from the centre first.",
        raster="By index.",
    ),
    _option("engine", "The verifier.", builtin="Our own verifier.", marabou="Marabou."),
    Parameter("timeout", Number(0, closed=False), "Seconds for an instance. Default: no limit."),
)
_NEURAL = (
    _FORMAL,
    _form("shap", "SHAP attributions, which prove nothing."),
    _form("none", "The symbolic reason alone."),
)
_OR_NONE = Parameter("or_none", Flag(), "Also accept an empty relation. Default: `false`.")
_CLAIMS = (
    _form("exactly", "The output relation stays as it is."),
    _form("at_least", "It keeps some value, and none below its present least one.", _OR_NONE),
    _form("at_most", "It keeps some value, and none above its present greatest one.", _OR_NONE),
)
EXPLAIN = _form(
    "explain",
    "How decisions are explained. An edit here retrains nothing.",
    _option(
        "symbolic",
        "Which inputs are selected.",
        smallest="The fewest inputs that force the decision.",
        minimal="Inputs that force the decision, with none to spare.",
        fewest_pixels="The reason with the fewest features in total.",
    ),
    Parameter("neural", OneOf("method", _NEURAL), "How features are chosen. Default: `formal`."),
    Parameter("claim", OneOf("claim", _CLAIMS), "What is explained. Default: `exactly`."),
    _option(
        "scope",
        "Which labels a selected input may take.",
        system="Any that keep the claim.",
        input="Only its present one.",
    ),
)

STATEMENTS = {
    form.name: form
    for form in (
        NETWORK,
        _form("input", "Inputs that a network reads, or that are given as plain values."),
        LEARN,
        _form("rules", 'Scallop rules, in braces or `from "file.scl"`.'),
        OUTPUT,
        _form("assume", "Relations without arguments that hold for every input worth considering."),
        DATA,
        TEST,
        TRAIN,
        EXPLAIN,
    )
}
