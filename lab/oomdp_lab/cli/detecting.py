"""The `detect` command."""

from collections.abc import Iterator, Sequence
from contextlib import closing
from itertools import count
from pathlib import Path
from random import Random
from typing import Any, NamedTuple

from msgspec.structs import replace

from oomdp import InputError, Obj, State, true_terms
from oomdp_perception import Detector
from oomdp_perception.appearance import Appearance
from oomdp_perception.detection import Detection
from oomdp_perception.discovery.findings import film_edges
from oomdp_perception.overlay import draw
from oomdp_perception.screenshots.decoding import Source, files_in, frames_in
from oomdp_perception.screenshots.images import read_frame, write_image
from oomdp_roms.cartridge import roms_at_hand
from oomdp_roms.console import Emulator
from oomdp_roms.discovery import FRAMES, record
from oomdp_roms.profile import Profile, load_profile

Result = tuple[dict[str, Any], str]


class _Screenshot(NamedTuple):
    """One frame to read. `position` is its index in a stack, or None if the file has only one."""

    source: Source
    path: Path
    position: int | None


def detect(
    game: str, images: Sequence[Path], overlay: Path | None, with_terms: bool = False
) -> Iterator[Result | InputError]:
    """Yield the objects of each frame in these files and folders, or the reason for refusing it."""
    profile = load_profile(game)
    appearance = _with_edges(profile)
    detector = Detector(appearance)
    for shot in _screenshots(images):
        if isinstance(shot, InputError):
            yield shot
            continue
        source, path, position = shot
        name = str(path) if position is None else f"{path}[{position}]"
        try:
            frame = read_frame(source, appearance, name=name)
        except InputError as error:
            yield error
            continue
        found = detector.detect(frame)
        if overlay:
            overlay.mkdir(parents=True, exist_ok=True)
            stem = path.stem if position is None else f"{path.stem}-{position}"
            files = (f"{stem}.boxes{f'-{n}' if n > 1 else ''}.png" for n in count(1))
            target = next(overlay / file for file in files if not (overlay / file).exists())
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
        where = {"image": str(path)} | ({} if position is None else {"frame": position})
        data: dict[str, Any] = where | {"objects": objects}
        if with_terms:
            data["terms"] = true_terms(profile.domain, _state_of(found))
            lines.append(f"  terms: {'; '.join(data['terms']) or 'none'}")
        yield data, "\n".join([f"{name}:", *lines])


def _state_of(found: Sequence[Detection]) -> State:
    """The state that a tracker would start from, in which an object's box is its whole body."""
    return State.of(Obj(d.cls, number, *d.body, d.attrs) for number, d in enumerate(found))


def _screenshots(paths: Sequence[Path], *, top: bool = True) -> Iterator[_Screenshot | InputError]:
    for path in paths:
        try:
            if top and path.is_dir():
                yield from _screenshots(files_in(path), top=False)
            else:
                frames = frames_in(path)
                for position, source in enumerate(frames):
                    yield _Screenshot(source, path, position if len(frames) > 1 else None)
        except InputError as error:
            yield InputError(f"{path} {error}")


def _with_edges(profile: Profile) -> Appearance:
    """Return the profile's appearance, with `screen.edges` measured in random play if missing."""
    appearance, screen = profile.appearance, profile.appearance.screen
    if screen.edges is not None or profile.game not in roms_at_hand():
        return appearance
    with closing(Emulator(profile.game)) as console:
        if console.screen().shape[:2] != (screen.height, screen.width):
            return appearance  # The profile describes a user's own env.
        edges = film_edges(record(console, FRAMES, Random(0)))
    return replace(appearance, screen=replace(screen, edges=edges))
