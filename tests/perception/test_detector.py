"""The detector on the real emulator, against RAM; and the vocabulary on drawn frames."""

from collections import Counter
from functools import cache

import msgspec
import numpy as np
import pytest
from ale_py import Action
from hypothesis import given, settings
from hypothesis import strategies as st

import pitfall_play as pitfall
import pitfall_truth as truth
from oomdp.core.errors import InputError
from oomdp_perception import Appearance, Detector, palette
from oomdp_perception.masks import finder
from oomdp_roms import load_profile
from pacman_mazes import mazes

SEEDED = settings(derandomize=True, deadline=None, database=None, max_examples=25)
RED = "#C80000"


@cache
def detector():
    return Detector(pitfall.appearance())


@cache
def played():
    """(frame, RAM, detections) from short visits to screens that hold every class."""
    frames = pitfall.play(truth.make_ale(), 7, 60, truth.ROOMS[:64])
    return [(rgb, ram, detector().detect(rgb)) for _, rgb, ram in list(frames)[::3]]


def describe(screen=None, **look):
    tables = {
        "screen": {"width": 160, "height": 250, **(screen or {})},
        "classes": {"thing": {"colours": [RED], **look}},
    }
    return msgspec.convert(tables, Appearance)


def draw(*boxes):
    rgb = np.zeros((250, 160, 3), np.uint8)
    for x, y, w, h in boxes:
        rgb[y : y + h, x : x + w] = 200, 0, 0
    return rgb


def test_every_class_is_found_and_nothing_else():
    score = pitfall.Score()
    for _, ram, found in played():
        score.add(pitfall.expected(ram), pitfall.reported(found))
    assert set(score.true) == set(pitfall.appearance().classes) - {"tree"}
    assert score.right >= 0.99 * score.frames
    for cls, count in score.true.items():
        assert min(score.recall(cls), score.precision(cls)) >= 0.99, cls
        assert score.exact[cls] >= 0.95 * count, cls


def test_harrys_body_and_direction_follow_ram_in_every_pose():
    poses = set()
    for _, ram, found in played():
        lifted = ram[truth.KNEEL_OFFSET] and ram[truth.HARRY_Y] != truth.SURFACE_Y
        if pitfall.harry_is_whole(ram) and not lifted:
            (harry,) = (d for d in found if d.cls == "harry")
            assert harry.body == pitfall.harry_body(ram)
            assert harry.anchor == (harry.body[0] + 4, harry.body[1] + 20)
            assert harry.attrs == (("direction", "left" if ram[truth.HARRY_FLIP] else "right"),)
            poses.add(int(ram[truth.HARRY_POSE]))
    assert poses == set(range(9))


def test_harrys_body_follows_ram_as_he_drops_in_with_his_face_hidden():
    ale, detector, dropping = truth.make_ale(), Detector(load_profile("pitfall").appearance), []
    truth.goto_room(ale, next(r for r in truth.ROOMS if r >> 3 & 7 == 2), underground=False)
    for _ in range(600):  # into the tar pit, and back down from the trees
        ale.act(Action.RIGHT)
        ram, found = ale.getRAM(), detector.detect(ale.getScreenRGB())
        hidden = [d for d in found if d.cls == "harry" and d.partial and d.w >= 7 and d.y < 80]
        dropping += [(d.body, pitfall.harry_body(ram)) for d in hidden]
    assert dropping
    assert [body for body, _ in dropping] == [true for _, true in dropping]


def test_every_maze_shows_its_dots_pills_and_ghosts():
    pacman = Detector(load_profile("ms_pacman").appearance)
    ghosts = {f"{colour}_ghost" for colour in ("red", "orange", "cyan", "pink")}
    for console, dots, pills in mazes():
        frames = [console.screen(), *(console.step(0) and console.screen() for _ in range(200))]
        looks = [pacman.detect(frame) for frame in frames]
        found = Counter(d.cls for d in set().union(*looks))
        assert max(sum(d.cls == "dot" for d in look) for look in looks) == dots
        assert found["pill"] == pills and found.keys() == {"pacman", "dot", "pill", *ghosts}


def test_bodies_ignore_what_is_in_front_and_the_screens_edges():
    for _, ram, found in played():
        logs = {(int(ram[truth.OBJECT_X]) + 1 + dx) % 160 for dx in (0, 16, 32, 64)}
        boxes = {(cls, box) for cls, _, box, _ in pitfall.expected(ram)}
        for d in found:
            if d.cls == "log":
                assert d.body[0] in logs and d.body[1:] == (118, 6, 14)
            elif d.cls == "scorpion":
                assert d.body == (ram[truth.UNDER_X], 169, 8, 11)
            elif d.cls == "vine":
                assert d.body == (*truth.vine_tip(ram), 1, 1)
            elif d.cls not in ("harry", "tree", "treasure"):
                assert (d.cls, d.body) in boxes
        assert sum(d.cls == "tree" for d in found) == 4


@SEEDED
@given(st.lists(st.integers(0, 1000), min_size=1, max_size=6))
def test_the_answer_depends_on_the_frame_alone(indices):
    fresh = Detector(pitfall.appearance())
    for i in indices:
        rgb, _, found = played()[i]
        assert fresh.detect(np.asfortranarray(rgb)) == found


def test_older_opencv_and_tiny_caches_give_the_same_answer(monkeypatch):
    monkeypatch.setattr(palette, "_WIDE_LUT", False)
    monkeypatch.setattr(finder, "CACHE_SIZE", 1)
    other = Detector(pitfall.appearance())
    for rgb, _, found in played()[::10]:
        assert other.detect(rgb) == found


@SEEDED
@given(st.integers(0, 1000), st.integers(0, 2**32 - 1))
def test_stages_agree_with_detect_even_on_damaged_frames(index, seed):
    rng, rgb = np.random.default_rng(seed), played()[index][0].copy()
    for _ in range(seed % 8):
        x0, y0, x1, y1 = rng.integers(0, (140, 190, 140, 190))
        rgb[y0 : y0 + 20, x0 : x0 + 20] = rgb[y1 : y1 + 20, x1 : x1 + 20].copy()
    candidates = [c for stages in detector().explain(rgb).values() for c in stages.candidates]
    assert tuple(c.detection for c in candidates if c.detection) == detector().detect(rgb)
    assert all(bool(c.reason) != bool(c.detection) for c in candidates)


def test_stages_show_the_mask_the_clusters_and_the_reason():
    rgb = draw((10, 240, 3, 4), (15, 240, 3, 4), (90, 5, 1, 1))
    stages = Detector(describe(gap=[2, 0], min_size=[2, 2])).explain(rgb)["thing"]
    assert (stages.mask == rgb.any(axis=2)).all()
    assert stages.clusters == ((10, 240, 3, 4), (15, 240, 3, 4), (90, 5, 1, 1))
    joined, speck = stages.candidates
    assert joined.detection.body == (10, 240, 8, 4)
    assert speck.reason == "1x1, below min_size [2, 2]"


@SEEDED
@given(st.integers(0, 150), st.integers(0, 240), st.integers(1, 10), st.integers(1, 10))
def test_a_colour_is_all_that_a_class_needs(x, y, w, h):
    (found,) = Detector(describe(colours=[RED.lower()])).detect(draw((x, y, w, h)))
    assert found[1:5] == found.body == (x, y, w, h)


@pytest.mark.parametrize("frame", [np.zeros((84, 84), np.uint8), np.zeros((210, 160, 3))])
def test_another_kind_of_array_is_refused(frame):
    with pytest.raises(InputError, match="pass uint8 RGB"):
        detector().detect(frame)


@pytest.mark.parametrize(
    ("look", "message"),
    [
        ({"colours": ["red"]}, "colours: 'red' is not a colour"),
        ({"colours": []}, "colours: is empty"),
        ({"colors": [RED]}, "unknown field `colors`"),
        ({"rows": [9, 3]}, "rows: .* is no span"),
        ({"rows": [9, 250]}, "classes.thing.rows: reaches outside"),
        ({"columns": [0, 160]}, "classes.thing.columns: reaches outside"),
        ({"variants": [{"top": 300}]}, r"classes.thing.variants\[0\].top"),
        ({"body": [0, 4]}, "body: 0 is too small"),
        ({"body": [200, 4]}, "classes.thing.body: is larger"),
        ({"min_size": [5, 5], "max_size": [4, 9]}, "min_size: larger than max_size"),
        ({"gap": [-1, 0]}, "gap: -1 is negative"),
        ({"needs": ["#000001"]}, "needs: .* is not among colours"),
        ({"mark": RED}, "mark: .* add body and variants"),
        ({"unless": ["other"]}, "classes.thing.unless: 'other' is not an earlier class"),
        ({"line": {"pivot": [5, 5], "reach": [[0, 9]]}}, "rows: must start below"),
        ({"screen": {"columns": [8, 160]}}, "columns: reaches outside"),
    ],
)
def test_a_bad_profile_names_the_field_in_one_line(look, message):
    with pytest.raises(ValueError, match=message) as error:
        describe(**look)
    assert "\n" not in str(error.value)
