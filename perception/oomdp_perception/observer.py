"""From frames to observations: detection and tracking, with terrain, meters and scrolling."""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from oomdp.core.state import Observation
from oomdp_perception.appearance import Appearance, Pair
from oomdp_perception.detection import Detection, Image
from oomdp_perception.detector import Detector
from oomdp_perception.meters import MeterReader
from oomdp_perception.tracking.player import NO_CROSSING
from oomdp_perception.tracking.tracker import Scene, Tracker

if TYPE_CHECKING:
    from oomdp_perception.sprites.finder import SpriteFrame


class Observer:
    """Turns an episode's frames into states, one observation at a time.

    With `grow`, sprites that `appearance` lacks are added to it, as new colours or poses of its
    classes or as new classes. Growth needs an `unmatched` class.
    `accept` is shown each grown appearance, and may return False to refuse it.
    """

    def __init__(
        self,
        appearance: Appearance,
        player: str,
        *,
        grow: bool = False,
        accept: Callable[[Appearance], bool] = lambda grown: True,
    ) -> None:
        self.appearance, self._player, self._accept = appearance, player, accept
        self._grows = grow and any(spec.unmatched for spec in appearance.classes.values())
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
        from oomdp_perception.sprites.growth import free_names  # numba is slow to import

        return (*classes, *free_names(classes))

    def reset(self) -> None:
        """Start an episode. Only `appearance` is kept."""
        self._tracker = Tracker(self.appearance, self._player)
        self._view = 0, 0
        self._meters = {name: MeterReader(bar) for name, bar in self.appearance.meters.items()}
        self._previous: SpriteFrame | None = None
        if self._maps_terrain:
            from oomdp_perception.sprites.growth import Growth  # numba is slow to import
            from oomdp_perception.sprites.terrain import TerrainMap

            self._growth, self._map = Growth(), TerrainMap(self.appearance.screen)

    def look(self, frames: Sequence[Image], elapsed: int = 4) -> Scene:
        """Make the next observation from the latest consecutive RGB frames.

        `elapsed` is the number of frames since the previous observation.
        This advances the tracker, the terrain and the view, and may grow `appearance`.
        """
        # One check of the channels' order is enough for an episode.
        check_bgr = self._previous is None
        detections, sprites = self._detector.detect_with_sprites(frames, check_bgr)
        if sprites:
            meters, shift = sprites[0].icons, self._view_shift(sprites[0])
            self._previous = sprites[0]
        else:
            detections, meters = self._without_icons(detections)
            shift = 0, 0
        for name, reader in self._meters.items():
            meters[name] = reader.read(frames[-1])

        scene = self._tracker.update(detections, elapsed, shift)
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
        if self._grows:
            self._grow(sprites)
        state = Observation(scene.state.objects, scene.velocities, meters, terrain, self._view)
        return Scene(state, scene.velocities, scene.crossed, scene.new_screen, scene.detections)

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

    def _grow(self, sprites: Sequence["SpriteFrame"]) -> None:
        """Count the sprites that `appearance` lacks, and add those seen often enough."""
        novel = [piece for each in sprites for verdict in each.verdicts for piece in verdict.novel]
        if not novel:
            return
        grown = self._growth.update(self.appearance, novel)
        if grown is not self.appearance and self._accept(grown):
            self.appearance, self._detector = grown, Detector(grown)
            self._tracker.add_classes(grown)
