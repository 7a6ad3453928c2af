"""What was written or saved with a release goes on working."""

import json
import runpy
import shutil

import pytest

from oomdp import Arena, Contact, Dynamics
from oomdp.dynamics.rulebook import MODES
from oomdp_lab import load_run, play, recorded, train
from places import FIXTURES
from public_api import public_api

RELEASE = FIXTURES / "release-0.1"
API = json.loads((RELEASE / "api.json").read_text())
PROGRAM = runpy.run_path(RELEASE / "program.py")
# The search's own view into the model that `Dynamics` has replaced; see docs/upgrading.md.
REMOVED = {("oomdp:Arena", "chart"), ("oomdp:Arena", "locate")}
RUNS = sorted(path.parent for path in RELEASE.glob("*/run.json"))


def test_the_pinned_program_uses_every_public_name():
    text = (RELEASE / "program.py").read_text()
    body = text[text.index("class Cheese") :]
    assert [name for name in API if name.split(":")[1] not in body] == []


@pytest.mark.parametrize("part", PROGRAM["PARTS"], ids=lambda part: part.__name__)
def test_the_pinned_program_runs(part, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    part()


def test_every_public_member_takes_the_calls_that_it_took():
    now = public_api()
    for name, members in API.items():
        for member, old in members.items():
            if (name, member) in REMOVED:
                continue
            new = now[name][member]
            by_place = [[p[0] for p in ps if "POSITIONAL" in p[1]] for ps in (old, new)]
            assert by_place[1][: len(by_place[0])] == by_place[0], (name, member)
            assert {p[0] for p in old} <= {p[0] for p in new}, (name, member)
            assert {p[0] for p in new if p[2]} <= {p[0] for p in old if p[2]}, (name, member)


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
    assert isinstance(whole, Dynamics) and Arena is Dynamics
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
    assert Contact is Dynamics and [floor.y for floor in book.floors] == [125, 179]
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
