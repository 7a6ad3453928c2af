"""From a file, a PIL image or an array to RGB pixels.

An error's message lacks its subject, so that the caller can put the source's name before it.
"""

import re
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import PIL.Image
from numpy.typing import NDArray

from oomdp.core.errors import InputError
from oomdp_perception.detection import Image
from oomdp_perception.screenshots.arrays import (
    MAX_PIXELS,
    TOO_LARGE,
    load_array,
    split_frames,
    to_rgb,
)

Source = str | Path | PIL.Image.Image | NDArray[Any]

_FORMATS = ("PNG", "BMP", "JPEG", "GIF", "WEBP", "TIFF", "PPM")
_ARRAY_SUFFIX = ".npy"
_COARSEST_STEP_AT_90 = 24  # the largest entry of JPEG's quantisation table for luma, at quality 90


class Decoded(NamedTuple):
    """An image's (H, W, 3) pixels. Alpha is dropped, and grey is repeated in each channel."""

    pixels: Image
    jpeg: bool = False
    below_90: bool = False  # whether it is a JPEG of a quality below 90


def decode(source: Source) -> Decoded:
    """The one image in `source`."""
    if not isinstance(source, str | Path | PIL.Image.Image | np.ndarray):
        raise InputError(f"is a {type(source).__name__}; pass a path, a PIL image or a numpy array")
    with _reading():
        if isinstance(source, np.ndarray):
            return Decoded(to_rgb(source))
        if isinstance(source, PIL.Image.Image):
            return _from_image(source)
        path = _checked_file(Path(source))
        if path.suffix.lower() == _ARRAY_SUFFIX:
            return Decoded(to_rgb(load_array(path)))
        with PIL.Image.open(path, formats=_FORMATS) as image:
            return _from_image(image)


def frames_in(path: Path) -> Sequence[Source]:
    """Each frame of a `.npy` file, which may be a stack. Any other file stands for itself."""
    if path.suffix.lower() != _ARRAY_SUFFIX:
        return [path]
    with _reading():
        return split_frames(load_array(_checked_file(path)))


def files_in(folder: Path) -> list[Path]:
    """The images and arrays directly in a folder, with 2.png before 10.png."""
    suffixes = {s for s, kind in PIL.Image.registered_extensions().items() if kind in _FORMATS}
    suffixes.add(_ARRAY_SUFFIX)
    with _reading():
        visible = [path for path in folder.iterdir() if not path.name.startswith(".")]
    named = [path for path in visible if path.suffix.lower() in suffixes]
    if not named:
        raise InputError("is a folder with no images directly in it; name the one that has them")
    return sorted(named, key=_natural_order)


def _natural_order(path: Path) -> tuple[list[int | str], str]:
    parts = re.split(r"(\d+)", path.stem.casefold())
    return [int(part) if i % 2 else part for i, part in enumerate(parts)], path.name


@contextmanager
def _reading() -> Iterator[None]:
    """Turn whatever goes wrong in reading an image into an InputError."""
    try:
        # Pillow warns of large images, of odd metadata and of dropping alpha: all dealt with here.
        with warnings.catch_warnings(action="ignore"):
            yield
    except InputError:
        raise
    except PIL.Image.DecompressionBombError:
        raise InputError(TOO_LARGE) from None
    except PIL.UnidentifiedImageError:
        fix = "check that it is a screenshot, and not a video, an archive or text"
        raise InputError(f"is not an image that can be read; {fix}") from None
    except (OSError, SyntaxError, ValueError) as error:
        if isinstance(error, OSError) and error.filename:
            raise InputError(f"cannot be opened ({error.strerror}); check the path") from None
        raise InputError(f"is cut short or damaged ({error}); save it again") from None


def _checked_file(path: Path) -> Path:
    """Return `path`, once it is known to be a regular file that is not empty."""
    if path.is_dir():
        raise InputError(f"is a folder; name the images in it, such as {path / '*.png'}")
    if not path.exists():
        raise InputError("does not exist; check the path")
    if not path.is_file():
        raise InputError("is not a regular file; save the image to one")
    if not path.stat().st_size:
        raise InputError("is empty, so it is not an image; save it again")
    return path


def _from_image(image: PIL.Image.Image) -> Decoded:
    if image.width * image.height > MAX_PIXELS:
        raise InputError(TOO_LARGE)
    steps = getattr(image, "quantization", {}).get(0, ())
    below_90 = max(steps, default=0) > _COARSEST_STEP_AT_90
    return Decoded(np.array(image.convert("RGB")), bool(steps), below_90)
