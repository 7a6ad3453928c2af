"""The main job, end to end. `benchmarks/first_screen.py` does the same over ten seeds."""

import json
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import cv2
import pytest

import first_screen as benchmark
from oomdp_lab import load_run, play, train
from places import FIXTURES

TRAIN = ("train", "pitfall", "--task", "first-screen", "--out", "run")


def files(folder):
    return {name: Path(folder, name).read_bytes() for name in ("model.json", "episodes.jsonl")}


def test_it_learns_faster_than_the_paper_and_crosses_without_loss(first_screen):
    assert first_screen.solved and first_screen.frames < 4810
    assert sum(episode.actions for episode in first_screen.episodes) < 494
    for crossing in play(first_screen.folder) + play(first_screen, episodes=4, noops=20):
        assert (crossing.score, crossing.screen) == (0, 1) and crossing.frames <= 300


def test_the_frozen_model_crosses_other_layouts(first_screen):
    assert benchmark.transfer(first_screen.model, noops=0) == 18


def test_what_it_claims_to_know_is_right(first_screen):
    tally = benchmark.random_play(first_screen.model, seed=0, macros=600)
    assert tally.known > 200 and tally.right >= 0.95 * tally.known


def test_the_demo_prints_rules_and_writes_a_video(oomdp):
    Path("runs/demo").mkdir(parents=True)
    Path("runs/demo/notes.txt").write_text("mine")
    printed = oomdp("demo")
    assert "JumpRight: lands_on(harry, hole) -> " in printed.out
    assert "harry.y += 54, reward -100" in printed.out
    assert "supported" not in printed.err
    assert cv2.VideoCapture("runs/demo-2/crossing.webm").get(cv2.CAP_PROP_FRAME_COUNT) > 60


@pytest.mark.parametrize("env", ["foreign_envs:Plain-v0", "ALE/Pitfall-v5"])
def test_the_same_seed_gives_the_same_run_in_any_env(oomdp, first_screen, env):
    result = oomdp(*TRAIN, "--env", env, "--sticky", 0, "--json").json
    assert result["frames"] == sum(e["frames"] for e in result["episodes"]) == first_screen.frames
    assert files("run") == files(first_screen.folder)


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_a_stopped_run_resumes(oomdp, first_screen, stop):
    command = [Path(sys.executable).with_name("oomdp"), *TRAIN]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        log = Path("run/episodes.jsonl")
        while process.poll() is None and not (log.exists() and log.stat().st_size):
            time.sleep(0.002)
        process.send_signal(stop)
        assert "Traceback" not in process.stderr.read()
    assert process.returncode == (130 if stop == signal.SIGINT else -9)
    assert not load_run("run").solved
    assert oomdp(*TRAIN, "--resume", "--json").json["solved"]
    if stop == signal.SIGKILL:
        assert files("run") == files(first_screen.folder)


def test_the_frame_budget_is_exact_and_can_be_raised(tmp_path):
    options = {"task": "first-screen", "out": tmp_path}
    assert train("pitfall", frames=150, **options).frames == 150
    assert train("pitfall", frames=333, resume=True, **options).frames == 333


def test_play_in_a_window_leaves_the_run_alone(oomdp, first_screen, monkeypatch):
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    shutil.copytree(first_screen.folder, "run")
    assert oomdp("play", "run", "--watch", "--json").json["episodes"][0]["return"] == 0
    assert files("run") == files(first_screen.folder)


@pytest.mark.parametrize("folder", sorted(FIXTURES.glob("run-format-*")))
def test_runs_of_every_format_open_whole(folder):
    run = load_run(folder)
    assert run.model.rules() == json.loads((folder / "model.json").read_text())["rules"]
    assert [(e.score, e.screen) for e in play(run)] == [(0, 1)]
