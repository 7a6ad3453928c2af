"""Choosing the way from room to room."""

import pytest

from oomdp.dynamics.platformer.rooms import START, Crossing, Entry, Map, Room, Whereabouts
from oomdp_agents.platformer.routes import Journey, Routes

RIGHT, LEFT = (0, 10), (1, 10)


def three_rooms(left, right):
    """He starts between two rooms that pay alike. These are the crossings to each."""
    rooms = {
        f"{x} 0": Room(frozenset({("", x + 1)}), frozenset({("gem", "")} if x else ()))
        for x in (-1, 0, 1)
    }
    return Map(rooms, 10, entries={"layout 1: -1 0": Entry(9, 0, [left, right])})


def first_exits(world, exploring=False):
    here = Whereabouts((0, 0), START, ((START, world.rooms["0 0"].look),))
    journey = Journey(world, here, [RIGHT, LEFT], frozenset(), lambda _: (1, False), exploring, 0)
    return Routes(None).exits(journey, [RIGHT, LEFT])


def test_he_goes_to_the_nearer_prize_first():
    assert first_exits(three_rooms(Crossing(LEFT, 5, 20), Crossing(RIGHT, 5, 90))) == [LEFT]


@pytest.mark.parametrize(("left", "right", "best"), [(100, 3000, RIGHT), (3000, 100, LEFT)])
def test_he_keeps_his_key_for_the_way_that_has_led_to_most(left, right, best):
    world = three_rooms(Crossing(LEFT, 5, 20, left), Crossing(RIGHT, 5, 90, right))
    assert first_exits(world) == [best]


def test_old_deaths_fade_where_he_has_seldom_been():
    world = Map(entries={"rare": Entry(2, 1.0, retreats=8), "usual": Entry(500, 0.1)})
    for _ in range(4):
        world.age()
    rare, usual = world.entries.values()
    assert rare.deaths < 0.01 and not rare.retreats and usual.deaths > 0.09
