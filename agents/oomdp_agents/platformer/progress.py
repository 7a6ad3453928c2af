"""Whether the player is getting anywhere. The longer it is not, the more risk it should take."""

from collections import Counter
from collections.abc import Hashable

from oomdp.config.platformer import AStarConfig
from oomdp.dynamics.platformer.filter.belief import PlatformerBelief
from oomdp.dynamics.scene import Scene

_FRESH_VISITS = 2  # Coming to a room is progress for this many visits. After that it is stale.
_STALE_VISIT_TICKS = 50  # Each visit to a stale room counts as a wait of this long.


def room_identity(belief: PlatformerBelief) -> Hashable:
    """Return the room's key, or else the last arrivals. It is empty if there is no map."""
    return belief.location.room or belief.location.trail[-2:]


class ProgressMonitor:
    """Follows one episode. Progress is a reward, a death, or a room that is not stale."""

    def __init__(self, config: AStarConfig) -> None:
        self._config = config
        self._visits: Counter[Hashable] = Counter()
        self._in_stale_room = False
        self._stale_visits = 0  # These are the visits in a row, with no other progress.
        self._entered_tick = 0
        self._fresh_room_tick = 0

    def enter(self, belief: PlatformerBelief) -> None:
        """Note that the player has come to a screen."""
        room, scene = room_identity(belief), belief.scene
        self._visits[room] += 1
        self._in_stale_room = bool(room) and self._visits[room] > _FRESH_VISITS
        if self._in_stale_room and self._is_unrewarded(scene):
            self._stale_visits += 1
        else:
            self._stale_visits = 0
        if not self._in_stale_room:
            self._fresh_room_tick = scene.tick
        self._entered_tick = scene.tick

    def ticks_overdue(self, scene: Scene) -> int:
        """Return the ticks without progress, less the patience. It is negative at first."""
        waited = min(scene.ticks_since_reward, scene.tick - self._fresh_room_tick)
        if self._is_unrewarded(scene):
            waited += _STALE_VISIT_TICKS * self._stale_visits
        return waited - self._config.patience

    def urgency_bonus(self, scene: Scene) -> float:
        """Return what waiting has added to the value of every goal."""
        overdue = max(self.ticks_overdue(scene), 0)
        return min(self._config.urgency * overdue, self._config.life_cost / 2)

    def is_circling(self, scene: Scene) -> bool:
        """Say whether the player is back in a stale room, and out of patience."""
        return self._in_stale_room and self.ticks_overdue(scene) > 0

    def _is_unrewarded(self, scene: Scene) -> bool:
        """Say whether there has been no reward or death since the last room was entered."""
        return scene.ticks_since_reward >= scene.tick - self._entered_tick
