"""From frames to observations: detection and tracking, with terrain, meters and scrolling."""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from oomdp.core.state import Observation
from oomdp_perception.appearance import Appearance, Pair
from oomdp_perception.detection import SPRITE_SPEED, Detection, Image
from oomdp_perception.detector import Detector
from oomdp_perception.flicker import with_flickered
from oomdp_perception.meters import MeterReader
from oomdp_perception.shapes import SAME_LIKENESS, size_likeness
from oomdp_perception.tracking.continuity import Continuity
from oomdp_perception.tracking.player import NO_CROSSING
from oomdp_perception.tracking.tracker import Scene, Tracker

if TYPE_CHECKING:
    from oomdp_perception.sprites.finder import SpriteFrame


class Observer:
    """Turns an episode's frames into states, one observation at a time.

    With `correct`, a guess at the player in `appearance` is confirmed or corrected by what is seen.
    `grow` does that too. If there is an `unmatched` class, it also adds colours, poses and classes,
    and splits classes.
    `accept` is shown each revised appearance, and may return False to refuse it.
    `correction` is the class that has turned out to be the player, if the guess was wrong.
    """

    def __init__(
        self,
        appearance: Appearance,
        player: str,
        *,
        grow: bool = False,
        correct: bool = False,
        accept: Callable[[Appearance], bool] = lambda grown: True,
    ) -> None:
        self.appearance, self._player, self._accept = appearance, player, accept
        self.correction: str | None = None
        self._unmatched, self._corrects = appearance.unmatched_class, grow or correct
        self._grows = grow and self._unmatched is not None
        self._maps_terrain = appearance.has_sprites or appearance.screen.terrain
        self._detector = Detector(appearance)
        self.reset()

    @property
    def frames_needed(self) -> int:
        """How many consecutive frames `look` should be given, to see what flickers."""
        return self._detector.frames_needed

    @property
    def possible_classes(self) -> tuple[str, ...]:
        """The classes of `appearance`, followed by all those that growth may yet add."""
        classes = tuple(self.appearance.classes)
        if not self._grows:
            return classes
        from oomdp_perception.revision.growth import free_names  # numba is slow to import

        return (*classes, *free_names(classes))

    def reset(self) -> None:
        """Start an episode. Only `appearance` is kept."""
        self._view = 0, 0
        self._meters = {name: MeterReader(bar) for name, bar in self.appearance.meters.items()}
        self._previous: SpriteFrame | None = None
        self._start_tracking()
        if self._maps_terrain:
            from oomdp_perception.sprites.terrain import TerrainMap  # numba is slow to import

            self._map = TerrainMap(self.appearance.screen)

    def look(self, frames: Sequence[Image], elapsed: int = 4, stick: Pair | None = None) -> Scene:
        """Make the next observation from the latest consecutive RGB frames.

        `elapsed` is the number of frames since the previous observation. `stick` is where the
        joystick was held meanwhile: -1, 0 or 1 to the right, and downwards.
        This advances the tracker, the terrain and the view, and may revise `appearance`.
        """
        # One check of the channels' order is enough for an episode.
        detections, sprites, flickered = self._detector.find(frames, self._previous is None)
        self._drawn = frames[-1], flickered, self.appearance.classes
        if sprites:
            meters, shift = sprites[0].icons, self._view_shift(sprites[0])
            self._previous = sprites[0]
            if self.appearance.screen.by_shape:
                detections = self._in_context(detections, sprites[0], elapsed)
        else:
            detections, meters = self._without_icons(detections)
            shift = 0, 0
        for name, reader in self._meters.items():
            meters[name] = reader.read(frames[-1])

        scene = self._tracker.update(detections, elapsed, shift, stick)
        (x, y), (dx, dy) = self._view, shift
        self._view = x + dx, y + dy

        terrain = None
        if self._maps_terrain:
            if scene.crossed != NO_CROSSING:
                self._map.clear()
            if sprites:
                self._map.update(sprites[0], shift)
            else:
                self._map.update_behind(frames[-1], detections)
            terrain = self._map.terrain
        state = Observation(scene.state.objects, scene.velocities, meters, terrain, self._view)
        scene = Scene(state, scene.velocities, scene.crossed, scene.new_screen, scene.detections)
        if self._corrects and self._has_new_verdict():
            self._settle_player()
        elif self._grows:
            adopted = self._continuity.adopted
            self._take_up(self._reviser.update(self.appearance, scene, sprites, adopted))
        return scene

    def picture(self) -> Image:
        """The last frame that `look` was given, with the objects that had flickered out of it."""
        return with_flickered(*self._drawn)

    def _start_tracking(self) -> None:
        self._tracker = Tracker(self.appearance, self._player)
        self._continuity = Continuity(self.appearance, self._player)
        if self._grows:
            from oomdp_perception.revision.reviser import Reviser  # numba is slow to import

            self._reviser = Reviser(self._player)

    def _in_context(
        self, detections: tuple[Detection, ...], frame: "SpriteFrame", elapsed: int
    ) -> tuple[Detection, ...]:
        """The detections, corrected by what earlier observations have shown in their places."""
        strangers = [d for d in detections if d.cls == self._unmatched]
        if cut_off := [d for d in strangers if self._is_cut_from_terrain(d, detections, frame)]:
            detections = tuple([d for d in detections if d not in cut_off])
        detections += self._lost_player(detections, frame, elapsed)
        return self._continuity.update(detections, elapsed)

    def _is_cut_from_terrain(
        self, stranger: Detection, detections: tuple[Detection, ...], frame: "SpriteFrame"
    ) -> bool:
        """Whether it is terrain, of which an object that touches it has spoilt the shape."""
        if not self._map.has(stranger, frame.segments.pixels):
            return False
        return any(d.cls != stranger.cls and d.is_near(stranger, SPRITE_SPEED) for d in detections)

    def _lost_player(
        self, detections: tuple[Detection, ...], frame: "SpriteFrame", elapsed: int
    ) -> tuple[Detection, ...]:
        """The player, if it has vanished into something of its colour and can be picked out."""
        last, reach = self._tracker.player_within(2 * elapsed), SPRITE_SPEED * elapsed
        if last is None:
            return ()
        for detection in detections:
            if detection.cls == last.cls and detection.is_near(last, reach):
                return ()
        found = self._detector.search(frame, last, reach)
        if found is None or any(_is_same_sprite(found, d) for d in detections):
            return ()
        return (found,)

    def _without_icons(
        self, detections: tuple[Detection, ...]
    ) -> tuple[tuple[Detection, ...], dict[str, int]]:
        """Split mask detections into objects, and counts by class of those outside the field."""
        if self.appearance.screen.field is None:
            return detections, {}
        first, last = self.appearance.screen.field
        objects, icons = [], Counter[str]()
        for d in detections:
            if d.cls == self._player or first <= d.y + d.h // 2 <= last:
                objects.append(d)
            else:
                icons[d.cls] += 1
        return tuple(objects), dict(icons)

    def _view_shift(self, sprites: "SpriteFrame") -> Pair:
        """The pixels by which the view has moved, in x and y, since the previous observation."""
        scroll = self.appearance.screen.scroll
        if scroll is None or self._previous is None:
            return 0, 0
        from oomdp_perception.tracking.scrolling import view_shift  # numba is slow to import

        axis = "xy".index(scroll.axis)
        before, now = self._previous.segments.pixels, sprites.segments.pixels
        shift = view_shift(before, now, scroll.rows, axis)
        return (shift, 0) if scroll.axis == "x" else (0, shift)

    def _has_new_verdict(self) -> bool:
        is_guess = self.appearance.classes[self._player].estimate == "guess"
        return is_guess and self._tracker.estimate.verdict is not None

    def _settle_player(self) -> None:
        """Write the evidence's verdict into `appearance`."""
        from oomdp_perception.revision.reviser import with_player  # numba is slow to import

        player, verdict = self._player, self._tracker.estimate.verdict
        assert verdict
        if self._take_up(with_player(self.appearance, player, verdict)) and verdict != player:
            self.correction = verdict
            self._start_tracking()

    def _take_up(self, revised: Appearance) -> bool:
        """Go on with a revised appearance, and return True, unless it is unchanged or refused."""
        if revised is self.appearance or not self._accept(revised):
            return False
        self.appearance = self._continuity.appearance = revised
        self._detector = Detector(revised)
        self._tracker.revise(revised)
        return True


def _is_same_sprite(found: Detection, other: Detection) -> bool:
    """Whether `other` is hardly more or less than what a search has `found`."""
    return found.is_near(other, 0) and size_likeness(found.size, other.size) > SAME_LIKENESS
