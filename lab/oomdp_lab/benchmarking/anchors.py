"""Published scores: random and human play, and agents after 400,000 frames. See `data/`."""

import csv
import tomllib
from pathlib import Path
from typing import NamedTuple

_DATA = Path(__file__).parent / "data"


class Baseline(NamedTuple):
    """The scores of random play and of an average human in one game."""

    random: float
    human: float

    def normalised(self, score: float) -> float:
        """The human-normalised score (HNS): 0 for random play, and 1 for the human."""
        return (score - self.random) / (self.human - self.random)


class PublishedAgent(NamedTuple):
    """An agent's mean raw score in each game, where we read those, and what the agent observes."""

    scores: dict[str, float]
    name: str
    source: str
    input: str = "pixels"


def _rows_by_game(name: str) -> dict[str, dict[str, str]]:
    lines = (_DATA / name).read_text(encoding="utf-8").splitlines()
    return {row["game"]: row for row in csv.DictReader(lines)}


_SOURCES = tomllib.loads((_DATA / "sources.toml").read_text(encoding="utf-8"))
_SCORES = _rows_by_game("atari100k.csv")

BASELINES = {
    game: Baseline(float(row["random"]), float(row["human"]))
    for game, row in _rows_by_game("atari57.csv").items()
}
BASELINES_SOURCE: str = _SOURCES["baselines"]
ATARI_100K = tuple(_SCORES)
AGENTS = tuple(
    PublishedAgent({game: float(row[column]) for game, row in _SCORES.items()}, **details)
    for column, details in _SOURCES["agents"].items()
)
ATARI_57 = tuple(BASELINES)
BEYOND_100K = PublishedAgent(
    {game: float(row["bbf"]) for game, row in _rows_by_game("atari29.csv").items()},
    **_SOURCES["beyond_100k"],
)
"""The one agent with scores at the budget of Atari-100k in games outside it."""


def best_at_100k(game: str) -> PublishedAgent | None:
    """The agent with the best published score in a game after 400,000 frames, if there is any."""
    scored = [agent for agent in (*AGENTS, BEYOND_100K) if game in agent.scores]
    return max(scored, key=lambda agent: agent.scores[game], default=None)
