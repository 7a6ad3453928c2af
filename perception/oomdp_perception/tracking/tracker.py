"""From each frame's detections to states with stable identities, velocities and screens."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from oomdp.core.errors import InputError, unknown_name
from oomdp.core.state import Obj, State
from oomdp_perception.appearance import Appearance
from oomdp_perception.detection import Detection
from oomdp_perception.tracking.tracks import Group, Track, Velocity

_EDGE = 8  # pixels from an edge within which the player can leave or enter by it
_UPSET = 3  # the fewest still objects whose moving at once means another screen
_DOUBT_FRAMES = (
    32  # for which an odd, motionless shape may pass for the player beside a likelier one
)


class Scene(NamedTuple):
    """What the tracker knows after an update."""

    state: State
    velocities: dict[tuple[str, int], Velocity]  # by (class, id), in pixels a frame
    crossed: tuple[int, int]  # the edge by which the player just left: (1, 0) is the right one
    new_screen: bool  # ids have restarted: after a reset, a crossing or a cut to other scenery
    detections: tuple[Detection, ...]


class Tracker:
    """Follows objects through one episode. The player is object 0 of its class."""

    def __init__(self, appearance: Appearance, player: str) -> None:
        if player not in appearance.classes:
            raise unknown_name("class", player, appearance.classes)
        self._screen, self._looks, self._player = appearance.screen, appearance.classes, player
        self.reset()

    def reset(self) -> None:
        """Forget everything, as at the start of an episode."""
        self._now = self._credible_at = 0
        self._hero: Track | None = None
        self._usual: Detection | None = None  # the player, when last seen at his usual size
        self._groups: dict[str, Group] = {}

    def describe(self, appearance: Appearance) -> None:
        """Go on with an appearance that has more classes."""
        self._looks = appearance.classes

    def update(
        self, detections: Sequence[Detection], frames: int = 4, shift: tuple[int, int] = (0, 0)
    ) -> Scene:
        """Take the detections of the frame that comes `frames` after the last one.

        The view has moved by `shift` pixels since then, which is added to every velocity.
        """
        if frames < 1:
            raise InputError(f"frames is {frames}; pass the number since the last update, >= 1")
        first = self._now == 0
        now = self._now = self._now + frames
        by_class: dict[str, list[Detection]] = {}
        for detection in detections:
            by_class.setdefault(detection.cls, []).append(detection)
        players = by_class.pop(self._player, None)
        crossed = self._follow_player(players, frames) if players else (0, 0)
        new_screen = first or crossed != (0, 0) or self._follow_others(by_class)
        if new_screen:
            self._groups = {}
            self._follow_others(by_class)
        objects: list[Obj] = []
        velocities: dict[tuple[str, int], Velocity] = {}
        for group in self._groups.values():
            objects += group.objects
            velocities.update(group.velocities)
        if self._hero and self._hero.seen == now:
            objects.append(self._hero.obj)
            velocities[self._player, 0] = self._hero.velocity
        if any(shift):
            dx, dy = shift[0] / frames, shift[1] / frames
            velocities = {key: (vx + dx, vy + dy) for key, (vx, vy) in velocities.items()}
        return Scene(State.of(objects), velocities, crossed, new_screen, tuple(detections))

    def _follow_others(self, by_class: dict[str, list[Detection]]) -> bool:
        """Update every class but the player's; say whether most of what stood still is gone."""
        groups, still, upset = self._groups, 0, 0
        for cls in by_class:
            if cls not in groups:
                wrap = self._screen.width if self._screen.wrap else 0
                look = self._looks[cls]
                groups[cls] = Group(look.linger, wrap, look.is_sprite and not look.still)
        for cls, group in groups.items():
            if group.tracks or cls in by_class:
                group.update(by_class.get(cls, []), self._now)
                still, upset = still + group.still, upset + group.upset
        return self._screen.rooms and upset >= _UPSET and 2 * upset > still

    def _likeliest(self, players: list[Detection]) -> Detection:
        """The first of the usual size, or else the nearest to where such a one was last."""
        look = self._looks[self._player]
        if len(players) == 1 or not look.is_sprite:
            return players[0]
        usual = [d for d in players if (d.w, d.h) == look.body]
        last = self._usual or (self._hero.last if self._hero else players[0])
        return usual[0] if usual else min(players, key=lambda d: math.dist(d.anchor, last.anchor))

    def _follow_player(self, players: list[Detection], frames: int) -> tuple[int, int]:
        hero, now = self._hero, self._now
        look = self._looks[self._player]
        found = self._likeliest(players)
        if (
            hero is None
            or now - hero.seen > max(frames, look.linger)
            or hero.seen - self._credible_at > _DOUBT_FRAMES
        ):
            self._hero, self._credible_at = Track(0, found, now, 0), now
            return 0, 0
        likeliest, found = found, min(players, key=lambda d: hero.miss(d, now))
        if (found.w, found.h) == look.body and look.is_sprite:
            self._usual = found
        moved = found.anchor != hero.last.anchor
        if not look.is_sprite or found is self._usual or found is likeliest or moved:
            self._credible_at = now
        (x0, y0), (x1, y1) = hero.last.anchor, found.anchor
        if 3 * abs(x1 - x0) < self._screen.width and 3 * abs(y1 - y0) < self._screen.height:
            hero.see(found, now)
            return 0, 0
        # Nothing moves that far: it left by an edge, or was put back at a start.
        self._hero = Track(0, found, now, 0)
        if not self._screen.rooms:
            return 0, 0
        spans = self._screen.visible, self._screen.field or (0, self._screen.height - 1)
        for axis, (low, high) in enumerate(spans):
            # Out of sight for a look, he may have set off from rest.
            gone = _EDGE if now - hero.seen > frames else abs(hero.velocity[axis]) * frames
            margin = _EDGE + min(gone, _EDGE)
            a, b = sorted((hero.last.body, found.body), key=lambda body: body[axis])
            level = abs(a[1 - axis] - b[1 - axis]) <= max(a[2:])
            if level and a[axis] - low <= margin and high + 1 - b[axis] - b[axis + 2] <= margin:
                self._hero.velocity = hero.velocity
                sign = 1 if a is found.body else -1
                return (0, sign) if axis else (sign, 0)
        return 0, 0
