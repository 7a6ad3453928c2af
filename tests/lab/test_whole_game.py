"""The whole game on the real emulator. `benchmarks/whole_game.py` has the full protocol."""

import json
from itertools import pairwise
from random import Random

import numpy as np
import pytest
from msgspec.structs import replace

from oomdp import Dynamics
from oomdp.config import Config
from oomdp.dynamics.paths import PATH
from oomdp.dynamics.platformer.simulator.body import SUPPORTED, new_body
from oomdp.dynamics.platformer.simulator.laws import Laws, ObjectPaths, transfer_body
from oomdp.dynamics.platformer.simulator.step import run_tick
from oomdp_lab import check, check_model, load_run, play, train, why, write_rules
from oomdp_lab.runs.rules_file import with_rules
from oomdp_roms import AtariEnv
from staging import StagedEnv
from whole_game import until


@pytest.fixture(scope="module")
def shipped():
    return load_run("pitfall")


@pytest.mark.slow
def test_a_short_run_reaches_the_first_treasure_and_writes_a_report(oomdp):
    result = oomdp("train", "pitfall", "--frames", 70_000, "--out", "run", "--json").json
    assert result["frames"] == 70_000
    assert any(episode["first_gain"] for episode in result["episodes"])
    page = (load_run("run").folder / "report.html").read_text()
    assert "Agent57" in page and "is carried by it" in page
    assert "Where lives were lost" in page and "Where a touch counts" in page
    run = load_run("run")
    assert page.count('<figure id="room-') == len(run.model.rulebook.map.rooms) > 6
    drawn = page[page.index('class="map"') :]
    assert len(run.atlas.route) - 1 <= drawn.count('class="walk"') <= len(run.atlas.route)
    assert run.atlas.route[-1].room[0] >= 6 and 'class="prize"' in drawn


@pytest.mark.slow
def test_a_resumed_run_repeats_an_unbroken_one(tmp_path):
    whole = train("pitfall", frames=9_000, seed=1, out=tmp_path / "whole")
    assert len(whole.episodes) > 1
    # As after kill -9: the checkpoint of the first episode, and nothing of the second.
    first = train("pitfall", frames=whole.episodes[0].frames, seed=1, out=tmp_path / "parts")
    parts = train("pitfall", frames=9_000, out=first.folder, resume=True)
    assert parts.episodes == whole.episodes
    assert json.dumps(parts.model.to_json()) == json.dumps(whole.model.to_json())


@pytest.mark.parametrize("start", [0, 200])
def test_the_shipped_model_crosses_every_kind_of_screen(shipped, start):
    env = StagedEnv(noops=255).at(start)
    played = until(
        env, shipped.model, Random(start), lambda e: e.screen == 10 or e.deaths, frozen=True
    )
    assert (played.screen, played.deaths) == (10, ())


@pytest.mark.slow
def test_the_shipped_model_goes_through_tunnels_and_walks_back_for_treasure(shipped):
    (played,) = play(shipped, noops=255, seed=135)
    screens = [screen for *_, screen in played.timeline]
    assert played.score > 109_000 and any(b < a for a, b in pairwise(screens))


@pytest.mark.slow
def test_the_shipped_model_of_montezumas_revenge_takes_the_key_and_opens_a_door():
    (played,) = play("montezuma_revenge", frames=2500)
    assert played.score >= 400
    # The model knows that its jump over the skull is a risk.
    assert [death.of for death in played.deaths] in ([], ["skull"])


@pytest.mark.slow
def test_the_shipped_model_of_montezumas_revenge_kills_a_monster_with_the_sword():
    (played,) = play("montezuma_revenge", frames=6000, noops=30)
    assert played.score >= 2_500


def test_it_climbs_out_of_the_tunnel(shipped):
    env = StagedEnv().at(0, 100, underground=True)
    played = until(env, shipped.model, Random(0), lambda e: e.screen == 2, frozen=True, frames=3000)
    assert (played.screen, played.deaths) == (2, ())


@pytest.mark.slow
def test_it_finds_the_ladders_of_another_game_from_its_profile():
    env = AtariEnv("montezuma_revenge")
    model, rng, left = Dynamics(env.profile.domain), Random(0), 8_000
    while left > 0:
        left -= until(env, model, rng, lambda e: False, frozen=False, frames=left).frames
    book = model.rulebook
    assert {93, 136} <= {floor.y for floor in book.floors if floor.holds}
    assert {"Up", "Down"} <= {p.action for p in book.primitives if p.kind == "climbs"}


@pytest.mark.slow
def test_under_gravity_it_passes_the_check_that_users_are_offered():
    made = []
    check_model(lambda d: made.append(Dynamics(d)) or made[-1], AtariEnv("pitfall"), steps=200)
    assert any(model.rulebook.gravity for model in made)


def test_its_rules_fit_a_page_and_say_how_to_play(oomdp):
    rules = oomdp("rules", "pitfall", "--json").json["rules"]
    assert len(rules) <= 60
    for start, words in [
        ("JumpRight", "jumps 18 px right in 9 ticks"),
        ("harry touches vine in the air", "is carried by it"),
        ("Down while carried", "flies"),
        ("harry stands on crocodile (not open)", "is held up"),
        ("harry touches fire", "loses a life"),
        ("harry touches water", "sinks and loses a life"),
        ("crocodile", "every 64 ticks"),
        ("scorpion", "chases harry"),
        ("harry touches treasure (gold_bar)", "gains 4,000 points"),
    ]:
        assert any(rule.startswith(start) and words in rule for rule in rules), start


def test_it_plays_by_its_file_of_rules_and_by_nothing_else(shipped, tmp_path):
    write_rules(shipped, path := tmp_path / "rules.toml")
    assert play(shipped, frames=1200, rules=path) == play(shipped, frames=1200)
    entries = path.read_text().split("\n\n")
    path.write_text("\n\n".join(e for e in entries if 'of = "tar_pit"' not in e))
    (careless,) = play(shipped, frames=1200, rules=path)
    assert careless.deaths and "tar_pit" in careless.deaths[0].on


def test_a_file_of_rules_holds_a_map_with_doors(tmp_path):
    run = load_run("montezuma_revenge")
    write_rules(run, path := tmp_path / "rules.toml")
    assert with_rules(run, path).model.rulebook.map == run.model.rulebook.map


@pytest.mark.parametrize(
    "edit",
    [
        lambda book: {"map": None},
        lambda book: {
            "rules": tuple(replace(r, reward=abs(r.reward)) if r.drops else r for r in book.rules)
        },
    ],
    ids=["no map", "a fall that pays"],
)
def test_it_still_goes_on_after_an_edit(shipped, edit):
    model, book = Dynamics(shipped.model.domain), shipped.model.rulebook
    model.rulebook = replace(book, **edit(book))
    played = until(
        AtariEnv("pitfall"), model, Random(0), lambda e: e.screen, frozen=True, frames=900
    )
    assert played.screen == 1


def test_it_keeps_its_flight_when_the_laws_are_fitted_again(shipped):
    book, domain = shipped.model.rulebook, shipped.model.domain
    fewer = replace(book, primitives=tuple(p for p in book.primitives if p.action == "JumpRight"))
    paths, presence = np.zeros((0, 2), PATH), np.zeros((0, 2), np.int8)
    nothing = ObjectPaths([], paths, presence, np.zeros(0, bool), np.zeros(0))
    old, new = (
        Laws(b, domain, Config().platformer).world(nothing, None, frozenset(), (8, 21))
        for b in (book, fewer)
    )
    body = new_body(30, 125, SUPPORTED)
    run_tick(old, body, domain.actions.index("JumpRight"), True, 0)
    before, after = body["primitive"], transfer_body(body, old, new)["primitive"]
    assert after != before
    assert (new.primitives["steps"][after] == old.primitives["steps"][before]).all()


def test_it_jumps_the_scorpion_and_knows_where_the_tunnel_leads(shipped):
    assert any("leads 3 rooms on" in rule for rule in shipped.model.rules())
    env = StagedEnv().at(19, 20, underground=True)
    played = until(env, shipped.model, Random(0), lambda e: e.screen or e.deaths, frozen=True)
    assert (played.screen, played.deaths) == (1, ())


@pytest.mark.slow
def test_it_foresees_where_the_player_goes(shipped):
    found = check(shipped, frames=20_000, seed=135, noops=30)["player_known"]["16"]
    assert found["forecasts"] >= 100 and found["close"] >= 0.9


def test_why_names_the_rule_against_walking_into_a_hole(shipped):
    found = why(shipped, 90)
    (walk,) = (option for option in found["options"] if option["actions"] == ["StickRight"])
    assert any("hole" in reason["rule"] and "falls" in reason["rule"] for reason in walk["held"])


def test_a_trained_model_survives_json(shipped):
    copy = Dynamics(shipped.model.domain)
    copy.restore(json.loads(json.dumps(shipped.model.to_json())))
    assert copy.rulebook == shipped.model.rulebook


@pytest.mark.slow
def test_it_plays_the_first_screen_too(tmp_path):
    run = train("pitfall", task="first-screen", agent="dynamics", out=tmp_path)
    assert run.solved and [(e.score, e.screen) for e in play(run)] == [(0, 1)]
