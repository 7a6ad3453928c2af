"""The replay buffer: stretches of play, with the terms that held at each step."""

import zlib

import numpy as np

from oomdp.core.jit import Array, record_type
from oomdp.values.vocabulary import MAX_TRUE_TERMS, TERM_NUMBER

STRETCH_STEPS = 64
# What follows a step: the next one, a lost life, a time limit, or the end of the game.
GOES_ON, DIED, CUT, ENDED = range(4)
STEP = record_type(
    terms=(TERM_NUMBER, MAX_TRUE_TERMS),
    reward=np.float32,
    count=np.uint16,
    action=np.uint16,
    ticks=np.uint16,
    end=np.uint16,
)
"""An `action` that was held for some `ticks`, from a scene in which the first `count` terms held.

`reward` is in the game's points.
"""
# Rewards are rare if less than this share of the stretches have one. Those are then kept for good.
_RARE_SHARE = 0.25
# This share of a sample is of recent stretches, and as much again is of those with a rare reward.
_FAVOURED_SHARE = 0.15
_RECENT_STRETCHES = 32


class ReplayBuffer:
    """Holds up to `capacity` stretches. A stretch ends with a copy of the next one's first step.

    Attributes:
        by_age: The indices of the whole stretches in `steps`, the oldest first.
        steps: (stretch, step), with room for the stretch that is being filled.
        is_rewarded: By stretch, whether some step's reward differs from another's.
    """

    def __init__(self, capacity: int) -> None:
        self.by_age: list[int] = []
        self.steps: Array = np.zeros((capacity + 1, STRETCH_STEPS + 1), STEP)
        self.is_rewarded: Array = np.zeros(capacity + 1, np.bool_)
        self._packed: dict[int, bytes] = {}
        self._open = self._filled = 0

    def add(self, terms: Array, action: int, ticks: int, reward: float, end: int) -> bool:
        """Add a step. Returns True if that makes a stretch whole."""
        padded = np.zeros(MAX_TRUE_TERMS, TERM_NUMBER)
        padded[: len(terms)] = terms
        self.steps[self._open, self._filled] = padded, reward, len(terms), action, ticks, end
        self._filled += 1
        if self._filled <= STRETCH_STEPS:
            return False
        last = self.steps[self._open, -1]
        self._close()
        self.steps[self._open, 0], self._filled = last, 1
        return True

    def sample(self, count: int, rng: np.random.Generator) -> Array:
        """The indices of `count` whole stretches. Recent ones and rewarded ones come more often."""
        whole = np.array(self.by_age)
        rewarded, favoured = whole[self.is_rewarded[whole]], int(count * _FAVOURED_SHARE)
        chosen = rng.choice(whole, count)
        chosen[:favoured] = rng.choice(whole[-_RECENT_STRETCHES:], favoured)
        if 0 < len(rewarded) < _RARE_SHARE * len(whole):
            chosen[favoured : 2 * favoured] = rng.choice(rewarded, favoured)
        return chosen

    def spread_steps(self, most: int) -> Array:
        """At most so many steps of the whole stretches, evenly spaced in time."""
        length = self.steps.shape[1]
        total = len(self.by_age) * length
        ages, steps = np.divmod(np.arange(0, total, total // most + 1), length)
        return np.asarray(self.steps[np.array(self.by_age, int)[ages], steps])

    def usual_reward(self) -> float:
        """The median size of the rewards in the buffer, in points, or 1 if there is none."""
        sizes = np.abs(self.steps["reward"][self.by_age])
        return float(np.median(sizes[sizes > 0])) if sizes.any() else 1.0

    def _close(self) -> None:
        """Count the open stretch as whole, and find a place for the next."""
        rewards = self.steps["reward"][self._open, :STRETCH_STEPS]
        self.is_rewarded[self._open] = np.ptp(rewards) > 0
        self.by_age.append(self._open)
        if len(self.by_age) < len(self.steps):
            self._open = len(self.by_age)
            return
        rewarded = self.is_rewarded[self.by_age]
        is_rare = rewarded.mean() < _RARE_SHARE
        self._open = self.by_age.pop(int(rewarded.argmin()) if is_rare else 0)
        self._packed.pop(self._open, None)

    def packed(self) -> list[bytes]:
        """Each whole stretch compressed, the oldest first, and then the steps of the open one."""
        for index in set(self.by_age) - set(self._packed):
            self._packed[index] = zlib.compress(self.steps[index].tobytes(), 1)
        unfinished = zlib.compress(self.steps[self._open, : self._filled].tobytes(), 1)
        return [*(self._packed[index] for index in self.by_age), unfinished]

    def unpack(self, stretches: list[bytes], terms: int, actions: int) -> None:
        """Fill an empty buffer from `packed`, for a game with so many terms and actions.

        Raises ValueError if a stretch is damaged.
        """
        for number, data in enumerate(stretches, 1):
            steps = _unpacked(data, terms, actions)
            is_whole = len(steps) > STRETCH_STEPS
            if is_whole != (number < len(stretches)):
                raise ValueError("a stretch of the replay buffer is not whole")
            self.steps[self._open, : len(steps)], self._filled = steps, len(steps)
            if is_whole:
                self._packed[self._open] = data
                self._close()


def _unpacked(data: bytes, terms: int, actions: int) -> Array:
    try:
        plain = zlib.decompressobj().decompress(data, (STRETCH_STEPS + 1) * STEP.itemsize)
    except zlib.error as error:
        raise ValueError(error) from None
    steps = np.frombuffer(plain, STEP)
    held = steps["terms"][np.arange(MAX_TRUE_TERMS) < steps["count"][:, None]]
    is_sound = (steps["action"] < actions) & (steps["count"] <= MAX_TRUE_TERMS)
    if not (is_sound.all() and (held < terms).all()):
        raise ValueError("a step of the replay buffer has no such term or action")
    return steps
