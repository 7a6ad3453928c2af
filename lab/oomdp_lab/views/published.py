"""Other people's scores, to stand beside a run's. `docs/results.md` says how each was checked."""

from typing import NamedTuple


class Published(NamedTuple):
    name: str
    score: float
    protocol: str


def _at_100k(random: float, human: float, best: float) -> tuple[Published, ...]:
    return (
        Published("random", random, "The usual baseline of the Atari-100k benchmark."),
        Published("human", human, "The usual baseline of the Atari-100k benchmark."),
        Published(
            "best at 100k", best, "400,000 frames, from raw pixels or a few labelled frames."
        ),
    )


PUBLISHED = {
    "pitfall": (
        Published("MuZero", 0, "From raw pixels; billions of frames; no sticky actions."),
        Published("average human", 6_464, "The baseline that the Agent57 paper reports."),
        Published("Agent57", 18_756, "From raw pixels; 90 billion frames; no sticky actions."),
        Published(
            "Go-Explore (2019)",
            60_000,
            "Just under this in the 2019 paper, with hand-made cells and saved emulator states, "
            "tested with sticky actions. Its 2021 paper is said to reach 102,571 (not checked).",
        ),
    ),
    "freeway": _at_100k(0, 29.6, 33.5),
    "pong": _at_100k(-20.7, 14.6, 20.6),
    "breakout": _at_100k(1.7, 30.5, 414),
    "ms_pacman": _at_100k(307, 6_952, 2_674),
}
