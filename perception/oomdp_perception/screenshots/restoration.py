"""Undoing JPEG and smooth scaling, which a game's few colours make possible.

Scaling and JPEG's halving of chroma are linear, and act on rows and columns apart. So least
squares undoes each likely blur, and every pixel then takes the nearest colour drawn on its row.
"""

import io
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import PIL.Image
from numpy.typing import NDArray
from PIL.Image import Resampling

from oomdp_perception.detection import Image
from oomdp_perception.detector import Detector
from oomdp_perception.scenery import Scenery

Floats = NDArray[np.float32]

_TO_YCC = np.array(
    [[0.299, 0.587, 0.114], [-0.168736, -0.331264, 0.5], [0.5, -0.418688, -0.081312]], np.float32
)
_TO_RGB = np.linalg.inv(_TO_YCC).astype(np.float32)
# JPEG keeps brightness far better than hue.
_WEIGHTS = np.array([1, 0.25, 0.25], np.float32)
_ROUNDS = 2
# Distances are in levels of brightness. benchmarks/screenshots.py measures what these limits do.
# If a pixel is further than this from its nearest colour, even the second nearest may be wrong.
_MAX_DISTANCE = 14
# A pixel is doubtful if its distance is over this share of that to the second nearest colour.
_DOUBT_RATIO = 0.35
# A colour that no neighbour has counts as this many times as far.
_LONE_COLOUR_FACTOR = 1.6
# Noise is measured on this many pixels: those that are furthest from their colours.
_NOISIEST_PIXELS = 100
# This much noise is trusted in any scene.
_TRUSTED_NOISE = 3.65
# The docs promise that a JPEG of this quality, at twice the size, is read.
_PROMISED_QUALITY = 90
# Saving at another quality would change more than this share of pixels.
_LOCAL_CHANGE_SHARE = 0.03
# This allows for another encoder's rounding.
_NOISE_MARGIN = 1.03


class _Blur(NamedTuple):
    """One way in which a frame may have been blurred."""

    scaling: Resampling
    halved: tuple[bool, bool] = (False, False)  # whether chroma was halved: down, and across


_BLURS = (
    _Blur(Resampling.NEAREST, (True, True)),
    _Blur(Resampling.NEAREST),
    _Blur(Resampling.NEAREST, (False, True)),
    _Blur(Resampling.BILINEAR),
    _Blur(Resampling.BICUBIC),
    _Blur(Resampling.LANCZOS),
)


class Restored(NamedTuple):
    """The likeliest frame, and how far to trust it. Only the classes' rows are measured."""

    frame: Image
    runner_up: Image  # the same, but doubtful pixels have their second nearest colour
    noise: float  # the mean distance by which the furthest pixels were moved
    worst: float  # the greatest such distance


def restore(image: Image, factors: tuple[int, int], scenery: Scenery) -> Restored:
    """The native frame behind an image that is `factors` times as tall and as wide."""
    planes = np.moveaxis(image, 2, 0).astype(np.float32, order="C")
    tried = []
    for blur in _BLURS:
        if any(halved and factor == 1 for halved, factor in zip(blur.halved, factors)):
            continue  # Half of the hues would be gone for good.
        tried.append(_undo(planes, factors, blur, scenery))
        if tried[-1].noise <= _TRUSTED_NOISE:
            break
    return min(tried, key=lambda restored: restored.noise)


def is_certain(restored: Restored, image: Image, scenery: Scenery, detector: Detector) -> bool:
    """Whether the noise is no more than promised, or no pixel in doubt would change an object."""
    if restored.worst > _MAX_DISTANCE:
        return False
    if restored.noise <= _TRUSTED_NOISE or _is_as_promised(restored, image, scenery):
        return True
    found = detector.detect(restored.frame)
    for y, x in np.argwhere((restored.frame != restored.runner_up).any(axis=2)):
        other = restored.frame.copy()
        other[y, x] = restored.runner_up[y, x]
        if detector.detect(other) != found:
            return False
    return detector.detect(restored.runner_up) == found


def _is_as_promised(restored: Restored, image: Image, scenery: Scenery) -> bool:
    """Whether the worst JPEG that is promised would be as noisy. A busy scene makes more noise."""
    file = io.BytesIO()
    doubled = PIL.Image.fromarray(restored.frame.repeat(2, axis=0).repeat(2, axis=1))
    doubled.save(file, "JPEG", quality=_PROMISED_QUALITY)
    again = np.array(PIL.Image.open(file))
    if again.shape == image.shape:
        rows = slice(2 * scenery.rows.start, 2 * scenery.rows.stop)
        if 0 < (again != image)[rows].any(axis=2).mean() < _LOCAL_CHANGE_SHARE:
            return False  # It was saved in this very way, so what differs was restored wrongly.
    planes = np.moveaxis(again, 2, 0).astype(np.float32, order="C")
    return restored.noise <= _NOISE_MARGIN * _undo(planes, (2, 2), _BLURS[0], scenery).noise


def _undo(seen: Floats, factors: tuple[int, int], blur: _Blur, scenery: Scenery) -> Restored:
    """Restore (3, H, W) planes of RGB, on the assumption that they were blurred by `blur`."""
    (_, height, width), (factor_y, factor_x), (halved_y, halved_x) = (
        seen.shape,
        factors,
        blur.halved,
    )
    down, undo_down = _blur_matrices(height // factor_y, factor_y, blur.scaling, halved_y)
    across, undo_across = _blur_matrices(width // factor_x, factor_x, blur.scaling, halved_x)
    across, undo_across = across.swapaxes(1, 2), undo_across.swapaxes(1, 2)
    colours = (scenery.colours @ _TO_YCC.T).astype(np.float32)
    estimate = undo_down @ _convert(_TO_YCC, seen) @ undo_across
    for _ in range(_ROUNDS):
        # Blurring overshoots 0 and 255, and what was clipped there is known only from a guess.
        guess = np.moveaxis(colours[_squared_distances(estimate, colours, scenery).argmin(2)], 2, 0)
        expected = _convert(_TO_RGB, down @ guess @ across).clip(0, 255)
        estimate = guess + undo_down @ _convert(_TO_YCC, seen - expected) @ undo_across
    squares = _squared_distances(estimate, colours, scenery)
    nearest = _two_likeliest(squares)
    distances = np.sqrt(np.take_along_axis(squares, nearest, axis=2).clip(0))
    first, second = nearest[..., 0], nearest[..., -1]
    to_first, to_second = distances[..., 0], distances[..., -1]
    doubtful = to_first > _DOUBT_RATIO * to_second
    moved = np.sort(to_first[scenery.rows], axis=None)
    return Restored(
        scenery.colours[first],
        scenery.colours[np.where(doubtful, second, first)],
        noise=float(moved[-_NOISIEST_PIXELS:].mean()),
        worst=float(moved[-1]),
    )


def _two_likeliest(squares: Floats) -> NDArray[np.intp]:
    """The indices of each pixel's two likeliest colours, as (H, W, 2).

    A sprite's outermost pixel loses the most hue, so close calls go to a neighbour's colour.
    """
    nearest = squares.argsort(axis=2)[..., :2]
    height, width = nearest.shape[:2]
    padded = np.pad(nearest[..., :1], ((1, 1), (1, 1), (0, 0)), constant_values=-1)
    shifts = [(y, x) for y in range(3) for x in range(3) if (y, x) != (1, 1)]
    beside = np.any([padded[y : y + height, x : x + width] == nearest for y, x in shifts], axis=0)
    costs = np.take_along_axis(squares, nearest, axis=2) * np.where(
        beside, 1, _LONE_COLOUR_FACTOR**2
    )
    return np.where(costs[..., :1] > costs[..., -1:], nearest[..., ::-1], nearest)


def _convert(matrix: Floats, planes: Floats) -> Floats:
    """Take (3, H, W) planes to another colour space."""
    return (matrix @ planes.reshape(3, -1)).reshape(planes.shape)


def _squared_distances(planes: Floats, colours: Floats, scenery: Scenery) -> Floats:
    """From each pixel to each colour, as (H, W, colours); infinite if its row never has that."""
    pixels, targets = np.moveaxis(planes, 0, 2) * _WEIGHTS, colours * _WEIGHTS
    offsets = np.where(scenery.drawn, (targets**2).sum(1), np.float32(np.inf))[:, None]
    squares: Floats = pixels @ (-2 * targets.T) + offsets + (pixels**2).sum(2, keepdims=True)
    return squares


@lru_cache(32)
def _blur_matrices(
    size: int, factor: int, scaling: Resampling, halved: bool
) -> tuple[Floats, Floats]:
    """For Y, Cb and Cr: the matrix that blurs one axis, and its least-squares inverse."""
    luma = chroma = _resized(np.eye(size, dtype=np.float32), size * factor, scaling)
    if halved:
        pairs = np.pad(luma, ((0, len(luma) % 2), (0, 0)), "edge").reshape(-1, 2, size).mean(1)
        chroma = _resized(pairs, 2 * len(pairs), Resampling.BILINEAR)[: len(luma)]
    blur = np.stack([luma, chroma, chroma])
    return blur, np.linalg.solve(blur.swapaxes(1, 2) @ blur, blur.swapaxes(1, 2)).astype(np.float32)


def _resized(matrix: Floats, rows: int, scaling: Resampling) -> Floats:
    return np.asarray(PIL.Image.fromarray(matrix).resize((matrix.shape[1], rows), scaling))
