"""What each place will be worth at each tick to come."""

import numpy as np

from oomdp.arena.grid import NO_PRIZE, Grid
from oomdp.arena.knowledge import Knowledge
from oomdp.arena.ledger import PRIZE, touching
from oomdp.arena.motion import Floats, Trail, course
from oomdp.arena.rebounds import NONE_YET, OFFSETS, restlessness, time_to_meet
from oomdp.arena.scene import Scene
from oomdp.core.state import Obj

_FINE_TICKS, _COARSE_TICKS = 32, 16
# Contacts with a class after which it is no longer worth touching just to see.
_TRIES = 5
# The share of a meeting's worth that each tick of being in place beforehand earns.
_READY = 0.01


class Chart:
    """`gains` and `prizes` are (tick, place), in ticks of worth.

    Every gain on the way counts, and most are losses. Of the prizes a plan counts only its best,
    since each is gone once taken. `lasting` has those that will still be there afterwards.
    """

    def __init__(self, knowledge: Knowledge, scene: Scene, grid: Grid, curious: bool) -> None:
        assert scene.player is not None
        self._k, self._player, self._curious = knowledge, scene.player, curious
        self.grid, self.ticks = grid, _COARSE_TICKS if grid.coarse else _FINE_TICKS
        self._times = np.arange(self.ticks + 1.0)
        gains = np.zeros((self.ticks + 1, *grid.shape))
        prizes, lasting = np.zeros_like(gains), np.zeros(grid.shape)
        stills: dict[str, list[Obj]] = {}
        movers: dict[str, list[Trail]] = {}
        for o in scene.stills:
            stills.setdefault(o.cls, []).append(o)
        for trail in scene.trails.values():
            movers.setdefault(trail.obj.cls, []).append(trail)
        for cls in sorted(stills.keys() | movers.keys() | knowledge.meetings.keys()):
            if (axis := knowledge.bump(cls, self._player.cls).axis) is not None:
                gains += self._meetings(cls, movers.get(cls, []), axis, scene)
            elif worth := self._worth(cls):
                fixed = self._standing(stills[cls], worth > 0) if cls in stills else 0.0
                moving = self._moving(movers[cls], worth > 0) if cls in movers else 0.0
                if worth > 0:
                    lasting = np.maximum(lasting, worth * np.minimum(fixed, 1))
                    prizes = np.maximum(prizes, worth * np.minimum(moving, 1))
                else:  # a contact lasts some ticks, and must not be paid for in full at each
                    gains += worth / 2 * (fixed + moving)
        prizes = np.maximum(prizes, lasting)
        self.gains: Floats = gains.reshape(len(gains), -1)
        self.prizes: Floats = np.where(prizes > 0, prizes, NO_PRIZE).reshape(self.gains.shape)
        self.lasting: Floats = np.where(lasting > 0, lasting, NO_PRIZE).ravel()

    def _worth(self, cls: str) -> float:
        k, name = self._k, touching(self._player.cls, cls)
        worth = k.ledger.expected(name) - k.bump(self._player.cls, cls).setback
        tries = k.ledger.causes[name].count if name in k.ledger.causes else 0
        unsure = tries < (2 if worth < 0 else _TRIES)
        return max(worth, PRIZE / 2) if self._curious and unsure else worth

    def _standing(self, objects: list[Obj], wanted: bool) -> Floats:
        x, y, w, h = np.array([o[2:6] for o in objects], float).T
        return self._cover(np.array([x + w / 2, y + h / 2]), np.array([w, h]), wanted)

    def _moving(self, trails: list[Trail], wanted: bool) -> Floats:
        k, cls, times = self._k, trails[0].obj.cls, self._times
        motion = k.motions.get(cls)
        drift = max(motion.drift - 0.3, 0) if motion else 0.0
        # What wanders is soon as likely to be on one side of where it is now as on another.
        steady = 1 - min(drift / max(motion.speed, 0.1), 1) if motion else 1.0
        ahead = times if steady > 0.7 else 4 * (1 - np.exp(-times / 4))
        paths = [course(t.obj[2:4], t.velocity, k.walls(cls), ahead, k.domain.wrap) for t in trails]
        sizes = np.array([t.obj[4:6] for t in trails], float).T[:, None]
        sweeps = np.abs([t.velocity for t in trails]).T[:, None]
        spread = 0 if wanted else 1.5 * drift * times[:, None]
        middles = np.stack(paths, axis=-1) + sizes / 2
        cover = self._cover(middles, sizes + sweeps + spread, wanted)
        fade = 1 / (1 + drift * times / (40 if wanted else 8)) ** 2
        return np.asarray(cover * fade[:, None, None])

    def _cover(self, middles: Floats, sizes: Floats, wanted: bool) -> Floats:
        """How many of some boxes, (axis, ..., box), the player would touch at each place."""
        shares = []
        for axis, places in enumerate((self.grid.xs, self.grid.ys)):
            apart = np.abs(middles[axis][..., None] - places)
            reach = (sizes[axis][..., None] + self._player[4:6][axis]) / 2
            # A graze may not count, so a prize is surest at its middle, and a danger fades.
            near = np.where(apart <= 3, 1, 0.85 * (apart < reach))
            shares.append(near if wanted else np.clip((reach - apart) / 3 + 0.6, 0, 1))
        if not wanted:
            return np.asarray(shares[0].swapaxes(-1, -2) @ shares[1])
        # A high power makes the sum of products nearly their greatest, as two grazes are no hit.
        return np.asarray(((shares[0] ** 16).swapaxes(-1, -2) @ shares[1] ** 16) ** (1 / 16))

    def _meetings(self, cls: str, trails: list[Trail], axis: int, scene: Scene) -> Floats:
        """For what rebounds from the player, what matters is the offset at which he meets it."""
        k, player, across = self._k, self._player, 1 - axis
        meetings, places = k.meetings.get(cls, NONE_YET), (self.grid.xs, self.grid.ys)[across]
        gains = np.zeros((self.ticks + 1, len(places)))
        for trail in trails:
            if (wait := time_to_meet(trail, player, axis)) is not None:
                o, size = trail.obj, trail.obj[4:6][across]
                path = course(o[2:4], trail.velocity, k.walls(cls), np.array([wait]), k.domain.wrap)
                where, half = path[across, 0] + size / 2, (size + player[4:6][across]) / 2
                offsets, profile = where - places, meetings.profile(half, where, self._curious)
                profile = profile + restlessness(scene.dry, half)
                worth = np.interp(offsets, OFFSETS, profile) - np.abs(offsets) / 2
                wait = min(wait, self.ticks)
                weights = np.maximum(1 - np.abs(self._times - wait), _READY * (self._times < wait))
                gains += weights[:, None] * worth
        if not gains.any() and (middle := meetings.middle) is not None:
            gains -= np.abs(places - middle) / 20
        return gains[:, None, :] if across else gains[:, :, None]
