"""The parts of the model that are for a player under gravity."""

import math
from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from oomdp.dynamics.platformer import depths as d
from oomdp.dynamics.platformer.credit.causes import likeliest_cause
from oomdp.dynamics.platformer.cycles import KnownPhase, forecast_cycle
from oomdp.dynamics.platformer.facts import FactCounts, FreeMove, PlaceAttempt, Touch
from oomdp.dynamics.platformer.filter.location import first_location, locate, relocate
from oomdp.dynamics.platformer.fitting.contacts import fit_contacts
from oomdp.dynamics.platformer.fitting.cycles import find_cycle
from oomdp.dynamics.platformer.fitting.floors import pool_floors
from oomdp.dynamics.platformer.fitting.primitives import fit_default_primitive, fit_place_primitives
from oomdp.dynamics.platformer.mapping import with_arrival
from oomdp.dynamics.platformer.rooms import Arrival, Port, RoomMap
from oomdp.dynamics.platformer.simulator.body import CARRIED
from oomdp.dynamics.platformer.simulator.contact_table import contact_table
from oomdp.dynamics.rulebook import Cycle, Floor, Rule
from oomdp.dynamics.steered.jumps import FeetSample, JumpEvidence

cell, depth = st.integers(0, d.DEPTH_CELLS - 1), st.integers(0, d.MIDDLE)

# A harmless touch at the edge of what kills is given a chance under this.
CLOSE_CALL = 0.002


def touch(across, down=d.MIDDLE, effect="", terms=(), cls="thing", reward=0.0):
    return Touch(cls, "", "", terms, across, down, effect, reward)


def table_of(touches, carried=()):
    entries = fit_contacts("thing", "", "", Counter(touches))
    rules = tuple(entry for entry in entries if isinstance(entry, Rule))
    tested = tuple(entry for entry in entries if entry not in rules)
    return contact_table(rules, tested, "", frozenset(carried))


def on_foot(touches, carried=()):
    return table_of(touches, carried).cells[d.ON_FOOT]


def forecast(look, start, seen):
    """The cycle of 256 looks, and its course after a few from another time."""
    cycle = Cycle(**find_cycle("thing", 0, [look(tick) for tick in range(256)])._asdict())
    looks = [look(tick) for tick in range(start, start + seen)]
    return cycle, forecast_cycle(cycle, looks, 40)


@settings(max_examples=20)
@given(st.floats(30, 80), st.integers(0, 100))
def test_a_swing_of_any_period_is_forecast_from_any_phase(period, start):
    def look(tick):
        return (("", round(80 + 30 * math.sin(2 * math.pi * tick / period)), 9, 2, 2),)

    cycle, course = forecast(look, start, 20)
    assert abs(cycle.period - period) < 0.2
    assert course.settled and abs(course.middles[0, 40, 0] - 1 - look(start + 59)[0][1]) <= 4


def test_one_look_settles_a_swing_whose_phase_was_known_on_an_earlier_screen():
    def look(tick):
        return (("", round(80 + 30 * math.sin(2 * math.pi * tick / 60.4)), 9, 2, 2),)

    cycle, then = forecast(look, 0, 20)
    looks = [look(19 + 290)]
    assert not forecast_cycle(cycle, looks, 40).settled
    now = forecast_cycle(cycle, looks, 40, KnownPhase(cycle, then.phase, -290))
    assert now.settled and abs(now.middles[0, 40, 0] - 1 - look(349)[0][1]) <= 4
    # An earlier phase that the snapshot contradicts is ignored.
    assert not forecast_cycle(cycle, looks, 40, KnownPhase(cycle, then.phase, -260)).settled


def test_what_comes_and_goes_is_expected_while_it_is_gone():
    def look(tick):
        return (("", 60, 9, 8, 8),) * (tick % 40 < 15)

    _, unsure = forecast(look, 20, 5)
    assert not unsure.settled and unsure.possible[0, 3] and not unsure.certain[0, 3]
    _, sure = forecast(look, 10, 10)
    assert sure.settled and not sure.possible[0, 10] and sure.certain[0, 25]


@given(st.tuples(depth, depth, depth, depth), st.lists(st.tuples(cell, cell), max_size=30))
def test_a_touch_that_has_been_seen_is_known_and_right_whatever_the_region(least, seen):
    def deadly(at):
        return all(n >= edge for n, edge in zip(d.depths_of(*at), least))

    cells = on_foot([touch(*at, "kills" * deadly(at)) for at in seen] * 4)
    for at in seen:
        assert cells[at]["known"] and (cells[at]["kills"] > CLOSE_CALL) == deadly(at)


def test_an_untried_depth_is_not_known_and_is_guessed_from_its_neighbours():
    cells = on_foot([touch(1), *[touch(6, effect="kills")] * 4])[:, d.MIDDLE]
    assert cells[1:7]["known"].tolist() == [1, 0, 0, 0, 0, 1]
    assert (
        0
        < cells[1]["kills"]
        < CLOSE_CALL
        < cells[2]["kills"]
        < cells[5]["kills"]
        < cells[6]["kills"]
    )


def test_a_door_that_has_once_opened_is_expected_to_open_only_with_the_key():
    opened = touch(2, effect="pays", terms=("carrying key",), reward=300.0)
    seen = [*[touch(2, effect="blocks")] * 20, *[touch(1)] * 50, opened]
    without, with_key = (on_foot(seen, carried)[2, d.MIDDLE] for carried in ((), ("key",)))
    assert (without["blocks"], without["known"]) == (1, 1)
    assert (with_key["pays"], with_key["known"]) == (300, 1)


def test_a_door_is_not_guessed_to_pay_without_its_key():
    opened = touch(2, effect="pays", terms=("carrying key",), reward=300.0)
    assert not on_foot([*[touch(2, effect="blocks")] * 20, opened])["pays"].any()


def test_a_monster_that_has_once_paid_is_safe_only_with_the_sword():
    seen = [touch(4, effect="kills"), touch(4, effect="pays", terms=("carrying sword",), reward=9)]
    unarmed, armed = (on_foot(seen, carried) for carried in ((), ("sword",)))
    assert unarmed[d.MIDDLE, d.MIDDLE]["kills"] > 0.5 and not unarmed["pays"].any()
    assert armed[d.MIDDLE, d.MIDDLE]["pays"] == 9 and not armed["kills"].any()


def test_touches_that_only_cost_points_refute_a_death():
    seen = [touch(6, effect="sinks"), *[touch(8, effect="costs", reward=-4.0)] * 60]
    cells = on_foot(seen)
    assert cells[d.MIDDLE, d.MIDDLE]["costs"] == -4 and not cells["sinks"].any()


def test_a_prize_is_sought_at_a_depth_that_has_always_paid():
    shallow, deep = (touch(n, effect="pays", reward=5.0) for n in (2, 4))
    cells = on_foot([*[shallow] * 9, *[touch(2)] * 14, *[deep] * 5])
    assert cells[2:5, d.MIDDLE]["pays"].tolist() == [0, 5, 5]


def test_one_death_does_not_make_what_was_carried_matter():
    seen = [*[touch(2)] * 3, touch(2, effect="kills", terms=("carrying key",))]
    assert (on_foot(seen)["kills"] == on_foot(seen, ["key"])["kills"]).all()


def test_a_bystander_is_let_off_once_it_proves_harmless():
    tree, fire, facts = touch(8, cls="tree"), touch(3, cls="fire"), FactCounts()
    assert likeliest_cause(facts, [tree, fire], "kills").cls == "tree"
    facts.add(tree, 4)
    assert likeliest_cause(facts, [tree, fire], "kills").cls == "fire"
    assert likeliest_cause(facts, [tree], "kills") is None


def test_a_jump_that_walls_have_often_cut_short_is_learned_whole():
    whole, short = ((2, -4), (2, 0), (2, 4)), ((2, -4), (0, 0), (0, 4))
    moves = Counter({FreeMove(0, whole, 3, False): 4, FreeMove(0, short, 3, False): 30})
    assert fit_default_primitive("Jump", 1, moves).steps == whole


def test_a_few_long_flights_do_not_replace_the_usual_jump():
    usual, carried = (FreeMove(0, ((dx, -4), (dx, 4)), 2, False) for dx in (2, 9))
    assert fit_default_primitive("Jump", 1, Counter({usual: 300, carried: 5})).steps == usual.steps


def test_an_action_that_nearly_always_lets_go_is_not_taken_to_fail_at_one_place():
    failed = PlaceAttempt(CARRIED, "vine", None, 0, 50, 0, "climbs", ((50, 0),))
    flew = PlaceAttempt(CARRIED, "vine", None, 0, 100, 0, "flies", ((2, 4), (2, 4)))
    found = fit_place_primitives("Down", Counter({failed: 3, flew: 90}), False, True)
    assert [p.kind for p in found] == ["flies"]


def test_a_floor_that_cannot_be_seen_is_no_law_of_other_layouts():
    seen = [Floor(y=93, colour="#429E82", layout=0), *(Floor(y=93, layout=n) for n in (1, 2))]
    assert [f.colour for f in pool_floors(seen) if f.layout is None] == ["#429E82"]


@pytest.mark.parametrize("unbidden", [True, False])
def test_only_a_player_who_comes_down_by_itself_is_under_gravity(unbidden):
    rises, rows = JumpEvidence(), [100, 100, 96, 92, 91, 92, 96, *[100] * 7]
    actions = [0, 0, 1, 1, 1, *[0 if unbidden else 2] * 9]
    for _ in range(6):
        rises.add([FeetSample(row, action, action == 0) for row, action in zip(rows, actions)])
    assert rises.are_jumps() == unbidden


def test_a_catch_that_was_made_once_at_the_edge_is_less_sure_than_one_that_is_well_tried():
    catches = [touch(d.MIDDLE, effect="carries")] * 50 + [touch(2, effect="carries")]
    holds = on_foot(catches)["holds"][:, d.MIDDLE]
    assert 0.5 < holds[2] < 0.95 and holds[d.MIDDLE] == 1


@pytest.mark.parametrize(("sinkings", "kills"), [(4, False), (1, True)])
def test_one_death_among_many_sinkings_is_no_deadly_touch(sinkings, kills):
    deaths = [touch(d.MIDDLE, effect="sinks")] * sinkings + [touch(6, effect="kills")]
    assert (on_foot(deaths)["kills"][d.MIDDLE, d.MIDDLE] > 0.5) == kills


def test_after_a_harmless_graze_a_deeper_touch_is_still_a_discovery():
    table = table_of([touch(d.MIDDLE, down=2)])
    assert table.only_grazed and not table.novel
    assert table.cells["novel"][d.ON_FOOT, d.MIDDLE, :4].tolist() == [False, False, False, True]
    assert not table_of([touch(d.MIDDLE)]).only_grazed
    assert not table_of([touch(d.MIDDLE, down=2, effect="kills")]).only_grazed


def sign(room):
    return frozenset({("sign", room)})


def walk(room_map, size, exits):
    """Go through a ring of rooms that all look different, by each exit's level and stride.

    Return the map, where it places the player, and the room that the player is really in.
    """
    room, here = 0, first_location(room_map, (0, 0), sign(0))
    room_map = with_arrival(room_map, here)
    for level, stride in exits:
        room = (room + stride) % size
        here = locate(room_map, here, Arrival(Port(0, level), sign(room)))
        room_map = with_arrival(room_map, here)
    return room_map, here, room


def test_a_map_that_is_begun_on_a_later_screen_still_counts_from_the_first():
    room_map = with_arrival(RoomMap(level=10), first_location(RoomMap(), (2, 0), sign(2)))
    assert list(room_map.rooms) == ["2 0"]
    room_map, here, _ = walk(room_map, 99, [(10, 1)] * 3)
    assert here.room == (3, 0) and len(room_map.rooms) == 4
    assert first_location(room_map, (0, 0), sign(50)).room is None


@given(st.integers(14, 40))
def test_the_map_closes_into_a_ring(size):
    room_map, here, _ = walk(RoomMap(level=10), size, [(10, 1)] * (size + 8))
    assert len(room_map.rooms) == size and here.room == (8, 0)


@given(st.integers(2, 4))
def test_the_map_finds_how_far_a_tunnel_leads(stride):
    surveyed, _, _ = walk(RoomMap(level=10), 99, [(10, 1)] * 30)
    room_map, here, room = walk(surveyed, 99, [(50, stride)] * 4)
    assert room_map.stride((0, 50)) == stride and here.room == (room, 0)
    assert surveyed.stride((0, 50)) is None  # The earlier map is unchanged.


def test_after_a_death_the_map_finds_the_room_that_the_player_is_put_back_in():
    room_map, here, _ = walk(RoomMap(level=10), 99, [(10, 1)] * 5)
    assert relocate(room_map, here, sign(5)) == here
    assert relocate(room_map, here, sign(2)).room == (2, 0)
    assert relocate(room_map, here, sign(50)) == here
