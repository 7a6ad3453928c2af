"""Profiles as people type them."""

import json
import tomllib
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import pitfall_truth as truth
from oomdp import InputError
from oomdp_perception import Detector, Tracker
from oomdp_perception.screenshots.images import write_image
from oomdp_roms import load_profile, parse_profile
from oomdp_roms.macros import frame_by_frame

PITFALL = load_profile("pitfall")
FRAME = truth.make_ale().getScreenRGB()


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("tick =", "tik =", "unknown key 'tik'; did you mean 'tick'?"),
        ("tick =", "wrap =", "unknown key 'wrap'; choose from: classes,"),
        ("[macros]", "[macro]", "did you mean 'macros'?"),
        ("width =", "widht =", "screen: unknown key 'widht'; did you mean 'width'?"),
        ("{ colour =", "{ color =", "screen.background[0]: unknown key 'color'; did you mean"),
        ("colours =", "colors =", "classes.harry: unknown key 'colors'; did you mean 'colours'?"),
        ("heavier =", "heavyer =", "harry.variants[0]: unknown key 'heavyer'; did you mean"),
        ("pivot =", "pivto =", "classes.vine.line: unknown key 'pivto'; did you mean 'pivot'?"),
        ("press =", "pres =", "macros.StickRight[0]: unknown key 'pres'; did you mean 'press'?"),
        ('player = "harry"', "", "player: is missing; add it, as text in quotes"),
        ('"harry"', '"Harry"', "unknown player 'Harry'; did you mean 'harry'?"),
        ("format = 1", "format = 0", "write format = 3"),
        ("format = 1", "format = 4", "upgrade"),
        ('["#69690F"]', '["69690F"]', "classes.log.colours: '69690F' is not a colour; write \"#"),
        ('["#69690F"]', '"#69690F"', "classes.log.colours: has the wrong form; write a list"),
        ('["#69690F"]', "[[105, 105, 15]]", "log.colours[0]: has the wrong form; write text"),
        ('mark = "#E46F6F"', "mark = #E46F6F", "'mark = #E46F6F'; write key = value, with text"),
        ("rows = [118, 132]", "rows = [132, 118]", "classes.log.rows: [132, 118] is no span;"),
        ("rows = [118, 132]", "rows = [118, 210]", "log.rows: reaches outside the screen; stay"),
        ("rows = [118, 132]", "rows = [118]", "log.rows: has the wrong form; write a list of 2"),
        ("rows = [0, 32]", "rows = [0, 320]", "screen.background[1].rows: reaches outside"),
        ("rows = [110, 124]", "rows = [10, 24]", "harry.variants[2].rows: lie outside the class"),
        ("width = 160", "width = 16000000000", "screen.width: is 16000000000; use"),
        ("pivot = [78, 33]", "pivot = [78, -99999999999]", "vine.line.pivot: is outside"),
        ("offset = [-3, -1]", "offset = [-300, -1]", "variants[0].offset: is larger than"),
        ("tick = 4", 'tick = "4"', "tick: has the wrong form; write a whole number"),
        ("tick = 4", "tick = 3", "StickRight lasts 4 frames; use a multiple of tick, which is 3"),
        ("wrap = true", "wrap = 1", "screen.wrap: has the wrong form; write true or false"),
        ('heavier = "left"', 'heavier = "up"', 'write "left" or "right"'),
        ("open = false", "x = false", "crocodile.variants[0].attrs: every object has 'x'"),
        ("{ direction =", "{ directon =", "harry.variants[0].attrs: lacks 'direction'; give"),
        ("right+fire", "right+fier", "JumpRight[0].press: unknown button 'fier'; did you mean"),
        ("right+fire", "right+left", "JumpRight[0].press: a joystick cannot press"),
        ("frames = 4", "frames = 4000000000", "StickRight[0].frames: is 4000000000; use 1 to"),
        ("tick = 4", "tick = 4\ntick = 8", "'tick = 8'; it is given twice"),
        ("[classes.fire]", "[classes.log]", "'[classes.log]'; it is given twice"),
        pytest.param("tick = 4", "tick = " + "[" * 5000, "nested too deeply", id="nested"),
    ],
)
def test_a_slip_names_the_file_the_field_and_the_fix(old, new, message):
    with pytest.raises(InputError, match=r"^mine\.toml: [^\n]*$") as error:
        parse_profile(PITFALL.text.replace(old, new, 1), "mine.toml")
    assert message in str(error.value)


def test_bom_crlf_and_letter_case_make_no_difference(oomdp):
    text = PITFALL.text.replace("#E46F6F", "#e46f6F", 1).replace("right+fire", "Fire + RIGHT")
    text = "\ufeff" + text.replace("#6E9C42", "#6e9c42").replace("\n", "\r\n")
    Path("mine.toml").write_bytes(text.encode())
    write_image(Path("a.png"), FRAME)
    mine, shipped = (oomdp("detect", game, "a.png", "--json") for game in ("mine.toml", "pitfall"))
    assert mine.json == shipped.json
    jumps = (profile.macros["JumpRight"] for profile in (parse_profile(text), PITFALL))
    assert len(set(map(frame_by_frame, jumps))) == 1


def test_a_file_that_is_no_profile(oomdp):
    for data, cause in (
        (PITFALL.text.encode("utf-16"), "UTF-8"),
        (b"", "format: is missing"),
        (b"#" * 2_000_000, "1 MiB"),
    ):
        Path("mine.toml").write_bytes(data)
        oomdp("detect", "mine.toml", "a.png").refused("mine.toml", cause)


def places(value, path=()):
    if isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield (*path, key)
            yield from places(item, (*path, key))


def toml(value):
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key} = {toml(item)}" for key, item in value.items()) + "}"
    return f"[{', '.join(map(toml, value))}]" if isinstance(value, list) else json.dumps(value)


PLACES = list(places(tomllib.loads(PITFALL.text)))
VALUES = [None, 0, 1, -1, 209, 10**12, -(10**30), 1.5, True, "", "a\nb", [], [0, 0], [[]], {}]


def survives(path, value):
    """With one value replaced or (by None) removed, a profile is refused well or it works."""
    table = data = tomllib.loads(PITFALL.text)
    for key in path[:-1]:
        table = table[key]
    table[path[-1]] = value
    if value is None:
        del table[path[-1]]
    try:
        profile = parse_profile("\n".join(f"{k} = {toml(v)}" for k, v in data.items()), "mine")
    except InputError as error:
        assert str(error).startswith("mine: ") and "; " in str(error) and "\n" not in str(error)
        return
    screen = profile.appearance.screen
    found = Detector(profile.appearance).detect(np.resize(FRAME, (screen.height, screen.width, 3)))
    Tracker(profile.appearance, profile.player).update(found, profile.tick)
    assert profile.domain.classes == tuple(data["classes"])


@settings(max_examples=80)
@given(st.sampled_from(PLACES), st.sampled_from(VALUES))
def test_no_value_gets_past_the_checks_to_fail_later(path, value):
    survives(path, value)
