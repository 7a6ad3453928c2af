"""What a search is told of a screen besides its goals."""

import numpy as np

from oomdp.core.jit import Array
from oomdp.dynamics.platformer import depths as d
from oomdp.dynamics.platformer import world as wd
from oomdp.dynamics.platformer.outlook import Outlook, unexplained
from oomdp_agents.platformer.goals import boxes_of

# Added to an object's box: time matters within the first, and it is unsafe within the second.
_NEAR_PIXELS, _INNER_PIXELS = np.array([-28, 28, -4, 28]), np.array([5, -5, 0, 0])
_UNSAFE_CHANCE, _PACE_DOWN_PIXELS = 0.3, 4.0


def is_watching(outlook: Outlook) -> bool:
    """Whether he knows all his actions, and should wait to see how something moves."""
    laws, stance = outlook.laws, outlook.scene.stance
    assert stance
    usual = sum(p.where is None for p in laws.book.primitives[: len(laws.actions)])
    return usual == len(laws.actions) and any(unexplained(laws, stance, outlook.layout))


def haunts_of(w: wd.World, news: Array) -> Array:
    """A task's `haunts`: by whatever changes and has an effect, and on floors that move."""
    boxes, cells = boxes_of(w), w.cells[w.kinds, : d.STANDING_ON]
    most, costly = cells.max(axis=(1, 2, 3)), cells[..., d.COSTS].min(axis=(1, 2, 3), initial=0) < 0
    changing = w.moving | (w.present.min(axis=1) < wd.SURE)
    stood_on = w.cells[w.kinds, d.STANDING_ON, d.MIDDLE, d.MIDDLE, d.KNOWN] > 0
    felt = most[:, : d.KNOWN].any(axis=1) | costly | (news > 0) | stood_on
    unsafe = most[:, d.SINKS] + most[:, d.KILLS] * (changing & ~w.moving) > _UNSAFE_CHANCE
    belts = np.column_stack([w.drifts[:, 1:3], w.drifts[:, :1] + (-2, 2)])
    timed = np.vstack([(boxes + _NEAR_PIXELS)[changing & felt], belts])
    parts = (timed, 0), ((boxes + _INNER_PIXELS)[unsafe], 1)
    return np.vstack([np.column_stack([rows, np.full(len(rows), flag)]) for rows, flag in parts])


def pace_of(outlook: Outlook) -> tuple[float, float]:
    """His best speed along each axis, in pixels a tick."""
    free = outlook.laws.book.primitives[: len(outlook.laws.actions)]
    usual = (p.steps for p in free if p.where is None and p.steps)
    speeds = (abs(sum(dx for dx, _ in steps)) / len(steps) for steps in usual)
    return float(max([1.0, *speeds])), _PACE_DOWN_PIXELS
