"""The player is whatever answers the stick, on drawn frames."""

from random import Random

import pytest

from drawing import BAT, BLUE, GREEN, HERO, RED, TEXT, frame
from oomdp_perception import Observer
from oomdp_perception.revision.lineage import is_revision
from oomdp_roms import parse_profile
from oomdp_roms.writing import grown

CROSS = "..##../..##../######*2/..##..*2"
WRITTEN = TEXT.replace("field =", "by_shape = true\nfield =") + (
    f'[classes.bat]\ncolours = ["#00FF00"]\nshapes = ["{BAT}"]\n'
)
GUESSED = WRITTEN.replace('["#FF0000"]', '["#FF0000"]\nestimate = "guess"')
TICKS = 400


def walk(seed, ticks=TICKS):
    """A stick that is held for a few ticks at a time, and the x to which it has led."""
    rng, x, stick = Random(seed), 81, 0
    for tick in range(ticks):
        if tick % 3 == 0:
            stick = rng.choice([way for way in (-1, 0, 1) if 21 < x + 6 * way < 131])
        x += 2 * stick
        yield (stick, 0), x


def watch(text, draw, grow=False, sign=1):
    """`draw(tick, steered x, stray x)` gives sprites. Returns the observer and each player's y."""
    observer, rows = Observer(parse_profile(text).appearance, "hero", grow=grow), []
    for tick, ((stick, x), (_, stray)) in enumerate(zip(walk(0), walk(1))):
        rgb = frame(*draw(tick, x if sign > 0 else 152 - x, stray))
        player = observer.look([rgb], 4, stick).state.first("hero")
        rows.append(player and player.y)
    return observer, rows


def bat_is_steered(_, x, stray):
    return (HERO, stray, 50, RED), (BAT, x, 90, GREEN)


@pytest.mark.parametrize("sign", [1, -1])
def test_a_wrong_guess_is_corrected_even_if_the_stick_works_upside_down(sign):
    observer, rows = watch(GUESSED, bat_is_steered, grow=True, sign=sign)
    assert (rows[0], set(rows[-100:]), observer.correction) == (50, {90}, "bat")
    draft = parse_profile(GUESSED)
    classes = grown(draft, observer.appearance).appearance.classes
    assert (classes["hero"].shapes, classes["hero"].estimate) == ((BAT,), "confirmed")
    assert (classes["bat"].shapes[0], classes["bat"].estimate) == (HERO, None)
    assert is_revision(draft.appearance, observer.appearance)
    assert "[classes.bat]  # that's me" in grown(draft, observer.appearance).text
    edited = parse_profile(GUESSED.replace("#00FF00", "#00EE00"))
    assert not is_revision(edited.appearance, observer.appearance)


def test_without_growth_the_right_object_is_followed_and_the_profile_stays():
    observer, rows = watch(GUESSED, bat_is_steered)
    assert set(rows[-100:]) == {90} and observer.appearance == parse_profile(GUESSED).appearance


def test_a_written_choice_is_never_overridden():
    observer, rows = watch(WRITTEN, bat_is_steered, grow=True)
    assert set(rows) == {50} and observer.correction is None


def test_a_right_guess_is_confirmed():
    observer, rows = watch(GUESSED, lambda t, x, stray: bat_is_steered(t, stray, x), grow=True)
    assert set(rows) == {50} and observer.correction is None
    assert observer.appearance.classes["hero"].estimate == "confirmed"


def test_a_ball_that_the_policy_follows_is_not_taken_for_the_player():
    observer, before = Observer(parse_profile(GUESSED).appearance, "hero", grow=True), 0
    for (way, _), x in walk(0, 2 * TICKS):
        observer.look([frame((HERO, 41, 50, RED), (BAT, x, 90, GREEN))], 4, (before, 0))
        before = way
    assert observer.correction is None


def test_scenery_that_scrolls_against_the_stick_is_not_the_player():
    def draw(_, x, __):
        return (HERO, 81, 50, RED), (BAT, x, 90, GREEN), (BAT, x + 5, 120, GREEN)

    assert set(watch(GUESSED, draw, grow=True, sign=-1)[1]) == {50}


def test_a_game_with_no_player_gets_one_when_something_answers():
    start, end = GUESSED.index('colours = ["#FF0000"]'), GUESSED.index("[classes.stranger]")
    vacant = f'{GUESSED[:start]}colours = []\nestimate = "guess"\n{GUESSED[end:]}'
    assert not parse_profile(vacant).domain.has_player
    observer, rows = watch(vacant, bat_is_steered, grow=True)
    assert (rows[0], rows[-1]) == (None, 90)
    assert grown(parse_profile(vacant), observer.appearance).domain.has_player


def test_a_player_that_flickers_can_be_found_and_drawn():
    start, end = GUESSED.index('colours = ["#FF0000"]'), GUESSED.index("[classes.stranger]")
    vacant = f'{GUESSED[:start]}colours = []\nestimate = "guess"\n{GUESSED[end:]}flicker = 2\n'
    observer = Observer(parse_profile(vacant).appearance, "hero", correct=True)
    for stick, x in walk(0):
        drawn = frame((BAT, x, 90, GREEN))
        observer.look([drawn, frame()], 4, stick)
        assert (observer.picture() == drawn).all()
    assert observer.correction == "bat"


def test_the_player_is_followed_through_a_change_of_both_shape_and_colour():
    def draw(tick, x, stray):
        form = (CROSS, x, 120, BLUE) if 100 <= tick < 350 else (HERO, x, 50, RED)
        return form, (BAT, stray, 90, GREEN)

    _, rows = watch(GUESSED, draw)
    assert (set(rows[:100]), set(rows[250:350]), set(rows[350:])) == ({50}, {120}, {50})
    assert 90 not in rows


def test_a_confirmed_player_that_starts_in_another_form_has_a_stand_in():
    def draw(_, x, stray):
        return (CROSS, x, 120, BLUE), (BAT, stray, 90, GREEN)

    _, rows = watch(GUESSED.replace('"guess"', '"confirmed"'), draw)
    assert set(rows[-100:]) == {120} and 90 not in rows


@pytest.mark.parametrize("text", [GUESSED, TEXT])
def test_control_that_passes_between_look_alikes_is_followed(text):
    def draw(tick, x, stray):
        steered, other = (50, 90) if tick // 100 % 2 else (90, 50)
        return (HERO, x, steered, RED), (HERO, stray, other, RED)

    _, rows = watch(text, draw)
    right = [row == (50 if tick // 100 % 2 else 90) for tick, row in enumerate(rows)]
    assert sum(right) > 0.9 * TICKS
