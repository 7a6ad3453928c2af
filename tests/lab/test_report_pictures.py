"""The report's examples and lead-ups show what their captions say."""

import io
from itertools import pairwise

import numpy as np
import PIL.Image
import pytest

from oomdp import Obj, State, Tick
from oomdp_lab import load_run, train
from oomdp_lab.runs.losses import LossFinder, Whereabouts
from oomdp_lab.runs.rule_usage import lines_of, rule_usage
from oomdp_lab.views.report.examples import examples_by_line
from oomdp_lab.views.report.losses import loss_section
from oomdp_perception.palette import Palette


@pytest.fixture(scope="module")
def pong(tmp_path_factory):
    """The search opens, and then the values have a turn."""
    config = {"selector.opening_ticks": 900, "selector.turn_ticks": 500}
    return load_run(
        train("pong", frames=9_500, config=config, out=tmp_path_factory.mktemp("p")).folder
    )


@pytest.fixture(scope="module")
def pitfall(tmp_path_factory):
    return load_run(train("pitfall", frames=9_000, out=tmp_path_factory.mktemp("p")).folder)


def shows(run, still, cls):
    """The box of a class in a still, once its pixels are found to have that class's colours."""
    (box,) = (box for name, box in still.boxes if name == cls)
    pixels = np.asarray(PIL.Image.open(io.BytesIO(still.png)))
    assert pixels.shape[:2] == (still.window.h, still.window.w)
    x, y = box.x - still.window.x, box.y - still.window.y
    inside = np.ascontiguousarray(pixels[max(y, 0) : y + box.h, max(x, 0) : x + box.w])
    assert Palette(run.profile.appearance.classes[cls].colours).labels(inside).any(), cls
    return box


def gap(a, b):
    return max(a.x - b.x - b.w, b.x - a.x - a.w, a.y - b.y - b.h, b.y - a.y - a.h)


def examples(run):
    return examples_by_line(run, lines_of(rule_usage(run).used + rule_usage(run).unused))


def test_an_exit_is_shown_at_its_line_and_a_touch_with_both_objects(pong):
    found = examples(pong)
    (lost,) = (found[line][0] for line in found if "at the right" in line and "loses" in line)
    before, at, after = lost.example.stills
    assert shows(pong, before, "ball").x < shows(pong, at, "ball").x > 150
    assert before.ticks < at.ticks < after.ticks and "points have been lost" in lost.captions[2]
    touches = [each for line in found if "touches ball" in line for each in found[line]]
    assert touches
    for touch in touches:
        at = touch.example.stills[1]
        assert gap(shows(pong, at, "paddle"), shows(pong, at, "ball")) <= 8


@pytest.mark.slow
def test_a_platformers_examples_show_the_player_at_the_rules_object(pitfall):
    found = examples(pitfall)
    assert any("loses" in line for line in found) and len(found) >= 3
    for line, captioned in found.items():
        for example, captions in captioned:
            at, cls = example.stills[1], example.incident.of
            assert cls in line and captions[1] == f"harry touches {cls}"
            assert gap(shows(pitfall, at, "harry"), shows(pitfall, at, cls)) <= 6


def test_every_lost_point_has_its_cause_and_its_controller(pong):
    section, turns = loss_section(pong, died=False), [t for e in pong.episodes for t in e.turns]
    assert [tally.cause for tally in section.tallies] == ["ball leaves at the right"]
    assert section.tallies[0].explained > 0
    assert sum(t.gained - t.lost for t in turns) == sum(e.score for e in pong.episodes)
    for controller in ("search", "values"):
        lost = sum(e.loss.points for e in section.entries if e.loss.controller == controller)
        assert lost == sum(turn.lost for turn in turns if turn.controller == controller) > 0


def test_a_lead_up_starts_before_the_cause_and_repeats_no_frame(pong):
    pictured = [entry for entry in loss_section(pong, died=False).entries if entry.stills]
    assert pictured
    for entry in pictured:
        ticks = [still.ticks for still in entry.stills]
        assert ticks[0] < -entry.loss.delay and ticks[-1] == 0
        assert all(a < b for a, b in pairwise(ticks))
        assert shows(pong, entry.stills[0], "ball").x < entry.at[0]


@pytest.mark.slow
def test_a_platformers_losses_start_before_the_touch(pitfall):
    entries = [e for died in (True, False) for e in loss_section(pitfall, died).entries]
    pictured = [e for e in entries if e.stills and e.loss.explained and e.loss.of]
    assert pictured
    assert all(entry.stills[0].ticks < -entry.loss.delay for entry in pictured)


def follow(xs, rewards=(), dies=False):
    """A shark at each of `xs` in turn, and a diver who stays at x = 50."""
    finder = LossFinder("diver", None)
    for i, x in enumerate(xs):
        state = State.of([Obj("diver", 0, 50, 50, 8, 8), Obj("shark", 0, x, 50, 8, 8)])
        tick = Tick(state, dict(rewards).get(i, 0.0), dies and i == len(xs) - 1)
        finder.add(tick, Whereabouts(0, None, 4 * i, None))
    return finder


def test_a_deaths_cause_is_the_start_of_the_touch_that_lasts_through_it():
    (death,) = follow([90, 80, 70, *[55] * 30], dies=True).deaths
    assert (death.cause, death.delay, death.explained) == ("diver touches shark", 29, False)
    assert follow([90] * 30, dies=True).deaths[0].cause == ""


def test_points_that_go_in_a_row_are_one_loss():
    losses = follow([55] * 30, rewards={3: -1, 4: -2, 6: -1, 20: -5}).losses
    assert [loss.points for loss in losses] == [4, 5]
    steady = follow([90] * 9, rewards=dict.fromkeys(range(8), -7) | {8: -500}).losses
    assert [loss.points for loss in steady] == [56, 500]
