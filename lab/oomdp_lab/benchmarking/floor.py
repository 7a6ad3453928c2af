"""Random play: a benchmark's lowest baseline, and the measure of the bare emulator's speed."""

import time
from random import Random

from oomdp_lab.benchmarking.spec import Cost, Evaluation, Protocol, Result
from oomdp_roms.console import Emulator
from oomdp_roms.macros import NOOP

# The frame skip and the episode limit of the standard Atari protocol.
SKIP_FRAMES = 4
LIMIT_FRAMES = 108_000
_TIMED_FRAMES = 2_000


def random_result(game: str, protocol: Protocol, seed: int) -> Result:
    """Evaluate the policy that draws uniformly from ALE's minimal action set."""
    started = time.process_time()
    emulator = protocol.emulator(game)
    rng = Random(f"random {seed}")
    returns, lengths = [], []
    for episode in range(protocol.episodes):
        # Only the first reset seeds the emulator, as in Gymnasium.
        emulator.reset(rng.getrandbits(31) if episode == 0 else None)
        idle_frames = rng.randint(0, protocol.noops)
        score, frames = _random_episode(emulator, rng, idle_frames, LIMIT_FRAMES)
        returns.append(score)
        lengths.append(frames)
    cost = Cost(evaluation_seconds=time.process_time() - started)
    return Result([Evaluation(0, 0, returns, lengths)], cost)


def bare_frame_seconds(emulator: Emulator) -> float:
    """The CPU seconds that one frame of random play takes, when the screen is not read."""
    rng = Random(0)
    frames, seconds = 0, 0.0
    while frames < _TIMED_FRAMES:
        emulator.reset(None)
        started = time.process_time()
        _, played = _random_episode(emulator, rng, 0, _TIMED_FRAMES - frames)
        seconds += time.process_time() - started
        frames += played
    return seconds / frames


def _random_episode(
    emulator: Emulator, rng: Random, idle_frames: int, limit_frames: int
) -> tuple[float, int]:
    """Play one episode, and return its undiscounted return and its length in frames."""
    actions = [action.value for action in emulator.ale.getMinimalActionSet()]
    action = NOOP
    score, frames, over = 0.0, 0, False
    while not over and frames < limit_frames:
        if frames >= idle_frames and (frames - idle_frames) % SKIP_FRAMES == 0:
            action = rng.choice(actions)
        reward, over, _ = emulator.step(action)
        score += reward
        frames += 1
    return score, frames
