"""The `detect` command."""

from collections.abc import Iterator, Sequence
from itertools import count
from pathlib import Path
from typing import Any

from oomdp import InputError
from oomdp_perception import Detector
from oomdp_perception.images import read_frame, write_image
from oomdp_perception.overlay import draw
from oomdp_roms.profile import load_profile

Result = tuple[dict[str, Any], str]


def detect(
    game: str, images: Sequence[Path], overlay: Path | None
) -> Iterator[Result | InputError]:
    appearance = load_profile(game).appearance
    detector = Detector(appearance)
    for image in images:
        frame = read_frame(image, appearance)
        found = detector.detect(frame)
        if overlay:
            overlay.mkdir(parents=True, exist_ok=True)
            names = (f"{image.stem}.boxes{f'-{n}' if n > 1 else ''}.png" for n in count(1))
            target = next(overlay / name for name in names if not (overlay / name).exists())
            write_image(target, draw(frame, found))
        objects = [
            {"class": d.cls, "x": d.x, "y": d.y, "w": d.w, "h": d.h, **dict(d.attrs)}
            | {"anchor": d.anchor}
            for d in found
        ]
        lines = [
            f"  {d.cls:<10} x={d.x:<3} y={d.y:<3} {d.w}x{d.h}"
            + "".join(f" {name}={value}" for name, value in d.attrs)
            for d in found
        ]
        yield {"image": str(image), "objects": objects}, "\n".join([f"{image}:", *lines])
