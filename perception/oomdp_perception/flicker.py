"""Objects that a game draws in turns, so that no one frame shows them all."""

from collections.abc import Mapping
from functools import lru_cache

import numpy as np

from oomdp.core.state import Value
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
    from oomdp_perception.sprites.images import paste  # numba is slow to import

    picture = newest.copy()
    for d, rgb in flickered.items():
        colours = _colours_to_draw(specs[d.cls].colours, d.colour)
        paste(picture, rgb, d.x, d.y, d.w, d.h, colours)
    return picture


@lru_cache(1 << 10)
def _colours_to_draw(of_class: tuple[str, ...], own: Value | None) -> Image:
    """(colour, channel). None are listed for an object in another colour than its class's."""
    colours = [parse_colour(colour) for colour in of_class]
    if own is not None and parse_colour(str(own)) not in colours:
        colours = []
    return np.array(colours, np.uint8).reshape(-1, 3)
