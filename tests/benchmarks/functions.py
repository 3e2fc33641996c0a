"""Each public function, in CPU milliseconds, on each workload at two sizes."""

import sys
import tempfile
import time
from contextlib import chdir
from functools import partial

import pandas as pd
import torch
from threadpoolctl import threadpool_limits

import hxdsl
from tests.benchmarks import workloads


def batch_for(model, size=64):
    signature = model.plan.signature
    (group,) = signature.groups
    if group.kind == "table":
        return pd.read_csv("rows.csv", nrows=size)
    if group.kind == "network":
        return torch.rand(size, *group.shape, 2).softmax(-1).requires_grad_()
    return [list(model.example(0).values)] * size


class Stopwatch:
    def __init__(self):
        self.milliseconds = {}

    def __call__(self, name, function, *arguments, **keywords):
        started = time.process_time()
        try:
            result = function(*arguments, **keywords)
        except hxdsl.HxError as error:
            print(error, file=sys.stderr)
            self.milliseconds[name] = "refused"
            return None
        self.milliseconds[name] = f"{1000 * (time.process_time() - started):,.0f}"
        return result


def step(layer, batch):
    probabilities = layer(x=batch)
    if probabilities.requires_grad:
        probabilities.sum().backward()


def call_everything(timed):
    timed("`build`", hxdsl.build, "model.hx")
    model = timed("`load`", hxdsl.load, "build/model")
    example = timed("`example`", model.example, 0)
    timed("`predict`", model.predict, example)
    timed("`predict`, probabilities", model.predict, example, probabilities=5)
    explain = partial(model.explain, example, workers=1)
    why = timed("`explain`", explain)
    timed("`explain`, why not", explain, why_not=True)
    timed("`explain`, five reasons", explain, reasons=5)
    if model.plan.networks:
        timed("`explain`, SHAP", explain, neural="shap")
    timed("`to_dict`", why.to_dict)
    timed("`str`", str, why)
    timed("`to_png`", why.to_png, "why.png")
    timed("`to_html`", why.to_html, "why.html")
    timed("`save`", why.save, "why.json")
    layer, batch = timed("`hxdsl.rules`", hxdsl.rules, "model.hx"), batch_for(model)
    timed("The rules on a first batch of 64", step, layer, batch)
    timed("The rules on the next", step, layer, batch)
    if isinstance(batch, pd.DataFrame):
        table, classifier = pd.read_csv("rows.csv"), hxdsl.FoldClassifier(positive="yes")
        timed("`FoldClassifier.fit`", classifier.fit, table, table.pop("label"))
        timed("`FoldClassifier.predict`", classifier.predict, table)


def milliseconds(workload, size):
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        workloads.write(workload, size)
        call_everything(timed := Stopwatch())
    return timed.milliseconds


def main():
    columns = {}
    for workload, small in workloads.chosen(sys.argv[1:]).items():
        milliseconds(workload, small)  # loads the libraries and kernels
        columns[workloads.title(workload)] = [milliseconds(workload, n * small) for n in (1, 10)]
    workloads.print_growth("Call", columns)


if __name__ == "__main__":
    torch.set_num_threads(1)
    with threadpool_limits(1):
        main()
