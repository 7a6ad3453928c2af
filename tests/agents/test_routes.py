"""Choosing the way from room to room."""

import pytest
from msgspec.structs import replace

from oomdp.config.platformer import RoutesConfig
from oomdp.dynamics.platformer.mapping import aged
from oomdp.dynamics.platformer.rooms import (
    START,
    Arrival,
    Entrance,
    MapLocation,
    Port,
    Room,
    RoomMap,
    Traversal,
)
from oomdp_agents.platformer.route_costs import RouteQuery
from oomdp_agents.platformer.routes import RoutePlanner

RIGHT, LEFT = Port(0, 10), Port(1, 10)


def three_rooms(left, right):
    """The player starts between two rooms that have a gem. These are the ways to each."""
    rooms = {
        f"{x} 0": Room(frozenset({("", x + 1)}), frozenset({("gem", str(x))} if x else ()))
        for x in (-1, 0, 1)
    }
    return RoomMap(rooms, 10, entrances={"layout 1: -1 0": Entrance(9, 0, (left, right))})


def first_exits(room_map, pays=lambda kind: 1, **settings):
    here = MapLocation((0, 0), START, (Arrival(START, room_map.rooms["0 0"].signature),))
    query = RouteQuery(
        room_map, here, [RIGHT, LEFT], frozenset(), lambda kind: (pays(kind), False), False, 0
    )
    return RoutePlanner(None, RoutesConfig(**settings)).choose_exits(query, [RIGHT, LEFT])


def test_the_nearer_prize_comes_first():
    assert first_exits(three_rooms(Traversal(LEFT, 5, 20), Traversal(RIGHT, 5, 90))) == [LEFT]


@pytest.mark.parametrize(("left", "right", "best"), [(100, 3000, RIGHT), (3000, 100, LEFT)])
def test_a_key_is_kept_for_the_way_that_has_led_to_most(left, right, best):
    room_map = three_rooms(Traversal(LEFT, 5, 20, left), Traversal(RIGHT, 5, 90, right))
    assert first_exits(room_map) == [best]


def test_old_deaths_fade_where_the_player_has_seldom_been():
    room_map = RoomMap(
        entrances={"rare": Entrance(2, 1.0, retreats=8), "usual": Entrance(500, 0.1)}
    )
    for _ in range(4):
        room_map = aged(room_map)
    rare, usual = room_map.entrances.values()
    assert rare.deaths < 0.01 and not rare.retreats and usual.deaths > 0.09


def test_a_tour_takes_the_richer_side_if_there_is_no_time_for_both():
    room_map = replace(three_rooms(Traversal(LEFT, 5, 80), Traversal(RIGHT, 5, 90)), lifetime=120)

    def pays(kind):
        return 5 if kind == ("gem", "1") else 1

    assert first_exits(room_map, pays, death_cost=0) == [RIGHT]
    assert first_exits(room_map, pays, death_cost=0, tours=False) == [LEFT]
