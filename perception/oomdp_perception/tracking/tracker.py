"""From each frame's detections to states with stable identities, velocities and screens."""

from collections.abc import Sequence
from typing import NamedTuple

from oomdp.core.errors import InputError, unknown_name
from oomdp.core.state import Obj, State
from oomdp_perception.appearance import Appearance
from oomdp_perception.detection import Detection
from oomdp_perception.tracking.player import NO_CROSSING, PlayerTracker
from oomdp_perception.tracking.tracks import ClassTracks, Velocity

# A cut to another screen moves or removes at least this many of the objects that stood still.
_MIN_DISTURBED_OBJECTS = 3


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
        self._screen, self._specs = appearance.screen, appearance.classes
        self._player_class = player
        self.reset()

    def reset(self) -> None:
        """Forget everything, as at the start of an episode."""
        self._now = 0  # in frames
        self._player = PlayerTracker(self._screen, self._specs[self._player_class])
        self._others: dict[str, ClassTracks] = {}

    def add_classes(self, appearance: Appearance) -> None:
        """Go on with an appearance that has grown, and keep every track."""
        self._specs = appearance.classes

    def update(
        self, detections: Sequence[Detection], frames: int = 4, shift: tuple[int, int] = (0, 0)
    ) -> Scene:
        """Advance the tracks by the detections of the frame that comes `frames` after the last.

        The view has moved by `shift` pixels since then, which is added to every velocity.
        """
        if frames < 1:
            raise InputError(f"frames is {frames}; pass the number since the last update, >= 1")
        is_first = self._now == 0
        self._now += frames
        by_class: dict[str, list[Detection]] = {}
        for detection in detections:
            by_class.setdefault(detection.cls, []).append(detection)

        crossed = NO_CROSSING
        if candidates := by_class.pop(self._player_class, None):
            crossed = self._player.update(candidates, self._now, frames)
        new_screen = is_first or crossed != NO_CROSSING
        if not new_screen:
            self._update_others(by_class)
            new_screen = self._screen.rooms and self._scenery_changed()
        if new_screen:
            self._others = {}
            self._update_others(by_class)

        objects, velocities = self._objects()
        if any(shift):
            dx, dy = (pixels / frames for pixels in shift)
            velocities = {key: (vx + dx, vy + dy) for key, (vx, vy) in velocities.items()}
        return Scene(State.of(objects), velocities, crossed, new_screen, tuple(detections))

    def _update_others(self, by_class: dict[str, list[Detection]]) -> None:
        """Update the tracks of every class but the player's."""
        others = self._others
        for cls in by_class:
            if cls not in others:
                spec = self._specs[cls]
                wrap = self._screen.width if self._screen.wrap else 0
                others[cls] = ClassTracks(spec.linger, wrap, spec.is_sprite and not spec.still)
        for cls, tracks in others.items():
            if tracks.tracks or cls in by_class:
                tracks.update(by_class.get(cls, []), self._now)
            else:
                tracks.still = tracks.disturbed = 0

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
            objects += tracks.objects
            velocities.update(tracks.velocities)
        player = self._player.track
        if player and player.last_seen == self._now:
            objects.append(player.obj)
            velocities[self._player_class, 0] = player.velocity
        return objects, velocities
