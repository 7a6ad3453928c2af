"""A small profile, and frames that are drawn for it."""

import numpy as np

from oomdp_perception.shapes import parse_outline
from oomdp_roms import parse_profile

HERO, PUNCH, BAT = ".###./#####*2/.#.#.*3", ".###.../#######*2/.#.#...*3", "#.....#/##.#.##/#######"
TEXT = f"""# My own note.
format = 2
game = "pong"
player = "hero"
macros = {{ Wait = [{{ press = "nothing", frames = 4 }}] }}

[screen]
width = 160
height = 210
rooms = false
field = [20, 180]

[meters.air]
colours = ["#FFFFFF"]
start = [10, 190]

[classes.hero]  # that's me
colours = ["#FF0000"]
shapes = ["{HERO}", "{PUNCH}"]

[classes.stranger]
colours = []
unmatched = true
"""
PROFILE = parse_profile(TEXT)
RED, GREEN, BLUE = (255, 0, 0), (0, 255, 0), (0, 0, 255)


def frame(*sprites):
    """A floor, and each (shape, x, y, colour)."""
    rgb = np.zeros((210, 160, 3), np.uint8)
    rgb[150:160] = 90
    for shape, x, y, colour in sprites:
        mask = parse_outline(shape).mask()
        rgb[y : y + len(mask), x : x + mask.shape[1]][mask] = colour
    return rgb
