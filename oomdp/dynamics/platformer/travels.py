"""Adding one episode's rooms and crossings to the map."""

from oomdp.core.transition import Tick
from oomdp.dynamics.belief import Scene
from oomdp.dynamics.platformer.rooms import PRIZE, Crossing, Map, Whereabouts

# Coming in again by the same way within this time is no new try.
_DITHER_TICKS = 300


class Travels:
    """Follows one episode."""

    def __init__(self, world: Map) -> None:
        self._map = world
        world.age()
        self._here: Whereabouts | None = None
        self._had: set[str] = set()
        self._paid = 0.0
        self._entered: dict[object, int] = {}
        # The crossings that have used something up, each with what he had been paid by then.
        self._spent: list[tuple[Crossing, float]] = []

    def see(self, before: Scene, now: Scene, tick: Tick, layout: int) -> None:
        """`layout` is that of the terrain, which may have been given its number only now."""
        world, stance, ticks = self._map, now.stance, now.tick - before.entered
        if stance is None or not stance.whereabouts.trail:
            return
        here, world.lifetime = stance.whereabouts, max(world.lifetime, now.tick)
        exit, look = here.trail[-1]
        if self._here is None or any(tick.crossed):
            if self._here:
                crossing = world.cross(self._here, exit, ticks)
                self._spent += [(crossing, self._paid)] * bool(self._had - stance.carried)
            self._had.clear()
            look = frozenset([*(thing for thing in look if thing[0]), ("", layout)])
            self._here = here._replace(trail=(*here.trail[:-1], (exit, look)))
            again = self._entered.get(way_in := (here.room, here.port), -_DITHER_TICKS)
            world.enter(self._here, counted=now.tick - again >= _DITHER_TICKS)
            self._entered[way_in] = now.tick
        self._had |= stance.carried
        self._paid += tick.reward
        for crossing, paid in self._spent:
            crossing.sequel = max(crossing.sequel or 0, self._paid - paid)
        if tick.died:
            world.die(self._here)
        if tick.reward > 0:
            world.cross(self._here, PRIZE, ticks)
        if (room := world.room(here.room)) and not room.kinds.issuperset(stance.kinds):
            room.kinds |= frozenset(stance.kinds)
