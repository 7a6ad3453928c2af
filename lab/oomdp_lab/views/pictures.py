"""Frames that show themselves in Jupyter, and recordings of play to look through."""

import io
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from random import Random

import PIL.Image

from oomdp import State
from oomdp_lab.runs.settings import check_range
from oomdp_perception.overlay import Image, draw
from oomdp_roms import AtariEnv, Profile

# A frame takes 100 kB, and a recording keeps every one.
MAX_RECORDED = 5_000


def png(image: Image) -> bytes:
    buffer = io.BytesIO()
    PIL.Image.fromarray(image).save(buffer, "PNG", compress_level=3)
    return buffer.getvalue()


@dataclass(frozen=True, eq=False, repr=False)
class Frame:
    """A native RGB frame with the objects in it, and perhaps a caption and a path to draw."""

    rgb: Image
    state: State
    caption: Sequence[str] = ()
    path: Sequence[tuple[float, float]] = ()

    def image(self) -> Image:
        return draw(self.rgb, self.state.objects, self.caption, self.path)

    def _repr_png_(self) -> bytes:
        return png(self.image())

    def __repr__(self) -> str:
        return f"Frame({len(self.state.objects)} objects)"


def record(game: str | Path | Profile, ticks: int = 500, seed: int = 0) -> list[Frame]:
    """A frame a tick of random macros, favouring any that has made good progress."""
    check_range("ticks", ticks, 1, MAX_RECORDED)
    rng = Random(seed)
    frames: list[Frame] = []
    with closing(AtariEnv(game)) as env:
        player, (dx, dy) = env.profile.player, env.profile.heading or (0, 0)
        weights = [1] * len(env.profile.macros)
        state, _ = env.reset(seed=seed)
        while len(frames) < ticks:
            (action,) = rng.choices(range(len(weights)), weights)
            before = state.first(player)
            state, _, ended, truncated, info = env.step(action)
            frames += [Frame(rgb, tick.state) for rgb, tick in zip(info["screens"], info["ticks"])]
            after = state.first(player)
            if before and after and (after.x - before.x) * dx + (after.y - before.y) * dy > 8:
                weights[action] = 6
            if ended or truncated:
                state, _ = env.reset()
    return frames[:ticks]
