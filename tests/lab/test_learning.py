"""Learning itself: each test trains from nothing, and checks the score of the frozen model."""

from statistics import fmean

import pytest

from oomdp_lab import play, train

pytestmark = pytest.mark.slow
# A game can go on for ever. In this time random play scores under 500, and 2 at Breakout.
PLAY_FRAMES = 20_000


@pytest.mark.parametrize(
    ("game", "options", "floor"),
    [
        ("pitfall", {"frames": 40_000}, 10_000),
        ("pitfall", {"frames": 40_000, "sticky": 0.25}, 10_000),
        ("breakout", {"frames": 30_000}, 40),
        ("freeway", {"frames": 14_000}, 28),
        ("ms_pacman", {"frames": 30_000}, 1_000),
        ("demon_attack", {"frames": 30_000}, 1_000),
    ],
    ids=["pitfall", "sticky-pitfall", "breakout", "freeway", "ms_pacman", "demon_attack"],
)
def test_it_learns_to_score(game, options, floor, tmp_path):
    run = train(game, out=tmp_path, **options)
    played = play(run, noops=30, sticky=options.get("sticky", 0), frames=PLAY_FRAMES)
    assert fmean(episode.score for episode in played) >= floor


def test_it_learns_to_return_the_ball_at_pong(tmp_path):
    """One losing pattern can repeat for a whole game, so several starts are played."""
    run = train("pong", frames=40_000, out=tmp_path)
    played = play(run, episodes=3, noops=30, frames=4_000)
    assert fmean(episode.score for episode in played) >= -10  # random play has -21 by then
