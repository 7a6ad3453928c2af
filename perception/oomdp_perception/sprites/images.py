"""Small images of single sprites, in which 0 is no colour. The loops are compiled by numba."""

import numpy as np

from oomdp.core.jit import Array, compiled, inlined
from oomdp_perception.sprites.runs import SPRITE_BIT

# Whatever lay in front of a sprite has left gaps of up to this size between its parts.
_GAP_COLUMNS, _GAP_ROWS = 2, 4
_COLOUR, _PIXELS = range(2)
_LEFT, _TOP, _RIGHT, _BOTTOM = range(4)


@compiled
def crop(runs: Array, group: int, x: int, y: int, w: int, h: int) -> Array:
    """The colours of one group, as an (h, w) image of its box."""
    image = np.zeros((h, w), np.uint32)
    for i in range(len(runs)):
        run = runs[i]
        if run.group == group:
            for row in range(run.top - y, run.bottom - y):
                for column in range(run.left - x, run.right - x):
                    image[row, column] = run.colour | SPRITE_BIT
    return image


@compiled
def measure_sprite(pixels: Array) -> tuple[Array, Array, int]:
    """A sprite's rows of bits, a row of each colour and its pixels, and its pixels in all.

    The commonest colour is first; in a tie, the lowest.
    """
    height, width = pixels.shape
    rows, counts = np.zeros(height, np.uint64), np.empty((pixels.size + 1, 2), np.int64)
    counts[0] = 0
    area = found = i = 0
    for y in range(height):
        for x in range(width):
            colour = pixels[y, x]
            if not colour:
                continue
            if counts[i, _COLOUR] != colour:
                counts[found, _COLOUR], counts[found, _PIXELS], i = colour, 0, 0
                while counts[i, _COLOUR] != colour:
                    i += 1
                found = max(found, i + 1)
            rows[y] |= np.uint64(1) << np.uint64(x)
            counts[i, _PIXELS] += 1
            area += 1
    counts = counts[:found]
    if found > 1:
        counts = counts[np.argsort(counts[:, _COLOUR] - (counts[:, _PIXELS] << 32))]
    return rows, counts, area


@compiled
def part_boxes(pixels: Array) -> Array:
    """A row of left, top, right and bottom for each part of an image that lies apart.

    OpenCV's contours take several times as long on images this small.
    """
    boxes, count = np.empty((pixels.size + 1, 4), np.int64), 0
    for y in range(pixels.shape[0]):
        for x in range(pixels.shape[1]):
            if pixels[y, x]:
                count = _add_box(boxes, count, x, y, x + 1, y + 1)
    return boxes[:count]


@inlined
def _add_box(boxes: Array, count: int, left: int, top: int, right: int, bottom: int) -> int:
    """Add a box, which takes in all that are near it, and return the new number of boxes."""
    i = 0
    while i < count:
        across = max(boxes[i, _LEFT] - right, left - boxes[i, _RIGHT])
        down = max(boxes[i, _TOP] - bottom, top - boxes[i, _BOTTOM])
        if across > _GAP_COLUMNS or down > _GAP_ROWS:
            i += 1
            continue
        left, top = min(left, boxes[i, _LEFT]), min(top, boxes[i, _TOP])
        right, bottom = max(right, boxes[i, _RIGHT]), max(bottom, boxes[i, _BOTTOM])
        count -= 1
        for side in range(4):
            boxes[i, side] = boxes[count, side]
        i = 0  # The grown box may now reach one that was passed over.
    boxes[count, _LEFT], boxes[count, _TOP] = left, top
    boxes[count, _RIGHT], boxes[count, _BOTTOM] = right, bottom
    return count + 1


@compiled
def paste(picture: Array, source: Array, x: int, y: int, w: int, h: int, colours: Array) -> None:
    """Copy the pixels in a box of one RGB image to another: those of `colours`, or else all."""
    height, width, _ = picture.shape
    for row in range(max(y, 0), min(y + h, height)):
        for column in range(max(x, 0), min(x + w, width)):
            red, green, blue = source[row, column]
            is_wanted = len(colours) == 0
            for i in range(len(colours)):
                is_wanted |= (colours[i, 0], colours[i, 1], colours[i, 2]) == (red, green, blue)
            if is_wanted:
                picture[row, column] = red, green, blue
