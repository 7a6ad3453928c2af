"""Screenshots: from an image as people save it to the frame that the emulator drew."""

import logging
from pathlib import Path

import numpy as np
import PIL.Image

from oomdp.core.errors import InputError
from oomdp_perception.appearance import Appearance, Screen
from oomdp_perception.detection import Image
from oomdp_perception.detector import Detector
from oomdp_perception.scenery import BGR, COLOUR_TOLERANCE, Scenery
from oomdp_perception.screenshots.alignment import Alignment, align
from oomdp_perception.screenshots.decoding import Decoded, Source, decode
from oomdp_perception.screenshots.restoration import is_certain, restore

_CONSOLE_COLOURS = 128
_MIN_LIKENESS = 0.35  # A frame of the game has this `Scenery.likeness`, however blurred it is.
_FEW_EDGES_SHARE = 0.1  # Another game shows no more of a profile's edges by chance.
_MOST_EDGES_SHARE = 0.5  # A frame that shows this many is surely of the game.
_ANOTHER_GAME = (
    "is not a frame of this game as the profile describes it: it is another game or level, "
    "cropped or padded, another emulator's palette or a screensaver; save a whole frame of this "
    "game from ALE"
)
_SAVE_WHOLE = "save the whole frame as the emulator draws it"


def read_frame(path: Source, appearance: Appearance, *, name: str = "") -> Image:
    """The clean, native RGB frame in a file, a PIL image or an array.

    Undoes scaling by whole factors, and JPEG. Raises `InputError` if the image cannot be a frame
    of this game, or is too damaged for its objects to be certain. Messages begin with `name`,
    which is by default the file's.
    """
    own = str(path) if isinstance(path, str | Path) else getattr(path, "filename", "")
    name = name or own or "the image"
    scenery = Scenery(appearance)
    try:
        frame = _clean(decode(path), appearance, scenery)
    except InputError as error:
        raise InputError(f"{name} {error}") from None
    if scenery.complete and len(unlisted := scenery.unlisted(frame)):
        colours = ", ".join(f"#{colour.tobytes().hex().upper()}" for colour in unlisted)
        logging.getLogger(__name__).warning(
            "%s has %s, which the profile does not list; objects may be missed", name, colours
        )
    return frame


def write_image(path: Path, image: Image) -> None:
    PIL.Image.fromarray(image).save(path)


def _clean(decoded: Decoded, appearance: Appearance, scenery: Scenery) -> Image:
    """The native frame behind a decoded image. Raises InputError if there is none."""
    image = decoded.pixels
    grey = _is_grey(image) and not _is_grey(scenery.colours)
    down, across = _scale_factors(image, appearance.screen, grey)
    if (image == image[0, 0]).all():
        raise InputError("is blank, all one colour; save a frame once the game has drawn one")
    if grey:
        raise InputError("is grey: greyscale, or another game; save this game's frame in RGB")
    frame, detector = image[::down, ::across].copy(), Detector(appearance)
    sharp = np.array_equal(frame.repeat(down, axis=0).repeat(across, axis=1), image)
    if not sharp or _is_noisy(frame, scenery):
        _check_grid(image, (down, across))
        frame = _restored(decoded, (down, across), scenery, detector)
    _check_frame(frame, scenery, detector)
    return frame


def _check_frame(frame: Image, scenery: Scenery, detector: Detector) -> None:
    """Refuse a clean, native frame that is in BGR, out of place, or not of this game in play."""
    if scenery.is_bgr(frame):
        raise InputError(BGR)
    edges = detector.appearance.screen.edges
    alignment = align(frame, edges or ())
    unfamiliar = bool(edges) and alignment.share < _FEW_EDGES_SHARE
    if alignment.share >= _MOST_EDGES_SHARE:
        # This comes before the check of colours, which padding or a shift may spoil.
        _check_alignment(alignment)
    if not scenery.has_colours(frame) or (unfamiliar and len(scenery.unlisted(frame))):
        raise InputError(_ANOTHER_GAME)
    _check_alignment(alignment)
    if not scenery.is_in_place(frame):
        cause = "has scenery on the wrong rows: it is cropped, shifted, flipped or another game"
        raise InputError(f"{cause}; {_SAVE_WHOLE}")
    if alignment.share < _MOST_EDGES_SHARE and not detector.detect(frame):
        if unfamiliar:
            raise InputError(
                "is not drawn as the game is in play, and shows none of the profile's classes: "
                "some games have other colours just after a reset; save a later frame"
            )
        raise InputError("shows none of the profile's classes; check the game, and their colours")


def _check_alignment(alignment: Alignment) -> None:
    if not alignment.faults:
        return
    cause = f"is {' and '.join(alignment.faults)}"
    if alignment.share < _MOST_EDGES_SHARE:  # A few edges can line up by chance.
        cause += ", or is cropped or another game"
    raise InputError(f"{cause}; {_SAVE_WHOLE}")


def _check_grid(image: Image, factors: tuple[int, int]) -> None:
    """Refuse a sharp, enlarged image that is shifted by part of one of the game's pixels."""
    for axis, factor in enumerate(factors):
        lines = image.swapaxes(0, axis)
        starts = np.flatnonzero((lines[1:] != lines[:-1]).any(axis=(1, 2))) + 1
        if len(phases := set(starts % factor)) == 1 and phases != {0}:
            raise InputError(f"is shifted, by part of an enlarged pixel or more; {_SAVE_WHOLE}")


def _scale_factors(image: Image, screen: Screen, grey: bool) -> tuple[int, int]:
    """How many times the image is as tall, and as wide, as the screen. Both must be whole."""
    height, width = image.shape[:2]
    if not (height % screen.height or width % screen.width):
        return height // screen.height, width // screen.width
    cause = "cropped, padded, resized or another game"
    if (width, height) == (screen.height, screen.width):
        cause = "turned on its side, as pygame's arrays are"
    if height == width < screen.height:
        cause = "shrunk, as for a neural network"
    raise InputError(
        f"is {width}x{height}{' and grey' if grey else ''}: {cause}; save the whole RGB frame, "
        f"at {screen.width}x{screen.height} or whole multiples of that"
    )


def _is_grey(pixels: Image) -> bool:
    return bool((pixels == pixels[..., :1]).all())


def _is_noisy(frame: Image, scenery: Scenery) -> bool:
    """Whether the frame has colours that only lossy coding or smoothing would give."""
    unlisted = scenery.unlisted(frame)
    if len(unlisted) > _CONSOLE_COLOURS:
        return True
    gaps = np.abs(unlisted[:, None].astype(int) - scenery.colours).max(axis=2)
    return scenery.complete and bool((gaps <= COLOUR_TOLERANCE).any())


def _restored(
    decoded: Decoded, factors: tuple[int, int], scenery: Scenery, detector: Detector
) -> Image:
    """The frame behind a blurred image. Raises InputError unless its objects are certain."""
    image = decoded.pixels
    if not scenery.complete:
        raise InputError(
            "is a JPEG, smoothly scaled or cropped, and the profile has no screen.background to "
            f"clean it by; add that, or {_how_to_sharpen(decoded)}"
        )
    down, across = factors
    rough = image[down // 2 :: down, across // 2 :: across]
    likeness = scenery.likeness(rough)
    if scenery.likeness(rough[..., ::-1]) > max(_MIN_LIKENESS, likeness):
        raise InputError(BGR)
    if likeness < _MIN_LIKENESS:
        raise InputError(_ANOTHER_GAME)
    restored = restore(image, factors, scenery)
    if is_certain(restored, image, scenery, detector):
        return restored.frame
    if edges := detector.appearance.screen.edges:
        alignment = align(restore(image, factors, scenery.on_any_row()).frame, edges)
        if alignment.share < _FEW_EDGES_SHARE:
            raise InputError(_ANOTHER_GAME)
        _check_alignment(alignment)
    fix = _how_to_sharpen(decoded)
    if decoded.below_90 or (decoded.jpeg and min(factors) < 2):
        fix += ", or with quality 90 or more at twice the size or more"
    raise InputError(
        "is too blurred to be sure of its objects, has colours that the profile lacks, or is "
        f"cropped, shifted or another game; {fix}"
    )


def _how_to_sharpen(decoded: Decoded) -> str:
    """Advice that does not name the format in which the image already is."""
    return f"{_SAVE_WHOLE}, {'as PNG' if decoded.jpeg else 'with no smoothing or lossy step'}"
