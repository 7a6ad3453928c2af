"""The parts of the contact model."""

import math
from random import Random
from types import SimpleNamespace

from hypothesis import given, settings
from hypothesis import strategies as st

from oomdp import Domain, Obj, Outcome, State, Tick, Transition
from oomdp.contact.courses import find_course
from oomdp.contact.footholds import Stand
from oomdp.contact.history import History
from oomdp.contact.holds import Attempt, Holds, Move
from oomdp.contact.knowledge import OVERRUN, Knowledge, Slip
from oomdp.contact.motion import Motion, learn_motion
from oomdp.contact.regions import Event, Regions
from oomdp.contact.touch import Touch, depths
from oomdp_agents import ForwardSearch
from oomdp_agents.goals import Target

DOMAIN = Domain("player", ("player", "thing"), ("Wait",), (), (), wrap=160)
depth = st.integers(0, 8)
touches = st.builds(Touch, st.just("thing"), st.just(False), depth, depth, depth, depth)


def watch(place, ticks, start=0):
    """The motion learned from a thing at `place(tick)`, and the history that taught it."""
    history, motions = History(DOMAIN), {}
    for tick in range(start, start + ticks):
        history.add(Tick(State.of([Obj("player", 0, 5, 0), *place(tick)]), 0.0))
        if tick % 8 == 0:
            learn_motion(motions, history)
    return motions.get("thing", Motion()), history


def forecast(motion, history, ahead):
    course = find_course("thing", motion, history, {}, DOMAIN.wrap)
    return course, course.at(history.tick + ahead)[0]


@settings(max_examples=20)
@given(st.floats(30, 80), st.integers(0, 100))
def test_a_swing_of_any_period_is_forecast_from_any_phase(period, start):
    def place(tick):
        return [Obj("thing", 0, round(80 + 30 * math.sin(2 * math.pi * tick / period)), 9)]

    motion, _ = watch(place, 256)
    assert abs(motion.cycle.period - period) < 0.2
    course, (thing,) = forecast(motion, watch(place, 20, start)[1], 40)
    assert not course.horizon and abs(thing.x - place(start + 59)[0].x) <= 4


@given(st.sampled_from([-3, -2, -1, 1, 2]), st.integers(0, 159))
def test_steady_motion_is_forecast_through_the_wrap(speed, x):
    def place(tick):
        return [Obj("thing", 0, (x + speed * tick) % 160, 9)]

    motion, history = watch(place, 40)
    assert motion.velocities == [(speed, 0)]
    assert list(forecast(motion, history, 100)[1]) == place(139)


def test_a_motion_not_yet_learned_is_not_forecast_far():
    motion, history = watch(lambda tick: [Obj("thing", 0, tick**2 % 50, 9)], 12)
    course, _ = forecast(motion, history, 1)
    assert course.strange and course.horizon == 1


def test_what_comes_and_goes_is_expected_while_it_is_gone():
    def place(tick):
        return [Obj("thing", 0, 60, 9)] * (tick % 40 < 15)

    motion, _ = watch(place, 120)
    history = watch(place, 5, start=20)[1]
    course = find_course("thing", motion, history, {}, DOMAIN.wrap)
    assert set(course.at(history.tick + 2)) == {(), tuple(place(0))}


@given(touches)
def test_depths_survive_their_terms(touch):
    assert depths(touch.bits) == touch[2:]


@given(st.tuples(depth, depth, depth, depth), st.lists(touches, max_size=40), touches)
def test_a_known_verdict_is_right_whatever_the_region(least, seen, asked):
    def deadly(touch):
        return all(d >= edge for d, edge in zip(touch[2:], least))

    regions = Regions()
    for touch in seen:
        regions.add(Event((touch,), "dies") if deadly(touch) else touch)
    assert all(regions.verdict(touch).known for touch in seen)
    for touch in (*seen, asked):
        verdict = regions.verdict(touch)
        assert not verdict.known or (verdict.dies > 0) == deadly(touch)


def test_a_bystander_is_let_off_once_it_proves_harmless():
    tree, fire = Touch("tree", False, 6, 6, 8, 8), Touch("fire", False, 3, 8, 7, 8)
    regions = Regions()
    regions.add(Event((tree, fire), "dies"))
    assert regions.verdict(tree).dies == 1
    regions.add(tree)
    assert (regions.verdict(tree).dies, regions.verdict(fire).dies) == (0, 1)


@given(st.integers(-4, 0), st.integers(0, 4), st.lists(st.integers(-7, 7), min_size=1), st.data())
def test_a_known_foothold_is_right_whatever_its_span(low, high, tried, data):
    knowledge, deep = Knowledge(DOMAIN), Touch("pond", False, 8, 8, 8, 8)
    knowledge.add(Event((deep,), "dies"))
    for offset in [0, *tried]:
        knowledge.add(Stand(deep, "stone", offset, not low <= offset <= high))
    offset = data.draw(st.integers(-7, 7))
    known, risk = knowledge.footholds.risk("pond", "stone", offset, 0)
    assert known or offset not in tried
    assert not known or risk == (not low <= offset <= high)


def test_one_swallowed_climb_does_not_close_a_ladder():
    holds, place = Holds(), (0, 18)
    stalled, rose = Move("climbs", (place,)), Move("climbs", ((0, 14),))
    holds.add(Attempt("ladder", True, 0, place, stalled))
    assert holds.predict("ladder", True, 0, place) == (False, stalled)
    holds.add(Attempt("ladder", True, 0, place, rose))
    assert holds.predict("ladder", True, 0, place) == (True, rose)


def test_a_move_is_expected_to_run_on_in_its_own_direction():
    knowledge = Knowledge(DOMAIN)
    for x in (20, 40):
        before, after = (State.of([Obj("player", 0, at, 0)]) for at in (x, x - 2))
        knowledge.paths.learn(Transition(before, 0, (Tick(after, 0.0),), False, False))
    assert dict(knowledge.spread(0, ""))[-1] < 0.01
    knowledge.add(Slip(OVERRUN, "", 1), 8)
    spread = dict(knowledge.spread(0, ""))
    assert spread[-1] > 0.2 and spread[1] < 0.01 and math.isclose(sum(spread.values()), 1)


def test_the_search_runs_a_risk_that_cannot_be_waited_out():
    def predict(state, action):
        (player,) = state.objects
        later = Outcome(State((player._replace(x=player.x + action),), state.belief + 1))
        death = later._replace(ended=True, died=True, probability=0.2)
        return (later._replace(probability=0.8), death) if action else (later,)

    model = SimpleNamespace(domain=SimpleNamespace(action_count=2), predict=predict)
    target = Target(lambda s: 3 - s.objects[0].x, lambda o: o.state.objects[0].x == 3)
    search = ForwardSearch(SimpleNamespace(aim=lambda *_: target), budget=200, linger=80)
    plan = search.plan(model, State((Obj("player", 0, 0, 0),), 0), Random(0), optimistic=True)
    assert plan.complete and [step.action for step in plan.steps] == [1, 1, 1]


def test_a_death_is_forgotten_only_once_its_contact_has_proved_harmless():
    regions, graze = Regions(), Touch("thing", False, 8, 2, 5, 8)
    deep = graze._replace(right=6)
    regions.add(Event((graze,), "dies"))
    regions.add(deep)
    assert not regions.acquit() and regions.verdict(deep).dies > 0.2
    regions.add(graze, 8)
    assert regions.acquit() and not regions.verdict(deep).dies
