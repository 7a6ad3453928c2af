"""From a frame's segments to detections, for the classes that have `shapes`."""

from collections import Counter
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from oomdp.state import Attributes
from oomdp_perception.appearance import Appearance
from oomdp_perception.bodies import centred
from oomdp_perception.detection import Box, Candidate, Detection, Image, anchor_of
from oomdp_perception.shapes import Mask, Outline
from oomdp_perception.sprites.recognition import Piece, Recogniser, is_ladder
from oomdp_perception.sprites.segments import Segmenter, Segments, code, name, pack

_CACHE_ENTRIES = 1 << 14
# A pose keeps its class's body if it is this like the first pose in size.
_SAME_BODY = 0.3
# What is left when a known sprite is cut out of a group, or hidden, is mostly a few stray pixels.
_STRAY_PIXELS = 8


class Verdict(NamedTuple):
    """What one group is. `novel` has its pieces that the profile does not describe exactly.

    `reason` says in words what it was taken for.
    """

    reason: str
    detections: tuple[Detection, ...] = ()
    novel: tuple[Piece, ...] = ()
    icon: str | None = None


class Found(NamedTuple):
    """A frame's segments, with a verdict for each of their groups."""

    segments: Segments
    verdicts: list[Verdict]

    @property
    def icons(self) -> Counter[str]:
        """How many of each class are shown outside the field of play."""
        return Counter(verdict.icon for verdict in self.verdicts if verdict.icon)


class SpriteFinder:
    """Sprites repeat from frame to frame and from place to place, so verdicts are remembered."""

    def __init__(self, appearance: Appearance) -> None:
        self._screen, self._looks = appearance.screen, appearance.classes
        self._segmenter, self._recogniser = Segmenter(self._screen), Recogniser(self._looks)
        self._field = self._screen.field or (0, self._screen.height - 1)
        self._stranger = next((cls for cls, look in self._looks.items() if look.unmatched), None)
        self._confined = {
            cls: (look.columns or (0, self._screen.width), look.rows or (0, self._screen.height))
            for cls, look in self._looks.items()
            if look.shapes and (look.rows or look.columns)
        }
        self._known = {c for kind in self._recogniser.kinds.values() for c in kind.colours}
        self._listed = self._known | {code(b.colour) for b in self._screen.background}
        self._placed: dict[tuple[int, int, int], Verdict] = {}
        self._parsed: dict[tuple[object, ...], list[tuple[Piece, Attributes, bool]]] = {}

    def find(self, rgb: Image) -> Found:
        segments, placed = self._segmenter.segment(pack(rgb)), self._placed
        for cache in (placed, self._parsed):
            if len(cache) > _CACHE_ENTRIES:
                cache.clear()
        verdicts = []
        for number, (key, x, y, _, _, _) in enumerate(segments.groups):
            if (verdict := placed.get((key, x, y))) is None:
                verdict = placed[key, x, y] = self._judge(segments, number)
            verdicts.append(verdict)
        return Found(segments, verdicts)

    def in_listed_colours(self, found: Found) -> bool:
        """Whether a sample of the frame's pixels all have colours that the profile names."""
        return self._listed.issuperset(found.segments.pixels[5::23, 5::31].ravel().tolist())

    def explain(self, rgb: Image) -> dict[str, tuple[Mask, tuple[Box, ...], tuple[Candidate, ...]]]:
        """For each class: its colours' pixels, the groups that have any, and their verdicts."""
        (segments, verdicts), steps = self.find(rgb), {}
        sprites = [segments.sprite(number) for number in range(len(verdicts))]
        for cls, look in self._looks.items():
            colours, candidates = set(map(code, look.colours)), []
            for (_, x, y, w, h, _), sprite, verdict in zip(segments.groups, sprites, verdicts):
                own = [Candidate(d[1:5], d) for d in verdict.detections if d.cls == cls]
                if not own and colours & sprite.colours.keys():
                    own = [Candidate((x, y, w, h), None, verdict.reason)]
                candidates += own
            if look.is_sprite:
                boxes = tuple(candidate.box for candidate in candidates)
                steps[cls] = np.isin(segments.pixels, list(colours)), boxes, tuple(candidates)
        return steps

    def _judge(self, segments: Segments, number: int) -> Verdict:
        key, x, y, w, h, blocky = segments.groups[number]
        first, last = self._screen.visible
        clipped = x <= first or x + w > last
        barred = self._barred(x + w // 2, y + h // 2) if self._confined else ()
        in_field = self._field[0] <= y + h // 2 <= self._field[1]
        context = key, blocky, clipped, barred, in_field
        if (pieces := self._parsed.get(context)) is None:
            sprite = segments.sprite(number)
            if in_field:
                parsed = self._recogniser.parse(sprite, bool(blocky), clipped, barred)
            else:
                kinds = self._recogniser.kinds.values() if sprite.outline.telling else ()
                parsed = [Piece(0, 0, sprite, k.cls) for k in kinds if sprite.outline in k.poses]
            pieces = self._parsed[context] = [
                (p, _attributes(p), self._describes(p)) for p in parsed
            ]
        if not in_field:
            return Verdict(
                f"a display, outside the field {list(self._field)}",
                icon=pieces[0][0].cls if pieces else None,
            )
        detections, novel = [], []
        for piece, attrs, described in pieces:
            if piece.cls is None and not self._is_thing(piece, bool(blocky), len(pieces) > 1):
                continue
            cls = piece.cls or self._stranger
            if not clipped and len(pieces) == 1 and not described:
                novel.append(piece)
            if cls and not self._looks[cls].scenery:
                detections += self._detection(cls, piece, attrs, x + piece.x, y + piece.y)
        taken = [piece.cls for piece, _, _ in pieces if piece.cls] or [d.cls for d in detections]
        reason = f"taken for {' and '.join(taken)}"
        if not detections:
            reason += ", but is scenery or fails its tests of size"
        if not taken:
            reason = "terrain" if blocky else "too small to be anything new"
        if barred:
            reason += f"; outside the rows or columns of {' and '.join(barred)}"
        return Verdict(reason, tuple(detections), tuple(novel))

    def _describes(self, piece: Piece) -> bool:
        """Whether the piece's class has its very outline, and all its colours."""
        kind = self._recogniser.kinds.get(piece.cls or "")
        return piece.exact and kind is not None and kind.colours.issuperset(piece.sprite.colours)

    def _barred(self, x: int, y: int) -> tuple[str, ...]:
        """The classes whose rows or columns leave out this pixel."""
        return tuple(
            cls
            for cls, (columns, rows) in self._confined.items()
            if not (columns[0] <= x <= columns[1] and rows[0] <= y <= rows[1])
        )

    def _is_thing(self, piece: Piece, blocky: bool, left_over: bool) -> bool:
        """Whether a sprite of no class is neither terrain nor a scrap of a known one."""
        if blocky:
            return is_ladder(piece.sprite.outline)
        scrap = left_over or self._known.issuperset(piece.sprite.colours)
        return piece.sprite.outline.pixels >= (_STRAY_PIXELS if scrap else 2)

    def _detection(
        self, cls: str, piece: Piece, attrs: Attributes, x: int, y: int
    ) -> list[Detection]:
        outline, look = piece.sprite.outline, self._looks[cls]
        w, h, _ = outline
        most = look.max_size or (w, h)
        sized = look.min_size[0] <= w <= most[0] and look.min_size[1] <= h <= most[1]
        if not sized or outline.pixels < look.min_pixels:
            return []
        body = x, y, w, h
        if look.body:
            main = self._recogniser.kinds[cls].poses[0] if piece.cls else outline
            if piece.exact and main[:2] == look.body and outline.likeness(main) >= _SAME_BODY:
                dx, dy = _registered(outline, main)
                body = x + dx, y + dy, *look.body
            else:
                left = centred(x, w, look.body[0], self._screen.visible)
                body = left, centred(y, h, look.body[1], self._field), *look.body
        return [Detection(cls, x, y, w, h, attrs, anchor_of(body), body)]


def _attributes(piece: Piece) -> Attributes:
    return ("colour", name(next(iter(piece.sprite.colours)))), ("pose", piece.pose)


@lru_cache(_CACHE_ENTRIES)
def _registered(pose: Outline, main: Outline) -> tuple[int, int]:
    """From the corner of `pose` to that of `main`, when it is laid where it fits best."""
    if pose[:2] == main[:2]:
        return 0, 0
    from skimage.registration import phase_cross_correlation

    canvases = np.zeros((2, 2 * (pose.h + main.h), 2 * (pose.w + main.w)))
    for canvas, outline in zip(canvases, (pose, main)):
        canvas[: outline.h, : outline.w] = outline.mask()
    (dy, dx), *_ = phase_cross_correlation(*canvases, normalization=None)
    # The shorter of the two stays within the longer, so an equal side is never moved.
    spare = pose.w - main.w, pose.h - main.h
    x, y = (int(np.clip(d, min(s, 0), max(s, 0))) for d, s in zip((dx, dy), spare))
    return x, y
