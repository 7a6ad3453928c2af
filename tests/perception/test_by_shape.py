"""Objects that touch, flash, jump or change, in a profile with `by_shape`, on drawn frames."""

from itertools import cycle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from drawing import BAT, BLUE, GREEN, HERO, RED, TEXT, frame
from oomdp_perception import Observer
from oomdp_perception.revision.growth import KEEP_AFTER_OBSERVATIONS
from oomdp_perception.revision.lineage import is_revision
from oomdp_perception.revision.splitting import SPLIT_AFTER_OBSERVATIONS
from oomdp_roms import parse_profile
from oomdp_roms.writing import grown

BY_SHAPE = TEXT.replace("field =", "by_shape = true\nfield =")
CROSS, DASHES, BALL = "..##../..##../######*2/..##..*2", "#####..../....#####", "###*3"


def profile(**classes):
    """Each class is its colour, its shapes and any further keys."""
    tables = (
        f'[classes.{cls}]\ncolours = ["#{bytes(rgb).hex().upper()}"]\nshapes = {shapes}\n{keys}\n'
        for cls, (rgb, shapes, keys) in classes.items()
    )
    return parse_profile(BY_SHAPE + "".join(tables))


def watch(game, frames, grow=False):
    observer = Observer(game.appearance, "hero", grow=grow)
    return [observer.look([rgb]).state for rgb in frames], observer.appearance


def places(state):
    return {(o.cls, o.x, o.y) for o in state.objects}


@given(st.sampled_from([RED, GREEN]), st.sampled_from([-7, -6, 4, 5]), st.integers(-2, 4))
def test_the_player_and_what_it_touches_are_both_seen_even_in_one_colour(colour, dx, dy):
    game = profile(bat=(colour, [BAT], ""))
    [state], _ = watch(game, [frame((HERO, 41, 50, RED), (BAT, 41 + dx, 50 + dy, colour))])
    assert places(state) == {("hero", 41, 50), ("bat", 41 + dx, 50 + dy)}


def test_the_player_is_kept_as_it_crosses_a_long_line_of_its_colour():
    frames = [frame((HERO, x, 50, RED)) for x in range(61, 80)]
    for rgb in frames:
        rgb[25:140, 70] = RED
    states, _ = watch(profile(), frames)
    assert [places(state) for state in states] == [{("hero", x, 50)} for x in range(61, 80)]


def test_a_new_sprite_of_a_class_colour_and_size_gets_a_class_of_its_own():
    frames = [frame((CROSS, 41, 50, BLUE), (DASHES, 61 + x, 90, BLUE)) for x in range(20)]
    states, _ = watch(profile(diver=(BLUE, [CROSS], "")), frames, grow=True)
    assert [o.cls for o in states[0].objects] == ["diver", "stranger"]
    assert [o.cls for o in states[-1].objects] == ["diver", "thing1"]


def test_a_still_thing_keeps_its_class_when_damaged_and_a_moving_one_never_gets_it():
    game, damaged = profile(shield=(BLUE, [CROSS], "still = true")), CROSS.replace("*2", "", 1)
    frames = [frame((CROSS, 41, 50, BLUE))]
    frames += [frame((damaged, 41, 50, BLUE), (damaged, 81 + x, 90, BLUE)) for x in range(3)]
    states, _ = watch(game, frames)
    assert places(states[-1]) == {("shield", 41, 50), ("stranger", 83, 90)}


def test_flashing_colours_make_one_class():
    colours = cycle([(200, 40 * n, 90) for n in range(5)])
    frames = [frame((BALL, 21 + tick % 100, 70, next(colours))) for tick in range(200)]
    states, appearance = watch(profile(), frames, grow=True)
    assert [*appearance.classes] == ["hero", "stranger", "thing1"]
    assert {o.cls for state in states[100:] for o in state.objects} == {"thing1"}


def test_an_unknown_pose_continues_its_track_and_is_learned():
    frames = [frame((HERO, 41, 50, RED))]
    frames += [frame((BAT, 41, 52, RED))] * (KEEP_AFTER_OBSERVATIONS + 1)
    states, appearance = watch(profile(), frames, grow=True)
    assert {o.cls for state in states for o in state.objects} == {"hero"}
    assert appearance.classes["hero"].shapes[-1] == BAT


@pytest.mark.parametrize(
    ("second", "speed", "turn", "is_split"),
    [
        (BAT, 1, False, True),
        (CROSS + "/..##..", 6, False, True),
        (CROSS + "/..##..", 1, False, False),
        (BAT, 1, True, False),
    ],
)
def test_a_class_splits_if_poses_that_never_meet_differ_in_shape_or_motion(
    second, speed, turn, is_split
):
    game, frames = profile(fish=(BLUE, [CROSS, second], "")), []
    for tick in range(2 * SPLIT_AFTER_OBSERVATIONS + 2):
        upper, lower = (second, CROSS) if turn and tick % 20 < 10 else (CROSS, second)
        x = 21 + abs(tick % 40 - 20)
        frames.append(frame((upper, x, 50, BLUE), (lower, 21 + speed * (x - 21), 90, BLUE)))
    states, appearance = watch(game, frames, grow=True)
    assert len({o.cls for o in states[-1].objects if o.cls in appearance.classes}) == 1 + is_split
    assert grown(game, appearance).appearance == appearance
    assert is_revision(game.appearance, appearance)


def test_a_formation_that_jumps_keeps_its_ids_and_leaves_no_ghosts():
    def formation(drop):
        spots = [
            (21 + 16 * column, 30 + 18 * row + drop) for row in range(4) for column in range(5)
        ]
        return frame(*((CROSS, x, y, BLUE) for x, y in spots))

    states, _ = watch(profile(invader=(BLUE, [CROSS], "")), map(formation, [0, 0, 0, 10, 10, 10]))
    for state in states[3:]:
        assert state.objects == tuple(o._replace(y=o.y + 10) for o in states[0].objects)


def test_static_and_dotted_lines_are_no_objects():
    rgb = frame((HERO, 21, 50, RED), *(("##", 31 + 4 * n, 30 + n, GREEN) for n in range(14)))
    rgb[60:140, 100:116] = np.random.default_rng(0).integers(256, size=(80, 1, 3))
    [state], _ = watch(profile(), [rgb])
    assert places(state) == {("hero", 21, 50)}


def test_terrain_that_the_player_bites_into_is_no_object():
    frames = [frame(("########*20", 60, 44, BLUE), (HERO, x, 50, RED)) for x in range(45, 60)]
    states, appearance = watch(profile(), frames + frames[-1:] * 20, grow=True)
    assert {o.cls for state in states for o in state.objects} == {"hero"}
    assert [*appearance.classes] == ["hero", "stranger"]


def test_a_ball_level_with_a_wall_of_its_colour_is_seen():
    rgb = frame((BALL, 81, 70, BLUE))
    rgb[20:150, :30] = BLUE
    [state], _ = watch(profile(ball=(BLUE, [BALL], "")), [rgb])
    assert places(state) == {("ball", 81, 70)}
