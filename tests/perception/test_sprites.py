"""Sprites, terrain, meters, scrolling and new classes, on drawn frames and on the real emulator."""

from collections import Counter
from functools import cache

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from breakout_play import ball_among_bricks
from drawing import BAT, BLUE, GREEN, HERO, PROFILE, PUNCH, RED, TEXT, frame
from oomdp import InputError
from oomdp_lab import load_run, play, recorded, train
from oomdp_perception import Observer
from oomdp_perception.revision.growth import KEEP_AFTER_OBSERVATIONS
from oomdp_perception.shapes import Outline, parse_outline
from oomdp_roms import AtariEnv, discover, load_profile, parse_profile
from oomdp_roms.writing import grown
from pacman_mazes import mazes


def look(*sprites):
    return Observer(PROFILE.appearance, "hero").look([frame(*sprites)]).state


@cache
def draft(game):
    return discover(game, frames=4_000).profile


@given(st.lists(st.lists(st.booleans(), min_size=5, max_size=5), max_size=6))
def test_an_outline_survives_its_text(rows):
    outline = Outline.of(np.array([[True] * 5, *rows, [True] * 5]))
    assert parse_outline(outline.text()) == outline


@given(st.integers(1, 150), st.integers(22, 170), st.integers(22, 170))
def test_a_sprite_is_found_anywhere_whatever_shares_its_rows(x, y, other_y):
    state = look((HERO, x, y, RED), (BAT, (x + 75) % 150, other_y, GREEN))
    assert state.first("hero")[2:6] == (x, y, 5, 6)
    assert [o.cls for o in state.objects] == ["hero", "stranger"]


def test_pose_and_colour_are_attributes_of_one_class():
    hero = look((PUNCH, 41, 50, BLUE)).first("hero")
    assert (hero.get("pose"), hero.get("colour"), hero.w) == (1, "#0000FF", 7)


def test_rivals_that_turn_round_keep_their_classes():
    right, left = PUNCH, parse_outline(PUNCH).mirrored().text()
    rival = f'[classes.rival]\ncolours = ["#00FF00"]\nshapes = ["{left}"]\n'
    profile = parse_profile(TEXT.replace(f'"{HERO}", ', "") + rival)
    turned = frame((left, 81, 50, RED), (right, 41, 50, GREEN))
    state = Observer(profile.appearance, "hero").look([turned]).state
    assert [(o.cls, o.x) for o in state.objects] == [("hero", 81), ("rival", 41)]


def test_icons_and_bars_are_meters_and_not_objects():
    state = look((HERO, 11, 5, RED), (HERO, 31, 5, RED), ("#" * 33 + "*3", 10, 190, (255,) * 3))
    assert (state.objects, dict(state.meters)) == ((), {"hero": 2, "air": 33})


def test_terrain_is_kept_behind_a_sprite_and_follows_a_change():
    observer, rgb = Observer(PROFILE.appearance, "hero"), frame((HERO, 41, 152, RED))
    observer.look([frame()])
    assert observer.look([rgb]).state.terrain.colour(42, 153) == "#5A5A5A"
    rgb[150:160, 80:] = GREEN
    state = observer.look([rgb]).state
    assert state.terrain.colour(100, 153) == "#00FF00" and len(state.objects) == 1


def test_motion_is_in_the_worlds_frame():
    text = TEXT.replace("field =", 'scroll = { axis = "x", rows = [[100, 140]] }\nfield =')
    observer = Observer(parse_profile(text).appearance, "hero")
    for shift in (0, 8, 16):
        rgb = frame((HERO, 41, 50, RED), (BAT, 101 - shift, 70, GREEN))
        rgb[100:140, 40 - shift : 100 - shift] = BLUE
        state = observer.look([rgb]).state
    assert state.view == (16, 0)
    assert dict(state.velocities) == {("hero", 0): (2, 0), ("stranger", 0): (0, 0)}


def test_a_new_sprite_gets_a_class_and_the_profile_keeps_its_comments():
    observer = Observer(PROFILE.appearance, "hero", grow=True)
    for x in range(KEEP_AFTER_OBSERVATIONS + 6):
        state = observer.look([frame((HERO, 41, 50, BLUE), (BAT, 61 + x, 70, GREEN))]).state
    assert [o.cls for o in state.objects] == ["hero", "thing1"]
    later = grown(PROFILE, observer.appearance)
    assert later.appearance == observer.appearance
    assert later.appearance.classes["hero"].colours == ("#FF0000", "#0000FF")
    assert "# My own note." in later.text and "# that's me" in later.text


def test_a_pose_that_was_learned_with_a_fringe_does_not_bring_its_colour():
    observer = Observer(PROFILE.appearance, "hero", grow=True)
    for _ in range(3):
        observer.reset()
        for _ in range(KEEP_AFTER_OBSERVATIONS + 2):
            observer.look([frame((HERO, 41, 50, RED), ("#", 46, 51, GREEN))])
    hero = observer.appearance.classes["hero"]
    assert len(hero.shapes) == 3 and hero.colours == ("#FF0000",)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("field =", "feild =", "screen: unknown key 'feild'; did you mean 'field'?"),
        ("[20, 180]", "[20, 280]", "screen.field: reaches outside the screen"),
        ("start =", 'towards = "in"\nstart =', "meters.air.towards: "),
        ("[10, 190]", "[10, 290]", "meters.air.start: reaches outside"),
        ('["#FFFFFF"]', '["white"]', "meters.air.colours: 'white' is not a colour"),
        (HERO, "#/##", "classes.hero.shapes: '#/##' is not a shape; write rows"),
        (HERO, "../#.", "has an empty border"),
        ("shapes =", "gap = [1, 1]\nshapes =", "classes.hero.gap: has no use beside shapes"),
        ("field =", 'scroll = { axis = "z", rows = [[1, 9]] }\nfield =', 'write "x" or "y"'),
    ],
)
def test_a_slip_in_a_new_key_names_the_field_and_the_fix(old, new, message):
    with pytest.raises(InputError, match=r"^mine\.toml: [^\n]*$") as error:
        parse_profile(TEXT.replace(old, new, 1), "mine.toml")
    assert message in str(error.value)


def test_a_draft_finds_the_ball_among_the_bricks_as_the_shipped_profile_does():
    for profile in (draft("breakout"), load_profile("breakout")):
        found = ball_among_bricks(profile, 0, 2_500)
        assert len(found) > 100 and sum(found) >= 0.95 * len(found)


@pytest.mark.slow
def test_a_draft_finds_dots_and_pills_in_mazes_that_it_never_saw():
    for console, dots, pills in mazes():
        observer, seen = Observer(draft("ms_pacman").appearance, "player"), set()
        for _ in range(12):
            state = observer.look([console.step(0) and console.screen() for _ in range(4)]).state
            seen |= {o[2:6] for o in state.objects}
        sizes = Counter(box[2:] for box in seen)
        assert sizes[4, 7] == pills and sizes[4, 2] >= dots - 2  # she eats the first ones


def test_oxygen_is_a_meter_that_falls_under_water():
    env = AtariEnv(draft("seaquest"))
    env.reset(seed=0)
    down = list(env.profile.macros).index("Down")
    air = [env.step(down)[0].meters["bar1"] for _ in range(100)]
    full = air.index(63)
    assert air[full:] == sorted(air[full:], reverse=True) and air[-1] < 60


def test_still_things_are_objects_until_shown_to_be_scenery():
    state, _ = AtariEnv(draft("montezuma_revenge")).reset(seed=0)
    key, doors = (13, 99), [(20, 54), (136, 54)]
    for x, y in (key, *doors):
        assert any(abs(o.x - x) + abs(o.y - y) <= 3 for o in state.objects), (x, y)
    assert len(state.all("player")) == 1 and len(state.objects) < 12


@pytest.mark.slow
def test_a_run_gains_classes_and_resumes_as_if_unbroken(tmp_path):
    path = tmp_path / "few.toml"
    text = draft("demon_attack").text
    path.write_text(text[: text.index("[classes.mover1]")] + text[text.index("[classes.stra") :])
    whole = train(path, frames=12_000, out=tmp_path / "whole")
    assert len(whole.episodes) > 1 and "thing1" in load_run(whole.folder).profile.domain.classes
    assert any(t.state.first("thing1") for t in recorded(whole)) and play(whole, frames=400)
    train(path, frames=4_000 + whole.episodes[0].frames, out=tmp_path / "parts")
    train(path, frames=12_000, out=tmp_path / "parts", resume=True)
    for name in ("model.json", "profile.toml", "episodes.jsonl"):
        assert (tmp_path / "parts" / name).read_text() == (whole.folder / name).read_text()


def test_a_new_sprite_with_stripes_of_the_players_colour_is_not_the_player():
    stripes = "#####/...../#####/...../#####"
    state = look((stripes, 40, 60, RED), (stripes, 40, 61, GREEN))
    assert [o.cls for o in state.objects] == ["stranger"]


@pytest.mark.parametrize("pose", [HERO, PUNCH])
def test_a_digit_in_the_players_colour_does_not_keep_his_place_once_he_is_back(pose):
    profile = parse_profile(TEXT.replace("shapes =", "body = [5, 6]\nshapes ="))
    observer = Observer(profile.appearance, "hero")
    digit = "######/#...../######/.....#/######", 40, 22, RED
    for _ in range(2):
        observer.look([frame((HERO, 80, 140, RED))])
    assert observer.look([frame(digit)]).state.first("hero").y < 30
    for _ in range(40):
        state = observer.look([frame(digit, (pose, 80, 140, RED))]).state
    assert state.first("hero").y == 140


@pytest.mark.slow
def test_a_player_who_is_mostly_seen_half_under_water_has_his_whole_body():
    assert discover("seaquest", seed=5).profile.appearance.classes["player"].body[1] >= 10


@pytest.mark.slow
def test_the_top_of_the_player_that_shows_above_water_is_no_other_class():
    classes = discover("seaquest", seed=203).profile.appearance.classes
    assert [cls for cls, spec in classes.items() if spec.body and spec.body[0] == 16] == ["player"]
