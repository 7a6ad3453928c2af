"""Random play: the floor of a benchmark, and the bare emulator's speed."""

import time
from random import Random

from oomdp_lab.benchmarking.spec import Cost, Evaluation, Protocol, Result
from oomdp_roms.console import Emulator
from oomdp_roms.macros import NOOP

SKIP_FRAMES, LIMIT_FRAMES = 4, 108_000
_TIMED_FRAMES = 2_000


def random_result(game: str, protocol: Protocol, seed: int) -> Result:
    """Episodes of uniform choices from ALE's minimal action set."""
    started, console = time.process_time(), protocol.emulator(game)
    rng = Random(f"random {seed}")
    returns, lengths = [], []
    for episode in range(protocol.episodes):
        console.reset(None if episode else rng.getrandbits(31))
        score, frames = _play(console, rng, rng.randint(0, protocol.noops), LIMIT_FRAMES)
        returns.append(score)
        lengths.append(frames)
    cost = Cost(evaluation_seconds=time.process_time() - started)
    return Result([Evaluation(0, 0, returns, lengths)], cost)


def bare_frame_seconds(console: Emulator) -> float:
    """The CPU time of a frame of random play, with no look at the screen."""
    rng, frames, seconds = Random(0), 0, 0.0
    while frames < _TIMED_FRAMES:
        console.reset(None)
        started = time.process_time()
        frames += _play(console, rng, 0, _TIMED_FRAMES - frames)[1]
        seconds += time.process_time() - started
    return seconds / frames


def _play(console: Emulator, rng: Random, idle_frames: int, limit_frames: int) -> tuple[float, int]:
    """An episode's return and frames."""
    actions = [action.value for action in console.ale.getMinimalActionSet()]
    action, score, frames, over = NOOP, 0.0, 0, False
    while not over and frames < limit_frames:
        if frames >= idle_frames and (frames - idle_frames) % SKIP_FRAMES == 0:
            action = rng.choice(actions)
        reward, over, _ = console.step(action)
        score, frames = score + reward, frames + 1
    return score, frames
