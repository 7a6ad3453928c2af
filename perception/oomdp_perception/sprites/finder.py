"""From a frame's segments to detections, for the classes that have `shapes`."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from oomdp.core.state import Attributes
from oomdp_perception.appearance import Appearance, Look, Pair
from oomdp_perception.detection import Box, Candidate, Detection, Image, anchor_of
from oomdp_perception.masks.bodies import centred
from oomdp_perception.shapes import Mask, Outline
from oomdp_perception.sprites.recognition import Piece, Recogniser, is_ladder
from oomdp_perception.sprites.segments import Segmenter, Segments, Sprite, code, name, pack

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


class _Part(NamedTuple):
    """An object's box within its group. Its body is at `offset` from that, or else centred."""

    cls: str
    box: Box
    attrs: Attributes
    size: Pair
    offset: Pair | None


class Found(NamedTuple):
    """A frame's segments, with a verdict for each of their groups."""

    segments: Segments
    verdicts: list[Verdict]

    @property
    def icons(self) -> dict[str, int]:
        """How many of each class are shown outside the field of play."""
        shown = [verdict.icon for verdict in self.verdicts if verdict.icon]
        return {cls: shown.count(cls) for cls in shown}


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
        self._parsed: dict[tuple[object, ...], tuple[Verdict, list[_Part]]] = {}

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
        context = key, bool(blocky), clipped, barred, in_field
        if (known := self._parsed.get(context)) is None:
            sprite = segments.sprite(number)
            known = self._parse(sprite, *context[1:4]) if in_field else (self._display(sprite), [])
            self._parsed[context] = known
        verdict, parts = known
        if not parts:
            return verdict
        return Verdict(verdict.reason, tuple([self._place(p, x, y) for p in parts]), verdict.novel)

    def _display(self, sprite: Sprite) -> Verdict:
        kinds = self._recogniser.kinds.values() if sprite.outline.telling else ()
        icon = next((kind.cls for kind in kinds if sprite.outline in kind.poses), None)
        return Verdict(f"a display, outside the field {list(self._field)}", icon=icon)

    def _parse(
        self, sprite: Sprite, blocky: bool, clipped: bool, barred: tuple[str, ...]
    ) -> tuple[Verdict, list[_Part]]:
        """The verdict on a group wherever it is, and the objects that it has to be given."""
        pieces, parts, novel = self._recogniser.parse(sprite, blocky, clipped, barred), [], []
        for piece in pieces:
            if piece.cls is None and not self._is_thing(piece, blocky, len(pieces) > 1):
                continue
            if not clipped and len(pieces) == 1 and not self._describes(piece):
                novel.append(piece)
            cls = piece.cls or self._stranger
            if cls and not self._looks[cls].scenery and _fits(piece, self._looks[cls]):
                parts.append(self._part(cls, piece))
        taken = [piece.cls for piece in pieces if piece.cls] or [part.cls for part in parts]
        reason = f"taken for {' and '.join(taken)}"
        if not parts:
            reason += ", but is scenery or fails its tests of size"
        if not taken:
            reason = "terrain" if blocky else "too small to be anything new"
        if barred:
            reason += f"; outside the rows or columns of {' and '.join(barred)}"
        return Verdict(reason, novel=tuple(novel)), parts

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

    def _part(self, cls: str, piece: Piece) -> _Part:
        outline, size = piece.sprite.outline, self._looks[cls].body
        main = self._recogniser.kinds[cls].poses[0] if piece.cls else outline
        offset: Pair | None = None if size else (0, 0)
        if piece.exact and main[:2] == size and outline.likeness(main) >= _SAME_BODY:
            offset = _registered(outline, main)
        attrs = ("colour", name(next(iter(piece.sprite.colours)))), ("pose", piece.pose)
        return _Part(cls, (piece.x, piece.y, *outline[:2]), attrs, size or outline[:2], offset)

    def _place(self, part: _Part, left: int, top: int) -> Detection:
        cls, (x, y, w, h), attrs, (width, height), offset = part
        x, y = x + left, y + top
        if offset:
            body = x + offset[0], y + offset[1], width, height
        else:
            across = centred(x, w, width, self._screen.visible)
            body = across, centred(y, h, height, self._field), width, height
        return Detection(cls, x, y, w, h, attrs, anchor_of(body), body)


def _fits(piece: Piece, look: Look) -> bool:
    w, h, _ = outline = piece.sprite.outline
    most = look.max_size or (w, h)
    sized = look.min_size[0] <= w <= most[0] and look.min_size[1] <= h <= most[1]
    return sized and outline.pixels >= look.min_pixels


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
