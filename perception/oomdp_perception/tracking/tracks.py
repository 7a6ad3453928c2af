"""Matching the detections of one class to its tracks, update by update. Times are in frames."""

from bisect import bisect_left
from collections.abc import Callable, Iterable

from oomdp.core.state import Obj
from oomdp_perception.appearance import Pair
from oomdp_perception.detection import Detection, top_speed
from oomdp_perception.tracking.track import AT_REST, VELOCITY_FRAMES, Track, Velocity

# A detection matches a track within this many pixels of its prediction, plus one for each frame.
_GATE_PIXELS = 12
# More detections of one class than this are a crowd, such as the dots in a maze.
_CROWD_OBJECTS = 12
# In a crowd, a track that was at rest matches only within this many pixels.
_CROWD_GATE_PIXELS = 6
# A formation has at least this many members, and each keeps its place in it to so many pixels.
_FORMATION_OBJECTS, _FORMATION_PIXELS = 3, 2

Unmatched = dict[int, Detection]
"""The detections that no track has taken yet, by their number from left to right."""


class ClassTracks:
    """The tracks of one class. An unseen one is kept for `linger` frames.

    With `may_be_shots`, a thin object may start at any speed up to `top_speed`.
    `may_be_one` says whether two detections are alike enough to be of one object; else any are.

    Most objects stand still. Such a track sleeps, and costs nothing until its detection changes.
    """

    def __init__(
        self,
        linger: int,
        wrap: int,
        may_be_shots: bool = False,
        may_be_one: Callable[[Detection, Detection], bool] | None = None,
    ) -> None:
        self.awake: list[Track] = []
        self.asleep: dict[Pair, Track] = {}  # by place
        self.objects: dict[int, Obj] = {}  # in order of id
        self.velocities: dict[tuple[str, int], Velocity] = {}
        self.updated: list[Track] = []  # those that the latest update matched or started
        self.still = 0  # how many objects were at rest before the latest update
        self.disturbed = 0  # how many of those have moved or vanished in it
        self._linger, self._wrap = linger, wrap
        self._may_be_shots, self._may_be_one = may_be_shots, may_be_one
        self._next_id = self._now = 0
        self._found: list[Detection] = []

    def update(self, found: list[Detection], now: int) -> None:
        """Match the class's detections at the time `now` to its tracks, and update every field."""
        before, self._now = self._now, now
        self.still, self.disturbed, self.updated = len(self.asleep), 0, []
        if not self.awake and found == self._found:
            return
        self._found = found
        if len(found) == 1 and self._has_sole_heir(before):
            self.awake[0].update(found[0], now)
            self._settle(now)
            return
        wrap = self._wrap
        # Both ends of an object that wraps have one place.
        by_place = {(d.body[0] % wrap, d.body[1]) if wrap else d.body[:2]: d for d in found}
        crowded = len(by_place) > _CROWD_OBJECTS and self._may_be_one is None
        woken = self._wake(by_place, before) if self.asleep else []
        self._assign(dict(enumerate(map(by_place.__getitem__, sorted(by_place)))), before, crowded)
        for track, anchor in woken:
            if track.last_seen != now or track.detection.anchor != anchor:
                self.disturbed += 1
        self._settle(now)

    def _has_sole_heir(self, before: int) -> bool:
        """Whether there is just one track, which takes a lone detection however far it went."""
        if len(self.awake) != 1 or self.asleep:
            return False
        return self.awake[0].last_seen == before and self._may_be_one is None

    def _wake(self, by_place: dict[Pair, Detection], before: int) -> list[tuple[Track, Pair]]:
        """Wake the tracks whose detections have changed, and return each with its anchor.

        The detections of those that sleep on are removed from `by_place`.
        """
        woken = []
        for place, track in self.asleep.items():
            if by_place.get(place) == track.detection:
                del by_place[place]
            else:
                woken.append((track, track.detection.anchor))
        for track, _ in woken:
            del self.asleep[track.obj.x, track.obj.y]
            track.rest_until(before)
            self.awake.append(track)
        self.awake.sort(key=lambda track: track.obj.id)
        return woken

    def _assign(self, unmatched: Unmatched, before: int, crowded: bool) -> None:
        """Match detections to tracks, and start new ones. Each step removes those it has used."""
        tracks, now = self.awake, self._now
        if len(unmatched) == 1 and self._has_sole_heir(before):
            tracks[0].update(unmatched.pop(0), now)
        if len(unmatched) >= _FORMATION_OBJECTS:
            self._match_formation(unmatched, before)
        if crowded:
            self._match_unmoved(unmatched)
        if unmatched and tracks:
            self._match_nearest(unmatched, before, crowded)
        if unmatched and self._may_be_shots:
            self._match_shots(unmatched, before)
        for detection in unmatched.values():
            tracks.append(Track(self._next_id, detection, now, self._wrap))
            self._next_id += 1

    def _settle(self, now: int) -> None:
        """Drop the tracks long unseen, put those at rest to sleep, and publish the changes."""
        tracks, self.awake = self.awake, []
        for track in tracks:
            if now - track.last_seen > self._linger:
                del self.objects[track.obj.id], self.velocities[track.obj[:2]]
                continue
            if track.last_seen == now:
                self.updated.append(track)
            else:
                track.coast(now)
            obj = track.obj
            self.objects[obj.id], self.velocities[obj[:2]] = obj, track.velocity
            # A new track has no velocity yet, which does not show that it stands still.
            is_old = track.last_seen == now >= track.first_seen + VELOCITY_FRAMES
            if track.velocity == AT_REST and is_old:
                self.asleep[obj.x, obj.y] = track
            else:
                self.awake.append(track)

    def _match_formation(self, unmatched: Unmatched, before: int) -> None:
        """Match objects that jump or stop together, which may leave each nearer to a neighbour."""
        members = [track for track in self.awake if track.last_seen == before]
        if len(members) < _FORMATION_OBJECTS or abs(len(members) - len(unmatched)) > 1:
            return
        old = _corners(track.detection for track in members)
        new = _corners(unmatched.values())
        dx, dy, far_dx, far_dy = (after - at for at, after in zip(old, new))
        is_rigid = abs(far_dx - dx) + abs(far_dy - dy) <= _FORMATION_PIXELS
        (x, y), (due_x, due_y) = members[0].detection.anchor, members[0].predicted(self._now)
        is_surprise = abs(x + dx - due_x) + abs(y + dy - due_y) > _CROWD_GATE_PIXELS
        if not (is_rigid and is_surprise and abs(dx) + abs(dy) <= 2 * _GATE_PIXELS):
            return
        heirs = {}
        for track in members:
            x, y = track.detection.anchor
            for number, detection in unmatched.items():
                new_x, new_y = detection.anchor
                if abs(new_x - x - dx) + abs(new_y - y - dy) <= _FORMATION_PIXELS:
                    heirs[number] = track
        if len(set(heirs.values())) == len(heirs) >= max(len(members) - 1, _FORMATION_OBJECTS):
            for number, track in heirs.items():
                track.update(unmatched.pop(number), self._now)

    def _match_unmoved(self, unmatched: Unmatched) -> None:
        """Match by equal place. Most of a crowd stand still, and comparing every pair is slow."""
        number_at = {detection.body: number for number, detection in unmatched.items()}
        for track in self.awake:
            is_free = track.velocity == AT_REST and track.last_seen != self._now
            if is_free and track.detection.body in number_at:
                number = number_at.pop(track.detection.body)
                if self._are_alike(track, unmatched[number]):
                    track.update(unmatched.pop(number), self._now)

    def _match_nearest(self, unmatched: Unmatched, before: int, crowded: bool) -> None:
        """Match greedily, from the least error upwards."""
        now = self._now
        for error, index, number in self._gated_pairs(unmatched, _GATE_PIXELS + now - before):
            track = self.awake[index]
            if number not in unmatched or track.last_seen == now:
                continue
            # In a crowd, one that vanishes must not be taken for a neighbour that reappears.
            rooted = crowded and track.velocity == AT_REST and track.first_seen < before
            if rooted and error > _CROWD_GATE_PIXELS:
                continue
            if self._are_alike(track, unmatched[number]):
                track.update(unmatched.pop(number), now)

    def _gated_pairs(self, unmatched: Unmatched, gate: int) -> list[tuple[float, int, int]]:
        """The error, track's index and detection's number of each pair within `gate`, sorted."""
        pairs, now = [], self._now
        anchors = sorted([(d.anchor[1], d.anchor[0], number) for number, d in unmatched.items()])
        for index, track in enumerate(self.awake):
            if track.last_seen == now:
                continue
            x, y = track.predicted(now)
            # Only the rows within the gate are tried, which is far cheaper in a crowd.
            for new_y, new_x, number in anchors[bisect_left(anchors, (y - gate,)) :]:
                if new_y > y + gate:
                    break
                if self._wrap:
                    error = track.error(unmatched[number], now)
                else:
                    error = abs(new_x - x) + abs(new_y - y)
                if error <= gate:
                    pairs.append((error, index, number))
        return sorted(pairs)

    def _match_shots(self, unmatched: Unmatched, before: int) -> None:
        """Match tracks seen only once. A shot may by now be far along its row or column."""
        for track in self.awake:
            if not track.first_seen == track.last_seen == before:
                continue
            x, y, w, h = track.detection.body
            reach = (self._now - before) * top_speed(w, h)
            for number, detection in unmatched.items():
                new_x, new_y, _, _ = detection.body
                sideways, along = sorted((abs(new_x - x), abs(new_y - y)))
                if sideways <= 1 and along <= reach and self._are_alike(track, detection):
                    track.update(unmatched.pop(number), self._now)
                    break

    def _are_alike(self, track: Track, detection: Detection) -> bool:
        return self._may_be_one is None or self._may_be_one(track.detection, detection)


def _corners(detections: Iterable[Detection]) -> tuple[int, int, int, int]:
    """The least x and y of some anchors, and then the greatest."""
    xs, ys = zip(*[detection.anchor for detection in detections])
    return min(xs), min(ys), max(xs), max(ys)
