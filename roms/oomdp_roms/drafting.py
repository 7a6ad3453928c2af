"""Writing what discovery found as a profile that a person can edit."""

import json
import re
import textwrap

import msgspec

from oomdp_perception.appearance import Screen
from oomdp_perception.discovery.control import STICK, Control
from oomdp_perception.discovery.film import TICK
from oomdp_perception.discovery.findings import PLAYER, Findings
from oomdp_roms.options import ConsoleOptions
from oomdp_roms.profile import FORMAT
from oomdp_roms.writing import WIDTH, key_lines, listed

_WAYS = {way: name for name, way in STICK.items()}
_POSITIONS = ("", *STICK, *(f"{a}+{b}" for a in ("up", "down") for b in ("left", "right")))
# A player that a whole tick takes this far, and half its own length, cannot be aimed without taps.
_FAST_PIXELS = 6


def profile_text(
    game: str, findings: Findings, frames: int, seed: int, console: ConsoleOptions
) -> str:
    command = f"oomdp discover {game} --frames {frames} --seed {seed}"
    for flag in ("mode", "difficulty"):
        command += f" --{flag} {value}" if (value := getattr(console, flag)) is not None else ""
    how = f", but with sticky actions at {console.sticky:g}" if console.sticky else ""
    lines = [
        f"# Drafted by `{command}`{how}.",
        "# Rename the classes, and correct what the contact sheet shows to be wrong. Unsure:",
        *(_comment(f"- {doubt}") for doubt in findings.doubts),
        f"format = {FORMAT}",
        f'game = "{game}"',
        f'player = "{PLAYER}"',
        f"tick = {TICK}",
        f"discovery_frames = {frames}  # counted in the budget of every training run",
        "",
        "[macros]  # every position of the joystick: random play cannot show that one is useless",
    ]
    ways = {press.title(): _WAYS[way] for press, way in findings.control.directions.items()}
    for name, holds in macros(findings.control).items():
        parts = (f'{{ press = "{press}", frames = {n} }}' for press, n in holds)
        note = (
            f"  # sends the player {ways[name]}"
            if ways.get(name, name.lower()) != name.lower()
            else ""
        )
        lines.append(f"{name} = [{', '.join(parts)}]{note}")
    lines += ["", "[screen]", *_screen_lines(findings.appearance.screen)]
    for name, meter in findings.appearance.meters.items():
        lines += ["", f"[meters.{name}]", *key_lines(meter)]
    for cls, spec in findings.appearance.classes.items():
        lines += ["", f"[classes.{cls}]  # {findings.notes[cls]}", *key_lines(spec)]
    return "\n".join([*lines, ""])


def macros(control: Control) -> dict[str, list[tuple[str, int]]]:
    """All 18 positions of the joystick, named for what they press, and taps for a fast player."""
    names = {press: press.title().replace("+", "") for press in _POSITIONS}
    found = {name or "Wait": [(press or "nothing", TICK)] for press, name in names.items()}
    # Many games take a new press for each shot, so the button comes up within the tick.
    for press, name in names.items():
        held = f"{press}+fire".removeprefix("+")
        found[f"{name}Fire"] = [(held, TICK // 2), (press or "nothing", TICK // 2)]
    for press, way in control.directions.items():
        axis = abs(way[1])
        if control.speed[axis] > max(control.player.main.extent[axis] / 2, _FAST_PIXELS):
            for name, n in (("Nudge", 1), ("Tap", 2)):
                found[name + names[press]] = [(press, n), ("nothing", TICK - n)]
    return found


def _screen_lines(screen: Screen) -> list[str]:
    lines = [
        f"width = {screen.width}",
        f"height = {screen.height}",
        f"columns = {json.dumps(screen.visible)}",
        f"field = {json.dumps(screen.field)}  # the rows of play; the rest are displays",
        f"wrap = {json.dumps(screen.wrap)}",
        "rooms = false  # make it true if leaving by an edge brings a new screen",
    ]
    lines += [f"scroll = {_table(screen.scroll)}"] if screen.scroll else []
    lines += [listed("blocks", [*map(_table, screen.blocks)])] if screen.blocks else []
    lines.append(listed("still_colours", [*map(json.dumps, screen.still_colours)]))
    lines.append(listed("background", [*map(_table, screen.background)]))
    lines.append(
        "edges = [  # where colours meet, by which flipped or shifted screenshots are refused"
    )
    for edge in screen.edges or ():
        # TOML lets an inline table break only inside a list, so only after a number's comma.
        table = re.sub(r"(?<!\d,) ", "\0", f"{_table(edge)},")
        filled = textwrap.fill(table, WIDTH, initial_indent=" " * 4, subsequent_indent=" " * 8)
        lines.append(filled.replace("\0", " "))
    return [*lines, "]"]


def _table(value: msgspec.Struct) -> str:
    keys = (f"{k} = {json.dumps(v)}" for k, v in msgspec.structs.asdict(value).items() if v)
    return f"{{ {', '.join(keys)} }}"


def _comment(text: str) -> str:
    return textwrap.fill(text, WIDTH, initial_indent="# ", subsequent_indent="#   ")
