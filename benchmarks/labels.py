"""What is really on the screen, for `discovery.py`: OCAtari's RAM mode, mended by labels.

The tables here are model-labelled, from frames of seeds 0 to 9. A thing is [category, x, y, w, h].
"""

import json
import subprocess
from pathlib import Path

import cv2
import numpy as np

from oomdp_perception.appearance import parse_colour
from oomdp_perception.sprites.unions import MAX_SPRITE_HEIGHT, MAX_SPRITE_WIDTH

# OCAtari's names for what the joystick moves, where that is not "Player".
PLAYERS = {
    "freeway": ("Chicken",),
    "private_eye": ("Car",),
    "double_dunk": ("Player_Small", "Player_Big"),
}
# The stick moves one of a team at a time. RAM shows which, if the same tick is played two ways.
TEAMS = "double_dunk", "ice_hockey"
# Fixed guns, and a first-person view.
NO_PLAYER = "atlantis", "battle_zone"
# OCAtari goes on listing these players while a flame or debris is drawn instead, or nothing.
PLAYER_COLOURS = {
    "alien": ("#8490FC",),
    "demon_attack": ("#B846A2",),
    "hero": ("#548AD2", "#B83232"),
    "kangaroo": ("#DFB755",),
    "qbert": ("#B55328",),
    "up_n_down": ("#C0C0C0",),
}
# OCAtari lacks these games. The player is the largest patch of these colours in a box.
PLAYER_PATCHES = {
    "time_pilot": (("#328432", "#545CD6"), (68, 85, 24, 36)),
    "wizard_of_wor": (("#DFB755",), (0, 20, 160, 128)),
    "zaxxon": (("#D5824A",), (0, 25, 160, 165)),
}
LEAST_PLAYER_PIXELS = 16


def from_ram(python, game, rams):
    """The things for each state of RAM, or None where OCAtari raised."""
    worker = Path(__file__).with_name("ocatari_ram_worker.py")
    command = [python, worker, game.title().replace("_", "")]
    done = subprocess.run(command, input=b"".join(rams), capture_output=True, check=True)
    return [json.loads(line) for line in done.stdout.splitlines()]


def from_frames(game, screens):
    """The player alone, from the latest of a tick's frames that shows it."""
    colours, (left, top, w, h) = PLAYER_PATCHES[game]
    for screen in reversed(screens):
        mask = _mask(screen[top : top + h, left : left + w], colours)
        _, _, patches, _ = cv2.connectedComponentsWithStats(mask.astype(np.uint8))
        x, y, width, height, pixels = max(patches[1:].tolist(), key=_area, default=[0] * 5)
        if pixels >= LEAST_PLAYER_PIXELS:
            return [["Player", left + x, top + y, width, height]]
    return []


def players(things, game):
    """Those that the stick may move. In a game for two, the first is ours."""
    own = [thing for thing in things if thing[0] in PLAYERS.get(game, ("Player",))]
    return own if game in TEAMS else own[:1]


def steered(game, things, one_way, other_way):
    """Of a team, those that the stick moves, by where two opposite pushes would have sent each."""
    team, ones, others = (players(each or [], game) for each in (things, one_way, other_way))
    apart = [abs(a[1] - b[1]) + abs(a[2] - b[2]) for a, b in zip(ones, others)]
    return [thing for thing, pixels in zip(team, apart) if pixels == max(apart)]


def counts(thing, game, screens):
    """Whether it is scored: it is no larger than a sprite, and RAM's listing it is not stale."""
    _, x, y, w, h = thing
    if not (0 < w <= MAX_SPRITE_WIDTH and 0 < h <= MAX_SPRITE_HEIGHT):
        return False
    patches = [s[max(y, 0) : max(y + h, 0), max(x - 1, 0) : max(x + w + 1, 0)] for s in screens]
    if game in PLAYER_COLOURS and players([thing], game):
        shown = max(_mask(patch, PLAYER_COLOURS[game]).sum() for patch in patches)
        return shown >= LEAST_PLAYER_PIXELS
    # Where nothing is drawn, each row of the screen shows one flat colour.
    return any((patch != patch[:, :1]).any() for patch in patches)


def _mask(rgb, colours):
    return np.any([(rgb == parse_colour(colour)).all(axis=2) for colour in colours], axis=0)


def _area(patch):
    return patch[cv2.CC_STAT_AREA]
