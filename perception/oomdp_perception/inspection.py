"""Why the detector saw what it saw in one frame: its stages as pictures, its verdicts in words."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from oomdp.core.errors import InputError, unknown_name
from oomdp_perception.appearance import Appearance, Look, parse_colour
from oomdp_perception.detection import Box
from oomdp_perception.detector import Detector, Stages
from oomdp_perception.overlay import SCALE, Image, draw
from oomdp_perception.palette import Palette

_MAX_LISTED = 4


class _Marked(NamedTuple):
    cls: str
    x: int
    y: int
    w: int
    h: int


class Inspection:
    """The detector's work on one frame. A `detector` of the same appearance saves making one."""

    def __init__(
        self, frame: Image, appearance: Appearance, *, detector: Detector | None = None
    ) -> None:
        detector, self._screen = detector or Detector(appearance), appearance.screen
        self.frame, self._looks = frame, appearance.classes
        self.detections = detector.detect(frame)
        self._stages = detector.explain(frame)

    def stages(self, cls: str, *, scale: tuple[int, int] = SCALE) -> dict[str, Image]:
        """A picture of each step in finding one class, and of all the objects found."""
        mask, clusters, candidates = self._of(cls)
        masked = np.where(mask[..., None], 255, self.frame // 4).astype(np.uint8)
        merged = [_Marked(cls if c.detection else "rejected", *c.box) for c in candidates]
        return {
            "colour mask": draw(masked, scale=scale),
            "clusters": draw(masked, [_Marked("", *box) for box in clusters], scale=scale),
            "merged boxes": draw(masked, merged, scale=scale),
            "objects": draw(self.frame, self.detections, scale=scale),
        }

    def diagnosis(self, cls: str) -> list[str]:
        """How many of a class were found, and what kept the rest of its colours' pixels out."""
        stages, look = self._of(cls), self._looks[cls]
        count = sum(d.cls == cls for d in self.detections)
        lines = [f"{count or 'none'} found in this frame"]
        if look.scenery:
            return [*lines, "it is scenery, which is left to the terrain"]
        if look.unmatched:
            return [*lines, "it takes only sprites that no other class has"]
        if not count:
            lines += self._colour_faults(look) + self._region_faults(look, stages)
        rejected: dict[str, list[str]] = {}
        for c in stages.candidates:
            if not c.detection:
                rejected.setdefault(c.reason, []).append("{2}x{3} at ({0}, {1})".format(*c.box))
        lines += [f"rejected {_some(boxes)}: {reason}" for reason, boxes in rejected.items()]
        if len(lines) == 1 and not count:
            lines.append("its pixels make no line" if look.line else "its pixels make no object")
        return lines

    def why(self, x: int, y: int) -> list[str]:
        """What each class that has this pixel's colour made of it."""
        height, width = self.frame.shape[:2]
        if not (0 <= x < width and 0 <= y < height):
            raise InputError(f"({x}, {y}) is outside the frame; stay within {width}x{height}")
        pixel = self.frame[y : y + 1, x : x + 1]
        verdicts = [
            f"{cls}: {self._verdict(cls, look, x, y)}"
            for cls, look in self._looks.items()
            if Palette(look.colours).labels(pixel).any()
            or (look.unlisted and self._stages[cls].mask[y, x])
            or (look.is_sprite and self._claims(cls, x, y))
        ]
        colour = f"#{pixel.tobytes().hex().upper()}"
        return [f"({x}, {y}) is {colour}", *(verdicts or ["no class lists that colour"])]

    def _of(self, cls: str) -> Stages:
        if cls not in self._stages:
            raise unknown_name("class", cls, self._stages)
        return self._stages[cls]

    def _colour_faults(self, look: Look) -> list[str]:
        """Its colours that the frame lacks, and those of the frame that may have been meant."""
        absent = [c for c in look.colours if not self._pixels([c]).any()]
        if not absent:
            return []
        lines = [f"no pixel has its colour {_some(absent)}: it is off screen, or that is wrong"]
        listed = [c for other in self._looks.values() for c in other.colours]
        spare = ~self._pixels(listed)
        first, last = look.rows or self._screen.field or (0, self._screen.height - 1)
        colours = np.unique(self.frame[first : last + 1][spare[first : last + 1]], axis=0)
        distances = np.abs(colours.astype(int) - parse_colour(absent[0])).sum(axis=1)
        if names := [f"#{c.tobytes().hex().upper()}" for c in colours[distances.argsort()]]:
            lines.append(f"colours of no class in its rows (nearest first): {_some(names)}")
        return lines

    def _region_faults(self, look: Look, stages: Stages) -> list[str]:
        """Where its colours are drawn outside the region in which it is looked for."""
        pixels, lines = self._pixels(look.colours), []
        for field, span, axis in (("rows", look.rows, 1), ("columns", look.columns, 0)):
            at = np.flatnonzero(pixels.any(axis=axis))
            if span and len(outside := at[(at < span[0]) | (at > span[1])]):
                where = f"{field} {_spans(outside)}"
                lines.append(f"its colours are in {where}, outside its {field} {list(span)}")
        for box in look.ignore:
            x, y, w, h = box
            if pixels[y : y + h, x : x + w].any() and not stages.mask.any():
                lines.append(f"its colours are inside {list(box)} of its ignore")
        if look.is_sprite and pixels.any() and not stages.candidates:
            lines.append("its colours are only in terrain, which is too large to be a sprite")
        return lines

    def _pixels(self, colours: Sequence[str]) -> NDArray[np.bool_]:
        return np.asarray(Palette(colours).labels(self.frame) != 0)

    def _claims(self, cls: str, x: int, y: int) -> bool:
        return any(c.detection and _holds(c.box, x, y) for c in self._stages[cls].candidates)

    def _verdict(self, cls: str, look: Look, x: int, y: int) -> str:
        if look.is_sprite and self._claims(cls, x, y):
            return "claimed"
        for field, span, at in (("rows", look.rows, y), ("columns", look.columns, x)):
            if span and not span[0] <= at <= span[1]:
                return f"outside its {field} {list(span)}"
        mask, _, candidates = self._stages[cls]
        if not mask[y, x]:
            ignored = any(_holds(box, x, y) for box in look.ignore)
            return "inside a box of its ignore" if ignored else "outside the screen's columns"
        for candidate in candidates:
            if _holds(candidate.box, x, y):
                return "claimed" if candidate.detection else f"rejected, {candidate.reason}"
        if look.is_sprite:
            return "part of the terrain"
        return "not on the line that fits best" if look.line else "in no merged box"


def _some(items: Sequence[str]) -> str:
    more = len(items) - _MAX_LISTED
    return ", ".join(items[:_MAX_LISTED]) + (f" and {more} more" if more > 0 else "")


def _spans(numbers: NDArray[np.intp]) -> str:
    runs = np.split(numbers, np.flatnonzero(np.diff(numbers) > 1) + 1)
    return ", ".join(f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs)


def _holds(box: Box, x: int, y: int) -> bool:
    return box[0] <= x < box[0] + box[2] and box[1] <= y < box[1] + box[3]
