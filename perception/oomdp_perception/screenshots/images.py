"""Screenshots: from an image as people save it to the frame that the emulator drew."""

import logging
from pathlib import Path

import numpy as np
import PIL.Image

from oomdp.core.errors import InputError
from oomdp_perception.appearance import Appearance, Screen
from oomdp_perception.detection import Image
from oomdp_perception.detector import Detector
from oomdp_perception.scenery import BGR, TINT, Scenery
from oomdp_perception.screenshots.alignment import Alignment, align
from oomdp_perception.screenshots.decoding import Decoded, Source, decode
from oomdp_perception.screenshots.restoration import is_certain, restore

_CONSOLE_COLOURS = 128
_ALIKE = 0.35  # the least likeness of a frame of the game, however blurred
_FEW_EDGES_SHARE = 0.1  # another game shows no more by chance
_MOST_EDGES_SHARE = 0.5
_FOREIGN = (
    "is not a frame of this game as the profile describes it: it is another game or level, "
    "cropped or padded, another emulator's palette or a screensaver; save a whole frame of this "
    "game from ALE"
)
_WHOLE = "save the whole frame as the emulator draws it"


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
    image = decoded.pixels
    grey = _is_grey(image) and not _is_grey(scenery.colours)
    down, across = _factors(image, appearance.screen, grey)
    if (image == image[0, 0]).all():
        raise InputError("is blank, all one colour; save a frame once the game has drawn one")
    if grey:
        raise InputError("is grey: greyscale, or another game; save this game's frame in RGB")
    frame, detector = image[::down, ::across].copy(), Detector(appearance)
    blocky = np.array_equal(frame.repeat(down, axis=0).repeat(across, axis=1), image)
    if not blocky or _is_noisy(frame, scenery):
        _check_grid(image, (down, across))
        frame = _restored(decoded, (down, across), scenery, detector)
    if scenery.is_bgr(frame):
        raise InputError(BGR)
    edges = appearance.screen.edges
    alignment = align(frame, edges or ())
    unfamiliar = bool(edges) and alignment.share < _FEW_EDGES_SHARE
    if alignment.share >= _MOST_EDGES_SHARE:
        _check_alignment(alignment)  # before the colours, which padding or a shift may spoil
    if not scenery.has_colours(frame) or (unfamiliar and len(scenery.unlisted(frame))):
        raise InputError(_FOREIGN)
    _check_alignment(alignment)
    if not scenery.is_in_place(frame):
        cause = "has scenery on the wrong rows: it is cropped, shifted, flipped or another game"
        raise InputError(f"{cause}; {_WHOLE}")
    if alignment.share < _MOST_EDGES_SHARE and not detector.detect(frame):
        if unfamiliar:
            raise InputError(
                "is not drawn as the game is in play, and shows none of the profile's classes: "
                "some games have other colours just after a reset; save a later frame"
            )
        raise InputError("shows none of the profile's classes; check the game, and their colours")
    return frame


def _check_alignment(alignment: Alignment) -> None:
    if alignment.faults:
        # A few edges can line up by chance.
        doubt = ", or is cropped or another game" * (alignment.share < _MOST_EDGES_SHARE)
        raise InputError(f"is {' and '.join(alignment.faults)}{doubt}; {_WHOLE}")


def _check_grid(image: Image, factors: tuple[int, int]) -> None:
    """Refuses a sharp, enlarged image that is shifted by part of one of the game's pixels."""
    for axis, factor in enumerate(factors):
        lines = image.swapaxes(0, axis)
        starts = np.flatnonzero((lines[1:] != lines[:-1]).any(axis=(1, 2))) + 1
        if len(phases := set(starts % factor)) == 1 and phases != {0}:
            raise InputError(f"is shifted, by part of an enlarged pixel or more; {_WHOLE}")


def _factors(image: Image, screen: Screen, grey: bool) -> tuple[int, int]:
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
    unlisted = scenery.unlisted(frame)
    if len(unlisted) > _CONSOLE_COLOURS:
        return True
    gaps = np.abs(unlisted[:, None].astype(int) - scenery.colours).max(axis=2)
    return scenery.complete and bool((gaps <= TINT).any())


def _restored(
    decoded: Decoded, factors: tuple[int, int], scenery: Scenery, detector: Detector
) -> Image:
    image = decoded.pixels
    if not scenery.complete:
        raise InputError(
            "is a JPEG, smoothly scaled or cropped, and the profile has no screen.background to "
            f"clean it by; add that, or {_sharper(decoded)}"
        )
    rough = image[factors[0] // 2 :: factors[0], factors[1] // 2 :: factors[1]]
    likeness = scenery.likeness(rough)
    if scenery.likeness(rough[..., ::-1]) > max(_ALIKE, likeness):
        raise InputError(BGR)
    if likeness < _ALIKE:
        raise InputError(_FOREIGN)
    restored = restore(image, factors, scenery)
    if is_certain(restored, image, scenery, detector):
        return restored.frame
    if edges := detector.appearance.screen.edges:
        alignment = align(restore(image, factors, scenery.on_any_row()).frame, edges)
        if alignment.share < _FEW_EDGES_SHARE:
            raise InputError(_FOREIGN)
        _check_alignment(alignment)
    fix = _sharper(decoded)
    if decoded.below_90 or (decoded.jpeg and min(factors) < 2):
        fix += ", or with quality 90 or more at twice the size or more"
    raise InputError(
        "is too blurred to be sure of its objects, has colours that the profile lacks, or is "
        f"cropped, shifted or another game; {fix}"
    )


def _sharper(decoded: Decoded) -> str:
    """Advice that does not name the format in which the image already is."""
    return f"{_WHOLE}, {'as PNG' if decoded.jpeg else 'with no smoothing or lossy step'}"
