"""Drafts that are wrong or have no player, and what they see, on the real emulator."""

from collections import Counter
from pathlib import Path
from random import Random

import cv2
import numpy as np
import pytest

from oomdp.core.errors import InputWarning
from oomdp_lab import load_run, play, recorded, train
from oomdp_roms import AtariEnv, discover, load_profile

FIXTURE = Path(__file__).parents[1] / "fixtures" / "profile-format-3" / "pong.toml"


def random_states(env, ticks):
    env.reset(seed=1)
    rng = Random(1)
    for tick in range(ticks):
        if tick % 4 == 0:
            action = rng.randrange(env.action_space.n)
        yield env.step(action)[0]


def test_a_stored_draft_of_format_3_finds_its_objects():
    *_, state = random_states(AtariEnv(load_profile(FIXTURE)), 30)
    assert (state.first("player").x, state.first("mover1").x, len(state.objects)) == (140, 16, 3)


@pytest.fixture
def wrong(tmp_path):
    """A draft of Pong that takes the opponent for the player."""
    text, path = FIXTURE.read_text(), tmp_path / "wrong.toml"
    own, opponent = '["#5CBA5C"]', '["#D5824A"]'
    path.write_text(text.replace(own, "@").replace(opponent, own).replace("@", opponent))
    return path


def test_an_env_that_grows_no_classes_can_still_correct_its_player(wrong):
    env = AtariEnv(wrong, correct=True)
    *_, state = random_states(env, 700)
    assert (env.correction, state.first("player").x) == ("mover1", 140)


@pytest.mark.slow
def test_training_corrects_a_wrong_player_says_so_and_resumes(tmp_path, wrong):
    with pytest.warns(InputWarning, match="wrong about the player: what it called mover1"):
        run = train(wrong, frames=4_800, out=tmp_path / "run")
    saved = load_run(run.folder)
    assert saved.frames == 4_800 and saved.episodes[0].cut
    assert saved.profile.appearance.classes["player"].colours == ("#5CBA5C",)
    players = (transition.state.first("player") for transition in recorded(saved))
    assert {player.x for player in players if player} == {140}
    assert train(wrong, frames=4_900, out=run.folder, resume=True).frames == 4_900


@pytest.mark.slow
def test_a_fixed_gun_has_objects_and_no_player_and_is_played_by_values(tmp_path):
    run = train("atlantis", frames=14_000, out=tmp_path)
    states = [transition.state for transition in recorded(run)]
    assert not any(state.first("player") for state in states)
    assert all(state.objects for state in states)
    assert load_run(tmp_path).model.rulebook.network
    assert play(run, frames=2_000)[0].score > 0


def test_a_board_game_gets_a_draft_and_an_env():
    found = discover("video_chess", frames=600)
    assert "Nothing answers the joystick" in found.findings.doubts[0]
    env = AtariEnv(found.profile, obs="array")
    assert env.reset(seed=0)[0] in env.observation_space


@pytest.mark.slow
def test_ghosts_that_are_drawn_in_turn_are_all_in_the_state_and_in_the_picture():
    env, counts = AtariEnv("pacman", render_mode="rgb_array"), Counter()
    for state in random_states(env, 900):
        ghosts = [o for o in state.objects if (o.w, o.h) == (8, 16) and o.cls != "player"]
        pink = cv2.inRange(env.render(), (252, 144, 200), (252, 144, 200))
        patches = cv2.connectedComponentsWithStats(pink)[2][1:, 2:4]
        if np.all(patches == (8, 16), axis=1).sum() == 4:
            counts[len(ghosts)] += 1
    assert counts[4] > max(30, 0.8 * counts.total())


@pytest.mark.slow
def test_a_draft_of_a_jungle_has_its_lower_level_and_no_gaps_or_hair_for_objects():
    env = AtariEnv(discover("pitfall2").profile, grow=True)
    objects = [o for state in random_states(env, 600) for o in state.objects]
    assert env.profile.appearance.screen.field[1] > 175
    gaps, hair = (sum(o.get("colour") == c for o in objects) for c in ("#48A048", "#69690F"))
    assert gaps + hair < 30
