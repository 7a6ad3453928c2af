"""Following one object from update to update. Times are in frames."""

from oomdp.core.state import Obj
from oomdp_perception.detection import Detection

Velocity = tuple[float, float]
"""Pixels a frame, in x and y."""

# A velocity is averaged over this many frames, since slow objects move only every few frames.
VELOCITY_FRAMES = 4
AT_REST = 0.0, 0.0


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
        self.velocity: Velocity = AT_REST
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

    def predicted(self, now: int) -> tuple[float, float]:
        """Where its anchor should be by `now`, with x not wrapped."""
        (x, y), (vx, vy) = self.detection.anchor, self.velocity
        elapsed = now - self.last_seen
        return x + vx * elapsed, y + vy * elapsed

    def update(self, found: Detection, now: int) -> None:
        """Take `found` as this object, and update its place and velocity."""
        path, obj, wrap = self._path, self.obj, self._wrap
        x, y = found.anchor
        if wrap:
            _, last_x, _ = path[-1]
            x = last_x + self._shortest(x - last_x)
        path.append((now, x, y))
        # The oldest point is dropped once the time of the next one is far enough back.
        while now - path[1][0] >= VELOCITY_FRAMES:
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
        self._path = [(max(now - VELOCITY_FRAMES, oldest), x, y), (now, x, y)]
        self.last_seen = now

    def coast(self, now: int) -> None:
        """Move the object on, unseen, at the velocity that it had."""
        vx, vy = self.velocity
        x, y, _, _ = self.detection.body
        elapsed = now - self.last_seen
        x, y = x + round(vx * elapsed), y + round(vy * elapsed)
        cls, number, _, _, w, h, attrs = self.obj
        self.obj = Obj(cls, number, x % self._wrap if self._wrap else x, y, w, h, attrs)

    def _shortest(self, dx: int) -> int:
        """A move in x, taken the shorter way round the screen."""
        wrap = self._wrap
        return (dx + wrap // 2) % wrap - wrap // 2
