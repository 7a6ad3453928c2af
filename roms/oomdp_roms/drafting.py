"""Writing what discovery found as a profile that a person can edit."""

import json
import re
import textwrap

import msgspec

from oomdp_perception.appearance import Edge, Look
from oomdp_perception.discovery.control import STICK, Control
from oomdp_perception.discovery.film import TICK
from oomdp_perception.discovery.findings import PLAYER, Findings
from oomdp_roms.profile import FORMAT

_WIDTH = 100
_NAMES = {way: name.title() for name, way in STICK.items()}
_KEYS = {
    "colours": "",
    "unlisted": "",
    "rows": "",
    "columns": "",
    "ignore": "scenery or digits in its colours, as [x, y, w, h]",
    "apart": "",
    "gap": "",
    "min_size": "",
    "max_size": "",
    "min_pixels": "",
    "body": "",
    "centred": "",
    "top": "",
    "flicker": "drawn at least once in this many frames",
    "linger": "",
}


def profile_text(game: str, findings: Findings, frames: int, seed: int, sticky: float) -> str:
    screen = findings.appearance.screen
    how = f", but with sticky actions at {sticky:g}" * bool(sticky)
    lines = [
        f"# Drafted by `oomdp discover {game} --frames {frames} --seed {seed}`{how}.",
        "# Rename the classes, and correct what the contact sheet shows to be wrong. Unsure:",
        *(_comment(f"- {doubt}") for doubt in findings.doubts),
        f"format = {FORMAT}",
        f'game = "{game}"',
        f'player = "{PLAYER}"',
        f"tick = {TICK}",
        f"discovery_frames = {frames}  # counted in the budget of every training run",
        "",
        "[macros]  # the positions of the joystick that had distinct effects",
    ]
    for name, holds in macros(findings.control).items():
        parts = (f'{{ press = "{press}", frames = {n} }}' for press, n in holds if n)
        lines.append(f"{name} = [{', '.join(parts)}]")
    lines += [
        "",
        "[screen]",
        f"width = {screen.width}",
        f"height = {screen.height}",
        f"columns = {json.dumps(screen.visible)}",
        f"wrap = {json.dumps(screen.wrap)}",
        "rooms = false  # make it true if leaving by an edge brings a new screen",
        _listed("background", [f'{{ colour = "{b.colour}" }}' for b in screen.background]),
        edges_text(screen.edges or ()),
    ]
    if findings.displays:
        boxes = ", ".join(map(json.dumps, findings.displays))
        lines += ["", _comment(f"Ignored as the score or other displays, as [x, y, w, h]: {boxes}")]
    for cls, look in findings.appearance.classes.items():
        lines += ["", f"[classes.{cls}]  # {findings.notes[cls]}", *_keys(look)]
    return "\n".join([*lines, ""])


def edges_text(edges: tuple[Edge, ...]) -> str:
    lines = ["edges = [  # where colours meet, by which flipped or shifted screenshots are refused"]
    for edge in edges:
        keys = (f"{k} = {json.dumps(v)}" for k, v in msgspec.structs.asdict(edge).items() if v)
        # TOML lets an inline table break only inside a list, so only after a number's comma.
        table = re.sub(r"(?<!\d,) ", "\0", f"{{ {', '.join(keys)} }},")
        filled = textwrap.fill(table, _WIDTH, initial_indent=" " * 4, subsequent_indent=" " * 8)
        lines.append(filled.replace("\0", " "))
    return "\n".join([*lines, "]"])


def macros(control: Control) -> dict[str, list[tuple[str, int]]]:
    """Each macro is named for where it sends the player, whatever it presses."""
    moves = {_NAMES[way]: press for press, way in control.ways.items()}
    if control.diagonals:
        moves |= {
            a + b: f"{moves[a]}+{moves[b]}" for a in ("Up", "Down") for b in ("Left", "Right")
        }
    found = {"Wait": [("nothing", TICK)]} | {name: [(press, TICK)] for name, press in moves.items()}
    for press, way in control.ways.items():
        axis = abs(way[1])
        # A player that a whole tick takes half its own length cannot be aimed without taps.
        if 2 * control.speed[axis] > max(control.player.size[axis], 12):
            for name, n in (("Nudge", 1), ("Tap", 2)):
                found[name + _NAMES[way]] = [(press, n), ("nothing", TICK - n)]
    # Many games take a new press for each shot, so the button comes up within the tick.
    found["Fire"] = [("fire", TICK // 2), ("nothing", TICK // 2)]
    for name, press in moves.items() if control.shoots else ():
        found[f"{name}Fire"] = [(f"{press}+fire", TICK // 2), (press, TICK // 2)]
    return found


def _keys(look: Look) -> list[str]:
    defaults = {field.name: field.default for field in msgspec.structs.fields(Look)}
    lines = []
    for key, note in _KEYS.items():
        if (value := getattr(look, key)) != defaults[key]:
            many = key in ("colours", "ignore")
            text = (
                _listed(key, [*map(json.dumps, value)]) if many else f"{key} = {json.dumps(value)}"
            )
            lines.append(text + f"  # {note}" * bool(note))
    return lines


def _listed(key: str, items: list[str]) -> str:
    line = f"{key} = [{', '.join(items)}]"
    if len(line) <= _WIDTH // 2:
        return line
    each = max(1, (_WIDTH - 4) // (max(map(len, items)) + 2))
    rows = (", ".join(items[i : i + each]) for i in range(0, len(items), each))
    return "\n".join([f"{key} = [", *(f"    {row}," for row in rows), "]"])


def _comment(text: str) -> str:
    return textwrap.fill(text, _WIDTH, initial_indent="# ", subsequent_indent="#   ")
