"""From each frame's detections to states with stable identities, velocities and screens."""

from collections.abc import Sequence
from typing import NamedTuple

from oomdp.core.errors import InputError, unknown_name
from oomdp.core.state import Obj, State
from oomdp_perception.appearance import Appearance, Pair
from oomdp_perception.detection import Detection
from oomdp_perception.tracking.estimate import PlayerEstimate
from oomdp_perception.tracking.player import NO_CROSSING, PlayerTracker
from oomdp_perception.tracking.responses import Velocities
from oomdp_perception.tracking.track import Velocity
from oomdp_perception.tracking.tracks import ClassTracks

# A cut to another screen moves or removes at least this many of the objects that stood still.
_MIN_DISTURBED_OBJECTS = 3
_NO_ID = -1


class Scene(NamedTuple):
    """What the tracker knows after an update."""

    state: State
    velocities: dict[tuple[str, int], Velocity]  # by (class, id), in pixels a frame
    crossed: tuple[int, int]  # the edge by which the player just left: (1, 0) is the right one
    new_screen: bool  # ids have restarted: after a reset, a crossing or a cut to other scenery
    detections: tuple[Detection, ...]


class Tracker:
    """Follows objects through one episode. The player is object 0 of its class.

    `estimate` says which class's detections stand for the player now.
    """

    def __init__(self, appearance: Appearance, player: str) -> None:
        if player not in appearance.classes:
            raise unknown_name("class", player, appearance.classes)
        self._appearance, self._screen, self._player_class = appearance, appearance.screen, player
        self._unmatched = appearance.unmatched_class
        self.reset()

    def reset(self) -> None:
        """Forget everything, as at the start of an episode."""
        self._now = 0  # in frames
        self.estimate = PlayerEstimate(self._appearance, self._player_class)
        self._follow(self._player_class)
        self._others: dict[str, ClassTracks] = {}

    def revise(self, appearance: Appearance) -> None:
        """Go on with an appearance whose classes have grown or split, and keep every track."""
        self._appearance = appearance

    def player_within(self, frames: int) -> Detection | None:
        """The player's latest detection, unless it is more than so many frames old."""
        track = self._player.track
        return track.detection if track and self._now - track.last_seen <= frames else None

    def update(
        self,
        detections: Sequence[Detection],
        frames: int = 4,
        shift: Pair = (0, 0),
        stick: Pair | None = None,
    ) -> Scene:
        """Advance the tracks by the detections of the frame that comes `frames` after the last.

        The view has moved by `shift` pixels since then, which is added to every velocity.
        `stick` is where the joystick was held meanwhile: -1, 0 or 1 to the right, and downwards.
        """
        if frames < 1:
            raise InputError(f"frames is {frames}; pass the number since the last update, >= 1")
        is_first = self._now == 0
        self._now += frames
        by_class: dict[str, list[Detection]] = {}
        for detection in detections:
            by_class.setdefault(detection.cls, []).append(detection)

        view = shift[0] / frames, shift[1] / frames
        crossed = self._update_player(by_class, frames, stick, view)
        new_screen = is_first or crossed != NO_CROSSING
        if not new_screen:
            self._update_others(by_class)
            new_screen = self._screen.rooms and self._scenery_changed()
        if new_screen:
            self._others = {}
            self._update_others(by_class)

        objects, velocities = self._objects()
        if any(shift):
            dx, dy = view
            velocities = {key: (vx + dx, vy + dy) for key, (vx, vy) in velocities.items()}
        if stick is not None and self.estimate.is_open:
            self.estimate.update(self._evidence(velocities), stick)
        return Scene(State.of(objects), velocities, crossed, new_screen, tuple(detections))

    def _follow(self, cls: str) -> None:
        self._followed = cls
        self._player = PlayerTracker(self._screen, self._appearance.classes[cls])

    def _update_player(
        self, by_class: dict[str, list[Detection]], frames: int, stick: Pair | None, view: Velocity
    ) -> Pair:
        """Take the player's detections out of `by_class`, and return its crossing."""
        if (followed := self.estimate.choose(by_class)) != self._followed:
            self._follow(followed)
        crossed, candidates = NO_CROSSING, by_class.pop(followed, [])
        if candidates:
            push = None if stick is None else self.estimate.push(stick)
            crossed = self._player.update(candidates, self._now, frames, push, view)
        player = self.player_within(0)
        others = [d for d in candidates if d is not player]
        # A wrong guess at the player is an object too, and so is a look-alike.
        if followed != self._player_class:
            by_class[followed] = others
            self._leave_unmatched(by_class.pop(self._player_class, []), by_class)
        elif player and others and self._screen.by_shape:
            self._leave_unmatched([d for d in others if not _is_scrap(d, player)], by_class)
        return crossed

    def _leave_unmatched(
        self, detections: list[Detection], by_class: dict[str, list[Detection]]
    ) -> None:
        unmatched = self._unmatched
        if unmatched and self._appearance.classes[self._player_class].is_sprite:
            by_class.setdefault(unmatched, []).extend(d._replace(cls=unmatched) for d in detections)

    def _update_others(self, by_class: dict[str, list[Detection]]) -> None:
        """Update the tracks of every class but the player's."""
        others = self._others
        for cls in by_class:
            if cls not in others:
                spec = self._appearance.classes[cls]
                wrap = self._screen.width if self._screen.wrap else 0
                others[cls] = ClassTracks(spec.linger, wrap, spec.is_sprite and not spec.still)
        for cls, tracks in others.items():
            if tracks.objects or cls in by_class:
                tracks.update(by_class.get(cls, []), self._now)
            else:
                tracks.still = tracks.disturbed = 0

    def _evidence(self, velocities: dict[tuple[str, int], Velocity]) -> Velocities:
        """The velocities that the estimate wants, with the player's under the class it is from."""
        evidence = {}
        if self.estimate.wants_rivals:
            for cls, tracks in self._others.items():
                spec = self._appearance.classes[cls]
                if tracks.objects and spec.is_sprite and not spec.still:
                    evidence.update({key: velocities[key] for key in tracks.velocities})
        if velocity := velocities.get((self._player_class, 0)):
            evidence[self._followed, _NO_ID] = velocity
        return evidence

    def _scenery_changed(self) -> bool:
        """Whether the latest update moved or lost most of the objects that stood still."""
        still = disturbed = 0
        for tracks in self._others.values():
            still += tracks.still
            disturbed += tracks.disturbed
        return disturbed >= _MIN_DISTURBED_OBJECTS and 2 * disturbed > still

    def _objects(self) -> tuple[list[Obj], dict[tuple[str, int], Velocity]]:
        """Every tracked object and its velocity. The player is among them only while in sight."""
        objects: list[Obj] = []
        velocities: dict[tuple[str, int], Velocity] = {}
        for tracks in self._others.values():
            if tracks.objects:
                objects += tracks.objects.values()
                velocities.update(tracks.velocities)
        player = self._player.track
        if player and player.last_seen == self._now:
            obj = player.obj
            if obj.cls != self._player_class:
                obj = obj._replace(cls=self._player_class)
            objects.append(obj)
            velocities[self._player_class, 0] = player.velocity
        return objects, velocities


def _is_scrap(other: Detection, player: Detection) -> bool:
    """Whether another detection of the player's class is too small to be an object like it."""
    return 2 * other.w * other.h <= player.w * player.h
