"""All that an agent sees: detection and tracking, with terrain, meters, scrolling and growth."""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from oomdp.core.state import Observation
from oomdp_perception.appearance import Appearance
from oomdp_perception.detection import Image
from oomdp_perception.detector import Detector
from oomdp_perception.meters import MeterReader
from oomdp_perception.tracking.tracker import Scene, Tracker

if TYPE_CHECKING:
    from oomdp_perception.sprites.finder import Found


class Observer:
    """Turns an episode's frames into states, a look at a time.

    With `grow`, sprites that `appearance` lacks are added to it: as new colours or poses of its
    classes, or as new classes. That needs an `unmatched` class; terrain and scrolling need one
    with `shapes`. `accept` is shown each grown appearance, and may return False to refuse it.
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
        self._grow = grow and any(look.unmatched for look in appearance.classes.values())
        self._detector = Detector(appearance)
        self.reset()

    @property
    def frames_needed(self) -> int:
        """How many consecutive frames a look should be given, to see what flickers."""
        return self._detector.frames_needed

    @property
    def possible_classes(self) -> tuple[str, ...]:
        """The classes of `appearance`, followed by all those that growth may yet add."""
        classes = tuple(self.appearance.classes)
        if not self._grow:
            return classes
        from oomdp_perception.sprites.growth import free_names  # numba is slow to import

        return (*classes, *free_names(classes))

    def reset(self) -> None:
        """Start an episode. Only `appearance` is kept."""
        self._tracker = Tracker(self.appearance, self._player)
        self._view = 0, 0
        self._meters = {name: MeterReader(bar) for name, bar in self.appearance.meters.items()}
        self._last: Found | None = None
        self._mapped = self.appearance.has_sprites or self.appearance.screen.terrain
        if self._mapped:
            from oomdp_perception.sprites.growth import Growth  # numba is slow to import
            from oomdp_perception.sprites.terrain import TerrainMap

            self._growth, self._map = Growth(), TerrainMap(self.appearance.screen)

    def look(self, frames: Sequence[Image], elapsed: int = 4) -> Scene:
        """Take the latest consecutive RGB frames. The last is `elapsed` after the last look's."""
        detections, found = self._detector.survey(frames, trusted=self._last is not None)
        icons: Counter[str] = Counter()
        if not found and (field := self.appearance.screen.field):
            shown = [(d, field[0] <= d.y + d.h // 2 <= field[1]) for d in detections]
            icons.update(d.cls for d, inside in shown if not inside and d.cls != self._player)
            detections = tuple(d for d, inside in shown if inside or d.cls == self._player)
        dx, dy = self._scroll(found[0]) if found else (0, 0)
        scene = self._tracker.update(detections, elapsed, (dx, dy))
        self._view = self._view[0] + dx, self._view[1] + dy
        meters = dict(icons) | {name: bar.read(frames[-1]) for name, bar in self._meters.items()}
        if self._mapped and any(scene.crossed):
            self._map.clear()
        if found:
            meters = {**found[0].icons, **meters}
            self._map.update(found[0], (dx, dy))
            self._last = found[0]
        elif self._mapped:
            self._map.update_behind(frames[-1], detections)
        if found and self._grow:
            self._learn(found)
        terrain = self._map.terrain if self._mapped else None
        state = Observation(scene.state.objects, scene.velocities, meters, terrain, self._view)
        return Scene(state, *scene[1:])

    def _scroll(self, found: "Found") -> tuple[int, int]:
        scroll = self.appearance.screen.scroll
        if scroll is None or self._last is None:
            return 0, 0
        from oomdp_perception.tracking.scrolling import view_shift

        axis = "xy".index(scroll.axis)
        shift = view_shift(self._last.segments.pixels, found.segments.pixels, scroll.rows, axis)
        return (0, shift) if axis else (shift, 0)

    def _learn(self, found: Sequence["Found"]) -> None:
        novel = [piece for each in found for verdict in each.verdicts for piece in verdict.novel]
        grown = self._growth.see(self.appearance, novel) if novel else self.appearance
        if grown is not self.appearance and self._accept(grown):
            self.appearance, self._detector = grown, Detector(grown)
            self._tracker.describe(grown)
