"""Breakout played from RAM, so that the ball gets in among the bricks."""

from ale_py import Action as A

from oomdp_perception import Observer
from oomdp_roms.console import Emulator

_PADDLE_X, _BALL_X, _BALL_Y = 72, 99, 101
_BRICK_ROWS = range(57, 93)


def ball_among_bricks(profile, seed, looks):
    """For each look in which RAM has the ball in the bricks' rows, whether the state has it too."""
    console, observer = Emulator("breakout"), Observer(profile.appearance, profile.player)
    console.reset(seed)
    found = []
    for look in range(looks):
        frames = []
        for _ in range(4):
            ram = console.ale.getRAM().astype(int)
            gap = ram[_BALL_X] - ram[_PADDLE_X] - 6 + (look // 50 + seed) % 7 - 3
            move = A.NOOP if abs(gap) < 4 else A.RIGHT if gap > 0 else A.LEFT
            console.step((move if ram[_BALL_Y] else A.FIRE).value)
            frames.append(console.screen())
        state, ram = observer.look(frames).state, console.ale.getRAM().astype(int)
        x, y = ram[_BALL_X] - 49, ram[_BALL_Y] + 9
        if y in _BRICK_ROWS:
            found.append(any(abs(o.x - x) + abs(o.y - y) <= 5 and o.w <= 4 for o in state.objects))
        if console.ale.game_over():
            console.reset(None)
            observer.reset()
    return found
