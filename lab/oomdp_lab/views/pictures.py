"""Frames that show themselves in Jupyter."""

import io
import zlib
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import PIL.Image

from oomdp import State
from oomdp_perception.overlay import Image, draw


def png(image: Image) -> bytes:
    buffer = io.BytesIO()
    PIL.Image.fromarray(image).save(buffer, "PNG", compress_level=3)
    return buffer.getvalue()


def packed(rgb: Image) -> bytes:
    return zlib.compress(rgb.tobytes(), 1)


@dataclass(frozen=True, eq=False, repr=False)
class Frame:
    """A native RGB frame with the objects in it, and perhaps a caption and a path to draw.

    The other fields let an `Observer` see it again as the env did. `earlier` has the tick's other
    frames, oldest first, from `packed`. An episode's first tick has the look that the reset took,
    as `opening`. A frame that is `alone`, such as a screenshot, follows no other.
    """

    rgb: Image
    state: State
    caption: Sequence[str] = ()
    path: Sequence[tuple[float, float]] = ()
    earlier: Sequence[bytes] = ()
    opening: "Frame | None" = None
    alone: bool = False

    def latest(self, count: int) -> list[Image]:
        """The tick's last `count` consecutive frames, or as many as it has."""
        kept = self.earlier[max(0, len(self.earlier) + 1 - count) :]
        flat = (np.frombuffer(bytearray(zlib.decompress(data)), np.uint8) for data in kept)
        return [*(pixels.reshape(self.rgb.shape) for pixels in flat), self.rgb]

    def image(self) -> Image:
        return draw(self.rgb, self.state.objects, self.caption, self.path)

    def _repr_png_(self) -> bytes:
        return png(self.image())

    def __repr__(self) -> str:
        return f"Frame({len(self.state.objects)} objects)"
