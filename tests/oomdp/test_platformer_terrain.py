"""Floors, slopes and rungs, as the platformer reads them from terrain."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from oomdp.core.state import Terrain
from oomdp.dynamics.platformer.simulator.world import GUESSED_FLOOR, KNOWN_FLOOR
from oomdp.dynamics.platformer.terrain import floor_grid, is_on_ledge, rung_grid, surface_under
from oomdp.dynamics.rulebook import Floor

SKY, STEEL, HEIGHT = "#000040", "#B06CE0", 16


def drawn(*boxes):
    """Terrain with steel in each box of left, top, width and height."""
    codes = np.full((160, 160), int(f"FF{SKY[1:]}", 16), np.uint32)
    for x, y, width, height in boxes:
        codes[y : y + height, x : x + width] = int(f"FF{STEEL[1:]}", 16)
    return Terrain(160, 160, codes.tobytes())


def ladder(width, gap):
    return [(80, y, width, 1) for y in range(60, 100, gap)]


def floors_in_column(grid, x):
    return {int(y): int(grid[y, x]) for y in np.flatnonzero(grid[:, x])}


@given(st.integers(0, 7))
def test_the_feet_are_as_deep_in_a_new_platform_as_in_a_known_one(depth):
    terrain = drawn((0, 120, 160, 12), (40, 60, 80, 12))
    assert surface_under(terrain, 50, 120 + depth, HEIGHT) == (STEEL, depth)
    grid = floor_grid(terrain, [Floor(y=120 + depth, colour=STEEL, depth=depth)], 0)
    assert floors_in_column(grid, 50) == {60 + depth: GUESSED_FLOOR, 120 + depth: KNOWN_FLOOR}


def test_a_known_row_does_not_run_on_inside_a_slope():
    terrain = drawn(*((16 * step, 100 - step, 16, 6) for step in range(6)))
    grid = floor_grid(terrain, [Floor(y=100, colour=STEEL)], 0)
    assert floors_in_column(grid, 8) == {100: KNOWN_FLOOR}
    assert floors_in_column(grid, 72) == {96: GUESSED_FLOOR}


@pytest.mark.parametrize(("width", "gap"), [(4, 4), (8, 8), (16, 7)])
def test_rungs_are_found_and_are_no_floors(width, gap):
    terrain = drawn((0, 120, 160, 4), (20, 60, 16, 1), *ladder(width, gap))
    rungs = rung_grid(terrain.codes())
    assert np.flatnonzero(rungs[:, 81]).tolist() == list(range(60, 100, gap))
    assert not rungs[:, :80].any()
    floors = [Floor(y=120, colour=STEEL), Floor(y=60, colour=STEEL)]
    assert floors_in_column(floor_grid(terrain, floors, 0), 81) == {120: KNOWN_FLOOR}
    assert is_on_ledge(terrain, 81, 120, HEIGHT) and not is_on_ledge(terrain, 81, 60, HEIGHT)


def test_a_chequered_bridge_is_a_floor_and_has_no_rungs():
    squares = [(x + 8 * (y % 2), y, 8, 1) for x in range(16, 144, 16) for y in range(100, 106)]
    terrain = drawn(*squares)
    assert not rung_grid(terrain.codes())[:, 24:136].any()
    assert floor_grid(terrain, [Floor(y=100, colour=STEEL)], 0)[100, 24:136].all()


def test_a_wall_is_no_surface():
    assert surface_under(drawn((40, 20, 8, 100)), 44, 100, HEIGHT) is None
