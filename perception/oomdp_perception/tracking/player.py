"""Following the player: which detection is the player, and when it leaves the screen."""

import math

from oomdp_perception.appearance import ClassSpec, Pair, Screen
from oomdp_perception.detection import Detection
from oomdp_perception.tracking.look_alikes import LookAlikes
from oomdp_perception.tracking.track import Track, Velocity

NO_CROSSING = 0, 0
# The player can leave or enter by an edge from within this many pixels of it.
_EDGE_PIXELS = 8
# For this long, a motionless shape of an odd size may pass for the player beside a likelier one.
_DOUBT_FRAMES = 32


class PlayerTracker:
    """Keeps the player's `track`, which is None until the player has been seen."""

    def __init__(self, screen: Screen, spec: ClassSpec) -> None:
        self.track: Track | None = None
        self._screen, self._spec = screen, spec
        self._is_sprite = spec.is_sprite
        self._last_credible = 0  # when the track last had evidence of being the player's
        self._last_usual: Detection | None = None  # the player, when last seen at its usual size
        self._look_alikes: LookAlikes | None = None

    def update(
        self, candidates: list[Detection], now: int, elapsed: int, push: Pair | None, view: Velocity
    ) -> Pair:
        """Follow one of the detections of the player's class. Times are in frames.

        `push` and `view` are as for `LookAlikes.update`. `push` is None if the stick is not known.
        Returns the direction in which the player has just left the screen, or `NO_CROSSING`.
        """
        track, likeliest = self.track, self._likeliest(candidates)
        if (
            track is None
            or now - track.last_seen > max(elapsed, self._spec.linger)
            or track.last_seen - self._last_credible > _DOUBT_FRAMES
        ):
            self.track, self._last_credible = Track(0, likeliest, now, 0), now
            return NO_CROSSING

        found = candidates[0]
        if len(candidates) == 1:
            self._look_alikes = None
        else:
            found = min(candidates, key=lambda candidate: track.error(candidate, now))
            if push is not None:
                self._look_alikes = self._look_alikes or LookAlikes(self._spec.linger)
                obedient = self._look_alikes.update(candidates, found, now, push, view)
                if obedient is not found:
                    self.track, self._last_credible = Track(0, obedient, now, 0), now
                    return NO_CROSSING
        if self._is_sprite and (found.w, found.h) == self._spec.body:
            self._last_usual = found
        moved = found.anchor != track.detection.anchor
        if moved or not self._is_sprite or found is self._last_usual or found is likeliest:
            self._last_credible = now

        (x0, y0), (x1, y1) = track.detection.anchor, found.anchor
        if 3 * abs(x1 - x0) < self._screen.width and 3 * abs(y1 - y0) < self._screen.height:
            track.update(found, now)
            return NO_CROSSING
        # Nothing moves a third of the screen at once: the player left by an edge, or respawned.
        self.track = Track(0, found, now, 0)
        crossed = self._crossing(track, found, now, elapsed) if self._screen.rooms else NO_CROSSING
        if crossed != NO_CROSSING:
            self.track.velocity = track.velocity
        return crossed

    def _likeliest(self, candidates: list[Detection]) -> Detection:
        """The first of the usual size, or else the nearest to where such a one was last seen."""
        if len(candidates) == 1 or not self._is_sprite:
            return candidates[0]
        for candidate in candidates:
            if (candidate.w, candidate.h) == self._spec.body:
                return candidate
        last = self._last_usual or (self.track.detection if self.track else candidates[0])
        return min(candidates, key=lambda candidate: math.dist(candidate.anchor, last.anchor))

    def _crossing(self, track: Track, found: Detection, now: int, elapsed: int) -> Pair:
        """The direction of a jump from beside one edge to beside the opposite one, if it is so."""
        for axis, (first, last) in enumerate((self._screen.visible, self._screen.rows_of_play)):
            if now - track.last_seen > elapsed:
                travel: float = _EDGE_PIXELS  # While unseen, the player may have set off from rest.
            else:
                travel = min(abs(track.velocity[axis]) * elapsed, _EDGE_PIXELS)
            margin = _EDGE_PIXELS + travel
            # `low` is the body that is nearer to the left or the top.
            low, high = sorted((track.detection.body, found.body), key=lambda body: body[axis])
            low_place, low_size = low[:2], low[2:]
            high_place, high_size = high[:2], high[2:]
            level = abs(low_place[1 - axis] - high_place[1 - axis]) <= max(low_size)
            at_first_edge = low_place[axis] - first <= margin
            at_last_edge = last + 1 - high_place[axis] - high_size[axis] <= margin
            if level and at_first_edge and at_last_edge:
                sign = 1 if low is found.body else -1
                return (sign, 0) if axis == 0 else (0, sign)
        return NO_CROSSING
