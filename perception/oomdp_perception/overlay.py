"""Drawing boxes, relations and plans over a frame."""

import colorsys
import zlib
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Protocol

import cv2
import numpy as np
from numpy.typing import NDArray

Image = NDArray[np.uint8]
# A console pixel is about twice as wide as it is high.
SCALE = 4, 2
_CAPTION_LINE_PIXELS = 17
_CAPTION_MARGIN_PIXELS = 8
# Labels for more objects of one class than this would hide the picture.
_MAX_LABELLED = 8
AXES_MARGIN_PIXELS = 32, 20  # at the left and the top
_AXIS_STEP_PIXELS = 20
_WHITE, _BLACK = (255, 255, 255), (0, 0, 0)


class Boxed(Protocol):
    """Anything with a class and a box, such as a `Detection` or an `Obj`."""

    @property
    def cls(self) -> str: ...
    @property
    def x(self) -> int: ...
    @property
    def y(self) -> int: ...
    @property
    def w(self) -> int: ...
    @property
    def h(self) -> int: ...


def draw(
    frame: Image,
    objects: Iterable[Boxed] = (),
    caption: Sequence[str] = (),
    path: Sequence[tuple[float, float]] = (),
    scale: tuple[int, int] = SCALE,
    caption_size: int = 1,
) -> Image:
    """An enlarged RGB copy of `frame`, with the objects' boxes, `path`, and `caption` beneath.

    Each box is labelled with its class. Of a numerous class only the first is, with the count.
    `caption_size` enlarges the caption, for a picture that will be shown smaller than it is.
    """
    sx, sy = scale
    height, width = frame.shape[0] * sy, frame.shape[1] * sx
    line_pixels = _CAPTION_LINE_PIXELS * caption_size
    below = line_pixels * len(caption) + _CAPTION_MARGIN_PIXELS * caption_size if caption else 0
    image = np.zeros((height + below, width, 3), np.uint8)
    image[:height] = cv2.resize(frame, (width, height), interpolation=cv2.INTER_NEAREST)
    objects = list(objects)
    counts, labelled = Counter(o.cls for o in objects), set[str]()
    for o in objects:
        colour = _colour(o.cls)
        left, top = o.x * sx - 1, o.y * sy - 1
        right, bottom = (o.x + o.w) * sx, (o.y + o.h) * sy
        # A pale box alone is faint on a pale background.
        cv2.rectangle(image, (left - 1, top - 1), (right + 1, bottom + 1), _BLACK)
        cv2.rectangle(image, (left, top), (right, bottom), colour)
        if counts[o.cls] <= _MAX_LABELLED:
            _write(image, o.cls, left, top - 4, colour)
        elif o.cls and o.cls not in labelled:
            _write(image, f"{o.cls} x{counts[o.cls]}", left, top - 4, colour)
            labelled.add(o.cls)
    if path:
        points = (np.array(path) * (sx, sy)).astype(np.int32)
        cv2.polylines(image, [points], False, _WHITE, 2, cv2.LINE_AA)
    for row, line in enumerate(caption, 1):
        _write(
            image, line, _CAPTION_MARGIN_PIXELS, height + row * line_pixels, _WHITE, caption_size
        )
    return image


def with_axes(image: Image, scale: tuple[int, int], pixel: tuple[int, int] | None = None) -> Image:
    """A copy of a frame drawn at `scale`, with axes in native pixels, and `pixel` ringed."""
    (sx, sy), (left, top) = scale, AXES_MARGIN_PIXELS
    framed = np.pad(image, ((top, 0), (left, 0), (0, 0)), constant_values=40)
    for x in range(0, image.shape[1] // sx, _AXIS_STEP_PIXELS):
        framed[top - 5 : top, left + x * sx] = _WHITE
        _write(framed, str(x), left + x * sx + 2, top - 6, _WHITE)
    for y in range(0, image.shape[0] // sy, _AXIS_STEP_PIXELS):
        framed[top + y * sy, left - 5 : left] = _WHITE
        _write(framed, str(y), 1, top + y * sy + 5, _WHITE)
    if pixel:
        centre = left + pixel[0] * sx + sx // 2, top + pixel[1] * sy + sy // 2
        for radius, ink in ((7, _BLACK), (6, _WHITE)):
            cv2.circle(framed, centre, radius, ink, 1, cv2.LINE_AA)
    return framed


def _colour(cls: str) -> tuple[int, ...]:
    """A pale colour that is the same for a class in every picture."""
    hue = zlib.crc32(cls.encode()) % 360 / 360
    return tuple(round(255 * c) for c in colorsys.hsv_to_rgb(hue, 0.45, 1))


def _write(image: Image, text: str, x: int, y: int, colour: tuple[int, ...], size: int = 1) -> None:
    """Draw text on `image` in place, with a shadow so that it shows on any background."""
    for shift, ink in ((1, _BLACK), (0, colour)):
        origin = (x + shift, y + shift)
        cv2.putText(
            image, text, origin, cv2.FONT_HERSHEY_SIMPLEX, 0.45 * size, ink, size, cv2.LINE_AA
        )
