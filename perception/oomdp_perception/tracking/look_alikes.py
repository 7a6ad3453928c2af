"""Which of several objects that look like the player is the one that the stick moves now."""

from oomdp_perception.appearance import Pair
from oomdp_perception.detection import Detection
from oomdp_perception.tracking.track import Velocity
from oomdp_perception.tracking.tracks import ClassTracks

# A track's record keeps this share of itself from one observation to the next.
_MEMORY = 0.75
# The player changes to a look-alike whose record is better by this much.
_LEAD = 1.5


class LookAlikes:
    """Keeps, for each detection of the player's class, a fading record of obeying the stick."""

    def __init__(self, linger: int) -> None:
        self._tracks = ClassTracks(linger, wrap=0)
        self._records: dict[int, float] = {}  # by the track's id

    def update(
        self, candidates: list[Detection], followed: Detection, now: int, push: Pair, view: Velocity
    ) -> Detection:
        """Return `followed`, unless another candidate has lately obeyed the stick far better.

        `push` is the sign, in x and y, of the move that the stick has asked for since the last
        update. `view` is the velocity of the view.
        """
        tracks = self._tracks
        tracks.update(candidates, now)
        before, self._records = self._records, {}
        by_detection = {}
        for track in (*tracks.awake, *tracks.asleep.values()):
            record = _MEMORY * before.get(track.obj.id, 0.0)
            if track.first_seen < now:
                for velocity, drift, sign in zip(track.velocity, view, push):
                    record += _obedience(velocity + drift, sign)
            self._records[track.obj.id] = by_detection[track.detection] = record
        best = max(candidates, key=lambda candidate: by_detection.get(candidate, 0.0))
        lead = by_detection.get(best, 0.0) - by_detection.get(followed, 0.0)
        return best if lead > _LEAD else followed


def _obedience(velocity: float, push: int) -> float:
    """The evidence of one move along one axis. Standing still is none, since walls cause that."""
    if not velocity:
        return 0.0
    if not push:
        return -0.5
    return 1.0 if velocity * push > 0 else -1.0
