"""Drafting a profile from a few thousand frames of random play."""

from contextlib import closing
from pathlib import Path
from random import Random
from typing import NamedTuple

from oomdp import InputError
from oomdp_perception.detection import Image
from oomdp_perception.discovery.control import STICK
from oomdp_perception.discovery.film import TICK, Film
from oomdp_perception.discovery.findings import Findings, study
from oomdp_perception.discovery.sheet import contact_sheet
from oomdp_roms.cartridge import find_cartridge
from oomdp_roms.console import Console
from oomdp_roms.drafting import profile_text
from oomdp_roms.macros import joystick
from oomdp_roms.options import ConsoleOptions
from oomdp_roms.profile import Profile, parse_profile

FRAMES, MIN_FRAMES, MAX_FRAMES = 4_000, 600, 12_000
_HOLD_TICKS, _FIRE = (2, 9), 0.3


class Discovery(NamedTuple):
    """A drafted profile, what led to it, and its contact sheet as an RGB image."""

    profile: Profile
    findings: Findings
    sheet: Image


def discover(
    game: str,
    *,
    frames: int = FRAMES,
    seed: int = 0,
    sticky: float = 0.0,
    rom: str | Path | None = None,
    env: str | None = None,
    mode: int | None = None,
    difficulty: int | None = None,
) -> Discovery:
    """Play `game` at random for at most `frames`. Raises InputError if no player is found."""
    if not MIN_FRAMES <= frames <= MAX_FRAMES:
        raise InputError(f"--frames is {frames}; give {MIN_FRAMES} to {MAX_FRAMES:,} for discovery")
    game = find_cartridge(game)
    with closing(ConsoleOptions(sticky, rom, env, mode, difficulty).open(game)) as console:
        film = record(console, frames, Random(f"discover {seed}"))
    findings = study(film, game)
    text = profile_text(game, findings, len(film.frames), seed, sticky)
    return Discovery(parse_profile(text), findings, contact_sheet(film, findings))


def record(console: Console, frames: int, rng: Random) -> Film:
    """Hold each random position of the joystick long enough to see what answers it."""
    console.reset(0)
    film = Film(frames // TICK * TICK, *console.screen().shape[:2])
    film.starts.append(0)
    up, down, left, right = STICK
    change, buttons = 0, frozenset[str]()
    for tick in range(frames // TICK):
        if tick == change:
            change += rng.randint(*_HOLD_TICKS)
            held = rng.choice((up, down, "")), rng.choice((left, right, ""))
            buttons = frozenset([*held, "fire" * (rng.random() < _FIRE)]) - {""}
        action, over, screens = joystick("+".join(buttons) or "nothing"), False, []
        for _ in range(TICK):
            over = over or any(console.step(action)[1:])
            screens.append(console.screen())
        film.add(screens, buttons)
        if over:
            console.reset(None)
            film.starts.append(tick + 1)
    return film
