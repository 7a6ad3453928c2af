"""The platformer's simulator and filter, in the written rulebook of a toy."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

import toy_platformer as toy
from oomdp.config import Config
from oomdp.config.platformer import PlatformerConfig
from oomdp.dynamics.platformer.simulator.body import (
    CARRIED,
    CLIMBING,
    FALLING,
    FLYING,
    SUPPORTED,
    UNCONTROLLED,
    new_body,
    position,
)
from oomdp.dynamics.platformer.simulator.step import run_action
from oomdp.dynamics.rulebook import Floor, Primitive, Rule
from toy_play import filtered, view, watched_view, written_model

JUMP_RIGHT = ["JumpRight", *["Wait"] * (len(toy.JUMP) - 1)]


def world_of(config=None, **changes):
    return watched_view(written_model(replace(toy.RULEBOOK, **changes), config)).forecast().world


def simulated(world, x, names, y=toy.GROUND, tick=0):
    """The body after some actions from a floor, with all their effects."""
    body = new_body(x, y, SUPPORTED)
    for name in names:
        tick += run_action(world, body, toy.DOMAIN.actions.index(name), tick)
    return body


def touch_rule(cls, **fields):
    return Rule(on="touch", of=cls, depth=(0, 0, 0, 0), **fields)


@pytest.fixture(scope="module")
def world():
    return world_of()


@settings(max_examples=50)
@given(
    st.sampled_from([(toy.LADDER_X, toy.GROUND), (toy.LADDER_X, toy.LEDGE)]),
    st.lists(st.sampled_from(toy.DOMAIN.actions), max_size=6),
)
def test_it_moves_the_player_as_the_game_does(world, start, names):
    hero = toy.Hero(*start)
    for name in names:
        hero = hero.after(name)
    assert position(simulated(world, start[0], names, start[1])) == (hero.x, hero.y)


def test_a_walk_into_the_pit_kills_and_a_jump_over_it_does_not(world):
    assert simulated(world, 32, ["Right"] * 4)["known_risk"] == 1
    over = simulated(world, 34, JUMP_RIGHT)
    assert position(over) == (50, toy.GROUND) and over["mode"] == SUPPORTED
    assert over["known_risk"] == over["guessed_risk"] == 0


def test_the_stick_does_nothing_in_flight(world):
    body = simulated(world, 12, ["JumpRight", "Left", "Left", "JumpLeft"])
    assert position(body) == (20, toy.GROUND - 10) and body["mode"] == FLYING


def test_a_climb_snaps_to_the_ladder_and_ends_on_the_ledge(world):
    rungs = (toy.GROUND - toy.LEDGE) // toy.SPEED
    assert simulated(world, toy.LADDER_X - 2, ["Up"] * (rungs - 1))["mode"] == CLIMBING
    top = simulated(world, toy.LADDER_X - 2, ["Up"] * rungs)
    assert position(top) == (toy.LADDER_X, toy.LEDGE) and top["mode"] == SUPPORTED


@pytest.mark.parametrize(
    ("safe", "deadly", "known", "guessed"), [(34, None, 0, 0), (10, 30, 1, 0), (24, 44, 0, 0.5)]
)
def test_a_fall_is_safe_or_deadly_or_guessed_by_its_height(safe, deadly, known, guessed):
    world = world_of(gravity=replace(toy.RULEBOOK.gravity, safe=safe, deadly=deadly))
    assert simulated(world, toy.LEDGE_LEFT, ["Left"], toy.LEDGE)["mode"] == FALLING
    body = simulated(world, toy.LEDGE_LEFT, ["Left", *["Wait"] * 9], toy.LEDGE)
    assert (body["y"], body["known_risk"], body["guessed_risk"]) == (toy.GROUND, known, guessed)


def test_the_pendulum_kills_only_when_it_is_low(world):
    risks = [simulated(world, 80, ["Wait"], tick=tick)["known_risk"] for tick in (0, 12, 24)]
    assert risks == [1, 0, 1]


def test_a_prize_pays_once(world):
    assert simulated(world, 138, ["Right"] * 5, toy.LEDGE)["gain"] == toy.KEY_REWARD


@pytest.mark.parametrize(("enabled", "risk"), [(True, 0.25), (False, 0)])
def test_risk_is_averaged_over_slips(enabled, risk):
    gravity = replace(toy.RULEBOOK.gravity, slips=((0, 0, 1, 0, 0), (0, 0, 0.75, 0, 0.25)))
    world = world_of(Config(platformer=PlatformerConfig(slips=enabled)), gravity=gravity)
    assert simulated(world, toy.PIT.x - 4, ["Right"])["known_risk"] == risk


def test_a_wall_and_an_object_that_blocks_stop_a_walk():
    wall = replace(toy.RULEBOOK.layouts[0], walls=((0, 5, (toy.GROUND - 1) // 4),))
    assert simulated(world_of(layouts=(wall,)), 12, ["Right"] * 9)["x"] == 20
    world = world_of(rules=(touch_rule("ladder", blocks=1),))
    assert simulated(world, 104, ["Right"] * 9)["x"] == toy.LADDER.x - toy.WIDTH / 2 - toy.SPEED


def test_a_conveyor_moves_a_player_who_stands_still():
    conveyor = Floor(y=toy.GROUND, span=(0, 20), drift=1)
    assert (
        simulated(world_of(floors=(*toy.RULEBOOK.floors, conveyor)), 12, ["Wait"] * 20)["x"] == 21
    )


def test_a_carrier_catches_a_jumper_and_takes_it_along():
    world = world_of(rules=(touch_rule("pendulum", when=("airborne",), carries=1, seat=(0, 12)),))
    body, ball = simulated(world, 78, ["JumpRight", *["Wait"] * 11]), toy.pendulum(12)
    assert body["mode"] == CARRIED and position(body) == (ball.x + 3, ball.y + 3 + 12)


def test_one_failure_to_let_go_of_a_carrier_is_no_guess_for_other_places():
    riding = {"mode": "carried", "action": "Down", "of": "pendulum"}
    lets_go = Primitive(kind="flies", steps=((0, 1),) * 3, lands=3, where=(20, 20, 0, 0), **riding)
    x = toy.pendulum(12).x + 3
    for failed_x, mode in ((x, CARRIED), (x + 6, FLYING)):
        holds_on = Primitive(kind="climbs", steps=(), where=(failed_x, failed_x, 0, 0), **riding)
        world = world_of(
            rules=(touch_rule("pendulum", when=("airborne",), carries=1, seat=(0, 12)),),
            primitives=(*toy.RULEBOOK.primitives, lets_go, holds_on),
        )
        assert simulated(world, 78, ["JumpRight", *["Wait"] * 11, "Down"])["mode"] == mode


def test_an_action_with_no_primitive_is_unknown():
    moves = tuple(each for each in toy.RULEBOOK.primitives if each.action != "Left")
    body = simulated(world_of(primitives=moves), 12, ["Left"])
    assert body["mode"] == UNCONTROLLED and body["guessed"]


def test_the_filter_follows_the_modes_and_is_surprised_only_by_what_no_law_says():
    model, names = written_model(), [*JUMP_RIGHT, "Up", "Up"]
    env = toy.ToyPlatformer(start_x=toy.LADDER_X - 16)
    beliefs = [view(model, state).belief for _, state in filtered(model, env, names)]
    assert [each.body["mode"] for each in beliefs] == [FLYING] * 7 + [SUPPORTED] + [CLIMBING] * 2
    assert not any(each.surprised for each in beliefs)
    sinking = filtered(model, toy.ToyPlatformer(start_x=toy.PIT.x - 2), ["Right", "Wait"])
    assert [view(model, state).belief.surprised for _, state in sinking] == [False, True]
