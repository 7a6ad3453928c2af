"""One tick of experience, and the objects that the player touched in it."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from oomdp.core.jit import Array, Record, X, Y, compiled, record_type
from oomdp.core.relations import BoxRelation
from oomdp.dynamics.platformer.depths import (
    AIRBORNE,
    CARRYING,
    MIDDLE,
    NO_TOUCH,
    PRESSING,
    UNDERFOOT,
)
from oomdp.dynamics.platformer.facts import PlatformerFact, Touch
from oomdp.dynamics.platformer.filter.belief import TICK_END, TICK_START, PlatformerBelief
from oomdp.dynamics.platformer.simulator.body import SUPPORTED, position
from oomdp.dynamics.platformer.simulator.geometry import (
    ground_drift,
    touch_cells,
    touch_measures,
    touchdown_x,
    underfoot_cell,
)
from oomdp.dynamics.platformer.simulator.world import PhysicsWorld, TickStart

LEVEL_PIXELS = 3  # A player who is this far above or below a floor has left it.
_TOUCHED = record_type(obj=np.int64, across=np.int64, down=np.int64, underfoot=np.int64)


class TouchedObject(NamedTuple):
    """An object that the player touched. No effect has been credited to it yet.

    Attributes:
        obj: Its index in the world.
        touch: The touch of the player's box.
        footing: The touch of the player's feet, if the player stood with the object under them.
        tick: The number of observations in the episode so far.
    """

    obj: int
    touch: Touch
    footing: Touch | None
    tick: int


@dataclass(eq=False)
class TickRecord:
    """One tick of experience.

    Attributes:
        before, after: The filter's beliefs at its start and its end.
        pressed: The buttons of its action.
        reward: The part of its reward that is not simply paid for time.
        layout: The terrain's layout, or `UNKNOWN_LAYOUT`.
        trial: The ticks from the last choice that the player was free to make until the next,
            which include this one. It is None if nothing can be learned of that choice.
        in_chosen_action: Whether it belongs to the action that began the trial. A jump may go on
            through many more.
        relations: The domain's own.
        facts: The facts that are retracted if this tick turns out to have come after a death.
    """

    before: PlatformerBelief
    after: PlatformerBelief
    pressed: frozenset[str]
    reward: float
    layout: int
    trial: list["TickRecord"] | None
    in_chosen_action: bool
    relations: tuple[BoxRelation, ...] = ()
    facts: list[PlatformerFact] = field(default_factory=list)

    @property
    def action(self) -> int:
        """The action under way."""
        return self.after.scene.action

    @property
    def repeated(self) -> bool:
        """Whether the tick before had the same action."""
        return self.before.scene.action == self.action

    @property
    def start_mode(self) -> int:
        """The player's mode at the start of the tick."""
        return int(self.before.body["mode"])

    @property
    def end_mode(self) -> int:
        """The player's mode at the end of the tick."""
        return int(self.after.body["mode"])

    @property
    def predicted_mode(self) -> int:
        """The mode that the laws predicted for the end of the tick."""
        return int(self.after.predicted["mode"])

    @property
    def step(self) -> tuple[float, float]:
        """The step that the player was seen to make, which is zero if either end was unseen."""
        start, end = self.before.feet, self.after.feet
        return (end[X] - start[X], end[Y] - start[Y]) if start and end else (0, 0)

    def drift_at(self, body: Record) -> float:
        """Return how far the laws say that the ground under a body has moved it in this tick."""
        return ground_drift(self.after.world, TICK_START, TICK_END, *position(body))

    def half_width(self, touched: TouchedObject) -> float:
        """Return half the width of an object at the end of the tick."""
        return float(self.after.world.paths["half_size"][touched.obj, TICK_END, X])

    def half_height(self, touched: TouchedObject) -> float:
        """Return half its height."""
        return float(self.after.world.paths["half_size"][touched.obj, TICK_END, Y])

    def touched(
        self,
        end: tuple[float, float],
        standing: bool,
        *,
        earlier_objects: bool = False,
        only_at_end: bool = False,
    ) -> list[TouchedObject]:
        """Return what the player would have touched on the way to `end`, `standing` there or not.

        With `earlier_objects`, the objects are held where they were before the tick. With
        `only_at_end`, the way there is left out.
        """
        belief = self.before if earlier_objects else self.after
        (x0, y0), (x, y) = position(self.before.body), end
        landed = standing and self.start_mode != SUPPORTED
        if only_at_end or (landed and earlier_objects):
            x0, y0 = x, y
        elif landed:
            x0, y0 = touchdown_x(x0, x), y
        was = TICK_END if landed or only_at_end or earlier_objects else TICK_START
        found = _find_touches(belief.world, was, x0, y0, x, y).tolist()
        if not found:
            return []
        posture, terms = "" if standing else AIRBORNE, self._terms(standing)
        touched = []
        for obj, across, down, underfoot in found:
            cls, form = belief.kinds[obj]
            footing = None
            if standing and underfoot != NO_TOUCH:
                footing = Touch(cls, form, UNDERFOOT, (), underfoot, MIDDLE)
            holding = self._holding(belief.world, obj, end, earlier_objects)
            touch = Touch(cls, form, posture, terms + holding, across, down)
            touched.append(TouchedObject(obj, touch, footing, self.after.scene.tick))
        return touched

    def _holding(
        self, world: PhysicsWorld, obj: int, end: tuple[float, float], earlier_objects: bool
    ) -> tuple[str, ...]:
        """Return the relations that hold with an object, for a player on the way to `end`."""
        if not self.relations:
            return ()
        start = TickStart(*position(self.before.body), TICK_START, TICK_END)
        measures = touch_measures(world, obj, start, float(end[X]), float(end[Y]), earlier_objects)
        return tuple(each.name for each in self.relations if each.fits(measures))

    def _terms(self, standing: bool) -> tuple[str, ...]:
        """Return what is carried, and any button that changes a standing player's posture."""
        terms = sorted(CARRYING + item for item in self.before.carried)
        buttons = [button for button in ("fire", "down") if button in self.pressed]
        if buttons and standing and self.start_mode == self.predicted_mode == SUPPORTED:
            terms.append(PRESSING + buttons[0])
        return tuple(terms)


@compiled
def _find_touches(world: PhysicsWorld, was: int, x0: float, y0: float, x: float, y: float) -> Array:
    found, count = np.empty(len(world.classes), _TOUCHED), 0
    for obj in range(len(world.classes)):
        across, down = touch_cells(world, obj, was, TICK_END, x0, y0, x, y)
        if across != NO_TOUCH:
            touch = found[count]
            touch.obj, touch.across, touch.down = obj, across, down
            touch.underfoot = underfoot_cell(world, obj, TICK_END, x, y)
            count += 1
    return found[:count]
