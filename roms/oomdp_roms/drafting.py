"""Writing what discovery found as a profile that a person can edit."""

import json
import re
import textwrap

import msgspec

from oomdp_perception.appearance import Screen
from oomdp_perception.discovery.control import STICK, Control
from oomdp_perception.discovery.film import TICK
from oomdp_perception.discovery.findings import PLAYER, Findings
from oomdp_roms.macros import Hold
from oomdp_roms.options import ConsoleOptions
from oomdp_roms.profile import FORMAT
from oomdp_roms.writing import WIDTH, key_lines, listed

_DIRECTION_NAMES = {direction: name for name, direction in STICK.items()}
_POSITIONS = ("", *STICK, *(f"{a}+{b}" for a in ("up", "down") for b in ("left", "right")))
# A player that a whole tick takes this far, and half its own length, cannot be aimed without taps.
_FAST_PIXELS = 6


def profile_text(
    game: str, findings: Findings, holds_fire: bool, frames: int, seed: int, console: ConsoleOptions
) -> str:
    """The TOML of a draft. Its header says how to make it again, and what may be wrong.

    With `holds_fire`, each macro that fires keeps the button down for its whole tick.
    """
    lines = [
        _provenance(game, frames, seed, console),
        "# Rename the classes, and correct what the contact sheet shows to be wrong. Unsure:",
        *(_comment(f"- {doubt}") for doubt in findings.doubts),
        f"format = {FORMAT}",
        f'game = "{game}"',
        f'player = "{PLAYER}"',
        f"tick = {TICK}",
        f"discovery_frames = {frames}  # counted in the budget of every training run",
        "",
        "[macros]  # every position of the joystick: random play cannot show that one is useless",
        *_macro_lines(findings.control, holds_fire),
        "",
        "[screen]",
        *_screen_lines(findings.appearance.screen),
    ]
    for name, meter in findings.appearance.meters.items():
        lines += ["", f"[meters.{name}]", *key_lines(meter)]
    for cls, spec in findings.appearance.classes.items():
        lines += ["", f"[classes.{cls}]  # {findings.notes[cls]}", *key_lines(spec)]
    return "\n".join([*lines, ""])


def _provenance(game: str, frames: int, seed: int, console: ConsoleOptions) -> str:
    command = f"oomdp discover {game} --frames {frames} --seed {seed}"
    if console.mode is not None:
        command += f" --mode {console.mode}"
    if console.difficulty is not None:
        command += f" --difficulty {console.difficulty}"
    sticky = f", but with sticky actions at {console.sticky:g}" if console.sticky else ""
    return f"# Drafted by `{command}`{sticky}."


def _macros(control: Control | None, holds_fire: bool) -> dict[str, list[Hold]]:
    """All 18 positions of the joystick, a held button, and taps for a fast player."""
    names = {press: press.title().replace("+", "") for press in _POSITIONS}
    macros = {name or "Wait": [Hold(press or "nothing", TICK)] for press, name in names.items()}
    for press, name in names.items():
        with_fire = f"{press}+fire".removeprefix("+")
        brief = [Hold(with_fire, TICK // 2), Hold(press or "nothing", TICK // 2)]
        macros[f"{name}Fire"] = [Hold(with_fire, TICK)] if holds_fire else brief
    if not holds_fire:  # The test may have come before the game began, or the button may charge.
        macros["HoldFire"] = [Hold("fire", TICK)]
    if control is None:
        return macros
    for press, (_, dy) in control.directions.items():
        axis = 1 if dy else 0
        if control.speed[axis] > max(control.player.main.extent[axis] / 2, _FAST_PIXELS):
            for name, frames in (("Nudge", 1), ("Tap", 2)):
                macros[name + names[press]] = [Hold(press, frames), Hold("nothing", TICK - frames)]
    return macros


def _macro_lines(control: Control | None, holds_fire: bool) -> list[str]:
    """A line for each macro, with a comment where the stick sends the player another way."""
    lines = []
    for name, holds in _macros(control, holds_fire).items():
        line = f"{name} = [{', '.join(map(_table, holds))}]"
        press = name.lower()
        if control and press in control.directions and control.directions[press] != STICK[press]:
            line += f"  # sends the player {_DIRECTION_NAMES[control.directions[press]]}"
        lines.append(line)
    return lines


def _screen_lines(screen: Screen) -> list[str]:
    lines = [
        f"width = {screen.width}",
        f"height = {screen.height}",
        f"columns = {json.dumps(screen.visible)}",
        f"field = {json.dumps(screen.field)}  # the rows of play; the rest are displays",
        f"wrap = {json.dumps(screen.wrap)}",
        "rooms = false  # make it true if leaving by an edge brings a new screen",
        "by_shape = true  # a sprite is known by its shape or its track, not by colour and size",
    ]
    if screen.scroll:
        lines.append(f"scroll = {_table(screen.scroll)}")
    if screen.blocks:
        lines.append(listed("blocks", [*map(_table, screen.blocks)]))
    lines.append(listed("still_colours", [*map(json.dumps, screen.still_colours)]))
    lines.append(listed("background", [*map(_table, screen.background)]))
    lines.append(
        "edges = [  # where colours meet, by which flipped or shifted screenshots are refused"
    )
    for edge in screen.edges or ():
        # TOML lets an inline table break only inside a list, so only after a number's comma.
        # Every other space is hidden from the wrapping.
        table = re.sub(r"(?<!\d,) ", "\0", f"{_table(edge)},")
        filled = textwrap.fill(table, WIDTH, initial_indent=" " * 4, subsequent_indent=" " * 8)
        lines.append(filled.replace("\0", " "))
    return [*lines, "]"]


def _table(value: msgspec.Struct) -> str:
    """An inline TOML table of the fields that are set."""
    keys = (f"{k} = {json.dumps(v)}" for k, v in msgspec.structs.asdict(value).items() if v)
    return f"{{ {', '.join(keys)} }}"


def _comment(text: str) -> str:
    return textwrap.fill(text, WIDTH, initial_indent="# ", subsequent_indent="#   ")
