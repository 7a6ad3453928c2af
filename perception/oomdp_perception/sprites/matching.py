"""Comparing pixels with a class's poses. The loops are compiled by numba.

A mask is an array with a 64-bit number for each row, in which bit `x` is column `x`.
"""

from collections.abc import Sequence

import numpy as np

from oomdp.core.jit import Array, Record, compiled, count_bits, inlined, no_refcounts, record_type
from oomdp_perception.shapes import MAX_SIDE_PIXELS, POSE_LIKENESS, Outline

POSE = record_type(
    w=np.int64,
    h=np.int64,
    pixels=np.int64,
    whole=np.bool_,  # it is not just the part that shows at an edge, or from behind something
    distinctive=np.bool_,
    rows=(np.uint64, MAX_SIDE_PIXELS),
)
NO_POSE = -1
# Two outlines resemble each other from this intersection over union.
_RESEMBLING = 0.5
_ONE = np.uint64(1)


def pose_table(poses: Sequence[Outline]) -> Array:
    """A class's poses, the usual one first, as an array of `POSE`."""
    return np.array(
        [
            (*pose.size, 2 * pose.pixels >= poses[0].pixels, pose.is_distinctive, pose.rows())
            for pose in poses
        ],
        POSE,
    )


@no_refcounts
def nearest_pose(rows: Array, w: int, poses: Array, clipped: bool) -> tuple[float, int]:
    """How well a mask fits the nearest of the poses that are like it in size, and which that is.

    The fit is from 0, for none, to 2. A `clipped` mask may be narrower than any pose.
    """
    h, pixels = len(rows), _count(rows)
    best_fit, best = 0.0, NO_POSE
    for number in range(len(poses)):
        pose = poses[number]
        sides = _ratio(w + 1, pose.w + 1) * _ratio(h + 1, pose.h + 1)
        likeness = sides * _ratio(pixels, pose.pixels) ** 0.5
        if likeness >= POSE_LIKENESS or (clipped and w < pose.w and h <= pose.h):
            shared = _shared(rows, pose, 0, 0)
            fit = likeness + shared / (pixels + pose.pixels - shared)
            if fit > best_fit:
                best_fit, best = fit, number
    return best_fit, best


@no_refcounts
def resembles(rows: Array, w: int, poses: Array) -> bool:
    """Whether a mask mostly coincides with a whole pose, when a corner of each is put together."""
    h, pixels = len(rows), _count(rows)
    for number in range(len(poses)):
        pose = poses[number]
        if not pose.whole:
            continue
        for x in (0, w - pose.w):
            for y in (0, h - pose.h):
                shared = _shared(rows, pose, x, y)
                if shared >= _RESEMBLING * (pixels + pose.pixels - shared):
                    return True
    return False


@compiled
def locate(
    image: Array, colours: Array, covered: Array, poses: Array, missing_share: float
) -> tuple[int, int, int, int]:
    """Where in `image` a whole, distinctive pose is drawn in `colours`: score, pose, x and y.

    Up to half of it may be hidden under the mask `covered`, and `missing_share` may be absent.
    At most half of the pixels around it may have its colours, or any patch would hold every pose.
    The score is in pixels, and the pose is `NO_POSE` if there is none.
    """
    height, width = image.shape
    own = _mask_in(image, colours)
    available = _count(own)
    best = 0, NO_POSE, 0, 0
    for number in range(len(poses)):
        pose = poses[number]
        if not (pose.whole and pose.distinctive) or 2 * available < pose.pixels:
            continue
        most_missing = int(missing_share * pose.pixels)
        for y in range(height - pose.h + 1):
            for x in range(width - pose.w + 1):
                score = _score(own, covered, pose, x, y, most_missing)
                if score > best[0]:
                    best = score, number, x, y
    return best


@compiled
def lift(image: Array, colours: Array, poses: Array, number: int, x: int, y: int) -> Array:
    """Erase from `image` a pose that `locate` found, and return it as an image of its own.

    Its hidden pixels get the colour of the last that shows before them.
    """
    pose = poses[number]
    lifted = np.zeros((pose.h, pose.w), np.uint32)
    colour = colours[0]
    for row in range(pose.h):
        for column in range(pose.w):
            if pose.rows[row] >> np.uint64(column) & _ONE:
                if _is_among(image[y + row, x + column], colours):
                    colour = image[y + row, x + column]
                    image[y + row, x + column] = 0
                lifted[row, column] = colour
    return lifted


@compiled
def only_in(image: Array, colours: Array) -> Array:
    """A copy of `image` without the pixels of any other colour."""
    kept = np.zeros_like(image)
    for y in range(image.shape[0]):
        for x in range(image.shape[1]):
            if _is_among(image[y, x], colours):
                kept[y, x] = image[y, x]
    return kept


@compiled
def _mask_in(image: Array, colours: Array) -> Array:
    rows = np.zeros(len(image), np.uint64)
    colour, is_own = np.uint32(0), False
    for y in range(image.shape[0]):
        for x in range(image.shape[1]):
            if image[y, x] != colour:
                colour = image[y, x]
                is_own = _is_among(colour, colours)
            if is_own:
                rows[y] |= _ONE << np.uint64(x)
    return rows


@inlined
def _score(own: Array, covered: Array, pose: Record, x: int, y: int, most_missing: int) -> int:
    """The pixels that show of a pose at `x`, `y`, less those that speak against it; or else 0."""
    shown = missing = 0
    for row in range(pose.h):
        bits = pose.rows[row] << np.uint64(x)
        missing += count_bits(bits & ~(own[y + row] | covered[y + row]))
        if missing > most_missing:
            return 0
        shown += count_bits(bits & own[y + row])
    around = alike = 0
    for row in range(-1, pose.h + 1):
        bits = _row(pose, row) << np.uint64(x)
        above_and_below = (_row(pose, row - 1) | _row(pose, row + 1)) << np.uint64(x)
        border = (above_and_below | bits << _ONE | bits >> _ONE) & ~bits
        around += count_bits(border)
        if 0 <= y + row < len(own):
            alike += count_bits(border & own[y + row])
    if 2 * shown < pose.pixels or 2 * alike > around:
        return 0
    return shown - missing - alike


@inlined
def _shared(rows: Array, pose: Record, x: int, y: int) -> int:
    """The pixels that a mask shares with a pose whose corner is at `x`, `y` from its own."""
    shared = 0
    for row in range(len(rows)):
        bits = _row(pose, row - y)
        bits = bits << np.uint64(x) if x >= 0 else bits >> np.uint64(-x)
        shared += count_bits(bits & rows[row])
    return shared


@inlined
def _row(pose: Record, row: int) -> np.uint64:
    return np.uint64(pose.rows[row] if 0 <= row < pose.h else np.uint64(0))


@inlined
def _count(rows: Array) -> int:
    pixels = 0
    for row in range(len(rows)):
        pixels += count_bits(rows[row])
    return pixels


@inlined
def _is_among(colour: np.uint32, colours: Array) -> bool:
    found = False
    for i in range(len(colours)):
        found |= colours[i] == colour
    return found


@inlined
def _ratio(a: int, b: int) -> float:
    return min(a, b) / max(a, b)
