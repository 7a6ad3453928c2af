"""The env of objects, on the real emulator."""

import errno
import tempfile
from pathlib import Path

import gymnasium
import pytest
from gymnasium import wrappers
from gymnasium.envs.registration import EnvSpec
from gymnasium.utils.env_checker import check_env

import oomdp.worlds  # noqa: F401
from oomdp_roms import AtariEnv, load_profile, parse_profile
from oomdp_roms.console import Emulator
from oomdp_roms.profile import MAX_BYTES

SMALL = """format = 2
game = "{game}"
player = "hero"
macros.Wait = [{{ press = "nothing", frames = 4 }}]
screen = {{ width = 160, height = {height} }}

[classes.hero]
colours = ["#FF0000"]
shapes = ["#"]

[classes.stranger]
colours = []
unmatched = true
"""


def run(env, *names):
    steps = [env.step(list(env.unwrapped.profile.macros).index(name)) for name in names]
    return steps[-1]


@pytest.mark.filterwarnings("error")
def test_the_registered_env_passes_check_env():
    check_env(gymnasium.make("oomdp/Pitfall-v0", noops=9, sticky=0.25).unwrapped)


def test_it_works_under_standard_wrappers_and_in_a_vector():
    env = wrappers.RecordEpisodeStatistics(
        wrappers.TimeLimit(gymnasium.make("oomdp/Pitfall-v0"), 3)
    )
    env.reset(seed=0)
    *_, truncated, info = run(env, "Wait", "Wait", "Wait")
    assert truncated and info["episode"]["l"] == 3
    envs = gymnasium.make_vec("oomdp/Pitfall-v0", 2, vectorization_mode="sync")
    envs.reset(seed=0)
    left, right = envs.step([1, 0])[0]
    assert right.first("harry").x - left.first("harry").x >= 3


@pytest.mark.parametrize("seed", range(6))
def test_macros_go_as_far_whenever_the_episode_starts(seed):
    env = AtariEnv("pitfall", noops=7)
    env.reset(seed=seed)
    start = run(env, "StickRight", "Wait")[0].first("harry")
    end = run(env, "JumpRight", "JumpRight", "StickLeft", "JumpUp")[0].first("harry")
    assert (end.x - start.x, end.y) == (34, start.y)


def test_a_macro_lasts_until_a_fall_is_over():
    env = AtariEnv("pitfall")
    start = env.reset(seed=0)[0].first("harry")
    state, reward, *_, info = run(env, "StickRight", "StickRight", *["JumpRight"] * 3)
    assert (state.first("harry").y - start.y, reward) == (54, -100)
    assert len(info["ticks"]) == len(info["screens"]) > 20


def test_the_first_screen_ends_when_harry_leaves_it():
    env = AtariEnv("pitfall", task="first-screen")
    env.reset(seed=0)
    _, _, ended, _, info = run(env, "JumpLeft")
    assert ended and info["ticks"][-1].crossed == (-1, 0)


def test_a_frame_limit_is_exact():
    env = AtariEnv("pitfall")
    env.reset(seed=0, options={"frames": 50})
    *_, truncated, info = run(env, "JumpRight", "JumpRight")
    assert (truncated, info["frames"], info["whole"]) == (True, 50, False)


def test_every_id_has_a_spec_that_survives_json():
    specs = [spec for spec in gymnasium.registry.values() if spec.namespace == "oomdp"]
    copies = {spec.id: EnvSpec.from_json(spec.to_json()) for spec in specs}
    assert list(copies.values()) == specs
    assert gymnasium.make(copies["oomdp/Taxi10x10-v0"]).unwrapped.size == (10, 10)


def test_wrappers_find_the_lives_and_the_names_of_the_actions():
    env = gymnasium.make("oomdp/Pitfall-v0").unwrapped
    assert env.reset(seed=0)[1]["lives"] == env.ale.lives() == 3
    names = ["RIGHT", "LEFT", "RIGHTFIRE", "LEFTFIRE", "UP", "DOWN", "FIRE", "NOOP"]
    assert env.get_action_meanings() == names


@pytest.mark.parametrize(("game", "hertz"), [("pong", 60), ("pacman", 50), ("carnival", 60)])
def test_a_game_is_shown_at_the_rate_of_its_television(game, hertz):
    text = SMALL.format(game=game, height=len(Emulator(game).screen()))
    assert AtariEnv(parse_profile(text)).metadata["render_fps"] == hertz / 4


def play_growing(text):
    """An env that has played for long enough to grow, and its states."""
    env = AtariEnv(parse_profile(text), grow=True)
    env.reset(seed=0)
    return env, [env.step(0)[0] for _ in range(60)]


def test_new_classes_are_inside_the_space_that_the_env_began_with():
    text = SMALL.format(game="freeway", height=210)
    space = AtariEnv(parse_profile(text), grow=True).observation_space
    env, states = play_growing(text)
    assert states[-1].first("thing1") and all(state in space for state in states)
    assert env.observation_space == space


def test_growth_stops_before_the_profile_is_too_large_to_read(tmp_path):
    text = SMALL.format(game="freeway", height=210)
    env, states = play_growing(text + "#" * (MAX_BYTES - len(text) - 20))
    (tmp_path / "grown.toml").write_text(env.profile.text)
    classes = load_profile(tmp_path / "grown.toml").domain.classes
    assert states[-1].objects and {o.cls for o in states[-1].objects} <= set(classes)


def test_a_profile_of_format_1_still_waits_for_a_landing_after_it_has_grown():
    text = SMALL.format(game="freeway", height=210).replace("format = 2", "format = 1")
    profile = play_growing(text)[0].profile
    assert "format = 3" in profile.text and profile.wait_for_landing
    assert not parse_profile(f"wait_for_landing = false\n{text}").wait_for_landing


def test_a_full_temporary_folder_is_named_as_the_cause(monkeypatch):
    def full(path, content):
        raise OSError(errno.ENOSPC, "No space left on device", str(path))

    monkeypatch.setattr(Path, "write_bytes", full)
    with pytest.raises(OSError, match=r"temporary folder .*No space left.*TMPDIR") as error:
        AtariEnv("pong")
    assert error.value.filename == tempfile.gettempdir()
