"""From one RGB frame to the objects in it."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from oomdp.core.errors import InputError
from oomdp_perception.appearance import Appearance, ClassSpec, parse_colour
from oomdp_perception.detection import Box, Candidate, Detection, Image
from oomdp_perception.flicker import out_of_reach
from oomdp_perception.masks.finder import MaskFinder, MaskResult
from oomdp_perception.palette import UNLISTED, Palette
from oomdp_perception.scenery import BGR, Scenery

if TYPE_CHECKING:
    from oomdp_perception.sprites.finder import SpriteFrame

__all__ = ["Detection", "Detector", "Stages"]


class Stages(NamedTuple):
    """Each step of the search for one class, in frame coordinates."""

    mask: NDArray[np.bool_]  # (H, W): the class's colours inside its region
    clusters: tuple[Box, ...]  # none for a line, which is fitted to the mask
    candidates: tuple[Candidate, ...]  # the merged boxes, each with its detection or a reason


class Found(NamedTuple):
    """The objects of a few consecutive frames."""

    detections: tuple[Detection, ...]
    sprites: list["SpriteFrame"]  # of each frame, the newest first; none with no sprite class
    flickered: dict[Detection, Image]  # those that the newest frame lacks, each with its own


class Detector:
    """Finds the classes of an `Appearance`. The answer depends only on the frames that are given.

    A class with `shapes` is found as a sprite, and any other by masks of its colours.
    `frames_needed` is how many consecutive frames it takes to see every class that flickers.
    """

    def __init__(self, appearance: Appearance) -> None:
        self.appearance = appearance
        screen, specs = appearance.screen, appearance.classes
        self._shape = screen.height, screen.width, 3
        self._scenery = Scenery(appearance)
        self._rows = self._scenery.rows
        self._proves_rgb = {cls for cls, spec in specs.items() if _proves_rgb_order(spec)}
        colours = [colour for spec in specs.values() for colour in spec.colours]
        colours += [backdrop.colour for backdrop in screen.background]
        self._palette = Palette(colours, UNLISTED)
        self._mask_finders = [
            MaskFinder(cls, spec, screen, self._palette, self._rows.start)
            for cls, spec in specs.items()
            if not spec.is_sprite
        ]
        self._order = {cls: number for number, cls in enumerate(specs)}
        self._flicker = {cls: spec.flicker for cls, spec in specs.items()}
        self.frames_needed = max(self._flicker.values(), default=1)
        self._sprite_finder = None
        if appearance.has_sprites:
            from oomdp_perception.sprites.finder import SpriteFinder  # numba is slow to import

            self._sprite_finder = SpriteFinder(appearance)

    def detect(self, rgb: Image) -> tuple[Detection, ...]:
        """The objects in an (H, W, 3) frame: by class as in the profile, then left to right.

        A frame in BGR order is refused if the profile has a `background`. Nothing else about the
        picture is checked: pass any that is not straight from the emulator through `read_frame`.
        """
        return self.detect_latest([rgb])

    def detect_latest(self, frames: Sequence[Image]) -> tuple[Detection, ...]:
        """The objects in the last of consecutive frames, and those that flickered out of it."""
        return self.find(frames).detections

    def find(self, frames: Sequence[Image], check_bgr: bool = True) -> Found:
        """The result of `detect_latest`, with what it was made from."""
        newest_first = frames[-self.frames_needed :][::-1]
        for frame in newest_first:
            self._check(frame)
        found = self._detect_by_masks(newest_first[0]) if self._mask_finders else []
        sprites = []
        if self._sprite_finder:
            sprites = [self._sprite_finder.find(rgb, age) for age, rgb in enumerate(newest_first)]
            order = self._order
            found += sprites[0].detections
            found.sort(key=lambda d: (order[d.cls], d.x))
        if check_bgr and self._is_bgr(newest_first[0], found, sprites):
            raise InputError(f"the frame {BGR}")
        flickered: dict[Detection, Image] = {}
        for age in range(1, len(newest_first)):
            rgb = newest_first[age]
            older, newer = self._changes(rgb, sprites, age, found, list(flickered))
            for detection in out_of_reach(older, newer, age, self.appearance.screen.by_shape):
                flickered[detection] = rgb
        return Found((*found, *flickered), sprites, flickered)

    def search(self, frame: "SpriteFrame", last: Detection, reach: int) -> Detection | None:
        """An object of a sprite class that `find` has missed, within `reach` pixels of `last`."""
        assert self._sprite_finder
        return self._sprite_finder.search(frame, last, reach)

    def explain(self, rgb: Image) -> dict[str, Stages]:
        """The steps by which `detect` reaches its answer, for each class."""
        detections, labels = self.detect(rgb), self._labels(rgb)
        stages: dict[str, Stages] = {}
        for finder in self._mask_finders:
            in_front = [d for d in detections if d.cls in stages]
            stages[finder.cls] = self._mask_stages(finder, labels, in_front)
        if self._sprite_finder:
            for cls, steps in self._sprite_finder.explain(rgb).items():
                stages[cls] = Stages(*steps)
        return {cls: stages[cls] for cls in self._order}

    def _detect_by_masks(self, rgb: Image) -> list[Detection]:
        """The objects of the mask classes. Each class may depend on those in front of it."""
        labels = self._labels(rgb)
        found: list[Detection] = []
        for finder in self._mask_finders:
            spec = finder.spec
            if spec.unless and _excluding_class(spec, found):
                continue
            if spec.needs and not finder.has_needed_colours(labels):
                continue
            result = finder.find(labels)
            if result.partial:
                found += [c.detection for c in _placed_behind(finder, result, found) if c.detection]
            else:
                found += result.detections
        return found

    def _changes(
        self,
        rgb: Image,
        sprites: list["SpriteFrame"],
        age: int,
        newest: list[Detection],
        flickered: list[Detection],
    ) -> tuple[list[Detection], list[Detection]]:
        """What flickers and is only in the frame of this `age`, and what it may have become."""
        older = sprites[age].detections_not_in(sprites[0]) if sprites else []
        if finders := [finder for finder in self._mask_finders if finder.spec.flicker > age]:
            labels = self._labels(rgb)
            older += [d for finder in finders for d in finder.find(labels).detections]
        older = [d for d in older if self._flicker[d.cls] > age]
        if not older:
            return [], []
        if not sprites:
            newer = newest + flickered
            return [d for d in older if d not in newer], newer
        newer = sprites[0].detections_not_in(sprites[age]) + flickered
        if finders:
            newer += [d for d in newest if not self.appearance.classes[d.cls].is_sprite]
        # A sprite that has stayed where it was cannot be where a missing one has moved to.
        stayed = set(older).intersection(newer)
        return [d for d in older if d not in stayed], [d for d in newer if d not in stayed]

    def _is_bgr(self, rgb: Image, found: list[Detection], sprites: list["SpriteFrame"]) -> bool:
        """Whether the frame's red and blue are swapped. The cheap evidence is tried first."""
        if not self._scenery.complete or any(d.cls in self._proves_rgb for d in found):
            return False
        # Sprites are recognised in any colours, so finding one proves nothing.
        if self._sprite_finder and self._sprite_finder.in_listed_colours(sprites[0]):
            return False
        return self._scenery.is_bgr(rgb)

    def _mask_stages(self, finder: MaskFinder, labels: bytes, in_front: list[Detection]) -> Stages:
        result = finder.find(labels)
        candidates = _placed_behind(finder, result, in_front)
        if excluding := _excluding_class(finder.spec, in_front):
            reason = f"unless: the frame has a {excluding}"
            candidates = tuple(Candidate(c.box, None, reason) for c in candidates)
        (left, top), (height, width) = result.corner, result.patch.shape
        mask = np.zeros(self._shape[:2], np.bool_)
        mask[top : top + height, left : left + width] = result.patch
        clusters = tuple(sorted((x + left, y + top, w, h) for x, y, w, h in result.clusters))
        return Stages(mask, clusters, candidates)

    def _labels(self, rgb: Image) -> bytes:
        """The palette's label of each pixel in the classes' rows, in reading order."""
        return self._palette.labels(rgb[self._rows]).tobytes()

    def _check(self, rgb: Image) -> None:
        if not isinstance(rgb, np.ndarray):
            cause = f"the frame is a {type(rgb).__name__}"
        elif rgb.shape != self._shape or rgb.dtype != np.uint8:
            cause = f"the frame is {rgb.dtype} of shape {rgb.shape}"
        else:
            return
        fix = f"pass uint8 RGB of {self._shape}, or what read_frame makes of a screenshot"
        raise InputError(f"{cause}; {fix}")


def _proves_rgb_order(spec: ClassSpec) -> bool:
    """Whether finding this class shows that red and blue are the right way round."""
    if spec.unlisted or spec.is_sprite:
        return False
    return all(red != blue for red, _, blue in map(parse_colour, spec.colours))


def _excluding_class(spec: ClassSpec, in_front: list[Detection]) -> str | None:
    """A class among `spec.unless` that the frame has, if there is one."""
    for detection in in_front:
        if detection.cls in spec.unless:
            return detection.cls
    return None


def _placed_behind(
    finder: MaskFinder, result: MaskResult, in_front: list[Detection]
) -> tuple[Candidate, ...]:
    """The candidates, with each partial object's body moved under whatever hides it."""
    candidates = []
    for candidate in result.candidates:
        box, detection, _ = candidate
        if detection and detection.partial:
            candidate = Candidate(box, finder.judge.slide_behind(detection, box, in_front))
        candidates.append(candidate)
    return tuple(candidates)
