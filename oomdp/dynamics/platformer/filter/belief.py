"""The filter's state: what is believed of a player under gravity after one tick."""

from typing import NamedTuple

from oomdp.core.jit import Array, Record
from oomdp.core.state import Obj
from oomdp.dynamics.platformer.cycles import KnownPhase
from oomdp.dynamics.platformer.rooms import MapLocation
from oomdp.dynamics.platformer.simulator.laws import ObjectKind
from oomdp.dynamics.platformer.simulator.world import PhysicsWorld
from oomdp.dynamics.scene import Scene
from oomdp.dynamics.screen import Point

# The two ticks of a belief's `world`.
TICK_START = 0
TICK_END = 1


class PlatformerBelief(NamedTuple):
    """What is believed after one tick. Its bodies and arrays are never changed.

    Attributes:
        scene: What both engines believe after the tick.
        feet: Where the middle of the player's feet was seen, or None if the player was not.
        world: The laws, with the objects as they were seen at `TICK_START` and `TICK_END`.
        kinds: The class and form of each of the world's objects.
        track_rows: The row of each of them in the scene's tracks.
        carried: The classes of the items that the player carries.
        history: The objects of each tick since the player came to this screen or had control.
        predicted: The body that the laws predicted, with the effects that they expected.
        body: That body, corrected by what was seen.
        surprised: Whether the player was not in the predicted mode, or far from its height.
        slipped: Whether the player was, but was well off sideways or failed to move.
        responded: Whether the player moved as the stick bade, and so was surely alive.
        control_unconfirmed: Whether the stick has yet to move the player in this life.
        ticks_at_height: How long the player's height has not changed.
        adrift: How far the player has been moved since it was last under control.
        displaced: Whether that has just become too far for any jump or fall. The game has then set
            the player back, or has begun its next level.
        location: Where the player is on the map.
        expected_classes: Classes that may be in this room though unseen: the deadly ones that
            the map has here, or all that were here before a death.
        known_phases: The phases that cycles were at on earlier screens.
    """

    scene: Scene
    feet: tuple[float, float] | None
    world: PhysicsWorld
    kinds: list[ObjectKind]
    track_rows: Array
    carried: frozenset[str]
    history: tuple[tuple[Obj, ...], ...]
    predicted: Record
    body: Record
    surprised: bool = False
    slipped: bool = False
    responded: bool = False
    control_unconfirmed: bool = True
    ticks_at_height: int = 0
    adrift: Point = 0.0, 0.0
    displaced: bool = False
    location: MapLocation = MapLocation()
    expected_classes: frozenset[str] = frozenset()
    known_phases: tuple[KnownPhase, ...] = ()
