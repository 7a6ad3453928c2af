"""Adding one episode's rooms and crossings to the map."""

from oomdp.core.transition import Tick
from oomdp.dynamics.belief import Scene
from oomdp.dynamics.modes.rooms import PRIZE, Map, Whereabouts


class Travels:
    """Follows one episode."""

    def __init__(self, world: Map) -> None:
        self._map = world
        self._here: Whereabouts | None = None

    def see(self, before: Scene, now: Scene, tick: Tick, layout: int) -> None:
        """`layout` is that of the terrain, which may have been given its number only now."""
        world, stance, ticks = self._map, now.stance, now.tick - before.entered
        if stance is None or not stance.whereabouts.trail:
            return
        here, world.lifetime = stance.whereabouts, max(world.lifetime, now.tick)
        exit, look = here.trail[-1]
        if self._here is None or any(tick.crossed):
            if self._here:
                world.cross(self._here, exit, ticks)
            look = frozenset([*(thing for thing in look if thing[0]), ("", layout)])
            self._here = here._replace(trail=(*here.trail[:-1], (exit, look)))
            world.enter(self._here)
        if tick.died:
            world.die(self._here)
        if tick.reward > 0:
            world.cross(self._here, PRIZE, ticks)
        if (room := world.room(here.room)) and not room.kinds.issuperset(stance.kinds):
            room.kinds |= frozenset(stance.kinds)
