"""Ms. Pac-Man's four mazes on the real emulator, reached by ending levels early through RAM."""

from typing import NamedTuple

from ale_py import Action as A

from oomdp_roms.console import Emulator

MAZE, PLAYER_X, EATEN = 0, 10, 119  # RAM addresses
_TO_EAT = (154, 150, 158, 154)  # the count of dots and pills at which the game ends each maze
_PILLS = 4
_START_X = 88
_WAIT_LIMIT_FRAMES = 600


class Maze(NamedTuple):
    """A maze with nothing eaten. The left and right pills take turns to be drawn, for 8 frames."""

    console: Emulator
    dots: int
    pills: int


def mazes(seed=0):
    """Yield the four mazes in order, each on its own emulator, as the player begins to move.

    Resetting a console takes it back to the first maze.
    """
    for number, to_eat in enumerate(_TO_EAT):
        console = Emulator("ms_pacman")
        console.reset(seed)
        _wait_for_play(console)
        while console.ale.getRAM()[MAZE] != number:
            next_level(console)
        yield Maze(console, to_eat - _PILLS, _PILLS)


def next_level(console):
    """From the start of a level to the start of the next. The first mazes last two levels each."""
    console.ale.setRAM(EATEN, _TO_EAT[console.ale.getRAM()[MAZE]] - 1)
    _hold_until(console, A.LEFT, lambda ram: ram[EATEN] == 0 and ram[PLAYER_X] == _START_X)
    _wait_for_play(console)


def _wait_for_play(console):
    _hold_until(console, A.NOOP, lambda ram: ram[PLAYER_X] != _START_X)


def _hold_until(console, action, reached):
    for _ in range(_WAIT_LIMIT_FRAMES):
        console.step(action)
        if reached(console.ale.getRAM()):
            return
    raise AssertionError(f"the game did not go on within {_WAIT_LIMIT_FRAMES} frames")
