"""Following the objects of one class from update to update."""

from oomdp.core.state import Obj
from oomdp_perception.detection import Detection, top_speed

Velocity = tuple[float, float]

_WINDOW = 4  # frames that a velocity is averaged over, since slow things move every few frames
_REACH = 12  # pixels from where it was expected within which an object is still itself
_CROWD, _SHUFFLE = 12, 6
_AT_REST = 0.0, 0.0


class Track:
    """One object. `wrap` is the width at which x starts again from 0, or 0 for none."""

    __slots__ = ("_path", "_wrap", "born", "last", "obj", "seen", "velocity")

    def __init__(self, number: int, found: Detection, now: int, wrap: int) -> None:
        x, y, w, h = found.body
        self.obj = Obj(found.cls, number, x % wrap if wrap else x, y, w, h, found.attrs)
        self.last, self.born, self.seen, self._wrap = found, now, now, wrap
        self.velocity: Velocity = _AT_REST
        self._path = [(now, *found.anchor)]  # recent anchors, with x not wrapped

    def miss(self, found: Detection, now: int) -> float:
        """How far `found` is from where this object should be by `now`."""
        (vx, vy), (x, y), elapsed = self.velocity, self.last.anchor, now - self.seen
        new_x, new_y = found.anchor
        dx = self._short(new_x - x) if self._wrap else new_x - x
        return abs(dx - vx * elapsed) + abs(new_y - y - vy * elapsed)

    def see(self, found: Detection, now: int) -> None:
        path, obj = self._path, self.obj
        x, y = found.anchor
        if self._wrap:
            x = path[-1][1] + self._short(x - path[-1][1])
        path.append((now, x, y))
        while now - path[1][0] >= _WINDOW:
            del path[0]
        then, x0, y0 = path[0]
        self.velocity = (x - x0) / (now - then), (y - y0) / (now - then)
        if found is not self.last or obj[2:4] != found.body[:2]:
            x, y, w, h = found.body
            attrs = obj.attrs if found.partial else found.attrs
            self.obj = Obj(obj.cls, obj.id, x % self._wrap if self._wrap else x, y, w, h, attrs)
        self.last, self.seen = found, now

    def rest(self, now: int) -> None:
        """Record that it was seen where it is, with no motion, up to `now`."""
        _, x, y = self._path[-1]
        self._path, self.seen = [(max(now - _WINDOW, self._path[0][0]), x, y), (now, x, y)], now

    def coast(self, now: int) -> None:
        """Move it on, unseen, at the velocity that it had."""
        (vx, vy), (x, y, _, _), elapsed = self.velocity, self.last.body, now - self.seen
        x, y = x + round(vx * elapsed), y + round(vy * elapsed)
        self.obj = self.obj._replace(x=x % self._wrap if self._wrap else x, y=y)

    def _short(self, dx: int) -> int:
        wrap = self._wrap
        return (dx + wrap // 2) % wrap - wrap // 2


class Group:
    """The tracks of one class. If it `shoots`, a small one may start at any speed."""

    def __init__(self, linger: int, wrap: int, shoots: bool = False) -> None:
        self.tracks: list[Track] = []
        self.objects: list[Obj] = []
        self.velocities: dict[tuple[str, int], Velocity] = {}
        self.still = 0  # how many had not been moving before the latest update
        self.upset = 0  # how many of those it moved or lost
        self._linger, self._wrap, self._shoots = linger, wrap, shoots
        self._count = self._now = 0
        self._resting: list[Detection] | None = None  # what is seen while nothing moves

    def update(self, found: list[Detection], now: int) -> None:
        before, self._now = self._now, now
        if found == self._resting:
            self.still, self.upset = len(found), 0
            return
        if self._resting is not None:
            for track in self.tracks:
                track.rest(before)
        # A new track has no velocity yet, which does not show that it stands still.
        still = [
            (t, t.last.anchor)
            for t in self.tracks
            if t.velocity == _AT_REST and t.seen == before >= t.born + _WINDOW
        ]
        self._assign(self._distinct(found), before, now)
        self.still, self.upset = len(still), 0
        for track, anchor in still:
            self.upset += track.seen != now or track.last.anchor != anchor
        self.objects, self.velocities, at_rest = [], {}, True
        for track in self.tracks:
            self.objects.append(track.obj)
            self.velocities[track.obj[:2]] = track.velocity
            at_rest = at_rest and track.seen == now and track.velocity == _AT_REST
        self._resting = found if at_rest else None

    def _distinct(self, found: list[Detection]) -> list[Detection]:
        """From left to right, with the two ends of an object that wraps counted once."""
        if len(found) < 2:
            return found
        wrap = self._wrap
        places = {(d.body[0] % wrap if wrap else d.body[0], d.body[1]): d for d in found}
        return [places[place] for place in sorted(places)]

    def _match_shots(self, new: dict[int, Detection], before: int, now: int) -> None:
        """A shot seen once has no velocity yet, and may be far along its row or column by now."""
        for track in self.tracks:
            x, y, w, h = track.last.body
            for j, d in new.items() if track.born == track.seen == before else ():
                apart = sorted((abs(d.body[0] - x), abs(d.body[1] - y)))
                if apart[0] <= 1 and apart[1] <= (now - before) * top_speed(w, h):
                    track.see(new.pop(j), now)
                    break

    def _pairs(
        self, new: dict[int, Detection], reach: int, now: int
    ) -> list[tuple[float, int, int]]:
        """Each unmatched track's `miss` of a detection, if within `reach`, and their numbers."""
        pairs, rows = [], [(d.anchor[1], j) for j, d in new.items()]
        for i, track in enumerate(self.tracks):
            if track.seen != now:
                row = track.last.anchor[1] + track.velocity[1] * (now - track.seen)
                top, bottom = row - reach, row + reach
                for y, j in rows:
                    if top <= y <= bottom and (distance := track.miss(new[j], now)) <= reach:
                        pairs.append((distance, i, j))
        return sorted(pairs)

    def _assign(self, found: list[Detection], before: int, now: int) -> None:
        tracks = self.tracks
        if len(tracks) == len(found) == 1 and tracks[0].seen == before:
            tracks[0].see(found[0], now)  # the only one there is, however far it went
            return
        new = dict(enumerate(found))
        if len(found) > _CROWD:
            # Comparing every pair is slow, and most of a crowd stand still.
            places = {d.body: j for j, d in new.items()}
            for track in tracks:
                if track.velocity == _AT_REST and track.last.body in places:
                    track.see(new.pop(places.pop(track.last.body)), now)
        for distance, i, j in self._pairs(new, _REACH + now - before, now) if new else ():
            # In a crowd, one that vanishes must not be taken for a neighbour that reappears.
            rooted = len(found) > _CROWD and tracks[i].velocity == _AT_REST and distance > _SHUFFLE
            if j in new and tracks[i].seen != now and not (rooted and tracks[i].born < before):
                tracks[i].see(new.pop(j), now)
        if self._shoots and new:
            self._match_shots(new, before, now)
        self.tracks = []
        for track in tracks:
            if now - track.seen <= self._linger:
                self.tracks.append(track)
                if track.seen != now:
                    track.coast(now)
        for detection in new.values():
            self.tracks.append(Track(self._count, detection, now, self._wrap))
            self._count += 1
