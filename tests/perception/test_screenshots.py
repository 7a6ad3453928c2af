"""Frames as people save them give the clean frame's objects, or a cause."""

import json
import struct
import zlib
from pathlib import Path

import cv2
import numpy as np
import PIL.Image
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import pitfall_play as pitfall
import pitfall_truth as truth
import screenshots
from oomdp import InputError
from oomdp_perception import Detector, read_frame
from oomdp_roms import load_profile, parse_profile
from oomdp_roms.cartridge import roms_at_hand
from places import FIXTURES
from screenshots import jpeg, scaled, verdict

LOOKS = pitfall.appearance()
DETECTOR = Detector(LOOKS)
FIRST = truth.make_ale().getScreenRGB()
PLAIN = FIXTURES / "run-format-1/profile.toml"  # has no background


@pytest.fixture(scope="module")
def frames():
    play = pitfall.play(truth.make_ale(), 5, 10, truth.ROOMS[:12])
    return list({visit: rgb for visit, rgb, _ in play}.values())


@settings(max_examples=20)
@given(st.integers(0, 11), st.integers(1, 4), st.integers(1, 4), st.sampled_from(["RGBA", "P"]))
def test_a_lossless_image_gives_the_very_frame(frames, i, across, down, mode):
    image = scaled(frames[i], across, down)
    image = image.quantize() if mode == "P" else image.convert(mode)
    assert np.array_equal(read_frame(screenshots.saved(image, "PNG"), LOOKS), frames[i])


@pytest.mark.parametrize(("i", "way"), list(enumerate(screenshots.PROMISED)))
def test_a_promised_form_gives_the_objects(frames, i, way):
    assert verdict(screenshots.PROMISED[way](frames[i]), frames[i], DETECTOR) == "exact"


@pytest.mark.parametrize(("i", "way"), list(enumerate(screenshots.WORSE)))
def test_a_worse_form_is_right_or_refused(frames, i, way):
    assert verdict(screenshots.WORSE[way](frames[i]), frames[i], DETECTOR) != "wrong"


def test_arrays_as_other_libraries_give_them():
    rgba = np.array(scaled(FIRST, 2, 1).convert("RGBA"))
    planes = FIRST.transpose(2, 0, 1)
    for array in (
        planes,
        planes[None] / 255,
        FIRST[None],
        FIRST,
        rgba,
        rgba / np.float32(255),
        FIRST.astype(int),
        FIRST + 3,
    ):
        assert np.array_equal(read_frame(array, LOOKS), FIRST)
    for array, cause in (
        (FIRST[0, 0], "has shape"),
        (FIRST.swapaxes(0, 1), "on its side"),
        (np.stack([FIRST, FIRST]), "one frame"),
        (FIRST * np.nan, "not within 0 to 255"),
        (FIRST.tolist(), "is a list"),
    ):
        with pytest.raises(InputError, match=f"^the image .*{cause}"):
            read_frame(array, LOOKS)


def test_the_command_lists_objects_and_draws_them(oomdp):
    scaled(FIRST, 2, 1).save("a.bmp")
    scaled(FIRST, 2, 2).save("a.jpg", quality=90)
    printed = oomdp("detect", "pitfall", "a.bmp", "a.jpg", "--json", "--overlay", "boxes")
    bmp, jpg = map(json.loads, printed.out.splitlines())
    assert (printed.status, printed.err, jpg["image"]) == (0, "", "a.jpg")
    assert bmp["objects"] == jpg["objects"]
    boxes = {o["class"]: (o["x"], o["y"], o["w"], o["h"]) for o in jpg["objects"]}
    assert set(boxes) == {"harry", "log", "wall", "ladder", "hole", "tree"}
    assert boxes["ladder"] == (78, 136, 4, 42)
    first, second = (np.array(PIL.Image.open(path)) for path in Path("boxes").iterdir())
    assert np.array_equal(first, second) and first.any()


def png(array):
    return lambda path: PIL.Image.fromarray(array).save(path)


def cut_short(path):
    png(FIRST)(path)
    path.write_bytes(path.read_bytes()[:500])


def claiming(side):
    """A header with next to no pixels behind it: decoding would call it cut short."""

    def make(path):
        png(FIRST)(path)
        data = path.read_bytes()
        header = b"IHDR" + struct.pack(">II", side, side) + data[24:29]
        path.write_bytes(data[:12] + header + struct.pack(">I", zlib.crc32(header)) + data[33:])

    return make


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda path: None, "does not exist"),
        (Path.mkdir, "folder with no images"),
        (Path.touch, "empty"),
        (lambda path: path.write_text("hello"), "not an image"),
        (cut_short, "cut short"),
        (claiming(10_000), "16 million pixels"),
        (claiming(100_000), "16 million pixels"),
        (png(FIRST[..., 1]), "grey"),
        (png(cv2.resize(FIRST[..., 1], (84, 84))), "84x84 and grey"),
        (png(FIRST[10:]), "cropped"),
        (png(np.array(scaled(FIRST, 3, 3))[60:480, :320]), "crop"),
        (png(np.roll(FIRST, 1, axis=0)), "shifted"),
        (png(FIRST[::-1]), "flipped"),
        (png(FIRST * 0), "blank"),
        (png(FIRST[..., ::-1]), "BGR"),
        (lambda path: scaled(FIRST[..., ::-1], 2, 2).save(path, "JPEG", quality=90), "BGR"),
        (lambda path: scaled(FIRST, 2, 2).save(path, "JPEG", quality=20), "quality 90"),
    ],
)
def test_what_cannot_be_a_frame_gets_its_cause(oomdp, make, cause):
    make(Path("shot.png"))
    oomdp("detect", "pitfall", "shot.png").refused("shot.png", cause, "; ")


@pytest.mark.parametrize("game", ["pong", "montezuma_revenge", "beam_rider", "air_raid"])
def test_another_game_is_refused(game):
    *_, frame = screenshots.game_frames(roms_at_hand()[game], np.random.default_rng(0))
    with pytest.raises(InputError, match="another game"):
        read_frame(frame, LOOKS)


def test_a_profile_without_a_background_takes_lossless_images():
    looks = load_profile(PLAIN).appearance
    assert np.array_equal(read_frame(scaled(FIRST, 2, 3), looks), FIRST)
    for image, cause in (
        (FIRST[..., ::-1], "BGR"),
        (jpeg(2, 2, 95)(FIRST), r"screen\.background"),
        (jpeg(1, 1, 95)(FIRST), r"screen\.background"),
    ):
        with pytest.raises(InputError, match=cause):
            read_frame(image, looks)


def test_a_colour_that_the_profile_lacks_is_named(caplog):
    text = load_profile("pitfall").text.replace('"#5CBA5C", ', "")
    assert np.array_equal(read_frame(FIRST, parse_profile(text).appearance), FIRST)
    assert "has #5CBA5C, which the profile does not list" in caplog.text


def test_the_detector_itself_refuses_bgr_and_paths(frames):
    for frame in frames:
        with pytest.raises(InputError, match="BGR"):
            DETECTOR.detect(frame[..., ::-1])
    with pytest.raises(InputError, match="read_frame"):
        DETECTOR.detect("shot.png")
    # An env must be able to run through blank frames and strange palettes.
    assert DETECTOR.detect(FIRST // 2 + 9) == ()
