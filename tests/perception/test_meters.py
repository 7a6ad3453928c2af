"""Bars that blink, and bars that are empty."""

import numpy as np

from oomdp_perception.appearance import Meter
from oomdp_perception.meters import MeterReader
from oomdp_roms.console import Emulator

OXYGEN_ADDRESS, DOWN = 102, 5
WHITE, BLACK, RED, GREY = (255, 255, 255), (0, 0, 0), (200, 0, 0), (90, 90, 90)


def readings(*bars):
    """Each bar is a length and a colour, on a red track of 20 pixels."""
    reader = MeterReader(Meter(colours=("#FFFFFF",), start=(2, 0)))
    for length, colour in bars:
        rgb = np.full((1, 30, 3), GREY, np.uint8)
        rgb[0, 2:22] = RED
        rgb[0, 2 : 2 + length] = colour
        yield reader.read(rgb)


def test_a_bar_is_measured_in_the_colour_that_it_blinks_in():
    bars = (20, WHITE), (6, WHITE), (5, BLACK), (5, WHITE), (4, GREY), (0, WHITE)
    assert list(readings(*bars)) == [20, 6, 5, 5, 4, 0]


def test_a_full_bar_that_empties_at_once_reads_zero():
    assert list(readings((20, WHITE), (0, WHITE))) == [20, 0]


def test_oxygen_reads_its_value_until_it_is_gone():
    console = Emulator("seaquest")
    console.reset(0)
    reader = MeterReader(Meter(colours=("#D6D6D6",), start=(49, 170)))
    pairs = []
    for frame in range(560):
        if frame == 220:
            console.ale.setRAM(OXYGEN_ADDRESS, 16)
        console.step(DOWN if 150 < frame < 162 else 0)
        pairs.append((reader.read(console.screen()), console.ale.getRAM()[OXYGEN_ADDRESS]))
    assert all(read == true for read, true in pairs[220:])
    assert {15, 14, 10, 0} <= {true for _, true in pairs[220:]}
