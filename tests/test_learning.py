"""Learning itself: each test trains from nothing, and checks the score of the frozen model."""

from statistics import fmean

import pytest

from oomdp_lab import play, train

pytestmark = pytest.mark.slow


@pytest.mark.parametrize(
    ("game", "options", "floor"),
    [
        ("pitfall", {"frames": 60_000}, 50_000),
        ("pitfall", {"frames": 80_000, "sticky": 0.25}, 30_000),
        ("pong", {"frames": 50_000}, 5),
        ("breakout", {"frames": 40_000}, 100),
        ("freeway", {"frames": 20_000}, 29),
        ("ms_pacman", {"frames": 30_000}, 1_500),
    ],
    ids=["pitfall", "sticky-pitfall", "pong", "breakout", "freeway", "ms_pacman"],
)
def test_it_learns_to_score(game, options, floor, tmp_path):
    run = train(game, out=tmp_path, **options)
    episodes = 1 if game in ("pitfall", "freeway") else 2
    played = play(run, episodes=episodes, noops=30, sticky=options.get("sticky", 0))
    print(game, options, [episode.score for episode in played])
    assert fmean(episode.score for episode in played) >= floor
