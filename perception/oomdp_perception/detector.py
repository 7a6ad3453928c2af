"""From one RGB frame to the objects in it."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from oomdp.core.errors import InputError
from oomdp_perception.appearance import Appearance, parse_colour
from oomdp_perception.detection import Box, Candidate, Detection, Image, top_speed
from oomdp_perception.masks.finder import Finder, Survey
from oomdp_perception.palette import UNLISTED, Palette
from oomdp_perception.scenery import BGR, Scenery

if TYPE_CHECKING:
    from oomdp_perception.sprites.finder import Found

__all__ = ["Detection", "Detector", "Stages"]


class Stages(NamedTuple):
    """Each step of the search for one class, in frame coordinates."""

    mask: NDArray[np.bool_]  # (H, W): the class's colours inside its region
    clusters: tuple[Box, ...]  # none for a line, which is fitted to the mask
    candidates: tuple[Candidate, ...]  # the merged boxes, each with its detection or a reason


class Detector:
    """Finds the classes of an `Appearance`. The answer depends on the one frame alone."""

    def __init__(self, appearance: Appearance) -> None:
        self.appearance = appearance
        screen, looks = appearance.screen, appearance.classes
        self._shape = screen.height, screen.width, 3
        self._scenery = Scenery(appearance)
        self._rows = self._scenery.rows
        # Finding one of these shows that red and blue are the right way round.
        self._witnesses = {
            cls
            for cls, look in looks.items()
            if not (look.unlisted or look.is_sprite)
            and all(r != b for r, _, b in map(parse_colour, look.colours))
        }
        self._palette = Palette(
            [c for look in looks.values() for c in look.colours]
            + [backdrop.colour for backdrop in screen.background],
            UNLISTED,
        )
        self._finders = [
            Finder(cls, look, screen, self._palette, self._rows.start)
            for cls, look in looks.items()
            if not look.is_sprite
        ]
        self._order = {cls: number for number, cls in enumerate(looks)}
        self._flicker = {cls: look.flicker for cls, look in looks.items()}
        self.frames_needed = max(self._flicker.values(), default=1)
        self._sprites = None
        if appearance.has_sprites:
            from oomdp_perception.sprites.finder import SpriteFinder  # numba is slow to import

            self._sprites = SpriteFinder(appearance)

    def detect(self, rgb: Image) -> tuple[Detection, ...]:
        """The objects in an (H, W, 3) frame: by class as in the profile, then left to right.

        A frame in BGR order is refused if the profile has a `background`. Nothing else about the
        picture is checked: pass any that is not straight from the emulator through `read_frame`.
        """
        return self.survey([rgb])[0]

    def detect_latest(self, frames: Sequence[Image]) -> tuple[Detection, ...]:
        """The objects in the last of consecutive frames, and those that flickered out of it."""
        return self.survey(frames)[0]

    def survey(
        self, frames: Sequence[Image], trusted: bool = False
    ) -> tuple[tuple[Detection, ...], list["Found"]]:
        """`detect_latest`, and the sprites of each frame that was looked at, the last first.

        `trusted` frames are not checked for BGR order.
        """
        frames = frames[-self.frames_needed :]
        for frame in frames:
            self._check(frame)
        sprites = [self._sprites.find(frame) for frame in frames[::-1]] if self._sprites else []
        found = self._by_masks(frames[-1]) if self._finders else []
        if sprites:
            order = self._order
            found += [d for verdict in sprites[0].verdicts for d in verdict.detections]
            found.sort(key=lambda d: (order[d.cls], d.x))
        sure = trusted or any(d.cls in self._witnesses for d in found)
        if not sure and self._scenery.complete and self._is_bgr(frames[-1], sprites):
            raise InputError(f"the frame {BGR}")
        for age, frame in enumerate(frames[-2::-1], 1):
            older = [d for v in sprites[age].verdicts for d in v.detections] if sprites else []
            if finders := [finder for finder in self._finders if finder.look.flicker > age]:
                labels = self._labels(frame)
                older += [d for finder in finders for d in finder.survey(labels).detections]
            seen = set(found)
            fresh = [d for d in older if self._flicker[d.cls] > age and d not in seen]
            # A sprite that has stayed where it was is not the one that has gone.
            moved = list(seen.difference(older)) if sprites and fresh else found
            found += _unmatched(fresh, moved, age) if fresh else ()
        return tuple(found), sprites

    def _by_masks(self, rgb: Image) -> list[Detection]:
        labels = self._labels(rgb)
        found: list[Detection] = []
        for finder in self._finders:
            look = finder.look
            if (look.unless and _rival(finder, found)) or (
                look.needs and not finder.possible(labels)
            ):
                continue
            survey = finder.survey(labels)
            if survey.partial:
                found += [c.detection for c in _settle(finder, survey, found) if c.detection]
            else:
                found += survey.detections
        return found

    def _is_bgr(self, rgb: Image, sprites: list["Found"]) -> bool:
        """Sprites are known in any colours, so BGR shows only in terrain's being unlisted."""
        listed = sprites and self._sprites and self._sprites.in_listed_colours(sprites[0])
        return not listed and self._scenery.is_bgr(rgb)

    def explain(self, rgb: Image) -> dict[str, Stages]:
        """The steps by which `detect` reaches its answer, for each class."""
        detections, labels = self.detect(rgb), self._labels(rgb)
        stages: dict[str, Stages] = {}
        for finder in self._finders:
            survey = finder.survey(labels)
            front = [d for d in detections if d.cls in stages]
            candidates = _settle(finder, survey, front)
            if rival := _rival(finder, front):
                reason = f"unless: the frame has a {rival}"
                candidates = tuple(Candidate(c.box, None, reason) for c in candidates)
            (left, top), (height, width) = survey.corner, survey.patch.shape
            mask = np.zeros(self._shape[:2], np.bool_)
            mask[top : top + height, left : left + width] = survey.patch
            clusters = tuple(sorted((x + left, y + top, w, h) for x, y, w, h in survey.clusters))
            stages[finder.cls] = Stages(mask, clusters, candidates)
        if self._sprites:
            stages |= {cls: Stages(*steps) for cls, steps in self._sprites.explain(rgb).items()}
        return {cls: stages[cls] for cls in self._order}

    def _labels(self, rgb: Image) -> bytes:
        return self._palette.labels(rgb[self._rows]).tobytes()

    def _check(self, rgb: Image) -> None:
        fix = "pass uint8 RGB of {}, or what read_frame makes of a screenshot"
        if not isinstance(rgb, np.ndarray):
            raise InputError(f"the frame is a {type(rgb).__name__}; {fix.format(self._shape)}")
        if rgb.shape != self._shape or rgb.dtype != np.uint8:
            cause = f"the frame is {rgb.dtype} of shape {rgb.shape}"
            raise InputError(f"{cause}; {fix.format(self._shape)}")


def _unmatched(older: list[Detection], newer: list[Detection], frames: int) -> list[Detection]:
    """Those of `older` that could not have gone to any of `newer` in so many frames."""
    # Sprites of one class that take turns to be drawn may pass close by, in different colours.
    boxes: dict[tuple[str, object], list[Box]] = {}
    for d in newer:
        boxes.setdefault((d.cls, dict(d.attrs).get("colour")), []).append(d[1:5])
    left = []
    for d in older:
        colour = dict(d.attrs).get("colour")
        reach = frames * (top_speed(d.w, d.h) if colour else 3)
        x0, y0, x1, y1 = d.x - reach, d.y - reach, d.x + d.w + reach, d.y + d.h + reach
        for x, y, w, h in boxes.get((d.cls, colour), ()):
            if y0 - h < y < y1 and x0 - w < x < x1:
                break
        else:
            left.append(d)
    return left


def _rival(finder: Finder, front: list[Detection]) -> str | None:
    for detection in front:
        if detection.cls in finder.look.unless:
            return detection.cls
    return None


def _settle(finder: Finder, survey: Survey, front: list[Detection]) -> tuple[Candidate, ...]:
    return tuple(
        Candidate(c.box, finder.judge.slide(c.detection, c.box, front))
        if c.detection and c.detection.partial
        else c
        for c in survey.candidates
    )
