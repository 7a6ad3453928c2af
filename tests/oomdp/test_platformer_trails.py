"""Trails: learning where a class goes from each place, and forecasting by that."""

from collections import Counter
from itertools import pairwise

import numpy as np
import pytest
from msgspec.structs import replace

import toy_platformer as toy
from oomdp.config import Config
from oomdp.config.platformer import PlatformerConfig
from oomdp.dynamics.paths import PATH
from oomdp.dynamics.platformer.evidence import PlatformerEvidence
from oomdp.dynamics.platformer.facts import Travel
from oomdp.dynamics.platformer.trails import (
    NO_FORK,
    fit_trail,
    follow_trail,
    heading_of,
    trail_table,
)
from oomdp.dynamics.rulebook import Motion, Trail
from toy_play import watched_view, written_model

# A barrel rolls right, drops off the end, and rolls back. Some go down a ladder halfway.
ROUND_THE_END = [(x, 10) for x in range(2, 43, 4)] + [(42, y) for y in range(14, 31, 4)]
ROUND_THE_END += [(x, 30) for x in range(38, 0, -4)]
DOWN_THE_LADDER = ROUND_THE_END[:6] + [(22, y) for y in range(14, 31, 4)]


def travels(places, times):
    steps = [(x1 - x0, y1 - y0) for (x0, y0), (x1, y1) in pairwise(places)]
    moves = zip(places[1:], steps, steps[1:])
    return Counter(
        {Travel("barrel", 0, *at, heading_of(*last), *to): times for at, last, to in moves}
    )


def forecast(seen, ticks, fork_within):
    """The places after the second of the way, and the tick of any fork."""
    path = np.zeros(ticks + 1, PATH)
    path["middle"][0] = ROUND_THE_END[1]
    fork = follow_trail(path, trail_table(fit_trail("barrel", 0, seen)), 4.0, 0.0, fork_within)
    return list(map(tuple, path["middle"].tolist())), fork


def test_an_object_is_forecast_round_the_corners_that_others_have_taken():
    seen = travels(ROUND_THE_END, 5) + travels(DOWN_THE_LADDER, 3)
    assert forecast(seen, len(ROUND_THE_END) - 2, 0) == (ROUND_THE_END[1:], NO_FORK)


def test_a_way_that_some_have_taken_is_a_fork_and_one_stray_step_is_none():
    ticks, usual = len(DOWN_THE_LADDER) - 2, travels(ROUND_THE_END, 5)
    assert forecast(usual + travels(DOWN_THE_LADDER, 3), ticks, ticks) == (DOWN_THE_LADDER[1:], 5)
    assert forecast(usual + travels(DOWN_THE_LADDER, 1), ticks, ticks)[1] == NO_FORK


def test_off_its_trail_an_object_keeps_its_step():
    places, _ = forecast(Counter(), 3, 0)
    assert places == ROUND_THE_END[1:5]


def key_trail(*ways):
    """A trail that takes the toy's key, which is at rest, along each of some steps."""
    column, row = (toy.KEY.x + toy.KEY.w // 2) // 4, (toy.KEY.y + toy.KEY.h // 2) // 4
    steps = tuple((column, row, heading_of(0, 0), *way) for way in ways)
    return replace(toy.RULEBOOK, trails=(Trail(cls="key", steps=steps),))


def key_after_a_tick(model):
    found = watched_view(model).forecast()
    return found.world.paths["middle"][found.kinds.index(("key", "")), 1].tolist()


def test_a_written_trail_is_followed_unless_trails_are_switched_off():
    book, without = key_trail((-4, 0, 78)), Config(platformer=PlatformerConfig(trails=False))
    assert key_after_a_tick(written_model(book)) == [144, 78]
    assert key_after_a_tick(written_model(book, without)) == [148, 78]


def test_a_prediction_has_an_object_once_though_it_may_take_either_of_two_ways():
    model = written_model(key_trail((-4, 0, 78), (0, 4, 148)))
    state = model.believe(toy.ToyPlatformer().reset()[0], None)
    (outcome,) = model.guess(state, toy.DOMAIN.actions.index("Wait"))
    assert [key.x for key in outcome.state.all("key")] == [toy.KEY.x - 4]


@pytest.mark.parametrize("law", [{"pursues": ("x",), "speed": 1}, {"launch": (-4, 0)}])
def test_steps_counted_before_a_class_had_an_exact_law_make_no_trail(law):
    evidence = PlatformerEvidence()
    evidence.add(Travel("key", 0, 148, 78, heading_of(0, 0), -4, 0), toy.DOMAIN)
    explained = replace(toy.RULEBOOK, motions=(Motion(cls="key", count=100, **law),))
    assert [trail.cls for trail in evidence.fit(toy.DOMAIN, toy.RULEBOOK).trails] == ["key"]
    assert not evidence.fit(toy.DOMAIN, explained).trails
