"""Objects that a game draws in turns, so that no one frame shows them all."""

from collections.abc import Mapping

import cv2
import numpy as np

from oomdp_perception.appearance import ClassSpec, parse_colour
from oomdp_perception.detection import SPRITE_SPEED, Detection, Image, top_speed


def out_of_reach(
    older: list[Detection], newer: list[Detection], frames: int, by_shape: bool
) -> list[Detection]:
    """Those of `older` that could not have moved to any of `newer` in so many frames."""
    alike: dict[tuple[str, object], list[Detection]] = {}
    for d in newer:
        alike.setdefault((d.cls, d.colour), []).append(d)
    unmatched = []
    for d in older:
        # Sprites of one class that take turns to be drawn may pass close by, in different colours.
        colour = d.colour
        reach = frames * (top_speed(d.w, d.h) if colour else SPRITE_SPEED)
        near = [other for other in alike.get((d.cls, colour), ()) if d.is_near(other, reach)]
        if by_shape:  # They may also go side by side in one colour.
            near = [each for each in near if d.is_near(each, 0) or _is_within(d, each, reach)]
        if not near:
            unmatched.append(d)
    return unmatched


def _is_within(before: Detection, after: Detection, reach: int) -> bool:
    """Whether, along each axis, one of a box's edges has moved by at most `reach` pixels."""
    (x, y, w, h), (new_x, new_y, new_w, new_h) = before.box, after.box
    across = min(abs(new_x - x), abs(new_x + new_w - x - w))
    down = min(abs(new_y - y), abs(new_y + new_h - y - h))
    return max(across, down) <= reach


def with_flickered(
    newest: Image, flickered: Mapping[Detection, Image], specs: Mapping[str, ClassSpec]
) -> Image:
    """The `newest` frame, or a copy with each object that it lacks drawn in from its own frame."""
    if not flickered:
        return newest
    picture = newest.copy()
    for d, rgb in flickered.items():
        box = np.s_[max(d.y, 0) : d.y + d.h, max(d.x, 0) : d.x + d.w]
        spec = specs[d.cls]
        if spec.colours and (d.colour is None or spec.has_colour(d.colour)):
            for colour in map(parse_colour, spec.colours):
                cv2.copyTo(rgb[box], cv2.inRange(rgb[box], colour, colour), picture[box])
        else:
            picture[box] = rgb[box]
    return picture
