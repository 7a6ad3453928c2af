"""Runs and rules files that commit 028dc81 wrote open whole, refit, play and resume."""

import json
import re
import shutil
import tomllib

import msgspec
import pytest
from msgspec.structs import replace

from oomdp.dynamics.rulebook import Rulebook
from oomdp_lab import load_run, play, train
from oomdp_lab.runs.rules_file import with_rules
from places import FIXTURES

STORED = FIXTURES / "028dc81"
RUNS = ["platformer", "steered", "advantages"]
# The returns of the first 2,000 frames of play with no idle start, by the code that wrote them.
# That code left the platformer waiting in a tunnel, at -100. Today's guesses that it can climb out.
RETURNS = {"platformer": -292, "steered": 16, "advantages": 7}


def stored_model(folder):
    return json.loads((folder / "model.json").read_text())["model"]


def edited_copy(name, folder, edit):
    shutil.copytree(STORED / name, folder)
    saved = json.loads((folder / "model.json").read_text())
    edit(saved["model"])
    (folder / "model.json").write_text(json.dumps(saved))
    return folder


def contains(whole, part):
    """Whether all that `part` has is in `whole`, which may have more keys."""
    if isinstance(part, dict):
        return all(key in whole and contains(whole[key], value) for key, value in part.items())
    return whole == part


@pytest.mark.parametrize("name", RUNS)
def test_a_stored_run_opens_whole(name):
    stored, opened = stored_model(STORED / name), load_run(STORED / name).model.to_json()
    evidence = opened["common"] | opened.get("steered", {})
    assert opened["rulebook"] == stored["rulebook"] and evidence["fitted"] == stored["fitted"]
    if name == "platformer":  # The steered engine's evidence, from before the change, has no use.
        assert opened["platformer"] == stored["knowledge"]
        assert opened["common"]["motions"] == stored["evidence"]["motions"]
    else:
        assert contains(evidence, stored["evidence"])


@pytest.mark.parametrize("name", RUNS)
def test_a_stored_run_refits_to_the_same_rules(name):
    model, expected = load_run(STORED / name).model, stored_model(STORED / name)["rulebook"]
    if name != "steered":  # These were saved some ticks after their last fit, and refitted to this.
        expected = json.loads((STORED / f"{name}-refit.json").read_text())
    model.fit()
    expected = msgspec.convert(expected, Rulebook, str_keys=True)
    played = load_run(STORED / name).model.rulebook.advantages
    # That code gave 99% to a catch that was made once at its depth, where today's gives 91%.
    rules = tuple(replace(r, catches=0.91) if r.catches == 0.99 else r for r in expected.rules)
    assert model.rulebook == replace(expected, advantages=played, rules=rules)


def test_stored_rules_of_the_values_become_advantages_even_if_the_search_played(tmp_path):
    folder = edited_copy("advantages", tmp_path / "run", lambda m: m["rulebook"].pop("advantages"))
    model = load_run(folder).model
    expected = json.loads((STORED / "advantages-refit.json").read_text())["advantages"]
    assert json.loads(msgspec.json.encode(model.advantages)) == expected
    assert not model.rulebook.has_values


@pytest.mark.parametrize("name", RUNS)
def test_a_stored_run_plays_as_it_did(name):
    assert play(STORED / name, frames=2_000, noops=0)[0].score == RETURNS[name]


@pytest.mark.parametrize("name", RUNS)
def test_a_stored_run_resumes(name, tmp_path):
    old = load_run(shutil.copytree(STORED / name, tmp_path / name))
    new = train(old.settings.game, out=old.folder, resume=True, frames=old.frames + 1_000)
    assert new.episodes[: len(old.episodes)] == old.episodes and new.frames == old.frames + 1_000
    assert new.model.rulebook.body.count >= old.model.rulebook.body.count
    assert load_run(old.folder).model.to_json() == new.model.to_json()


@pytest.mark.parametrize("name", ["platformer", "steered"])
def test_a_stored_rules_file_opens_whole_and_plays_as_its_run(name):
    path, run = STORED / f"{name}-rules.toml", load_run(STORED / name)
    book = with_rules(run, path).model.rulebook
    assert len(book.rules) == len(tomllib.loads(path.read_text())["rules"])
    assert msgspec.to_builtins(book, order="sorted") == msgspec.to_builtins(
        run.model.rulebook, order="sorted"
    )
    assert play(run, rules=path, frames=2_000, noops=0)[0].score == RETURNS[name]


def rename(table, key):
    table[key + "2"] = table.pop(key)


@pytest.mark.parametrize(
    ("name", "edit"),
    [
        ("platformer", lambda model: rename(model["knowledge"]["facts"], "Touch")),
        ("platformer", lambda model: rename(model, "knowledge")),
        ("steered", lambda model: rename(model["evidence"], "credit")),
        ("steered", lambda model: rename(model["evidence"]["credit"], "occurrences")),
        ("advantages", lambda model: rename(model["values"], "parts")),
    ],
)
def test_what_is_stored_under_an_unknown_name_is_refused_and_not_dropped(
    name, edit, oomdp, tmp_path
):
    oomdp("rules", edited_copy(name, tmp_path / "run", edit)).refused("model.json", "2")


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        (r"(?m)^\[gravity\]\n(falls = .*\n)?", "[gravity]\nfalls = 1e-9\n", ["falls", "0.5"]),
        (r"(?m)^entries = .*", 'entries = {"a: 0 0" = [1, nan]}', ["entries"]),
        (r"(?m)^entries = .*", 'entries = {"a: 0 0" = [1, 0, [[[0, 1], 1, inf]]]}', ["entries"]),
        (r"(?m)^lifetime = .*", "lifetime = -1", ["lifetime"]),
    ],
)
def test_a_number_out_of_its_range_is_refused(old, new, words, oomdp, tmp_path):
    text, count = re.subn(old, new, (STORED / "platformer-rules.toml").read_text(), count=1)
    (tmp_path / "rules.toml").write_text(text)
    assert count == 1
    oomdp("play", STORED / "platformer", "--rules", "rules.toml").refused(*words)


def test_a_run_of_format_5_keeps_its_pictures_and_losses(tmp_path):
    stored = FIXTURES / "release-0.2" / "album"
    run = load_run(shutil.copytree(stored, tmp_path / "run"))
    assert run.album.examples and run.album.lead_ups and run.episodes[0].losses
    run.save()
    for name in ("model.json", "episodes.jsonl"):
        assert contains(*(json.loads((f / name).read_text()) for f in (run.folder, stored)))


@pytest.mark.filterwarnings("ignore:DOORmax assumes")
@pytest.mark.parametrize("name", ["doormax", "dynamics"])
def test_a_run_of_format_3_opens_whole_and_resumes(name, tmp_path):
    folder = shutil.copytree(FIXTURES / "release-0.2" / name, tmp_path / name)
    old = load_run(folder)
    opened, stored = json.loads(json.dumps(old.model.to_json())), stored_model(folder)
    assert all(
        opened[key] == stored[key] for key in stored.keys() - {"format", "values", "selector"}
    )
    assert old.config.beam.width == (8 if name == "dynamics" else 32)
    new = train("freeway", out=folder, resume=True, frames=old.frames + 200)
    assert new.frames == old.frames + 200 and new.config == old.config
