"""Learning itself: each test trains from nothing, and checks the score of the frozen model."""

from statistics import fmean

import pytest

from oomdp_lab import play, train

pytestmark = pytest.mark.slow
# A rally can go on for ever. In this time random play scores -21 at Pong, and under 500 elsewhere.
PLAY_FRAMES = 20_000


@pytest.mark.parametrize(
    ("game", "options", "floor"),
    [
        ("pitfall", {"frames": 40_000}, 10_000),
        ("pitfall", {"frames": 40_000, "sticky": 0.25}, 10_000),
        ("pong", {"frames": 40_000}, 0),
        ("breakout", {"frames": 30_000}, 40),
        ("freeway", {"frames": 14_000}, 28),
        ("ms_pacman", {"frames": 20_000}, 1_000),
    ],
    ids=["pitfall", "sticky-pitfall", "pong", "breakout", "freeway", "ms_pacman"],
)
def test_it_learns_to_score(game, options, floor, tmp_path):
    run = train(game, out=tmp_path, **options)
    played = play(run, noops=30, sticky=options.get("sticky", 0), frames=PLAY_FRAMES)
    print(game, options, [episode.score for episode in played])
    assert fmean(episode.score for episode in played) >= floor
