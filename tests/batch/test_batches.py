import csv
import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from tests.project import LABELS, results, write_instances

BATCH = ("explain", "build/game", "--instances", "many.jsonl")


def test_results_keep_their_order_and_a_bad_instance_fails_alone(game, hxc):
    write_instances(game / "many.jsonl", 40, broken={5})
    one, two = (hxc(*BATCH, "--json", "--workers", workers) for workers in (1, 2))
    assert (one.returncode, two.returncode) == (2, 2)
    found = results(one.stdout)
    assert found == results(two.stdout)
    assert found[5].keys() == {"format", "error"}
    lines = Path("many.jsonl").read_text().splitlines()
    expected = [[[json.loads(line)["answer"]]] for line in lines]
    assert [each["decision"] for each in found[:5] + found[6:]] == expected[:5] + expected[6:]


@pytest.mark.parametrize("name", ["out.jsonl", "out.csv"])
def test_an_interrupted_run_resumes(game, hxc, name):
    write_instances(game / "many.jsonl", 12, broken={1})
    assert hxc(*BATCH, "--results", name).returncode == 2
    whole = Path(name).read_bytes().splitlines(keepends=True)
    Path(name).write_bytes(b"".join(whole[:5]) + whole[5][:30])
    assert hxc(*BATCH, "--results", name).returncode == 2  # for the failure already stored
    resumed = Path(name).read_bytes().splitlines(keepends=True)
    assert resumed[:5] == whole[:5]  # times included, so they were not done again
    assert [line[:40] for line in resumed] == [line[:40] for line in whole]


def test_results_of_another_question_are_never_overwritten(game, hxc):
    write_instances(game / "many.jsonl", 3)
    hxc(*BATCH, "--results", "out.jsonl")
    write_instances(game / "other.jsonl", 3)
    for name, more in (("out.jsonl", ["--epsilon", "0.5"]), ("other.jsonl", [])):
        before = Path(name).read_bytes()
        done = hxc(*BATCH, "--results", name, *more)
        assert done.returncode == 2
        assert "holds other results" in done.stderr
        assert Path(name).read_bytes() == before


def test_a_label_is_no_formula_in_a_csv(game, hxc):
    write_instances(game / "many.jsonl", 3)
    hxc(*BATCH, "--results", "out.csv")
    with Path("out.csv").open(encoding="utf-8-sig", newline="") as file:
        decisions = [row["decision"] for row in csv.DictReader(file)]
    assert decisions == [LABELS[0], LABELS[0], "'=1+1"]


def test_a_dask_cluster_gives_the_same_results_though_a_worker_dies(game, hxc):
    distributed = pytest.importorskip("distributed")
    write_instances(game / "many.jsonl", 300)
    expected = results(hxc(*BATCH, "--json", "--workers", "1").stdout)
    with (
        distributed.LocalCluster(
            host="127.0.0.1", dashboard_address="127.0.0.1:0", n_workers=2, threads_per_worker=1
        ) as cluster,
        distributed.Client(cluster) as client,
    ):
        victim = min(client.run(os.getpid).values())
        command = [sys.executable, "-m", "hxdsl", *BATCH, "--json"]
        command += ["--scheduler", cluster.scheduler_address]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as run:
            first = "".join(run.stdout.readline() for _ in range(20))
            os.kill(victim, signal.SIGKILL)
            found = results(first + run.stdout.read())
    assert run.returncode == 0
    assert found == expected


def test_a_changed_picture_is_never_answered_from_the_results_file(game, hxc):
    write_instances(game / "many.jsonl", 3)
    assert hxc(*BATCH, "--results", "out.jsonl").stderr == "out.jsonl: 3 instances\n"
    Path("1.png").write_bytes(Path("2.png").read_bytes())
    done = hxc(*BATCH, "--results", "out.jsonl")
    assert done.returncode == 2
    assert "holds other results" in done.stderr


def test_a_csv_names_each_instance_and_gives_the_change_of_a_why_not(game, hxc):
    Path("many.csv").write_text("ID,card[0],card[1],turn\n=A,0.png,1.png,1\nB,0.png,x.png,1\n")
    options = ("--to", '[["=1+1"]]', "--results", "out.csv", "--workers", "1")
    done = hxc("explain", "build/game", "--instances", "many.csv", *options)
    assert done.stderr.endswith("out.csv: 2 instances, of which 1 failed\n")
    with Path("out.csv").open(encoding="utf-8-sig", newline="") as file:
        first, second = csv.DictReader(file)
    assert (first["id"], second["id"]) == ("'=A", "B")
    assert first["reason"] == 'card[1] would be read as "=1+1" (now "[/x]")'
    assert second["error"].startswith("many.csv: row 2: x.png: cannot be read")


def test_a_wrong_option_fails_once_and_starts_no_results_file(game, hxc):
    options = ("--examples", "5", "--about", "playd(1)", "--results", "all.jsonl", "--json")
    done = hxc("explain", "build/game", *options)
    assert (done.returncode, done.stdout, done.stderr.count("error:")) == (2, "", 1)
    assert not (game / "all.jsonl").exists()
