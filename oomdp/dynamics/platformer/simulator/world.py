"""All that the simulator reads, as arrays: the laws, the terrain and a forecast of the objects."""

from typing import NamedTuple

import numpy as np

from oomdp.core.jit import Array, record_type
from oomdp.dynamics.rulebook.platformer import MAX_STEPS

MAX_OBJECTS = 48  # A set of objects must fit in the bits of one integer.
NEAR_PIXELS = 2  # Perception and poses shift things this much, so such places count as the same.
LEAP_PIXELS = 24  # An object that moves further in one tick has wrapped round the screen.
OFF_SCREEN = 999.0  # This is further than any screen, for a limit or a drop that has no known end.

# Whether an object is there at a tick.
ABSENT = 0
MAYBE = 1  # It depends on a phase that is not yet known.
SURE = 2

# Whether a pixel is a floor.
NO_FLOOR = 0
GUESSED_FLOOR = 1  # It is an edge, of a colour that is a floor elsewhere.
KNOWN_FLOOR = 2

# The kinds of primitive, which index `PRIMITIVE_KINDS`.
WALKS = 0
FLIES = 1
CLIMBS = 2
BRINGS = 3  # This is no move, but a reward or death that an action brings at a place.
PRIMITIVE_KINDS = "walks", "flies", "climbs", "brings"

PRIMITIVE = record_type(
    kind=np.int64,
    anchor=np.int64,
    left=np.float64,
    right=np.float64,
    top=np.float64,
    bottom=np.float64,
    everywhere=np.bool_,
    stays_put=np.bool_,
    snaps=np.bool_,
    snap_x=np.float64,
    length=np.int64,
    flight_ticks=np.int64,
    net_drop=np.float64,
    kills=np.float64,
    reward=np.float64,
    steps=(np.float64, (MAX_STEPS, 2)),
)
"""A motion primitive: what one action does in one mode.

Attributes:
    kind: One of the kinds above.
    anchor: The class from whose middle its places are measured, or `NONE` for the screen.
    left, right, top, bottom: The places at which it has been seen.
    everywhere: Whether it is the action's default, for places that have no primitive of their own.
    stays_put: Whether all its steps are zero, as at the end of a ladder.
    snaps, snap_x: Whether a climb puts the player at a column, and at which.
    length: The number of its steps.
    flight_ticks: The number of steps after which a flight lands.
    net_drop: How far below its start it lands.
    kills, reward: The chance of death and the reward that it brings, if its kind is `BRINGS`.
    steps: The step of each tick, padded with zeros.
"""

INDEX_RANGE = record_type(start=np.int64, stop=np.int64)

ACTION = record_type(
    ticks=np.int64,
    posture=np.int64,
    air_steering=np.float64,
    stick_y=np.int64,
    only_vertical=np.bool_,
)
"""One of the game's actions.

Attributes:
    ticks: Its least length.
    posture: The posture in which it meets objects on foot.
    air_steering: How far it moves a flying player to the right in a tick.
    stick_y: 1 if it presses down, -1 if it presses up, or else 0.
    only_vertical: Whether it presses up or down, and nothing else.
"""

CONVEYOR = record_type(y=np.float64, left=np.float64, right=np.float64, dx=np.float64)
"""A stretch of floor that moves the player by `dx` in each tick."""


class PhysicsWorld(NamedTuple):
    """The laws and one forecast, in the form that compiled code takes. Tick 0 is its start.

    Attributes:
        paths: `PATH` by object and tick.
        presence: `ABSENT`, `MAYBE` or `SURE`, by object and tick.
        classes: Each object's index in the domain's classes.
        moving: Whether each object moves.
        path_errors: How far each object may be from its path, which a catch must allow for.
        table_of: Each object's index into `tables`. Each further case has the next table.
        relations: By class, a `range_table` of those that its rules name, padded with NaN.
        tables: `TOUCH_EFFECTS` by kind of object, posture, cell across and cell down.
        floors: `NO_FLOOR`, `GUESSED_FLOOR` or `KNOWN_FLOOR`, by row and column of pixels.
        conveyors: The floors that move.
        walls: Whether the player is stopped, by side (right or left), column and row of cells.
        primitives: The motion primitives of this layout.
        primitive_ranges: Which of those belong to each action and attached mode.
        actions: An `ACTION` for each of the domain's.
        slips: By slip case, the chances of ending from -2 to 2 pixels along the way.
        limits: The furthest that the player has been towards each side.
        exits: Whether the player can leave the screen by each side.
        player_width, player_height: The size of the player's box.
        fall_speed: How far a player with no floor falls in a tick.
        safe_drop: The longest drop that has been survived.
        deadly_drop: The shortest longer one that has killed.
        lag: The share of a move's first step that is still the last move's.
        actions_run_on: Whether the game prolongs an action while the player descends.
        has_terrain: Whether perception gives terrain, and not only objects.
        pursuer: The object that follows the player sideways, or `NONE`.
        pursuer_speed: How far it goes in a tick.
    """

    paths: Array
    presence: Array
    classes: Array
    moving: Array
    path_errors: Array
    table_of: Array
    relations: Array
    tables: Array
    floors: Array
    conveyors: Array
    walls: Array
    primitives: Array
    primitive_ranges: Array
    actions: Array
    slips: Array
    limits: Array
    exits: Array
    player_width: float
    player_height: float
    fall_speed: float
    safe_drop: float
    deadly_drop: float
    lag: float
    actions_run_on: bool
    has_terrain: bool
    pursuer: int
    pursuer_speed: float


class TickStart(NamedTuple):
    """Where the player began a tick, and the indices into the forecast of its start and its end."""

    x: float
    y: float
    tick: int
    next_tick: int
