"""Walls from terrain, gliding, and the routes of what keeps to a maze's ways."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import reef
from oomdp.config import Config
from oomdp.config.keys import changed
from oomdp.core.state import Terrain
from oomdp.dynamics.engine import CommonEvidence
from oomdp.dynamics.rulebook import FORMAT, Body, Move, Rulebook, Solid
from oomdp.dynamics.screen import cell
from oomdp.dynamics.steered.kinematics import StepSample, glides
from oomdp.dynamics.steered.maze_routes import maze_routes
from oomdp.dynamics.steered.simulator import BODY, steer
from oomdp.dynamics.steered.solids import SolidEvidence, colours_ahead, floor_colour, terrain_walls
from oomdp.dynamics.steered.tables import Tables
from oomdp.dynamics.steered.walls import _key
from oomdp.dynamics.tracks import TRACK, PlayerBox
from oomdp_lab import load_run
from oomdp_roms import load_profile
from places import FIXTURES

WALL = "#0000FF"
SOLIDS = (Solid(colour=WALL, clearance=(5, 5)),)
MOVES = Move(axis="x", actions=("Right",), push=4), Move(axis="x", actions=("Left",), push=-4)


def tee():
    """A way along y = 22 from x = 8 to 92, with another going down from it at x = 50."""
    codes = np.full((100, 100), 0xFF0000FF, np.uint32)
    codes[17:27, 8:92] = codes[17:92, 45:55] = 0xFF000000
    return Terrain(100, 100, codes.tobytes())


def test_a_colour_is_solid_if_it_stops_the_player_on_both_axes():
    evidence = SolidEvidence()
    for _ in range(6):
        evidence.add(0, 5, stopped=True)
    assert evidence.law(WALL) is None
    evidence.add(1, 7, stopped=True)
    assert evidence.law(WALL).clearance == (5, 7)
    for _ in range(3):
        evidence.add(0, 1, stopped=False)
    assert evidence.law(WALL) is None


def test_a_colour_that_the_player_has_moved_over_is_not_solid():
    assert floor_colour(tee(), PlayerBox((50.0, 22.0), (8.0, 8.0))) == "#000000"
    assert floor_colour(tee(), PlayerBox((20.0, 26.0), (8.0, 8.0))) is None
    evidence = SolidEvidence()
    for axis in (0, 1) * 5:
        evidence.add(axis, 1, stopped=True)
        evidence.add(axis, 0, stopped=False)
    assert evidence.law("#000000") is None


def test_the_floor_is_not_ahead_of_the_player_and_a_wall_is():
    box = PlayerBox((87.0, 22.0), (8.0, 8.0))
    assert colours_ahead(tee(), box, 0) == {WALL: 5} and colours_ahead(tee(), box, 1) == {}


def test_terrain_shuts_edges_that_were_never_tried():
    walls = terrain_walls(tee(), SOLIDS)
    assert walls[:, cell(30), cell(22)].tolist() == [False, False, True, True]
    assert walls[:, cell(50), cell(22)].tolist() == [False, False, False, True]


@given(st.integers(14, 40))
def test_routes_part_at_a_junction_and_keep_out_of_the_walls(x):
    terrain, track = tee(), np.zeros(1, TRACK)[0]
    track["middle"], track["velocity"] = (x, 22), (2, 0)
    paths, chances = maze_routes(track, np.array([2.0, 2.0]), terrain_walls(terrain, SOLIDS), 30)
    assert chances.sum(axis=0) == pytest.approx(1)
    assert sorted(y > 30 for y in paths["middle"][:, -1, 1]) == [False, True]
    assert all(terrain.colour(int(x), int(y)) != WALL for x, y in paths["middle"].reshape(-1, 2))


@pytest.mark.parametrize("step", [0, 4])
def test_the_player_glides_if_it_keeps_its_speed_with_no_push(step):
    idle = [StepSample(0, 4, 0, step, 0)] * 20
    assert glides({0: idle}, MOVES, ("Wait", "Left", "Right")) == bool(step)


@pytest.mark.parametrize(("gliding", "end"), [(False, 24), (True, 88)])
def test_one_push_takes_a_glider_as_far_as_the_wall(gliding, end):
    tables = Tables(Rulebook(format=FORMAT, body=Body(glides=gliding), moves=MOVES), reef.DOMAIN)
    body, limits = np.zeros(1, BODY)[0], np.array([1e3, 0, 1e3, 0])
    body["middle"], right = (20, 22), tables.move_of[reef.DOMAIN.actions.index("Right")]
    for move in [right, *[0] * 30]:
        steer(body, tables.moves, move, terrain_walls(tee(), SOLIDS), limits)
    assert body["middle"][0] == end


@pytest.mark.parametrize("mazes", [True, False])
def test_many_walls_make_a_maze_unless_that_is_switched_off(mazes):
    evidence = load_run(FIXTURES / "028dc81" / "steered").model.engine.evidence
    evidence.walls.edges = {
        _key((0, column, row)): (0, 5) for column in range(8, 30) for row in range(8, 30)
    }
    config = changed(Config(), {"steered.mazes": mazes})
    assert (
        evidence.fit(load_profile("breakout").domain, CommonEvidence(), config).body.maze == mazes
    )
