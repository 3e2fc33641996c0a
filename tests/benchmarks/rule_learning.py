"""The rule learners beside foldrpp, XGBoost, a decision tree and RIPPER, in CPU time.

    python -m tests.benchmarks.rule_learning FOLDER [accuracy|speed|scale|classes ...]

FOLDER holds the tables, and an index.json that gives each one's label, positive and kinds of
column. The peers are the packages foldrpp, xgboost and wittgenstein.
"""

import json
import multiprocessing
import resource
import signal
import sys
import time
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from hxdsl.induction.learner import learn, load_kernels
from hxdsl.induction.scoring import score
from hxdsl.induction.settings import Settings
from hxdsl.reading.table import from_frame
from hxdsl.reading.table_file import read_frame

RIPPER_SECONDS = 30


@dataclass(frozen=True)
class Task:
    frame: pd.DataFrame  # every cell is text
    label: str
    positive: str | None = None
    categorical: tuple[str, ...] = ()

    def split(self, fold):
        held = np.arange(len(self.frame)) % 5 == fold
        return ~held, held

    def table(self, rows):
        return from_frame(rows, "table", dict.fromkeys((*self.categorical, self.label), False))

    def features(self):
        """Typed columns, made outside the peers' timed fits."""
        return pd.DataFrame(
            {
                name: cells if name in self.categorical else pd.to_numeric(cells, errors="coerce")
                for name, cells in self.frame.drop(columns=self.label).items()
            }
        )

    def answers(self):
        labels = self.frame[self.label]
        return pd.factorize(labels)[0] if self.positive is None else labels == self.positive


def timed(function, *arguments):
    start = time.process_time()
    return function(*arguments), time.process_time() - start


def ours(method):
    def run(task, training, held):
        settings = Settings(task.label, task.positive, method=method)
        rows = task.frame[training]
        learned, seconds = timed(lambda: learn(task.table(rows), settings))
        scores = score(learned, task.table(task.frame), np.flatnonzero(held))
        return scores.accuracy, len(learned.tests), seconds

    return run


def foldrpp(task, training, held):
    from foldrpp import Foldrpp

    numeric = [name for name in task.frame if name not in (task.label, *task.categorical)]
    model = Foldrpp(list(task.categorical), numeric, task.label, task.positive)
    with TemporaryDirectory() as folder:
        task.frame.to_csv(f"{folder}/t.csv", index=False)
        rows = np.array(model.load_data(f"{folder}/t.csv"))
    _, seconds = timed(model.fit, list(rows[training]))
    accuracy = np.mean([model.classify(row) == row["label"] for row in rows[held]])
    model.asp()
    return accuracy, sum(len(body) for _, body, _ in model.flat_rules), seconds


def on_dummies(make, size):
    def run(task, training, held):
        x, y = pd.get_dummies(task.features()).to_numpy(float), np.asarray(task.answers(), int)
        model, seconds = timed(make().fit, x[training], y[training])
        return model.score(x[held], y[held]), size(model), seconds

    return run


def xgboost(*arguments):
    from xgboost import XGBClassifier

    def splits(model):
        return sum(tree.count("yes=") for tree in model.get_booster().get_dump())

    return on_dummies(lambda: XGBClassifier(n_jobs=1), splits)(*arguments)


def tree(*arguments):
    from sklearn.tree import DecisionTreeClassifier

    run = on_dummies(lambda: DecisionTreeClassifier(random_state=0), lambda m: m.get_n_leaves() - 1)
    return run(*arguments)


def ripper(task, training, held):
    from wittgenstein import RIPPER

    def give_up(*_):
        raise TimeoutError

    x, y = task.features().astype(dict.fromkeys(task.categorical, object)), task.answers()
    model = RIPPER(random_state=0)
    signal.signal(signal.SIGPROF, give_up)
    signal.setitimer(signal.ITIMER_PROF, RIPPER_SECONDS)
    try:
        _, seconds = timed(lambda: model.fit(x[training], y[training], pos_class=True))
    except TimeoutError:
        return None
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
    return np.mean(model.predict(x[held]) == y[held]), model.ruleset_.count_conds(), seconds


def indexed_tasks(folder):
    tasks = {}
    for file, entry in json.loads((folder / "index.json").read_text()).items():
        name = file.split(".")[0].removesuffix("_train").removesuffix("_test")
        frame = read_frame(folder / file).drop(columns=entry["ignored"])
        if name in tasks:
            frame = pd.concat([tasks[name].frame, frame], ignore_index=True)
        positive = entry["positive"] or entry["one_vs_rest_positive"]
        tasks[name] = Task(frame, entry["label"], positive, tuple(entry["categorical"]))
    return tasks


def five_folds(learner, task):
    return np.mean([learner(task, *task.split(fold)) for fold in range(5)], axis=0)


def print_row(*cells):
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def print_header(*cells):
    print()
    print_row(*cells)
    print_row(*["---"] * len(cells))


def accuracy(folder):
    learners = {method: ours(method) for method in ("auto", "fold_se", "fold_rpp")}
    learners |= {"foldrpp": foldrpp, "XGBoost": xgboost, "Tree": tree}
    print_header("Table", "Rows", *learners)
    results = []
    for name, task in indexed_tasks(folder).items():
        results.append([five_folds(learner, task) for learner in learners.values()])
        print_row(name, f"{len(task.frame):,}", *(f"{a:.3f} / {n:,.0f}" for a, n, _ in results[-1]))
    print_row("Mean", "", *(f"{a:.3f} / {n:,.1f}" for a, n, _ in np.mean(results, axis=0)))


def speed(folder):
    learners = {"foldrpp": foldrpp} | {m: ours(m) for m in ("fold_rpp", "fold_se", "auto")}
    learners |= {"XGBoost": xgboost, "Tree": tree, "RIPPER": ripper}
    tasks = indexed_tasks(folder)
    print_header("Table", "Learner", "Accuracy", "Tests", "Seconds", "Faster than foldrpp")
    for name in ("adult", "credit_card", "krkp"):
        task, base = tasks[name], None
        for title, learner in learners.items():
            result = learner(task, *task.split(0))
            if result is None:
                print_row(name, title, "", "", f"stopped at {RIPPER_SECONDS}", "")
                continue
            right, size, seconds = result
            base = base or seconds
            ratio = f"{base / seconds:.1f}x"
            print_row(name, title, f"{right:.3f}", f"{size:,}", f"{seconds:.3f}", ratio)


def _write_large(path, rows):
    """20 columns of decimals and 10 of words. A rule gives the label, wrongly in a tenth."""
    rng = np.random.default_rng(0)
    words = np.array(["red", "green", "blue", "grey", "?"])
    frame = pd.DataFrame({f"n{i}": rng.normal(size=rows).round(4) for i in range(20)})
    for i in range(10):
        frame[f"w{i}"] = pd.Categorical.from_codes(rng.integers(0, 5, rows), words)
    rule = (frame.n0 > 0.3) & (frame.w0 != "red") | (frame.n1 + frame.n2 > 1.5)
    frame.assign(y=rule ^ (rng.random(rows) < 0.1)).to_csv(path, index=False)


def _learn_large(path):
    load_kernels()
    frame, reading = timed(read_frame, path)
    table, coding = timed(from_frame, frame, "table", {"y": False})
    fits = [
        timed(learn, table, Settings("y", method=m))[1] for m in ("auto", "fold_se", "fold_rpp")
    ]
    return reading, coding, *fits, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20


def scale(_):
    print_header("Rows", "Reading", "Coding", "auto", "fold_se", "fold_rpp", "Peak GiB")
    for rows in (100_000, 1_000_000):
        context = multiprocessing.get_context("spawn")
        with TemporaryDirectory() as folder, context.Pool(1, maxtasksperchild=1) as pool:
            pool.apply(_write_large, (Path(folder, "t.csv"), rows))
            figures = pool.apply(_learn_large, (Path(folder, "t.csv"),))
        print_row(f"{rows:,}", *(f"{figure:.2f}" for figure in figures))


def classes(folder):
    from sklearn.datasets import load_digits, load_iris

    indexed = indexed_tasks(folder)
    tasks = {name: replace(indexed[name], positive=None) for name in ("anneal", "ecoli", "wine")}
    for name, load in (("iris", load_iris), ("8x8 digits", load_digits)):
        tasks[name] = Task(load(as_frame=True).frame.astype(str), "target")
    digits = pd.DataFrame(np.random.default_rng(0).integers(0, 10, (2000, 6)), columns=[*"abcdef"])
    for name, frame in {
        "a + b": digits[["a", "b"]].assign(y=digits.a + digits.b),
        "a * b, 4 idle columns": digits.assign(y=digits.a * digits.b),
        "(a + b) mod 10, 4 idle columns": digits.assign(y=(digits.a + digits.b) % 10),
    }.items():
        tasks[name] = Task(frame.astype(str), "y")
    learners = {method: ours(method) for method in ("auto", "fold_se", "fold_rpp")} | {"Tree": tree}
    print_header("Table", "Classes", *learners)
    for name, task in tasks.items():
        results = (five_folds(learner, task) for learner in learners.values())
        count = task.frame[task.label].nunique()
        print_row(name, count, *(f"{a:.3f} / {n:,.0f}" for a, n, _ in results))


def main():
    parts = {part.__name__: part for part in (accuracy, speed, scale, classes)}
    load_kernels()
    with threadpool_limits(1):
        for name in sys.argv[2:] or parts:
            parts[name](Path(sys.argv[1]))


if __name__ == "__main__":
    main()
