"""Frames in numpy arrays and `.npy` files.

An error's message lacks its subject, so that the caller can put the source's name before it.
"""

from pathlib import Path
from tokenize import TokenError
from typing import Any

import numpy as np
from numpy.typing import NDArray

from oomdp.core.errors import InputError
from oomdp_perception.detection import Image

MAX_PIXELS = 16_000_000
MAX_STACK_FRAMES = 10_000
TOO_LARGE = f"has over {MAX_PIXELS // 10**6} million pixels; save the frame at a smaller scale"


def load_array(path: Path) -> NDArray[Any]:
    """The array in a `.npy` file. It is mapped, so nothing is unpickled and little is read."""
    try:
        return np.lib.format.open_memmap(path, mode="r")
    except (ValueError, TypeError, OverflowError, SyntaxError, TokenError):
        raise InputError(
            "is not a whole array of numbers: it is cut short, damaged or holds pickled objects, "
            "which are never loaded; save the frame alone, as a uint8 array"
        ) from None


def split_frames(array: NDArray[Any]) -> list[NDArray[Any]]:
    """The frames of a stack, or else the one frame. Leading axes of 1 are dropped."""
    while array.ndim > 3 and len(array) == 1:
        array = array[0]
    if array.ndim != 4 or not array.size:
        return [array]
    if len(array) > MAX_STACK_FRAMES:
        raise InputError(f"has {len(array):,} frames; split it into stacks of {MAX_STACK_FRAMES:,}")
    return list(array)


def to_rgb(array: NDArray[Any]) -> Image:
    """One frame as (H, W, 3) uint8. Its channels may come last or first."""
    frame, *others = split_frames(array)
    if others:
        raise InputError(f"is a stack of {len(array)} frames; pass one frame at a time")
    pixels = frame[..., None] if frame.ndim == 2 else frame
    if pixels.ndim == 3 and pixels.shape[2] > 4:
        pixels = np.moveaxis(pixels, 0, 2)
    if pixels.ndim != 3 or pixels.shape[2] not in (1, 3, 4) or not pixels.size:
        raise InputError(f"has shape {array.shape}; pass RGB frames, as (height, width, 3)")
    if pixels.shape[0] * pixels.shape[1] > MAX_PIXELS:
        raise InputError(TOO_LARGE)
    pixels = pixels[..., :3]
    if pixels.dtype.kind not in "uif" or not 0 <= pixels.min() <= pixels.max() <= 255:
        raise InputError(f"is {array.dtype} and not within 0 to 255; pass uint8, or floats to 1")
    if pixels.dtype.kind == "f":
        pixels = np.rint(pixels * 255 if pixels.max() <= 1 else pixels)
    return np.broadcast_to(pixels, (*pixels.shape[:2], 3)).astype(np.uint8, order="C")
