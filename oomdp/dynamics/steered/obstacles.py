"""What one tick shows about walls, solid colours and the ends of the player's range."""

from oomdp.core.jit import X, Y
from oomdp.dynamics.screen import CELL_PIXELS, Edge, axis_of, cell, side_towards
from oomdp.dynamics.steered.evidence import SteeredEvidence
from oomdp.dynamics.steered.filter import SteeredScene
from oomdp.dynamics.steered.kinematics import FREE_ON_BOTH_AXES
from oomdp.dynamics.steered.solids import SolidEvidence, colours_ahead, floor_colour
from oomdp.dynamics.steered.tables import Tables

# A step is as predicted if it is off by no more than this share.
_STEP_TOLERANCE = 0.6


def moved_as_predicted(now: SteeredScene) -> bool:
    """Whether the player has just answered the joystick, on either axis."""
    return now.step is not None and any(
        abs(predicted) > 1 and abs(seen - predicted) <= _STEP_TOLERANCE * abs(predicted)
        for seen, predicted in zip(now.step, now.predicted_step)
    )


def free_axes(
    evidence: SteeredEvidence, tables: Tables, before: SteeredScene, now: SteeredScene
) -> int:
    """A bit for each axis on which no known wall or limit was in the way of this tick's step."""
    walls, drive = evidence.walls, tables.law_of(now.action).drive
    # A wall inside the range may turn the player aside, and so spoils both axes.
    for edge in before.edges_towards(drive if any(drive) else before.step):
        side = edge[0]
        is_shut = walls.is_wall(edge) or _meets_solid(tables, before, side)
        if is_shut and not walls.is_at_limit(side, now.middle[axis_of(side)], CELL_PIXELS):
            return 0
    free = FREE_ON_BOTH_AXES
    if tables.book.body.firm:
        for side, _, _ in before.edges_towards(now.predicted_step) + before.edges_towards(now.step):
            if walls.is_at_limit(side, now.middle[axis_of(side)], 1):
                free &= ~(1 << axis_of(side))
    return free


def learn_obstacles(
    evidence: SteeredEvidence, tables: Tables, before: SteeredScene, now: SteeredScene
) -> None:
    """Add the edges and colours that the player has just passed, or been stopped by."""
    assert now.step is not None
    if moved_as_predicted(now):
        evidence.walls.add_position(before.middle, tables.speed)
        evidence.walls.add_position(now.middle, tables.speed)
    drive = tables.law_of(now.action).drive
    for axis in (X, Y):
        moved, predicted = now.step[axis], now.predicted_step[axis]
        changed_cell = cell(before.middle[axis]) != cell(now.middle[axis])
        if changed_cell and abs(moved) > min(1, tables.speed[axis] / 3):
            evidence.walls.add_passes(before.edge_towards(axis, moved), now.middle)
        elif before.is_reversal(axis, now.predicted_step):
            continue
        elif abs(predicted) > 1 and predicted * drive[axis] > 0 and moved * predicted <= 0:
            _add_stop(evidence, tables, before, before.edge_towards(axis, predicted))
        if abs(moved) > 1 and moved * predicted > 0:
            _add_colours(evidence, now, side_towards(axis, moved), stopped=False)


def _add_stop(evidence: SteeredEvidence, tables: Tables, scene: SteeredScene, edge: Edge) -> None:
    """A stop counts against the edge itself, unless a solid colour explains it."""
    side, is_at_end = edge[0], evidence.walls.is_at_end(edge)
    if is_at_end or not _meets_solid(tables, scene, side):
        evidence.walls.add_try(edge, passed=False)
    if not is_at_end:
        _add_colours(evidence, scene, side, stopped=True)


def _add_colours(evidence: SteeredEvidence, scene: SteeredScene, side: int, stopped: bool) -> None:
    if scene.terrain is None:
        return
    distances = colours_ahead(scene.terrain, scene.box, side)
    if not stopped and (floor := floor_colour(scene.terrain, scene.box)):
        distances[floor] = 0
    for colour, distance in distances.items():
        if colour not in evidence.solids:
            evidence.solids[colour] = SolidEvidence()
        evidence.solids[colour].add(axis_of(side), distance, stopped)


def _meets_solid(tables: Tables, scene: SteeredScene, side: int) -> bool:
    if scene.terrain is None or not tables.book.solids:
        return False
    ahead = colours_ahead(scene.terrain, scene.box, side)
    return any(solid.colour in ahead for solid in tables.book.solids)
