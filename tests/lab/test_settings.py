"""No setting is dropped in silence, and the same seed gives the same run."""

from pathlib import Path

import msgspec
import numpy as np
import pytest

from oomdp_lab import load_run, play, recorded, train
from oomdp_lab.recipes import open_env
from oomdp_roms import AtariEnv, load_profile
from oomdp_roms.console import Emulator

PONG = load_profile("pong").text
SHORT = ("train", "pitfall", "--frames", 200, "--out", "run")


def last_frame(console, seed):
    console.reset(seed)
    for frame in range(300):
        console.step(frame // 16 % 6)
    return console.screen()


@pytest.mark.parametrize("sticky", [0, 0.25])
def test_a_seeded_reset_forgets_the_last_episode(sticky):
    console = Emulator("assault", sticky=sticky)
    first = last_frame(console, 1)
    assert not np.array_equal(last_frame(console, None), first), "this ROM does remember"
    assert np.array_equal(last_frame(console, 1), first)


@pytest.mark.filterwarnings("error")
def test_an_id_of_ales_keeps_its_switches_and_its_limit():
    env = AtariEnv("freeway", env="foreign_envs:Mode3-v0")
    frame = last_frame(env.console, 0)
    assert np.array_equal(frame, last_frame(Emulator("freeway", mode=3, difficulty=1), 0))
    assert not np.array_equal(frame, last_frame(Emulator("freeway"), 0))
    env.reset(seed=0)
    assert [env.step(0)[2:4] for _ in range(3)] == [(False, False)] * 2 + [(False, True)]


def test_a_run_records_the_switches_of_an_id(oomdp):
    oomdp("train", "freeway", "--env", "foreign_envs:Mode3-v0", "--frames", 4_010, "--out", "run")
    assert (load_run("run").settings.mode, load_run("run").settings.difficulty) == (3, 1)


@pytest.mark.parametrize(
    ("game", "options", "sticky"),
    [
        ("ALE/Pitfall-v5", {}, 0.25),
        ("ALE/Pitfall-v5", {"sticky": 0.0}, 0),
        ("PitfallNoFrameskip-v4", {}, 0),
        ("pitfall", {"env": "ALE/Pitfall-v5"}, 0.25),
        ("pitfall", {"env": "ALE/Pitfall-v5", "sticky": 0.5}, 0.5),
    ],
)
def test_an_id_means_its_own_sticky_actions_unless_others_are_given(
    game, options, sticky, tmp_path
):
    run = train(game, task="first-screen", frames=8, out=tmp_path, **options)
    assert run.settings.sticky == sticky
    assert AtariEnv(game, **options).console.ale.getFloat("repeat_action_probability") == sticky


def test_an_env_that_truncates_is_not_taken_to_end(tmp_path):
    run = train("pitfall", env="foreign_envs:Truncates-v0", frames=100, noops=0, out=tmp_path)
    assert [e.frames for e in run.episodes] == [50, 50]
    assert sum(t.truncated for t in recorded(run)) == 2 and not any(t.ended for t in recorded(run))


def test_an_env_that_skips_frames_is_refused(oomdp):
    oomdp(*SHORT, "--env", "foreign_envs:Skips-v0").refused("4 frames a step")
    assert not Path("run").exists()


def test_an_env_that_prints_or_fails_to_close_spoils_nothing(oomdp):
    for command in (SHORT, ("play", "run")):
        printed = oomdp(*command, "--env", "foreign_envs:Untidy-v0", "--json")
        assert printed.json["frames"] and "chatter" in printed.err and "close()" in printed.err


@pytest.mark.parametrize(
    ("key", "old", "new", "plays"),
    [
        ("tick", "tick = 4", "tick = 2", False),
        ("game", 'game = "pong"', 'game = "breakout"', False),
        ("player", 'player = "paddle"', 'player = "opponent"', False),
        (
            "macros",
            'Down = [{ press = "left", frames = 4',
            'Down = [{ press = "up", frames = 4',
            False,
        ),
        ("rooms", "rooms = false", "rooms = true", False),
        ("frame_limit", "tick = 4", "tick = 4\nframe_limit = 40", True),
    ],
)
def test_an_edit_that_the_run_depends_on_is_refused_by_name(oomdp, key, old, new, plays):
    train("pong", task="score", frames=4_010, out="run")
    Path("mine.toml").write_text(PONG.replace(old, new))
    resume = "--frames", 4_020, "--out", "run", "--resume"
    oomdp("train", "mine.toml", *resume).refused(key)
    Path("mine.toml").replace("run/profile.toml")
    oomdp("train", "pong", *resume).refused(key)
    if plays:
        assert oomdp("play", "run", "--json").json["frames"] == 40
    else:
        oomdp("play", "run").refused(key)


def test_training_stops_if_the_player_is_never_seen(oomdp):
    Path("typo.toml").write_text(PONG.replace('colours = ["#5CBA5C"]', 'colours = ["#5CAB5C"]'))
    printed = oomdp("train", "typo.toml", "--frames", 10_000, "--out", "run")
    assert printed.status == 2 and "paddle, is never seen in 2,400 frames" in printed.err
    assert not Path("run").exists()


def test_an_episode_that_the_budget_cuts_off_is_no_best_return(oomdp):
    assert "No episode was played to its end" in oomdp(*SHORT).out
    assert [episode.cut for episode in load_run("run").episodes] == [True]


def test_options_that_cannot_apply_are_refused(oomdp):
    oomdp("train", "taxi", "--noops", 3).refused("--noops")
    oomdp("experiment", "taxi", "--ray", "auto", "--jobs", 2).refused("--jobs")


def test_a_run_is_played_in_its_own_mode_unless_another_is_given(oomdp):
    run = train("freeway", frames=4_010, mode=3, difficulty=1, out="run")
    assert (load_run("run").settings.mode, load_run("run").settings.difficulty) == (3, 1)

    def last_screen(**switches):
        seen = []
        (episode,) = play(run, frames=100, onlookers=[seen.append], **switches)
        assert (episode.frames, episode.cut) == (100, True)
        return seen[-1].info["screens"][-1].tobytes()

    assert last_screen() == last_screen(mode=3) != last_screen(mode=0)
    oomdp("train", "freeway", "--out", "run", "--resume", "--mode", 2).refused("mode 3, not 2")


def test_a_switch_that_the_game_lacks_gets_the_list_of_those_it_has(oomdp):
    oomdp("train", "freeway", "--mode", 8).refused("0, 1, 2, 3, 4, 5, 6, 7")
    oomdp("discover", "boxing", "--difficulty", -1, "--out", "x.toml").refused("0, 1, 2, 3")
    oomdp("play", "pitfall", "--mode", 1).refused("no mode 1", "choose from: 0")
    oomdp("train", "taxi", "--mode", 0).refused("--mode")
    assert not list(Path().iterdir())


def test_play_check_and_why_take_the_runs_sticky_actions_and_idle_starts(oomdp, monkeypatch):
    train("freeway", frames=4_010, sticky=0.25, noops=7, out="run")
    opened = []

    def note_and_open(game, task, noops, console):
        opened.append((console.sticky, noops))
        return open_env(game, task, noops, console)

    monkeypatch.setattr("oomdp_lab.runs.playing.open_env", note_and_open)
    for command, limit in (("play", "--frames"), ("check", "--frames"), ("why", "--frame")):
        opened.clear()
        assert oomdp(command, "run", limit, 20).status == 0
        assert oomdp(command, "run", limit, 20, "--sticky", 0, "--noops", 0).status == 0
        assert opened == [(0.25, 7), (0, 0)]


def test_the_episodes_of_play_differ_by_default():
    episodes = play("pitfall", episodes=3, frames=1_500)
    assert len({episode.timeline for episode in episodes}) == 3


def test_a_run_is_never_played_in_another_env_in_silence(oomdp):
    own = "--env", "foreign_envs:Truncates-v0"
    oomdp(*SHORT, *own)
    oomdp("play", "run").refused(" ".join(own), "again")
    assert oomdp("play", "run", *own, "--json").json["frames"] == 50
    run = load_run("run")
    run.settings = msgspec.structs.replace(run.settings, env="Truncates-v0")
    assert play(run)[0].frames == 50
