"""Drafting a profile from random play, on the real emulator."""

import re
from pathlib import Path

import numpy as np
import PIL.Image
import pytest

from oomdp_lab import load_run
from oomdp_perception import Detector
from oomdp_roms import discover, load_profile
from oomdp_roms.console import Emulator


@pytest.fixture(scope="module")
def pong():
    return discover("Pong", frames=2_400).profile


def test_the_player_is_what_answers_the_stick_and_digits_are_ignored(pong):
    console, detector = Emulator("pong"), Detector(pong.appearance)
    for frame in range(600):
        console.step(0)
        ram, found = console.ale.getRAM().astype(int), detector.detect(console.screen())
        if frame > 70 and 70 < ram[49] < 180 and 50 < ram[54] < 200:
            assert [(d.cls == pong.player, d.x) for d in sorted(found, key=lambda d: d.x)] == [
                (False, 16),
                (False, pytest.approx(ram[49] - 49, abs=2)),
                (True, 140),
            ]
    assert ram[13] > 0, "the score has changed"


def test_every_position_of_the_joystick_is_kept(pong):
    assert len({macro[0].press for macro in pong.macros.values()}) == 18
    assert "# sends the player up" in pong.text


def test_a_colour_that_was_never_seen_is_a_stranger(pong):
    console = Emulator("pong")
    for _ in range(100):
        console.step(0)
    frame = console.screen()
    frame[60:72, 50:56] = np.array([20, 40, 250])
    found = Detector(pong.appearance).detect(frame)
    assert [d[1:5] for d in found if d.cls == "stranger"] == [(50, 60, 6, 12)]


def test_ghosts_that_take_turns_to_be_drawn_are_all_found():
    console, detector = Emulator("ms_pacman"), Detector(load_profile("MsPacman").appearance)
    frames = [console.step(0) and console.screen() for _ in range(40)][-4:]
    ghosts = [
        {d.cls for d in found if "ghost" in d.cls}
        for found in (detector.detect(frames[-1]), detector.detect_latest(frames))
    ]
    assert len(ghosts[0]) < len(ghosts[1]) == 4


def test_the_command_writes_a_profile_and_a_sheet_and_overwrites_neither(oomdp):
    command = "discover", "ALE/Freeway-v5", "--frames", 1_200, "--out", "a b/mine.toml"
    found = oomdp(*command, "--json").json
    profile = load_profile(Path(found["profile"]))
    assert (profile.discovery_frames, list(profile.macros)) == (1_200, found["macros"])
    assert {"Up", "Down"} < profile.macros.keys() and found["doubts"]
    assert PIL.Image.open(found["sheet"]).height > 210
    oomdp(*command).refused("mine.toml", "exists")
    assert Path(found["profile"]).read_text() == profile.text


def test_training_with_no_profile_discovers_one_and_counts_its_frames(oomdp):
    assert (
        oomdp("train", "boxing", "--frames", 3_000, "--out", "run", "--json").json["frames"]
        == 3_000
    )
    run = load_run("run")
    assert run.profile.discovery_frames == 1_500 == sum(e.frames for e in run.episodes)
    assert re.search(
        r"^  Left.*: player moves \S+ px left", oomdp("rules", "run").out, re.MULTILINE
    )


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["pongg"], ["pongg", "pong"]),
        (["pong", "--frames", 10], ["--frames", "600"]),
        (["pong", "--frames", 10**9], ["--frames", "12,000"]),
        (["combat"], ["combat", "two players"]),
    ],
)
def test_what_cannot_be_discovered_is_refused(oomdp, arguments, words):
    oomdp("discover", *arguments, "--out", "x.toml").refused(*words)
    assert not list(Path().iterdir())


def test_a_model_is_never_run_under_another_profile(oomdp):
    text = load_profile("pong").text
    Path("mine.toml").write_text(text)
    oomdp("train", "mine.toml", "--frames", 4_100, "--out", "run")
    resume = "train", "mine.toml", "--frames", 4_200, "--out", "run", "--resume"
    Path("mine.toml").write_text(text.replace("opponent", "rival"))
    oomdp(*resume).refused("another profile")
    Path("mine.toml").write_text(f"# a comment changes nothing\n{text}")
    assert oomdp(*resume).status == 0
    Path("run/profile.toml").write_text(text.replace("NudgeUp =", "# NudgeUp ="))
    oomdp("rules", "run").refused("profile.toml", "macros")
