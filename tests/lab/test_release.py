"""Runs that were saved by a release still open, play and resume."""

import json
import shutil
from pathlib import Path

import pytest

from oomdp import Dynamics, __version__
from oomdp.dynamics.rulebook.platformer import MODES
from oomdp_lab import load_run, play, recorded, train
from places import FIXTURES

RELEASE = FIXTURES / "release-0.1"
RUNS = sorted(path.parent for path in RELEASE.glob("*/run.json"))


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.mark.parametrize("folder", RUNS, ids=lambda folder: folder.name)
def test_a_released_run_opens_whole_and_resumes(folder, tmp_path):
    before, run = contents(folder), load_run(folder)
    assert run.frames == run.settings.frames and run.model.rules()
    assert len(recorded(run)) == sum(e.actions for e in run.episodes)
    assert contents(folder) == before
    out = shutil.copytree(folder, tmp_path / "run")
    resumed = train(run.settings.game, frames=run.frames + 400, out=out, resume=True)
    assert load_run(out).episodes[: len(run.episodes)] == run.episodes
    assert resumed.frames == run.frames + 400


def test_a_released_run_of_one_screen_keeps_its_rules_even_without_its_transitions(tmp_path):
    out = shutil.copytree(RELEASE / "freeway-contact", tmp_path / "run")
    whole = load_run(out).model
    (out / "transitions.jsonl.gz").unlink()
    assert isinstance(whole, Dynamics)
    for model in (whole, load_run(out).model):
        book = model.rulebook
        assert {m.actions: round(m.push) for m in book.moves} == {("Up",): -4, ("Down",): 4}
        assert [(p.side, p.reward) for p in book.places] == [("top", 1)]
        assert [r.of for r in book.rules if r.stuns > 8 and r.of != "*"] == ["car"]
    assert [motion.cls for motion in whole.rulebook.motions] == ["car"]


def test_a_released_run_of_rooms_keeps_what_it_knew_even_without_its_transitions(tmp_path):
    out = shutil.copytree(RELEASE / "pitfall-contact", tmp_path / "run")
    (out / "transitions.jsonl.gz").unlink()
    book = load_run(out).model.rulebook
    assert [floor.y for floor in book.floors] == [125, 179]
    assert {cycle.cls for cycle in book.cycles} == {"crocodile", "tar_pit", "vine", "water"}
    assert {rule.of for rule in book.rules if rule.kills} == {"snake", "tar_pit", "water"}
    assert {rule.of for rule in book.rules if rule.carries or rule.supports} == {
        "crocodile",
        "vine",
    }
    assert {p.mode for p in book.primitives if p.kind == "flies"} == set(MODES)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "score"), [("pitfall-contact", 104_940), ("freeway-contact", 32), ("pitfall-kool", 0)]
)
def test_a_released_run_plays_as_well_as_it_did(name, score):
    (played,) = play(RELEASE / name)
    assert played.score >= 0.9 * score and (score or played.screen == 1)


def test_the_version_is_printed_and_stored_in_each_run(oomdp):
    assert oomdp("--version")[:2] == (0, f"oomdp {__version__}\n")
    oomdp("train", "taxi", "--frames", 5, "--out", "run")
    assert json.loads(Path("run/run.json").read_text())["versions"]["oomdp-atari"] == __version__


@pytest.mark.parametrize("named", [(), ("--agent", "contact")])
def test_contact_names_only_stored_runs(oomdp, named):
    oomdp("train", "freeway", "--agent", "contact").refused("unknown agent 'contact'")
    folder = shutil.copytree(RELEASE / "freeway-contact", "runs/freeway-score-contact-0")
    (Path(folder) / "transitions.jsonl.gz").unlink()
    frames = load_run(folder).frames + 50
    assert oomdp("play", folder, *named, "--frames", 50, "--json").json["frames"] == 50
    resumed = oomdp("train", "freeway", *named, "--resume", "--frames", frames, "--json").json
    assert (resumed["run"], resumed["frames"]) == (folder, frames)
    assert load_run(folder).settings.agent == "dynamics"
