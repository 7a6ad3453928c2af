"""Why the detector saw what it saw in one frame: its stages as pictures, its verdicts in words."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from oomdp.core.errors import InputError, unknown_name
from oomdp_perception.appearance import Appearance, ClassSpec, parse_colour
from oomdp_perception.detection import Box
from oomdp_perception.detector import Detector, Stages
from oomdp_perception.overlay import SCALE, Image, draw
from oomdp_perception.palette import Palette

_MAX_LISTED = 4


class _LabelledBox(NamedTuple):
    cls: str
    x: int
    y: int
    w: int
    h: int


class Inspection:
    """The detector's work on one frame. Pass a `detector` to save the time of making one."""

    def __init__(
        self, frame: Image, appearance: Appearance, *, detector: Detector | None = None
    ) -> None:
        detector = detector or Detector(appearance)
        self.frame = frame
        self._screen, self._specs = appearance.screen, appearance.classes
        self.detections = detector.detect(frame)
        self._stages = detector.explain(frame)

    def stages(self, cls: str, *, scale: tuple[int, int] = SCALE) -> dict[str, Image]:
        """A picture of each step in finding one class, and of all the objects found."""
        mask, clusters, candidates = self._stages_of(cls)
        masked = np.where(mask[..., None], 255, self.frame // 4).astype(np.uint8)
        merged = [_LabelledBox(cls if c.detection else "rejected", *c.box) for c in candidates]
        return {
            "colour mask": draw(masked, scale=scale),
            "clusters": draw(masked, [_LabelledBox("", *box) for box in clusters], scale=scale),
            "merged boxes": draw(masked, merged, scale=scale),
            "objects": draw(self.frame, self.detections, scale=scale),
        }

    def diagnosis(self, cls: str) -> list[str]:
        """How many of a class were found, and what kept the rest of its colours' pixels out."""
        stages, spec = self._stages_of(cls), self._specs[cls]
        count = sum(d.cls == cls for d in self.detections)
        lines = [f"{count or 'none'} found in this frame"]
        if spec.scenery:
            return [*lines, "it is scenery, which is left to the terrain"]
        if spec.unmatched:
            return [*lines, "it takes only sprites that no other class has"]
        rejected: dict[str, list[str]] = {}
        for (x, y, w, h), detection, reason in stages.candidates:
            if not detection:
                rejected.setdefault(reason, []).append(f"{w}x{h} at ({x}, {y})")
        lines += [f"rejected {_abridged(boxes)}: {reason}" for reason, boxes in rejected.items()]
        if not count:
            lines += self._colour_faults(spec) + self._region_faults(spec, stages)
        if len(lines) == 1 and not count:
            lines.append("its pixels make no line" if spec.line else "its pixels make no object")
        return lines

    def why(self, x: int, y: int) -> list[str]:
        """What each class that has this pixel's colour made of it."""
        height, width = self.frame.shape[:2]
        if not (0 <= x < width and 0 <= y < height):
            raise InputError(f"({x}, {y}) is outside the frame; stay within {width}x{height}")
        pixel = self.frame[y : y + 1, x : x + 1]
        verdicts = [
            f"{cls}: {self._verdict(cls, spec, x, y)}"
            for cls, spec in self._specs.items()
            if Palette(spec.colours).labels(pixel).any()
            or (spec.unlisted and self._stages[cls].mask[y, x])
            or (spec.is_sprite and self._claims(cls, x, y))
        ]
        colour = f"#{pixel.tobytes().hex().upper()}"
        return [f"({x}, {y}) is {colour}", *(verdicts or ["no class lists that colour"])]

    def _stages_of(self, cls: str) -> Stages:
        if cls not in self._stages:
            raise unknown_name("class", cls, self._stages)
        return self._stages[cls]

    def _colour_faults(self, spec: ClassSpec) -> list[str]:
        """Name the class's colours that the frame lacks, and those that may have been meant."""
        absent = [c for c in spec.colours if not self._mask_of([c]).any()]
        if not absent:
            return []
        lines = [f"no pixel has its colour {_abridged(absent)}: it is off screen, or that is wrong"]
        listed = [c for other in self._specs.values() for c in other.colours]
        unclaimed = ~self._mask_of(listed)
        first, last = spec.rows or self._screen.rows_of_play
        colours = np.unique(self.frame[first : last + 1][unclaimed[first : last + 1]], axis=0)
        distances = np.abs(colours.astype(int) - parse_colour(absent[0])).sum(axis=1)
        if names := [f"#{c.tobytes().hex().upper()}" for c in colours[distances.argsort()]]:
            lines.append(f"colours of no class in its rows (nearest first): {_abridged(names)}")
        return lines

    def _region_faults(self, spec: ClassSpec, stages: Stages) -> list[str]:
        """Say where the class's colours are drawn outside the region that is searched."""
        pixels, lines = self._mask_of(spec.colours), []
        had_pixels = pixels.any()
        for other in self.detections:  # Classes may share a colour.
            pixels[max(other.y, 0) : other.y + other.h, max(other.x, 0) : other.x + other.w] = False
        if had_pixels and not (pixels.any() or stages.candidates):
            return ["its colours are only within objects of other classes, so it may be off screen"]
        for field, span, axis in (("rows", spec.rows, 1), ("columns", spec.columns, 0)):
            at = np.flatnonzero(pixels.any(axis=axis))
            if span and len(outside := at[(at < span[0]) | (at > span[1])]):
                where = f"{field} {_spans(outside)}"
                lines.append(f"its colours are in {where}, outside its {field} {list(span)}")
        for box in spec.ignore:
            x, y, w, h = box
            if pixels[y : y + h, x : x + w].any() and not stages.mask.any():
                lines.append(f"its colours are inside {list(box)} of its ignore")
        if spec.is_sprite and pixels.any() and not stages.candidates:
            lines.append("its colours are only in terrain, which is too large to be a sprite")
        return lines

    def _mask_of(self, colours: Sequence[str]) -> NDArray[np.bool_]:
        return np.asarray(Palette(colours).labels(self.frame) != 0)

    def _claims(self, cls: str, x: int, y: int) -> bool:
        return any(c.detection and _contains(c.box, x, y) for c in self._stages[cls].candidates)

    def _verdict(self, cls: str, spec: ClassSpec, x: int, y: int) -> str:
        """Say what the search for one class did with the pixel at (x, y)."""
        if spec.is_sprite and self._claims(cls, x, y):
            return "claimed"
        for field, span, at in (("rows", spec.rows, y), ("columns", spec.columns, x)):
            if span and not span[0] <= at <= span[1]:
                return f"outside its {field} {list(span)}"
        mask, _, candidates = self._stages[cls]
        if not mask[y, x]:
            ignored = any(_contains(box, x, y) for box in spec.ignore)
            return "inside a box of its ignore" if ignored else "outside the screen's columns"
        for candidate in candidates:
            if _contains(candidate.box, x, y):
                return "claimed" if candidate.detection else f"rejected, {candidate.reason}"
        if spec.is_sprite:
            return "part of the terrain"
        return "not on the line that fits best" if spec.line else "in no merged box"


def _abridged(items: Sequence[str]) -> str:
    more = len(items) - _MAX_LISTED
    return ", ".join(items[:_MAX_LISTED]) + (f" and {more} more" if more > 0 else "")


def _spans(numbers: NDArray[np.intp]) -> str:
    """Write sorted numbers as runs, such as "3-5, 9"."""
    runs = np.split(numbers, np.flatnonzero(np.diff(numbers) > 1) + 1)
    return ", ".join(f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs)


def _contains(box: Box, x: int, y: int) -> bool:
    left, top, width, height = box
    return left <= x < left + width and top <= y < top + height
