"""One tick as the agent sees it: who moves, how fast, and what touches what."""

from functools import cached_property

import numpy as np

from oomdp.arena.motion import Trail, short
from oomdp.core.domain import Domain
from oomdp.core.state import Obj, State
from oomdp.core.transition import Vector

Key = tuple[str, int]
# A step longer than this is a jump to a starting place.
_LEAP = 40
# The most objects that are followed, the nearest first, and the most of those that stand still.
MAX_MOVERS, MAX_STILLS = 32, 400


class Scene:
    """`step` is the player's since the scene `before`, if he was seen in both and did not leap.

    `stroke` is what the joystick did meanwhile. `calm` counts ticks in which nothing else moved,
    and `dry` those since the game last `paid` or took anything.
    """

    def __init__(
        self,
        domain: Domain,
        state: State,
        before: "Scene | None" = None,
        stroke: int = -1,
        paid: bool = False,
    ) -> None:
        self.player = player = state.first(domain.player)
        self.stroke, self.step = stroke, _step(before.player if before else None, player)
        self.others = {o[:2]: o for o in state.objects if o is not player}
        self.trails: dict[Key, Trail] = {}
        for key, o in self.others.items() if before else ():
            assert before is not None
            trail, old = before.trails.get(key), before.others.get(key)
            # What changes size where it stands, as a wall that loses a brick, has not moved.
            if old and (trail or (old[2:4] != o[2:4] and old[4:6] == o[4:6])):
                if max(abs(short(o.x - old.x, domain.wrap)), abs(o.y - old.y)) > _LEAP:
                    continue
                trail = (trail or Trail(old)).then(o, domain.wrap)
                if not trail.at_rest:
                    self.trails[key] = trail
        if player and len(self.trails) > MAX_MOVERS:
            far = {
                k: abs(t.obj.x - player.x) + abs(t.obj.y - player.y) for k, t in self.trails.items()
            }
            self.trails = {k: self.trails[k] for k in sorted(far, key=far.__getitem__)[:MAX_MOVERS]}
        stirred = any(not trail.rested for trail in self.trails.values())
        self.calm: int = 0 if stirred or before is None else before.calm + 1
        self.dry: int = 0 if paid or before is None else before.dry + 1

    @cached_property
    def stills(self) -> list[Obj]:
        return [o for key, o in self.others.items() if key not in self.trails][:MAX_STILLS]

    def contacts(self, step: Vector) -> set[tuple[Key, Key]]:
        """The pairs that touch in the next tick, if all go straight on and the player by `step`.

        The next look alone would miss a contact that ends in a bounce, or in a vanishing.
        """
        active = [(t.obj, t.velocity) for t in self.trails.values()]
        active = [(self.player, step), *active] if self.player else active
        every = [*active, *((o, (0.0, 0.0)) for o in self.stills)]
        if not active:
            return set()
        rows = np.array([(o.x + o.w / 2, o.y + o.h / 2, o.w / 2, o.h / 2, *v) for o, v in every]).T
        own, others = rows[:, : len(active), None], rows[:, None]
        apart, reach, closing = own[:2] - others[:2], own[2:4] + others[2:4], own[4:] - others[4:]
        near = [(np.abs(apart + share * closing) <= reach).all(axis=0) for share in (0.5, 1)]
        pairs = zip(*np.nonzero(np.triu(near[0] | near[1], 1)))
        return {(every[i][0][:2], every[j][0][:2]) for i, j in pairs}


def _step(a: Obj | None, b: Obj | None) -> Vector | None:
    if a is None or b is None or max(abs(b.x - a.x), abs(b.y - a.y)) > _LEAP:
        return None
    return b.x - a.x, b.y - a.y
