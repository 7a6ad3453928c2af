"""The transitions that a run records."""

import gzip
import shutil
import signal
from pathlib import Path

import pytest

from oomdp_lab import load_run, recorded, train
from oomdp_lab.runs import recording
from oomdp_lab.runs.run import TRANSITIONS_FILE
from places import FIXTURES

FIXTURE = FIXTURES / "transitions-format-1"
EXPLORE = {"task": "explore", "frames": 1_500}


def test_what_is_read_back_is_what_happened(tmp_path):
    seen = []
    train("pitfall", out=tmp_path, onlookers=[lambda m: seen.append(m.transition)], **EXPLORE)
    assert recorded(load_run(tmp_path)) == seen and max(len(t.ticks) for t in seen) > 1
    assert (tmp_path / TRANSITIONS_FILE).stat().st_size < 60 * len(seen)


def test_the_first_format_still_opens():
    run = load_run(FIXTURE)
    transitions = recorded(run)
    assert len(transitions) == sum(episode.actions for episode in run.episodes)
    assert sum(t.reward for t in transitions) == sum(episode.score for episode in run.episodes)


@pytest.mark.parametrize(("bound", "value"), [("MAX_TRANSITIONS", 160), ("MAX_TEXT", 100_000)])
def test_only_the_latest_are_kept(tmp_path, monkeypatch, bound, value):
    monkeypatch.setattr(recording, bound, value)
    seen = []
    options = {"out": tmp_path, "onlookers": [lambda moment: seen.append(moment.transition)]}
    train("taxi", frames=200, **options)
    kept = recorded(train("taxi", frames=500, resume=True, **options))
    text = gzip.decompress((tmp_path / TRANSITIONS_FILE).read_bytes()).split(b"\n", 1)[1]
    assert 0.95 * value < {"MAX_TRANSITIONS": len(kept), "MAX_TEXT": len(text)}[bound] <= value
    assert kept == seen[-len(kept) :]


def test_ctrl_c_loses_none_and_a_resumed_run_adds_to_them(tmp_path):
    seen = []

    def onlooker(moment):
        seen.append(moment.transition)
        if len(seen) == 20:
            signal.raise_signal(signal.SIGINT)

    with pytest.raises(KeyboardInterrupt):
        train("pitfall", out=tmp_path, onlookers=[onlooker], **EXPLORE)
    assert recorded(load_run(tmp_path)) == seen
    run = train("pitfall", out=tmp_path, onlookers=[onlooker], resume=True, **EXPLORE)
    assert recorded(run) == seen and len(seen) > 20


def test_a_kill_between_two_files_repeats_none(tmp_path):
    whole, killed = tmp_path / "whole", tmp_path / "killed"

    def copy_a_checkpoint(moment):
        if load_run(whole).episodes and not killed.exists():
            shutil.copytree(whole, killed)

    run = train("pitfall", out=whole, onlookers=[copy_a_checkpoint], **EXPLORE)
    assert len(load_run(killed).episodes) < len(run.episodes)
    shutil.copy(whole / TRANSITIONS_FILE, killed)
    train("pitfall", out=killed, resume=True, **EXPLORE)
    assert (killed / TRANSITIONS_FILE).read_bytes() == (whole / TRANSITIONS_FILE).read_bytes()


def rewritten(change):
    return lambda content: gzip.compress(change(gzip.decompress(content)))


@pytest.mark.parametrize(
    ("damage", "word"),
    [
        (lambda content: content[: len(content) // 2], "damaged"),
        (lambda content: b"", "damaged"),
        (lambda content: b"plain text", "damaged"),
        (rewritten(lambda text: text + b"[1, 2]\n"), "damaged"),
        (
            rewritten(lambda text: text + b"[0,[],99,[[[],0,false,[0,0]]],false,false,true]"),
            "action",
        ),
        (rewritten(lambda text: text.replace(b'"in_taxi"', b'"other"')), "damaged"),
        (rewritten(lambda text: b'{"format": 2}\n'), "newer version"),
    ],
)
def test_a_damaged_record_is_refused_and_left_alone(oomdp, damage, word):
    command = ("train", "taxi", "--out", "run", "--frames")
    oomdp(*command, 30)
    path = Path("run", TRANSITIONS_FILE)
    path.write_bytes(content := damage(path.read_bytes()))
    oomdp("abstract", "run", "--output", "reward").refused(TRANSITIONS_FILE, word)
    oomdp(*command, 60, "--resume").refused(TRANSITIONS_FILE, word)
    assert path.read_bytes() == content and oomdp("rules", "run").status == 0


def test_a_run_without_any_says_so_and_starts_recording_when_resumed(oomdp):
    command = ("train", "taxi", "--out", "run", "--frames")
    oomdp(*command, 30)
    Path("run", TRANSITIONS_FILE).unlink()
    oomdp("abstract", "run", "--output", "reward").refused("no recorded transitions")
    oomdp("play", "run", "--goal", "taxi.x=1").refused("no recorded transitions")
    oomdp(*command, 50, "--resume")
    assert len(recorded(load_run("run"))) == 20
