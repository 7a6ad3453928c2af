"""The `dynamics` model on toy games whose true rules are known."""

from functools import cache
from random import Random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

import court
import reef
from oomdp import Domain, Dynamics, Obj, State, Transition
from oomdp.config import Config
from oomdp.config.keys import changed
from oomdp.dynamics import conditions
from oomdp.dynamics import tracks as tr
from oomdp.dynamics.paths import PATH, forecast_paths
from oomdp.dynamics.rulebook import FORMAT, Body, Motion, Place, Rule, Rulebook, Shot
from oomdp.dynamics.steered.collisions import MovingBox, contact, hop_contact
from oomdp.dynamics.steered.kinematics import StepSample, fit_moves
from oomdp.dynamics.steered.rollout import SteeredRollout
from oomdp.dynamics.steered.shots import Launch, Press, fit_shots
from oomdp.dynamics.steered.tables import Tables
from oomdp.dynamics.steered.walls import Unexplained, WallEvidence
from oomdp_agents import KwikRmax, episode
from oomdp_agents.beam.planner import BeamSearch

RIGHT = reef.DOMAIN.actions.index("Right")


def played(model, world, seed, frozen=False):
    agent = KwikRmax(model, BeamSearch(), Random(seed), frozen=frozen)
    return [transition for transition, _ in episode(world, agent, seed)]


def taught(world, ticks=2_500):
    model = Dynamics(world.domain)
    for seed in range(ticks):
        if model.rulebook.body.count < ticks:
            played(model, world, seed)
    return model


@cache
def diver():
    return taught(reef.Reef())


def deaths_and_return(model):
    games = [played(model, reef.Reef(), seed, frozen=True) for seed in (100, 101, 102)]
    return sum(game[-1].ended for game in games), sum(t.reward for game in games for t in game)


def with_book(book):
    model = Dynamics(reef.DOMAIN)
    model.rulebook = book
    return model


def test_it_learns_the_true_laws_and_rules():
    book = diver().rulebook
    assert {m.actions: round(m.push) for m in book.moves} == {("Left",): -4, ("Right",): 4}
    (shot,) = book.shots
    assert (shot.actions, shot.cls, shot.velocity) == (("Fire",), "harpoon", (0, -8))
    hit = next(r for r in book.rules if (r.on, r.of) == ("shot", "fish") and r.reward)
    assert hit.reward == pytest.approx(10, abs=1)
    bite = max((r for r in book.rules if r.of == "shark"), key=lambda rule: rule.kills)
    assert bite.on == "touch" and bite.kills > 0.8 and abs(bite.delay - reef.DYING_TICKS) <= 1
    assert book.unexplained == 0


def test_a_condition_tells_a_shark_that_bites_from_one_that_lies_still():
    model, world = diver(), reef.Reef()
    for bites in (False, True):
        world.reset(seed=0)
        world.x, world.shark = 52 if bites else 8, Obj("shark", 1, 72, reef.LANE - 24, 8, 8)
        agent, risks = KwikRmax(model, BeamSearch(), Random(0), frozen=True), []
        agent.state = model.believe(world._state(), None)
        for _ in range(6):
            risks += [o.probability for o in model.predict(agent.state, RIGHT) if o.died]
            agent.observe(Transition(agent.state, RIGHT, world.step(RIGHT)[4]["ticks"]))
        assert (max(risks, default=0) > 0.5) == bites


def test_the_rulebook_is_the_whole_model():
    model, saved = diver(), diver().to_json()
    own, copied = (played(m, reef.Reef(), 7, True) for m in (model, with_book(model.rulebook)))
    assert [t.action for t in own] == [t.action for t in copied]
    assert model.to_json() == saved


def test_without_the_rule_that_sharks_kill_it_swims_into_them():
    book = diver().rulebook
    deaths, score = deaths_and_return(diver())
    assert deaths == 0 and score >= 300
    rules = tuple(rule for rule in book.rules if not (rule.of == "shark" and rule.kills))
    assert deaths_and_return(with_book(replace(book, rules=rules)))[0] == 3


def test_with_the_condition_learners_disabled_it_cannot_learn(monkeypatch):
    monkeypatch.setattr(conditions, "relevant_terms", lambda counts, terms: 0)
    monkeypatch.setattr(conditions, "cover", lambda positives, negatives: [])
    model = taught(reef.Reef(), 1_200)
    assert model.rulebook.rules == ()
    assert deaths_and_return(model)[1] < deaths_and_return(diver())[1] / 3


def test_a_death_that_nothing_explains_is_never_called_known_and_safe():
    world = reef.Reef(ledge=80)
    model = taught(world, 1_200)
    state = model.believe(State.of([Obj("diver", 0, 80, reef.LANE, 8, 8)]), None)
    outcomes = model.predict(state, RIGHT)
    assert outcomes is None or sum(o.probability for o in outcomes if o.died) > 0.5
    safe = model.believe(State.of([Obj("diver", 0, 48, reef.LANE, 8, 8)]), None)
    assert [o.died for o in model.predict(safe, RIGHT)] == [False]


def test_a_busy_place_gets_no_credit_for_what_happens_while_the_player_is_there():
    ground, busy, deadly = WallEvidence(), (0, 20, 47), (0, 30, 47)
    for edge in [busy] * 3_000 + [deadly] * 8:
        ground.add_try(edge, True)
    places = ground.places([(busy, Unexplained(8, 140, 450)), (deadly, Unexplained(8))], 3)
    assert [(p.kills, p.reward, p.count) for p in places] == [(0.01, 0, 3_000), (1, 0, 8)]


def test_a_contact_with_an_untried_class_is_unknown():
    state = State.of([Obj("diver", 0, 48, reef.LANE, 8, 8), Obj("fish", 0, 56, reef.LANE, 8, 8)])
    assert diver().predict(state, RIGHT) is None and diver().guess(state, RIGHT)


def test_it_learns_to_return_a_ball():
    model = taught(court.Court())
    assert any(rule.of == "ball" and rule.rebounds > 0.8 for rule in model.rulebook.rules)
    for seed in range(100, 104):
        assert sum(t.reward for t in played(model, court.Court(), seed, frozen=True)) == 5


@pytest.mark.parametrize("push", [4, 4.5, 9])
def test_a_place_that_pays_is_gone_through_and_pays_a_plan_once(push):
    book = diver().rulebook
    moves = tuple(replace(m, push=np.sign(m.push).item() * push) for m in book.moves)
    place = Place(x=60, y=reef.LANE + 4, side="right", reward=1)
    model = with_book(replace(book, moves=moves, rules=(), places=(place,)))
    state = model.believe(State.of([Obj("diver", 0, 52, reef.LANE, 8, 8)]), None)
    found = BeamSearch().search(model.forecast(state), exploring=False)
    assert found.moves[0] == model.engine.tables.move_of[RIGHT] and 0.9 < found.value < 1


@given(st.integers(10, 90), st.integers(-9, 9))
def test_a_forecast_bounces_as_small_steps_would(x, speed):
    law = Motion(cls="fish", bounces={"left": 10, "right": 90})
    tables = Tables(Rulebook(format=FORMAT, motions=(law,)), reef.DOMAIN)
    tracks = np.zeros(1, tr.TRACK)
    tracks["cls"], tracks["age"] = reef.CLASSES.index("fish"), 1
    tracks["middle"], tracks["velocity"] = (x, 0), (speed, 0)
    for foreseen, _ in forecast_paths(tracks, tables.motions, (0.0, 0.0), 0, 40)["middle"][0]:
        assert foreseen == pytest.approx(x)
        x += speed
        if not 10 <= x <= 90:
            x, speed = 2 * min(max(x, 10), 90) - x, -speed


@given(st.integers(4, 12), st.sampled_from([0.0, 0.25, 0.5]))
def test_the_body_finds_push_and_inertia_and_which_actions_are_alike(push, keep):
    rng, samples, before, last = Random(0), {a: [] for a in range(4)}, 0, 0
    for _ in range(600):
        action = rng.randrange(4)
        step = round((0, push, -push, push)[action] + keep * last)
        samples[action].append(StepSample(before, 0, last, 0, step))
        before, last = action, step
    moves, _ = fit_moves(
        samples, Domain("player", ("player",), ("Wait", "Down", "Up", "DownFire"), (), ())
    )
    (down,) = (move for move in moves if move.push > 0)
    assert (down.axis, down.actions) == ("y", ("Down", "DownFire"))
    assert down.push + down.keep * push + down.lag == pytest.approx(push + keep * push, abs=0.7)


def test_in_a_maze_only_the_ways_taken_are_open_and_in_both_directions():
    ground = WallEvidence()
    ground.add_passes((0, 5, 5), (30, 22))
    walls, ways = ground.maps()
    book = Rulebook(format=FORMAT, body=Body(maze=True), walls=walls, ways=ways)
    opened = np.argwhere(~Tables(book, reef.DOMAIN).walls).tolist()
    assert opened == [[0, 5, 5], [0, 6, 5], [1, 6, 5], [1, 7, 5]]


def test_a_shot_that_is_carried_begins_when_it_leaves_the_player():
    tracks, seen = tr.NO_TRACKS, []
    # It lags as the player goes right, rests there, and is fired.
    for player_x, x, y in [(50, 50, 99), (50, 54, 99), (54, 54, 99), (54, 54, 99), (54, 54, 84)]:
        shot = np.array([(1, 7, x, y, 1, 8)], tr.DETECTION)
        tracks = tr.follow(tracks, shot, tr.PlayerBox((float(player_x), 100.0), (7.0, 12.0)), 0, 0)
        seen.append(tracks["origin"].item())
    assert seen == [tr.ON_PLAYER] * 4 + [tr.SHOT]
    (track,) = tr.at_rows(tracks, np.array([0]))
    assert (track.age, track.birth_offset[1], track.velocity[1]) == (0, -16, -15)


def test_a_hop_may_come_before_or_after_the_rest_of_a_step():
    paths = np.array([[((39, 50), (4, 4), (0.5, 0.5))] * 2], PATH)
    box = MovingBox(42.0, 18.0, -16.0, -32.0, 4.0, 4.0)
    assert contact(paths, 0, 1, box, 0.0).touch == 0
    assert hop_contact(paths, 0, 1, box, 0.0) == (1, 1)


@pytest.mark.parametrize("seed", range(5))
def test_without_margins_the_search_foresees_the_deaths_that_a_prediction_does(seed):
    """A shark that surely kills sinks onto a diver who cannot get away within the horizon."""
    rule = Rule(on="touch", of="shark", kills=1, count=9)
    book = replace(diver().rulebook, rules=(rule,), tried={"touch": {"shark": 9}})
    model, x = with_book(book), 48 + 3 * seed
    state = State.of([Obj("diver", 0, 48, reef.LANE, 8, 8), Obj("shark", 1, x, reef.LANE, 8, 8)])
    forecast = model.forecast(model.believe(state, None))
    config = changed(Config(), {"beam.margins": False, "beam.horizon_1d": 2, "beam.life_cost": 0})
    move = forecast.tables.move_of[RIGHT]
    found, rollout = (
        BeamSearch(config).search(forecast, False, move),
        SteeredRollout.start(forecast),
    )
    for move in found.moves:
        rollout = rollout.after_tick(move)
    survival = sum(outcome.probability for outcome in rollout.outcomes() if not outcome.died)
    # A prediction counts a likely touch once, and the search's objective in each of its ticks.
    assert found.survival <= survival + 1e-9 and survival < 0.5


def test_an_action_whose_shot_shows_a_tick_late_shoots_too():
    ways = {0: (-1, -1, -1), 1: (1, -1, -1), 2: (1, -1, -1), 3: (-1, 1, -1)}
    presses = {action: [Press(0, (0, 0), each)] * 20 for action, each in ways.items()}
    launches = {1: [Launch("dart", -9, 0, -20, 0, 8, 1)] * 5}
    (shot,) = fit_shots(presses, launches, ["Wait", "Fire", "UpFire", "LeftFire"])
    assert shot.actions == ("Fire", "UpFire", "LeftFire") and shot.delay == 0


@pytest.mark.parametrize(("off", "taken"), [(1, 0), (-2, 0), (9, 9)])
def test_a_small_error_of_sight_is_dropped_on_an_axis_with_no_motion(off, taken):
    model = with_book(diver().rulebook)
    state = model.believe(State.of([Obj("diver", 0, 52, reef.LANE + off, 8, 8)]), None)
    assert model.forecast(state).player()["body"]["middle"].tolist() == [56, reef.LANE + 4 + taken]


@pytest.mark.parametrize(("shots", "rebounding"), [(500, False), (4, True)])
def test_a_few_rebounds_do_not_undo_a_well_known_shot(shots, rebounding):
    shot = Shot(
        actions=("Right",), cls="fish", offset=(0, -9), velocity=(0, -9), size=(1, 4), count=shots
    )
    rule = Rule(on="touch", of="fish", rebounds=1, count=16)
    tables = Tables(Rulebook(format=FORMAT, shots=(shot,), rules=(rule,)), reef.DOMAIN)
    assert bool(tables.rebounding) == rebounding
