"""The map of terrain, which is kept up to date from one observation to the next."""

from collections.abc import Sequence

import numpy as np

from oomdp.core.jit import Array, Record, inlined, no_refcounts
from oomdp.core.state import Terrain
from oomdp_perception.appearance import Pair, Screen
from oomdp_perception.detection import Detection, Image
from oomdp_perception.sprites.finder import SpriteFrame
from oomdp_perception.sprites.runs import NO_GROUP, RUN, SPRITE_BIT
from oomdp_perception.sprites.segments import Pixels, Segmenter, colour_code, pack

# Scraps of sprites get painted into the map now and then, so it is right only to this share.
_MAPPED_SHARE = 0.9
_NOTHING_PAINTED = np.zeros(0, RUN), np.zeros(0, np.bool_)


class TerrainMap:
    """`terrain` is the colour behind the objects at each pixel, as far as it has been seen."""

    def __init__(self, screen: Screen) -> None:
        self.terrain: Terrain | None = None
        self._field = screen.rows_of_play
        self._map = np.zeros((screen.height, screen.width), np.uint32)
        self._painted = _NOTHING_PAINTED
        self._segmenter = Segmenter(screen)

    def clear(self) -> None:
        """Forget the previous screen, which would else show behind the new one's objects."""
        self._map[:] = 0
        self._painted = _NOTHING_PAINTED

    def update(self, frame: SpriteFrame, shift: Pair) -> None:
        """Paint the newest frame. The view has moved by `shift` pixels since the one before."""
        scrolled = any(shift)
        if scrolled:
            (first, last), (dx, dy) = self._field, shift
            field = self._map[first : last + 1]
            field[:] = np.roll(field, -dx, axis=1) if dx else np.roll(field, -dy, axis=0)
            self._painted = _NOTHING_PAINTED
        is_object = np.array([bool(verdict.detections) for verdict in frame.verdicts], np.bool_)
        self._repaint(frame.segments.runs, is_object, scrolled)

    def has(self, detection: Detection, pixels: Pixels) -> bool:
        """Whether a sprite in the frame of `pixels` is only some of the terrain mapped so far."""
        return _is_mapped(self._map, pixels, colour_code(str(detection.colour)), *detection.box)

    def update_behind(self, rgb: Image, detections: Sequence[Detection]) -> None:
        """Paint the newest frame of a profile of mask classes, which knows objects by boxes."""
        segments = self._segmenter.segment(pack(rgb))
        boxed = np.zeros(self._map.shape, np.bool_)
        for d in detections:
            boxed[max(d.y, 0) : d.y + d.h, max(d.x, 0) : d.x + d.w] = True
        groups = segments.groups.tolist()
        is_object = [
            boxed[y + h // 2, x + w // 2] or not blocky for _, x, y, w, h, blocky in groups
        ]
        self._repaint(segments.runs, np.array(is_object, np.bool_), scrolled=False)

    def _repaint(self, runs: Array, is_object: Array, scrolled: bool) -> None:
        changed = _paint(self._map, runs, is_object, *self._painted, *self._field)
        if changed or scrolled:
            height, width = self._map.shape
            self.terrain = Terrain(width, height, self._map.tobytes())
        self._painted = runs, is_object


@no_refcounts
def _is_mapped(terrain: Array, pixels: Array, colour: int, x: int, y: int, w: int, h: int) -> bool:
    """Whether the terrain has `colour` nearly wherever the frame has it in this box."""
    shown = mapped = 0
    for row in range(y, y + h):
        for column in range(x, x + w):
            if pixels[row, column] == colour:
                shown += 1
                if terrain[row, column] == colour:
                    mapped += 1
    return mapped > _MAPPED_SHARE * shown


@no_refcounts
def _paint(
    terrain: Array,
    runs: Array,
    is_object: Array,
    old_runs: Array,
    was_object: Array,
    first_row: int,
    last_row: int,
) -> bool:
    """Bring these rows of `terrain` up to date in place, and return whether they changed.

    `is_object` says of each group whether it hides the terrain.
    `old_runs` and `was_object` are those of the previous call, whose work is not done again.
    """
    changed, j = False, 0
    for i in range(len(runs)):
        run = runs[i]
        while j < len(old_runs) and (old_runs[j].top, old_runs[j].left) < (run.top, run.left):
            j += 1
        if j < len(old_runs) and _is_same(old_runs[j], run) and not _hides(old_runs[j], was_object):
            continue
        hides, colour = _hides(run, is_object), np.uint32(run.colour | SPRITE_BIT)
        for y in range(max(run.top, first_row), min(run.bottom, last_row + 1)):
            if hides:
                changed |= _guess_hidden(terrain, y, run.left, run.right)
            else:
                changed |= _fill(terrain, y, run.left, run.right, colour)
    return changed


@inlined
def _hides(run: Record, is_object: Array) -> bool:
    return bool(run.group != NO_GROUP and is_object[run.group])


@inlined
def _is_same(a: Record, b: Record) -> bool:
    """Whether two runs cover the same pixels in the same colour."""
    same_rows = a.top == b.top and a.bottom == b.bottom
    return bool(same_rows and a.left == b.left and a.right == b.right and a.colour == b.colour)


@inlined
def _guess_hidden(terrain: Array, y: int, left: int, right: int) -> bool:
    """Give the colour on their left to pixels never seen, and return whether there were any."""
    changed = False
    for x in range(max(left, 1), right):
        if terrain[y, x] == 0 and terrain[y, x - 1]:
            terrain[y, x] = terrain[y, x - 1]
            changed = True
    return changed


@inlined
def _fill(terrain: Array, y: int, left: int, right: int, colour: np.uint32) -> bool:
    """Set these pixels to `colour`, and return whether any had another."""
    # With no branch in it, and unsigned indices, this loop is vectorised.
    differs = np.uint32(0)
    for x in range(np.uint64(left), np.uint64(right)):
        differs |= terrain[y, x] ^ colour
    if not differs:
        return False
    for x in range(left, right):
        terrain[y, x] = colour
    return True
