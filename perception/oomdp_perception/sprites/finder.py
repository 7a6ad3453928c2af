"""From a frame's segments to detections, for the classes that have `shapes`."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from oomdp.core.state import Attributes
from oomdp_perception.appearance import Appearance, ClassSpec, Pair
from oomdp_perception.detection import Box, Candidate, Detection, Image, anchor_of, centred_start
from oomdp_perception.shapes import MAX_SIDE_PIXELS, POSE_LIKENESS, Mask, Outline
from oomdp_perception.sprites.matching import NO_POSE, lift, locate
from oomdp_perception.sprites.recognition import Recogniser, is_ladder
from oomdp_perception.sprites.segments import (
    ANY_COLOUR,
    Segmenter,
    Segments,
    SpriteImage,
    colour_code,
    colour_filter,
    colour_name,
    pack,
)
from oomdp_perception.sprites.templates import Piece

_CACHE_ENTRIES = 1 << 14
# What is left when a known sprite is cut out of a group, or hidden, is mostly a few stray pixels.
_STRAY_PIXELS = 8
# An object that is sought where it was last seen may lack this share of a pose.
_MISSING_SHARE = 0.25


class Verdict(NamedTuple):
    """What one group of pixels is."""

    reason: str  # in words, what it was taken for
    detections: tuple[Detection, ...] = ()
    novel: Piece | None = None  # the group as one object that the profile does not describe exactly
    icon: str | None = None  # the class that it stands for, if it lies outside the field of play


class SpriteFrame(NamedTuple):
    """A frame's segments, with a verdict for each of their groups."""

    segments: Segments
    verdicts: list[Verdict]

    @property
    def detections(self) -> list[Detection]:
        return [detection for verdict in self.verdicts for detection in verdict.detections]

    def detections_not_in(self, other: "SpriteFrame") -> list[Detection]:
        """Those of the groups that `other` does not have in the same place."""
        shared = set(other.segments.keys)
        verdicts = (v for key, v in zip(self.segments.keys, self.verdicts) if key not in shared)
        return [detection for verdict in verdicts for detection in verdict.detections]

    @property
    def icons(self) -> dict[str, int]:
        """How many of each class are shown outside the field of play."""
        shown = [verdict.icon for verdict in self.verdicts if verdict.icon]
        return {cls: shown.count(cls) for cls in shown}


class _Unplaced(NamedTuple):
    """An object whose `box` is relative to its group's corner."""

    cls: str
    box: Box
    attrs: Attributes
    body_size: Pair
    body_offset: Pair | None  # from the box's corner; None if the body is centred on the box


class SpriteFinder:
    """Finds the sprite classes in frames.

    Sprites repeat from frame to frame and from place to place, so verdicts are cached.
    """

    def __init__(self, appearance: Appearance) -> None:
        screen, specs = appearance.screen, appearance.classes
        self._specs, self._columns, self._field = specs, screen.visible, screen.rows_of_play
        self._segmenter = Segmenter(screen)
        self._recogniser = Recogniser.of(specs, screen.by_shape)
        self._unmatched_class = appearance.unmatched_class
        self._regions = {
            cls: (spec.columns or (0, screen.width), spec.rows or (0, screen.height))
            for cls, spec in specs.items()
            if spec.shapes and (spec.rows or spec.columns)
        }
        templates = self._recogniser.templates.values()
        self._class_colours = {colour for template in templates for colour in template.colours}
        background = {colour_code(backdrop.colour) for backdrop in screen.background}
        self._listed_colours = self._class_colours | background
        ages = range(max(spec.flicker for spec in specs.values()))
        self._wanted = [_wanted_colours(appearance, age) for age in ages]
        self._by_place: dict[int, Verdict] = {}
        self._by_context: dict[tuple[object, ...], tuple[Verdict, list[_Unplaced]]] = {}

    def find(self, rgb: Image, age: int = 0) -> SpriteFrame:
        """Segment a frame that is `age` frames before the newest, and judge each of its groups."""
        segments = self._segmenter.segment(pack(rgb), self._wanted[age])
        by_place = self._by_place
        if len(by_place) > _CACHE_ENTRIES:
            by_place.clear()
        if len(self._by_context) > _CACHE_ENTRIES:
            self._by_context.clear()
        verdicts: list[Verdict] = []
        for key in segments.keys:
            if (verdict := by_place.get(key)) is None:
                verdict = by_place[key] = self._judge(segments, len(verdicts))
            verdicts.append(verdict)
        return SpriteFrame(segments, verdicts)

    def search(self, frame: SpriteFrame, last: Detection, reach: int) -> Detection | None:
        """An object like `last` within `reach` pixels of it, whatever its pixels are joined to."""
        template = self._recogniser.templates.get(last.cls)
        if template is None:
            return None
        left, top = max(last.x - reach, 0), max(last.y - reach, 0)
        right = min(last.x + last.w + reach, left + MAX_SIDE_PIXELS)
        window = frame.segments.pixels[top : last.y + last.h + reach, left:right].copy()
        uncovered = np.zeros(len(window), np.uint64)
        _, pose, x, y = locate(window, template.codes, uncovered, template.table, _MISSING_SHARE)
        if pose == NO_POSE:
            return None
        sprite = SpriteImage(lift(window, template.codes, template.table, pose, x, y))
        piece = Piece(x, y, sprite, last.cls, pose, exact=True)
        return self._place(self._unplaced(last.cls, piece), left, top)

    def in_listed_colours(self, frame: SpriteFrame) -> bool:
        """Whether a sample of the frame's pixels all have colours that the profile names."""
        sample = frame.segments.pixels[5::23, 5::31]
        return self._listed_colours.issuperset(sample.ravel().tolist())

    def explain(self, rgb: Image) -> dict[str, tuple[Mask, tuple[Box, ...], tuple[Candidate, ...]]]:
        """For each class: its colours' pixels, the groups that have any, and their verdicts."""
        segments, verdicts = self.find(rgb)
        sprites = [segments.sprite(number) for number in range(len(verdicts))]
        steps = {}
        for cls, spec in self._specs.items():
            if not spec.is_sprite:
                continue
            colours, candidates = set(map(colour_code, spec.colours)), []
            for number, (sprite, verdict) in enumerate(zip(sprites, verdicts)):
                _, x, y, w, h, _ = segments.group(number)
                if own := [Candidate(d.box, d) for d in verdict.detections if d.cls == cls]:
                    candidates += own
                elif colours & sprite.colours.keys():
                    candidates.append(Candidate((x, y, w, h), None, verdict.reason))
            boxes = tuple(candidate.box for candidate in candidates)
            steps[cls] = np.isin(segments.pixels, list(colours)), boxes, tuple(candidates)
        return steps

    def _judge(self, segments: Segments, number: int) -> Verdict:
        """The verdict on one group, with its objects placed in the frame."""
        key, x, y, w, h, blocky = segments.group(number)
        (first_column, last_column), (first_row, last_row) = self._columns, self._field
        clipped = x <= first_column or x + w > last_column
        barred = self._barred_classes(x + w // 2, y + h // 2) if self._regions else ()
        in_field = first_row <= y + h // 2 <= last_row
        # This is all that the group's place contributes to what it is taken for.
        context = key, bool(blocky), clipped, barred, in_field
        if (known := self._by_context.get(context)) is None:
            sprite = segments.sprite(number)
            if in_field:
                known = self._parse(sprite, bool(blocky), clipped, barred)
            else:
                known = self._judge_display(sprite), []
            self._by_context[context] = known
        verdict, objects = known
        if not objects:
            return verdict
        detections = tuple([self._place(each, x, y) for each in objects])
        return Verdict(verdict.reason, detections, verdict.novel)

    def _judge_display(self, sprite: SpriteImage) -> Verdict:
        """The verdict on a group outside the field. A class's pose there is an icon."""
        reason = f"a display, outside the field {list(self._field)}"
        if sprite.outline.is_distinctive and (own := self._recogniser.with_outline(sprite.outline)):
            return Verdict(reason, icon=own[0].cls)
        return Verdict(reason)

    def _parse(
        self, sprite: SpriteImage, blocky: bool, clipped: bool, barred: tuple[str, ...]
    ) -> tuple[Verdict, list[_Unplaced]]:
        """The verdict on a group in the field, and its objects, which are yet to be placed."""
        pieces = self._recogniser.without(*barred).parse(sprite, blocky, clipped)
        objects, novel = [], None
        for piece in pieces:
            if piece.cls is None and not self._is_new_object(piece, blocky, len(pieces) > 1):
                continue
            if not clipped and len(pieces) == 1 and not self._is_described(piece):
                novel = piece
            cls = piece.cls or self._unmatched_class
            if cls and not self._specs[cls].scenery and _passes_size_tests(piece, self._specs[cls]):
                objects.append(self._unplaced(cls, piece))
        return Verdict(_reason(pieces, objects, blocky, barred), novel=novel), objects

    def _is_described(self, piece: Piece) -> bool:
        """Whether the piece's class has its very outline, and all its colours."""
        if piece.cls is None or not piece.exact:
            return False
        return self._recogniser.templates[piece.cls].colours.issuperset(piece.sprite.colours)

    def _barred_classes(self, x: int, y: int) -> tuple[str, ...]:
        """The classes whose rows or columns leave out this pixel."""
        return tuple(
            cls
            for cls, ((left, right), (top, bottom)) in self._regions.items()
            if not (left <= x <= right and top <= y <= bottom)
        )

    def _is_new_object(self, piece: Piece, blocky: bool, left_over: bool) -> bool:
        """Whether a piece of no class is neither terrain nor a scrap of a known sprite."""
        if blocky:
            return is_ladder(piece.sprite.outline)
        may_be_scrap = left_over or self._class_colours.issuperset(piece.sprite.colours)
        return piece.sprite.outline.pixels >= (_STRAY_PIXELS if may_be_scrap else 2)

    def _unplaced(self, cls: str, piece: Piece) -> _Unplaced:
        outline, body_size = piece.sprite.outline, self._specs[cls].body
        box = piece.x, piece.y, outline.w, outline.h
        attrs = ("colour", colour_name(piece.sprite.main_colour)), ("pose", piece.pose)
        if body_size is None:
            return _Unplaced(cls, box, attrs, outline.extent, (0, 0))
        offset = None
        if piece.exact:
            usual = self._recogniser.templates[cls].poses[0]
            if usual.extent == body_size and outline.likeness(usual) >= POSE_LIKENESS:
                offset = _best_offset(outline, usual)
        return _Unplaced(cls, box, attrs, body_size, offset)

    def _place(self, unplaced: _Unplaced, left: int, top: int) -> Detection:
        """The detection of an object whose group has its corner at `left`, `top`."""
        cls, (x, y, w, h), attrs, (width, height), offset = unplaced
        x, y = x + left, y + top
        if offset:
            dx, dy = offset
            body = x + dx, y + dy, width, height
        else:
            body_x = centred_start(x, w, width, self._columns)
            body_y = centred_start(y, h, height, self._field)
            body = body_x, body_y, width, height
        return Detection(cls, x, y, w, h, attrs, anchor_of(body), body)


def _wanted_colours(appearance: Appearance, age: int) -> int:
    """The filter for a frame of this age. An earlier frame is searched only for what flickers."""
    specs = [spec for spec in appearance.classes.values() if spec.flicker > age]
    if age == 0 or not appearance.screen.by_shape or any(spec.unmatched for spec in specs):
        return ANY_COLOUR
    return colour_filter(colour for spec in specs for colour in spec.colours)


def _reason(
    pieces: list[Piece], objects: list[_Unplaced], blocky: bool, barred: tuple[str, ...]
) -> str:
    """In words, what a group was taken for."""
    classes = [piece.cls for piece in pieces if piece.cls] or [each.cls for each in objects]
    if not classes:
        reason = "terrain" if blocky else "too small to be anything new"
    else:
        reason = f"taken for {' and '.join(classes)}"
        if not objects:
            reason += ", but is scenery or fails its tests of size"
    if barred:
        reason += f"; outside the rows or columns of {' and '.join(barred)}"
    return reason


def _passes_size_tests(piece: Piece, spec: ClassSpec) -> bool:
    outline = piece.sprite.outline
    min_w, min_h = spec.min_size
    max_w, max_h = spec.max_size or outline.extent
    fits = min_w <= outline.w <= max_w and min_h <= outline.h <= max_h
    return fits and outline.pixels >= spec.min_pixels


@lru_cache(_CACHE_ENTRIES)
def _best_offset(pose: Outline, usual: Outline) -> Pair:
    """From the corner of `pose` to that of `usual`, when `usual` is laid where it fits best."""
    if pose.extent == usual.extent:
        return 0, 0
    from skimage.registration import phase_cross_correlation  # It is slow to import.

    canvases = np.zeros((2, 2 * (pose.h + usual.h), 2 * (pose.w + usual.w)))
    for canvas, outline in zip(canvases, (pose, usual)):
        canvas[: outline.h, : outline.w] = outline.mask()
    (dy, dx), *_ = phase_cross_correlation(*canvases, normalization=None)
    return _within(dx, pose.w - usual.w), _within(dy, pose.h - usual.h)


def _within(offset: float, spare: int) -> int:
    """Clip an offset so that, of two sides that differ by `spare`, one stays inside the other."""
    return int(np.clip(offset, min(spare, 0), max(spare, 0)))
