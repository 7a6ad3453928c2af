"""Encoding images, and frames that display themselves in Jupyter."""

import io
import zlib
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import PIL.Image

from oomdp import State
from oomdp_perception.overlay import Image, draw


def png(image: Image) -> bytes:
    """Encode an RGB image as a PNG."""
    buffer = io.BytesIO()
    PIL.Image.fromarray(image).save(buffer, "PNG", compress_level=3)
    return buffer.getvalue()


def packed(rgb: Image) -> bytes:
    """Compress an image's pixels quickly, to keep many frames in memory."""
    return zlib.compress(rgb.tobytes(), 1)


@dataclass(frozen=True, eq=False, repr=False)
class Frame:
    """An RGB frame at the console's size, with its state, and a caption and path to draw on it.

    The other fields let an `Observer` see the frame again exactly as the env did.
    `earlier` holds the tick's other frames, oldest first, compressed by `packed`.
    `opening` is the observation made at the reset, for the first tick of an episode.
    `alone` marks a frame that follows no other, such as a screenshot.
    `unplayed` counts the frames that the tick lacks because the game ended during it.
    `stick` is where the joystick was held in the tick, if that is known.
    """

    rgb: Image
    state: State
    caption: Sequence[str] = ()
    path: Sequence[tuple[float, float]] = ()
    earlier: Sequence[bytes] = ()
    opening: "Frame | None" = None
    alone: bool = False
    unplayed: int = 0
    stick: tuple[int, int] | None = None

    def latest(self, count: int) -> list[Image]:
        """Return those of the tick's last `count` frames that were played, and at least one."""
        count = max(count - self.unplayed, 1)
        kept = self.earlier[max(0, len(self.earlier) + 1 - count) :]
        flat = (np.frombuffer(bytearray(zlib.decompress(data)), np.uint8) for data in kept)
        return [*(pixels.reshape(self.rgb.shape) for pixels in flat), self.rgb]

    def image(self) -> Image:
        return draw(self.rgb, self.state.objects, self.caption, self.path)

    def _repr_png_(self) -> bytes:
        return png(self.image())

    def __repr__(self) -> str:
        return f"Frame({len(self.state.objects)} objects)"
