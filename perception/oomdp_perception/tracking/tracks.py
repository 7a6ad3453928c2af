"""Following the objects of one class from update to update. Times are in frames."""

from oomdp.core.state import Obj
from oomdp_perception.detection import Detection, top_speed

Velocity = tuple[float, float]
"""Pixels a frame, in x and y."""

# A velocity is averaged over this many frames, since slow objects move only every few frames.
_VELOCITY_FRAMES = 4
# A detection matches a track within this many pixels of its prediction, plus one for each frame.
_GATE_PIXELS = 12
# More detections of one class than this are a crowd, such as the dots in a maze.
_CROWD_OBJECTS = 12
# In a crowd, a track that was at rest matches only within this many pixels.
_CROWD_GATE_PIXELS = 6
_AT_REST = 0.0, 0.0


class Track:
    """One object over time. `wrap` is the width at which x starts again from 0, or 0 for none.

    `obj` is the object as the state has it, and `detection` is its latest detection.
    """

    __slots__ = ("_path", "_wrap", "detection", "first_seen", "last_seen", "obj", "velocity")

    def __init__(self, number: int, found: Detection, now: int, wrap: int) -> None:
        x, y, w, h = found.body
        self.obj = Obj(found.cls, number, x % wrap if wrap else x, y, w, h, found.attrs)
        self.detection = found
        self.first_seen = self.last_seen = now
        self.velocity: Velocity = _AT_REST
        self._wrap = wrap
        self._path = [(now, *found.anchor)]  # recent times and anchors, with x not wrapped

    def error(self, found: Detection, now: int) -> float:
        """The Manhattan distance in pixels from where this object should be by `now` to `found`."""
        vx, vy = self.velocity
        x, y = self.detection.anchor
        new_x, new_y = found.anchor
        elapsed = now - self.last_seen
        dx = self._shortest(new_x - x) if self._wrap else new_x - x
        return abs(dx - vx * elapsed) + abs(new_y - y - vy * elapsed)

    def update(self, found: Detection, now: int) -> None:
        """Take `found` as this object, and update its place and velocity."""
        path, obj, wrap = self._path, self.obj, self._wrap
        x, y = found.anchor
        if wrap:
            _, last_x, _ = path[-1]
            x = last_x + self._shortest(x - last_x)
        path.append((now, x, y))
        # The oldest point is dropped once the time of the next one is far enough back.
        while now - path[1][0] >= _VELOCITY_FRAMES:
            del path[0]
        then, x0, y0 = path[0]
        self.velocity = (x - x0) / (now - then), (y - y0) / (now - then)
        x, y, w, h = found.body
        if found is not self.detection or obj.x != x or obj.y != y:
            attrs = obj.attrs if found.partial else found.attrs
            self.obj = Obj(obj.cls, obj.id, x % wrap if wrap else x, y, w, h, attrs)
        self.detection, self.last_seen = found, now

    def rest_until(self, now: int) -> None:
        """Record that the object was seen where it is, with no motion, up to `now`."""
        oldest, _, _ = self._path[0]
        _, x, y = self._path[-1]
        self._path = [(max(now - _VELOCITY_FRAMES, oldest), x, y), (now, x, y)]
        self.last_seen = now

    def coast(self, now: int) -> None:
        """Move the object on, unseen, at the velocity that it had."""
        vx, vy = self.velocity
        x, y, _, _ = self.detection.body
        elapsed = now - self.last_seen
        x, y = x + round(vx * elapsed), y + round(vy * elapsed)
        self.obj = self.obj._replace(x=x % self._wrap if self._wrap else x, y=y)

    def _shortest(self, dx: int) -> int:
        """A move in x, taken the shorter way round the screen."""
        wrap = self._wrap
        return (dx + wrap // 2) % wrap - wrap // 2


class ClassTracks:
    """The tracks of one class. An unseen one is kept for `linger` frames.

    With `may_be_shots`, a thin object may start at any speed up to `top_speed`.
    """

    def __init__(self, linger: int, wrap: int, may_be_shots: bool = False) -> None:
        self.tracks: list[Track] = []
        self.objects: list[Obj] = []
        self.velocities: dict[tuple[str, int], Velocity] = {}
        self.still = 0  # how many objects were at rest before the latest update
        self.disturbed = 0  # how many of those have moved or vanished in it
        self._linger, self._wrap, self._may_be_shots = linger, wrap, may_be_shots
        self._next_id = self._now = 0
        # While nothing moves, the same detections come again and need no matching.
        self._resting: list[Detection] | None = None

    def update(self, found: list[Detection], now: int) -> None:
        """Match the class's detections at the time `now` to its tracks, and update every field."""
        before, self._now = self._now, now
        if found == self._resting:
            self.still, self.disturbed = len(found), 0
            return
        if self._resting is not None:
            for track in self.tracks:
                track.rest_until(before)
        # A new track has no velocity yet, which does not show that it stands still.
        still = [
            (t, t.detection.anchor)
            for t in self.tracks
            if t.velocity == _AT_REST and t.last_seen == before >= t.first_seen + _VELOCITY_FRAMES
        ]
        self._assign(self._distinct(found), before, now)
        self.still, self.disturbed = len(still), 0
        for track, anchor in still:
            if track.last_seen != now or track.detection.anchor != anchor:
                self.disturbed += 1
        self.objects, self.velocities, self._resting = [], {}, found
        for track in self.tracks:
            obj = track.obj
            self.objects.append(obj)
            self.velocities[obj.cls, obj.id] = track.velocity
            if track.last_seen != now or track.velocity != _AT_REST:
                self._resting = None

    def _distinct(self, found: list[Detection]) -> list[Detection]:
        """The detections from left to right, with both ends of an object that wraps as one."""
        if len(found) < 2:
            return found
        wrap, by_place = self._wrap, {}
        for detection in found:
            x, y, _, _ = detection.body
            by_place[x % wrap if wrap else x, y] = detection
        return [by_place[place] for place in sorted(by_place)]

    def _assign(self, found: list[Detection], before: int, now: int) -> None:
        """Match detections to tracks. Then drop the tracks long unseen, and start new ones."""
        tracks = self.tracks
        if len(tracks) == len(found) == 1 and tracks[0].last_seen == before:
            tracks[0].update(found[0], now)  # It is the only one there is, however far it went.
            return
        # Each step of matching removes the detections that it has used.
        unmatched = dict(enumerate(found))
        crowded = len(found) > _CROWD_OBJECTS
        if crowded:
            self._match_unmoved(unmatched, now)
        if unmatched:
            self._match_nearest(unmatched, before, now, crowded)
        if unmatched and self._may_be_shots:
            self._match_shots(unmatched, before, now)
        self.tracks = []
        for track in tracks:
            if now - track.last_seen <= self._linger:
                self.tracks.append(track)
                if track.last_seen != now:
                    track.coast(now)
        for detection in unmatched.values():
            self.tracks.append(Track(self._next_id, detection, now, self._wrap))
            self._next_id += 1

    def _match_unmoved(self, unmatched: dict[int, Detection], now: int) -> None:
        """Match by equal place. Most of a crowd stand still, and comparing every pair is slow."""
        number_at = {detection.body: number for number, detection in unmatched.items()}
        for track in self.tracks:
            if track.velocity == _AT_REST and track.detection.body in number_at:
                track.update(unmatched.pop(number_at.pop(track.detection.body)), now)

    def _match_nearest(
        self, unmatched: dict[int, Detection], before: int, now: int, crowded: bool
    ) -> None:
        """Match greedily, from the least error upwards."""
        for error, index, number in self._gated_pairs(unmatched, _GATE_PIXELS + now - before, now):
            track = self.tracks[index]
            if number not in unmatched or track.last_seen == now:
                continue
            # In a crowd, one that vanishes must not be taken for a neighbour that reappears.
            rooted = crowded and track.velocity == _AT_REST and track.first_seen < before
            if not (rooted and error > _CROWD_GATE_PIXELS):
                track.update(unmatched.pop(number), now)

    def _gated_pairs(
        self, unmatched: dict[int, Detection], gate: int, now: int
    ) -> list[tuple[float, int, int]]:
        """The error, track's index and detection's number of each pair within `gate`, sorted."""
        pairs = []
        rows = [(detection.anchor[1], number) for number, detection in unmatched.items()]
        for index, track in enumerate(self.tracks):
            if track.last_seen == now:
                continue
            # Comparing rows first is cheaper than working out each error.
            (_, y), (_, vy) = track.detection.anchor, track.velocity
            predicted_row = y + vy * (now - track.last_seen)
            top, bottom = predicted_row - gate, predicted_row + gate
            for row, number in rows:
                if top <= row <= bottom and (error := track.error(unmatched[number], now)) <= gate:
                    pairs.append((error, index, number))
        return sorted(pairs)

    def _match_shots(self, unmatched: dict[int, Detection], before: int, now: int) -> None:
        """Match tracks seen only once. A shot may by now be far along its row or column."""
        for track in self.tracks:
            if not track.first_seen == track.last_seen == before:
                continue
            x, y, w, h = track.detection.body
            reach = (now - before) * top_speed(w, h)
            for number, detection in unmatched.items():
                new_x, new_y, _, _ = detection.body
                sideways, along = sorted((abs(new_x - x), abs(new_y - y)))
                if sideways <= 1 and along <= reach:
                    track.update(unmatched.pop(number), now)
                    break
