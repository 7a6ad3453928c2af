"""The whole game on the real emulator. `benchmarks/whole_game.py` has the full protocol."""

import json
from random import Random

import pytest

from oomdp_lab import load_run, play, train
from places import FIXTURES
from staging import StagedEnv
from whole_game import until

AGENTS = "contact", "dynamics"


@pytest.fixture(scope="module", params=["pitfall", FIXTURES / "dynamics-gravity"], ids=AGENTS)
def trained(request):
    return load_run(request.param)


@pytest.mark.slow
def test_a_short_run_reaches_the_first_treasure_and_writes_a_report(oomdp):
    result = oomdp("train", "pitfall", "--frames", 24_000, "--out", "run", "--json").json
    assert result["frames"] == 24_000
    assert any(episode["first_gain"] for episode in result["episodes"])
    page = (load_run("run").folder / "report.html").read_text()
    assert "Agent57" in page and "is carried" in page
    assert "Where lives were lost" in page and "Contact regions" in page


@pytest.mark.slow
@pytest.mark.parametrize("agent", AGENTS)
def test_a_resumed_run_repeats_an_unbroken_one(agent, tmp_path):
    whole = train("pitfall", agent=agent, frames=9_000, seed=1, out=tmp_path / "whole")
    assert len(whole.episodes) > 1
    # As after kill -9: the checkpoint of the first episode, and nothing of the second.
    first = train(
        "pitfall", agent=agent, frames=whole.episodes[0].frames, seed=1, out=tmp_path / "parts"
    )
    parts = train("pitfall", agent=agent, frames=9_000, out=first.folder, resume=True)
    assert parts.episodes == whole.episodes
    assert json.dumps(parts.model.to_json()) == json.dumps(whole.model.to_json())


@pytest.mark.parametrize("start", [0, 200])
def test_a_trained_model_crosses_every_kind_of_screen(trained, start):
    env = StagedEnv(noops=255).at(start)
    played = until(
        env, trained.model, Random(start), lambda e: e.screen == 10 or e.deaths, frozen=True
    )
    assert (played.screen, played.deaths) == (10, ())


def test_it_climbs_out_of_the_tunnel(trained):
    env = StagedEnv().at(0, 100, underground=True)
    played = until(env, trained.model, Random(0), lambda e: e.screen == 2, frozen=True, frames=3000)
    assert (played.screen, played.deaths) == (2, ())


def test_its_rules_fit_a_page_and_say_how_to_play(oomdp):
    rules = oomdp("rules", "pitfall", "--json").json["rules"]
    assert len(rules) <= 50
    for start, words in [
        ("vine", "is carried"),
        ("vine: Down", "lets go"),
        ("crocodile (not open)", "safe to stand on in water"),
        ("fire", "loses a life"),
        ("log", "2 px left a tick"),
        ("scorpion", "follows harry"),
        ("treasure (gold_bar)", "+4000"),
    ]:
        assert any(rule.startswith(start) and words in rule for rule in rules), start


def test_the_contact_model_plays_the_first_screen_too(tmp_path):
    run = train("pitfall", task="first-screen", agent="contact", out=tmp_path)
    assert run.solved and [(e.score, e.screen) for e in play(run)] == [(0, 1)]
