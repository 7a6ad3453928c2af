"""Flipped and shifted screenshots are refused for what they are, and genuine ones are read."""

import re
from functools import cache
from pathlib import Path

import numpy as np
import pytest

from oomdp import InputError
from oomdp_perception import Detector, read_frame
from oomdp_roms import load_profile, parse_profile
from oomdp_roms.console import Emulator
from oomdp_roms.discovery import discover
from pacman_mazes import mazes, next_level
from screenshots import jpeg, misplaced, play_frames, refusal, scaled, shifted, verdict

GAMES = ("freeway", "pong", "breakout", "ms_pacman", "pitfall")


@cache
def frames(game):
    return play_frames(game, 100, 6, span=600)


def check_placement(genuine, looks):
    for frame in genuine:
        assert np.array_equal(read_frame(frame, looks), frame)
    for _, image, word in misplaced(genuine[-1], np.random.default_rng(0)):
        assert word in refusal(image, looks)


@pytest.mark.parametrize("game", GAMES)
def test_shipped_profiles_tell_misplaced_frames_from_genuine_ones(game):
    looks, frame = load_profile(game).appearance, frames(game)[-1]
    check_placement(frames(game), looks)
    assert verdict(jpeg(2, 2, 90)(frame), frame, Detector(looks)) == "exact"
    assert "mirrored" in refusal(jpeg(2, 2, 90)(frame[:, ::-1]), looks)
    assert "is shifted" in refusal(np.roll(scaled(frame, 2, 2), 1, axis=1), looks)


def test_the_fruit_below_the_second_maze_spoils_no_screenshot(caplog):
    appearance, console = load_profile("ms_pacman").appearance, next(mazes()).console
    next_level(console)
    for _fruit in ("orange", "pretzel"):
        next_level(console)
        frame = console.screen()
        assert np.array_equal(read_frame(frame, appearance), frame)
        assert verdict(jpeg(2, 2, 90)(frame), frame, Detector(appearance)) == "exact"
    assert not caplog.records


def test_misplaced_frames_are_told_from_genuine_ones_in_every_maze():
    for maze in mazes():
        check_placement([maze.console.screen()], load_profile("ms_pacman").appearance)


def test_a_fresh_draft_does_too():
    check_placement(frames("pong"), discover("pong", frames=1200, seed=100).profile.appearance)


def test_a_shift_that_lines_up_the_strokes_of_the_score_is_refused():
    for frame in frames("pong"):
        for up in (8, 16):
            image = shifted(frame, -up, 0, "edge")
            assert "shifted" in refusal(image, load_profile("pong").appearance)


def test_the_command_finds_the_edges_that_a_profile_lacks(oomdp):
    text = re.sub(r"(?ms)^edges = .*?^\]\n", "", load_profile("pong").text)
    assert parse_profile(text).appearance.screen.edges is None
    Path("old.toml").write_text(text)
    np.save("good.npy", frames("pong")[0])
    np.save("bad.npy", frames("pong")[0][::-1])
    printed = oomdp("detect", "old.toml", "good.npy", "bad.npy")
    assert (printed.status, printed.out) == (2, oomdp("detect", "pong", "good.npy").out)
    assert "bad.npy is flipped upside down" in printed.err


@pytest.mark.parametrize(
    ("edge", "cause"),
    [
        ('between = ["#000000"]', "between: an edge lies between two"),
        ('between = ["#000000", "red"]', "between: 'red' is not a colour"),
        ('between = ["#000000", "#FFFFFF"], rows = [210]', "rows: reaches outside"),
        ('between = ["#000000", "#FFFFFF"], columns = 3', "columns: has the wrong form"),
    ],
)
def test_a_bad_edge_is_named(edge, cause):
    text = load_profile("pong").text.replace("edges = [", f"edges = [{{ {edge} }},")
    with pytest.raises(InputError, match=re.escape(f"screen.edges[0].{cause}")):
        parse_profile(text)


def test_a_frame_in_the_colours_of_a_reset_gets_that_reason():
    console = Emulator("pong")
    console.reset(0)
    assert "after a reset" in refusal(console.screen(), load_profile("pong").appearance)


def test_a_refusal_does_not_advise_the_format_that_was_given():
    looks, frame = load_profile("freeway").appearance, frames("freeway")[0]
    blurred = jpeg(2, 2, 20)(frame)
    fix = refusal(jpeg(2, 2, 95)(np.array(blurred)[::2, ::2]), looks).partition("; ")[2]
    assert "PNG" in fix and "quality" not in fix
    fix = refusal(np.array(blurred), looks).partition("; ")[2]
    assert "lossy" in fix and "PNG" not in fix


def test_a_folder_is_read_in_natural_order_past_another_games_frame(oomdp):
    Path("shots").mkdir()
    Path("shots/notes.txt").write_text("not an image")
    for name, game in (("10.png", "pong"), ("2.PNG", "pong"), ("3.png", "pitfall")):
        scaled(frames(game)[0], 1, 1).save(f"shots/{name}")
    printed = oomdp("detect", "pong", "shots")
    assert re.findall(r"(\w+\.\w+):", printed.out) == ["2.PNG", "10.png"]
    assert (printed.status, printed.err.count("\n")) == (2, 1)
    assert "3.png is not a frame of this game" in printed.err


def test_each_frame_of_a_stack_is_read(oomdp):
    first, second = frames("pong")[:2]
    np.save("a.npy", np.stack([first, first * 0, second]).transpose(0, 3, 1, 2) / np.float32(255))
    np.save("b.npy", second[None])
    printed = oomdp("detect", "pong", "a.npy", "--overlay", "boxes")
    assert printed.out.partition("a.npy[2]")[2] == oomdp("detect", "pong", "b.npy").out[5:]
    assert printed.status == 2 and "a.npy[1] is blank" in printed.err
    assert {path.name for path in Path("boxes").iterdir()} == {"a-0.boxes.png", "a-2.boxes.png"}


def claiming(shape):
    def make(path):
        with path.open("wb") as file:
            header = {"descr": "|u1", "fortran_order": False, "shape": shape}
            np.lib.format.write_array_header_1_0(file, header)

    return make


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda path: np.save(path, {"frame": 1}), "pickled"),
        (lambda path: path.write_text("hello"), "damaged"),
        (claiming((10**6, 10**6, 3)), "cut short"),
        (claiming((10**30, 3)), "damaged"),
        (lambda path: np.save(path, np.zeros((10_001, 1, 1, 3), np.uint8)), "10,001 frames"),
        (lambda path: np.save(path, np.zeros((0, 210, 160, 3))), "has shape"),
        (lambda path: np.save(path, np.full((210, 160, 3), -1.0)), "0 to 255"),
    ],
)
def test_an_array_that_is_no_frame_gets_its_cause(oomdp, make, cause):
    make(Path("a.npy"))
    oomdp("detect", "pong", "a.npy").refused("a.npy", cause, "; ")
