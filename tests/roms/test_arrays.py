"""The env of arrays, drafts, vectors, copies and the window, on the real emulator."""

import copy
import pickle
import subprocess
import sys

import gymnasium
import numpy as np
import pytest
from gymnasium import wrappers
from gymnasium.utils.env_checker import check_env

from oomdp import InputError, State
from oomdp_roms import AtariEnv, load_profile
from oomdp_roms.cartridge import roms_at_hand


def test_every_single_player_rom_has_an_id_in_ales_spelling():
    specs = [s for s in gymnasium.registry.values() if s.entry_point == "oomdp_roms:AtariEnv"]
    assert {s.kwargs["game"] for s in specs} == set(roms_at_hand())
    for spec in specs:
        assert gymnasium.spec(f"ALE/{spec.name}-v5").kwargs["game"] == spec.kwargs["game"]


@pytest.mark.filterwarnings("error")
def test_a_game_with_no_profile_is_drafted_and_passes_check_env():
    env = gymnasium.make("oomdp_roms:oomdp/Seaquest-v0", obs="array").unwrapped
    check_env(env)
    assert env.observation_space.shape == (len(env.slot_names), len(env.column_names))
    assert env.slot_names[0] == f"{env.profile.player}[0]"
    assert AtariEnv("seaquest").profile == env.profile
    with pytest.raises(InputError, match="no profile"):
        load_profile("seaquest")


def test_an_array_has_the_objects_of_the_state_and_their_velocities():
    arrays, states = AtariEnv("pitfall", obs="array"), AtariEnv("pitfall")
    for env in (arrays, states):
        env.reset(seed=0)
    for _ in range(5):
        (array, *_, info), state = arrays.step(0), states.step(0)[0]
        rows = zip(arrays.slot_names, array.tolist())
        found = sorted((name.split("[")[0], *row[1:5]) for name, row in rows if row[0])
        assert found == sorted((o.cls, *o[2:6]) for o in state.objects)
    assert array[0, 5:].tolist() == [0.5, 0]
    assert info["overflow"] == 0 and "screens" not in info


def test_the_user_sets_slots_and_sees_an_overflow():
    env = AtariEnv("pitfall", obs="array", slots={"tree": 1})
    array, info = env.reset(seed=0)
    assert env.slot_counts["tree"] == array[env.slot_names.index("tree[0]"), 0] == 1
    assert (info["overflow"], info["overflow_classes"]) == (3, ("tree",))


def test_default_slots_hold_every_dot_and_a_row_of_bricks_in_pieces():
    array, info = AtariEnv("ms_pacman", obs="array").reset(seed=0)
    assert info["overflow"] == 0 and 140 < array[:, 0].sum() < len(array) < 300
    assert AtariEnv("breakout", obs="array").slot_counts["red_brick"] >= 9


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"obs": "arrays"}, "did you mean 'array'"),
        ({"obs": None}, "array, state"),
        ({"render_mode": "ansi"}, "human, rgb_array"),
        ({"slots": 3}, 'obs="array"'),
        ({"obs": "array", "slots": {"logs": 3}}, "did you mean 'log'"),
        ({"obs": "array", "slots": 0}, "at least 1"),
        ({"obs": "array", "slots": [1]}, "dict"),
        *(({"obs": "array", "slots": {"log": n}}, "0 to 10,000") for n in (-1, 1.5, True, 10**9)),
    ],
)
def test_a_bad_argument_gets_one_line(options, words):
    with pytest.raises(InputError, match=words) as caught:
        AtariEnv("pitfall", **options)
    assert "\n" not in str(caught.value)


def test_arrays_are_stacked_and_flattened():
    inner = gymnasium.make("oomdp/Pitfall-v0", obs="array")
    env = wrappers.FlattenObservation(wrappers.FrameStackObservation(inner, 2))
    first, second = env.reset(seed=0)[0], env.step(0)[0]
    assert second in env.observation_space and not np.array_equal(first, second)
    assert np.array_equal(np.split(first, 2)[1], np.split(second, 2)[0])


def test_states_are_stacked():
    env = wrappers.FrameStackObservation(AtariEnv("pitfall"), 2)
    first, second = env.reset(seed=0)[0], env.step(0)[0]
    assert first[1] == second[0] != second[1]


@pytest.mark.parametrize("obs", ["state", "array"])
def test_the_default_async_vector_plays_as_single_envs_do(obs):
    envs = gymnasium.make_vec("oomdp/Pitfall-v0", 2, vectorization_mode="async", obs=obs)
    envs.reset(seed=0, options={"frames": 40})
    # The macros differ in length, and the second env is reset while the first goes on.
    steps = [envs.step([0, 2]) for _ in range(3)]
    envs.close()
    assert steps[-1][-1]["frames"].tolist() == [12, 0]
    env = AtariEnv("pitfall", obs=obs)
    env.reset(seed=1)
    expected, found = env.step(2)[0], steps[0][0][1]
    assert found == expected if isinstance(expected, State) else np.array_equal(found, expected)


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
def test_a_copy_is_a_new_env_with_the_same_settings(clone):
    env = gymnasium.make("oomdp/Pong-v0", obs="array", slots=2, sticky=0.5, noops=9, difficulty=1)
    plays = []
    for one in (env, clone(env)):
        one.reset(seed=3)
        plays.append([one.step(i % 3)[0] for i in range(30)])
    assert np.array_equal(*plays)


def test_the_window_shows_play(monkeypatch):
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    import pygame

    env = gymnasium.make("oomdp/Pitfall-v0", render_mode="human")
    env.reset(seed=0)
    before = pygame.surfarray.array3d(pygame.display.get_surface())
    env.step(0)
    assert (pygame.surfarray.array3d(pygame.display.get_surface()) != before).any()
    assert env.render() is None
    env.close()
    assert not pygame.display.get_init()


def test_a_process_that_has_opened_a_window_still_stops_at_sigterm(monkeypatch):
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    monkeypatch.delenv("SDL_NO_SIGNAL_HANDLERS", raising=False)
    program = "import signal, oomdp_roms.window as w; w.Window(60); signal.raise_signal(15)"
    assert subprocess.run([sys.executable, "-c", program]).returncode == -15


def test_with_no_display_the_first_step_says_so(monkeypatch):
    monkeypatch.setenv("SDL_VIDEODRIVER", "none")
    env = AtariEnv("pitfall", render_mode="human")
    env.reset(seed=0)
    with pytest.raises(InputError, match='"human" needs a display'):
        env.step(0)
