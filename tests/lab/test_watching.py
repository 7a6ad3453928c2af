"""Watching a run as it trains, and comparing runs afterwards."""

import csv
import json
import shutil
import sys
from pathlib import Path

import PIL.Image
import pytest
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from oomdp_lab import benchmark, compare, train
from oomdp_lab.runs import metrics
from places import FIXTURES


def rows(folder):
    with (folder / "metrics.csv").open(newline="") as file:
        return list(csv.DictReader(file))


def events(folder, tag):
    return EventAccumulator(str(folder)).Reload().Scalars(tag)


def test_rows_are_there_while_training_goes_on(tmp_path, monkeypatch):
    monkeypatch.setattr(metrics, "ROW_FRAMES", 100)
    counts = set()
    run = train(
        "taxi", frames=350, out=tmp_path, onlookers=[lambda _: counts.add(len(rows(tmp_path)))]
    )
    written = rows(tmp_path)
    assert len(counts) > 3 and int(written[-1]["frames"]) == run.frames == 350
    whole = [episode.score for episode in run.episodes if not episode.cut]
    assert [float(row["return"]) for row in written if row["return"]] == whole
    assert [event.value for event in events(tmp_path, "return")] == whole


def test_training_needs_no_tensorboard(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "tensorboard.compat.proto.event_pb2", None)
    train("taxi", frames=50, out=tmp_path)
    assert rows(tmp_path) and not list(tmp_path.glob("events.*"))


@pytest.mark.parametrize("mishap", ["crash", "spreadsheet", "deleted"])
def test_a_resumed_run_has_each_row_once(mishap, tmp_path):
    train("taxi", frames=300, out=tmp_path)
    path, before = tmp_path / "metrics.csv", rows(tmp_path)
    if mishap == "crash":
        path.write_text(path.read_text() + "999,99,,0,1,0,0,\n1005,1")
    elif mishap == "spreadsheet":
        path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n"))
    else:
        path.unlink()
    run = train("taxi", frames=600, out=tmp_path, resume=True)
    assert rows(tmp_path)[: len(before)] == before
    assert [int(row["episode"]) for row in rows(tmp_path)] == [*range(1, len(run.episodes) + 1)]
    assert [e.step for e in events(tmp_path, "episode")] == [
        int(r["frames"]) for r in rows(tmp_path)
    ]


def test_runs_are_compared_by_score_and_setting(oomdp):
    a = train("taxi", frames=900, out="a")
    train("taxi", frames=900, seed=1, agent="rmax", out="$b^")
    found = oomdp("compare", "a", "$b^", "--json").json
    assert found["differences"] == {"agent": ["doormax", "rmax"], "seed": [0, 1]}
    recent = [episode.score for episode in a.episodes if not episode.cut][-5:]
    assert found["runs"][0]["scores"] == {"taxi": pytest.approx(sum(recent) / 5)}
    assert PIL.Image.open(found["plot"]).format == "PNG"
    assert "agent    doormax  rmax" in oomdp("compare", "a", "$b^").out
    assert compare(a, "a")["differences"] == {}


def test_stored_runs_benchmarks_and_shipped_models_are_compared(oomdp):
    stored = FIXTURES / "028dc81"
    folders = stored / "benchmark", FIXTURES / "release-0.2/dynamics", "pitfall"
    found = oomdp("compare", *folders, "--out", "all.PNG", "--json").json
    assert [run["kind"] for run in found["runs"]] == ["benchmark", "run", "run"]
    assert found["differences"]["beam.width"] == [32, 8, 32] and Path("all.PNG").is_file()
    expected = json.loads((stored / "benchmark/results.json").read_text())["games"]["freeway"]
    assert found["runs"][0]["scores"] == {"freeway": expected["mean"]}
    assert "none yet" in oomdp("compare", *folders).out


@pytest.mark.slow
def test_a_sweep_is_compared_row_by_row(tmp_path):
    config = {"beam.width": [1, 2]}
    benchmark("pong", frames=4_100, seeds=1, episodes=1, config=config, out=tmp_path / "sweep")
    found = compare(tmp_path / "sweep", out=tmp_path / "a.png")
    assert found["differences"] == {"beam.width": [1, 2]}


def test_what_cannot_be_compared_is_refused(oomdp):
    oomdp("compare", "absent").refused("absent", "not a folder")
    oomdp("compare", FIXTURES / "028dc81/experiment").refused("no run and no finished benchmark")
    oomdp("compare", "pitfall", "--out", "notes.txt").refused("notes.txt", ".png")
    Path(shutil.copytree(FIXTURES / "028dc81/benchmark", "b"), "results.json").write_text("{")
    oomdp("compare", "b").refused("results.json", "damaged")
    assert not Path("runs").exists()
