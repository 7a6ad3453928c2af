"""Published scores that the report lists. `docs/results.md` says how each was checked."""

from typing import NamedTuple

from oomdp_lab.benchmarking.anchors import BASELINES, PublishedAgent, best_at_100k


class Published(NamedTuple):
    name: str
    score: float
    protocol: str


def _at_100k(game: str, best: PublishedAgent) -> tuple[Published, ...]:
    usual = "The usual baseline of the Atari benchmarks."
    protocol = f"{best.name}: 400,000 frames, from {best.input}; the score is from {best.source}."
    return (
        Published("random", BASELINES[game].random, usual),
        Published("human", BASELINES[game].human, usual),
        Published("best at 100k", best.scores[game], protocol),
    )


PUBLISHED = {
    **{game: _at_100k(game, best) for game in BASELINES if (best := best_at_100k(game))},
    "pitfall": (
        Published("MuZero", 0, "From raw pixels; billions of frames; no sticky actions."),
        Published("average human", 6_464, "The baseline that the Agent57 paper reports."),
        Published("Agent57", 18_756, "From raw pixels; 90 billion frames; no sticky actions."),
        Published(
            "Go-Explore (2021)",
            102_571,
            "With hand-made cells and billions of frames; tested with sticky actions.",
        ),
    ),
}
