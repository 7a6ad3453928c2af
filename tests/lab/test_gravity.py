"""`dynamics` under gravity, on the real emulator."""

import json
from random import Random

import numpy as np
import pytest
from msgspec.structs import replace

from oomdp import Dynamics
from oomdp.dynamics.modes import physics
from oomdp.dynamics.modes import world as wd
from oomdp.dynamics.modes.laws import Laws, carried_over
from oomdp_lab import check, check_model, load_run, play, train, why, write_rules
from oomdp_roms import AtariEnv
from places import FIXTURES
from staging import StagedEnv
from whole_game import until


@pytest.fixture(scope="module")
def trained():
    return load_run(FIXTURES / "dynamics-gravity")


@pytest.mark.slow
def test_a_short_run_learns_to_jump_and_writes_a_report(tmp_path):
    run = train("pitfall", agent="dynamics", frames=50_000, out=tmp_path / "run")
    assert max(episode.screen for episode in run.episodes) >= 3
    page = (run.folder / "report.html").read_text()
    assert "flies (18, 0) in 9 ticks" in page and "still answered the stick" in page
    assert page.count("<image ") == len(run.model.rulebook.map.rooms) > 3
    assert page.count("<polyline ") == len(run.atlas.route) > 6


@pytest.mark.slow
def test_it_finds_the_ladders_of_another_game_from_its_profile():
    env = AtariEnv("montezuma_revenge")
    model, rng, left = Dynamics(env.profile.domain), Random(0), 8_000
    while left > 0:
        left -= until(env, model, rng, lambda e: False, frozen=False, frames=left).frames
    book = model.rulebook
    assert {93, 136} <= {floor.y for floor in book.floors if floor.holds}
    assert {"Up", "Down"} <= {p.action for p in book.primitives if p.kind == "climbs"}


def test_its_rules_fit_a_page_and_say_how_to_play(trained):
    rules = trained.model.rules()
    assert len(rules) <= 60
    for start, words in [
        ("JumpRight", "flies (18, 0) in 9 ticks"),
        ("touch(harry, vine) and airborne", "carries"),
        ("Down while carried", "flies"),
        ("touch(harry, crocodile [not open]) and underfoot", "supports"),
        ("touch(harry, fire)", "kills"),
        ("touch(harry, water)", "sinks and dies"),
        ("crocodile", "every 64 ticks"),
        ("scorpion", "pursues harry"),
        ("touch(harry, treasure [gold_bar])", "+4000"),
    ]:
        assert any(rule.startswith(start) and words in rule for rule in rules), start


def test_it_plays_by_its_file_of_rules_and_by_nothing_else(trained, tmp_path):
    write_rules(trained, path := tmp_path / "rules.toml")
    assert play(trained, frames=1200, rules=path) == play(trained, frames=1200)
    entries = path.read_text().split("\n\n")
    path.write_text("\n\n".join(e for e in entries if 'of = "tar_pit"' not in e))
    (careless,) = play(trained, frames=1200, rules=path)
    assert careless.deaths and "tar_pit" in careless.deaths[0].on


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
def test_it_still_goes_on_after_an_edit(trained, edit):
    model, book = Dynamics(trained.model.domain), trained.model.rulebook
    model.rulebook = replace(book, **edit(book))
    played = until(
        AtariEnv("pitfall"), model, Random(0), lambda e: e.screen, frozen=True, frames=900
    )
    assert played.screen == 1


def test_it_keeps_its_flight_when_the_laws_are_fitted_again(trained):
    book, domain = trained.model.rulebook, trained.model.domain
    fewer = replace(book, primitives=tuple(p for p in book.primitives if p.action == "JumpRight"))
    courses = np.zeros((0, 2, 6)), np.zeros((0, 2), np.int8), np.zeros(0, bool)
    old, new = (
        Laws(b, domain).world([], courses, None, frozenset(), (8, 21)) for b in (book, fewer)
    )
    body = np.zeros(wd.BODY)
    body[:2], body[wd.LAW], body[wd.HOLDER] = (30, 125), -1, -1
    physics.step(old, body, domain.actions.index("JumpRight"), True, 0)
    moved = carried_over(body, old, new)
    assert moved[wd.LAW] != body[wd.LAW]
    assert (new.steps[int(moved[wd.LAW])] == old.steps[int(body[wd.LAW])]).all()


def test_it_jumps_the_scorpion_and_knows_where_the_tunnel_leads(trained):
    assert any("leads 3 rooms on" in rule for rule in trained.model.rules())
    env = StagedEnv().at(19, 20, underground=True)
    played = until(env, trained.model, Random(0), lambda e: e.screen or e.deaths, frozen=True)
    assert (played.screen, played.deaths) == (1, ())


@pytest.mark.slow
def test_under_gravity_it_passes_the_check_that_users_are_offered():
    made = []
    check_model(lambda d: made.append(Dynamics(d)) or made[-1], AtariEnv("pitfall"), steps=200)
    assert any(model.rulebook.gravity for model in made)


def test_it_foresees_where_the_player_goes(trained):
    found = check(trained, frames=2500)["player_known"]["16"]
    assert found["forecasts"] >= 10 and found["close"] >= 0.9


def test_why_names_the_rule_against_walking_into_a_hole(trained):
    found = why(trained, 90)
    (walk,) = (option for option in found["options"] if option["actions"] == ["StickRight"])
    assert any("hole" in reason["rule"] and "falls" in reason["rule"] for reason in walk["held"])


def test_a_trained_model_survives_json(trained):
    copy = Dynamics(trained.model.domain)
    copy.restore(json.loads(json.dumps(trained.model.to_json())))
    assert copy.rulebook == trained.model.rulebook


@pytest.mark.slow
def test_it_plays_the_first_screen_too(tmp_path):
    run = train("pitfall", task="first-screen", agent="dynamics", out=tmp_path)
    assert run.solved and [(e.score, e.screen) for e in play(run)] == [(0, 1)]
