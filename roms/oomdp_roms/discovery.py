"""Drafting a profile from a few thousand frames of random play."""

from contextlib import closing
from pathlib import Path
from random import Random
from typing import TYPE_CHECKING, NamedTuple

from oomdp import InputError
from oomdp_perception.detection import Image
from oomdp_roms.cartridge import find_cartridge
from oomdp_roms.console import Console
from oomdp_roms.fire_button import try_fire
from oomdp_roms.macros import joystick
from oomdp_roms.options import ConsoleOptions
from oomdp_roms.profile import Profile, parse_profile

if TYPE_CHECKING:
    from oomdp_perception.discovery.film import Film
    from oomdp_perception.discovery.findings import Findings

FRAMES, MIN_FRAMES, MAX_FRAMES = 8_000, 600, 12_000
# Each random position of the joystick is held for this many ticks, at least and at most.
_HOLD_TICKS = 2, 9
_FIRE_SHARE = 0.3
# Each try of the fire button may take one of so many parts of the frames.
_FIRE_TEST_PARTS = 20


class Discovery(NamedTuple):
    """A drafted profile, what led to it, and its contact sheet as an RGB image."""

    profile: Profile
    findings: "Findings"
    sheet: Image


def discover(
    game: str,
    *,
    frames: int = FRAMES,
    seed: int = 0,
    sticky: float | None = None,
    rom: str | Path | None = None,
    env: str | None = None,
    mode: int | None = None,
    difficulty: int | None = None,
) -> Discovery:
    """Draft a profile from `frames` of random play."""
    if not MIN_FRAMES <= frames <= MAX_FRAMES:
        raise InputError(f"--frames is {frames}; give {MIN_FRAMES} to {MAX_FRAMES:,} for discovery")
    options = ConsoleOptions(sticky, rom, env, mode, difficulty).resolved(game)
    game = find_cartridge(game)
    with closing(options.open(game)) as console:
        fire = try_fire(console, _random_sticks(frames // _FIRE_TEST_PARTS, Random(f"fire {seed}")))
        film = record(console, frames - fire.frames, Random(f"discover {seed}"))
    # These import numba and scipy, which only a draft should wait for.
    from oomdp_perception.discovery.findings import study
    from oomdp_perception.discovery.sheet import contact_sheet
    from oomdp_roms.drafting import profile_text

    findings = study(film)
    played = len(film) + fire.frames
    text = profile_text(game, findings, fire.misses_brief_presses, played, seed, options)
    return Discovery(parse_profile(text), findings, contact_sheet(film, findings))


def record(console: Console, frames: int, rng: Random) -> "Film":
    """Film random play. Each position of the joystick is held until its effect can be seen."""
    from oomdp_perception.discovery.film import TICK, Film

    console.reset(0)
    film = Film(*console.screen().shape[:2])
    next_change, buttons, lives = 0, frozenset[str](), console.lives()
    for tick in range(frames // TICK):
        if tick == next_change:
            next_change += rng.randint(*_HOLD_TICKS)
            buttons = _random_buttons(rng)
        action = joystick("+".join(buttons) or "nothing")
        over, rewarded, screens = False, False, []
        for _ in range(TICK):
            if not over:  # A tick that the episode's end cuts short repeats its last frame.
                reward, ended, truncated = console.step(action)
                over = ended or truncated
                rewarded = rewarded or bool(reward)
            screens.append(console.screen())
        film.add(screens, buttons)
        if rewarded:
            film.events.append(tick)
        elif console.lives() != lives:
            film.events.append(tick)
            lives = console.lives()
        if over:
            console.reset(None)
            film.starts.append(tick + 1)
            lives = console.lives()
    return film


def _random_sticks(frames: int, rng: Random) -> list[frozenset[str]]:
    """The joystick in each tick of so many frames, as in `record` but with no fire."""
    from oomdp_perception.discovery.film import TICK

    sticks: list[frozenset[str]] = []
    while len(sticks) < frames // TICK:
        sticks += [_random_buttons(rng) - {"fire"}] * rng.randint(*_HOLD_TICKS)
    return sticks[: frames // TICK]


def _random_buttons(rng: Random) -> frozenset[str]:
    buttons = {rng.choice(("up", "down", "", "")), rng.choice(("left", "right", ""))}
    if rng.random() < _FIRE_SHARE:
        buttons.add("fire")
    return frozenset(buttons - {""})
