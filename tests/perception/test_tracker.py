"""The tracker on the real emulator, looking once every four frames as the env does."""

import pytest
from ale_py import Action
from hypothesis import given, settings
from hypothesis import strategies as st

import pitfall_play as pitfall
import pitfall_truth as truth
from oomdp.core.errors import InputError
from oomdp_perception import Detection, Detector, Tracker
from oomdp_roms import load_profile

SEEDED = settings(derandomize=True, deadline=None, database=None, max_examples=20)
ALE = truth.make_ale()
DETECTOR = Detector(pitfall.appearance())
ROLLING_LOGS, GOLD = 1, 6  # screens


def new_tracker():
    return Tracker(pitfall.appearance(), "harry")


def watch(screen, action, looks, x=8, underground=False, frames=4):
    """Yield the scene after each of `looks` spells of holding `action`."""
    ALE.reset_game()
    truth.goto_room(ALE, truth.ROOMS[screen], x, underground)
    tracker = new_tracker()
    for _ in range(looks):
        for _ in range(frames):
            ALE.act(action)
        yield tracker.update(DETECTOR.detect(ALE.getScreenRGB()), frames)


def log_at(x):
    return Detection("log", x, 118, 6, 14, (), (x + 3, 131), (x, 118, 6, 14))


@pytest.mark.parametrize("frames", [1, 4])
def test_logs_keep_their_ids_and_speed_while_they_wrap(frames):
    offsets = set()
    for i, scene in enumerate(watch(ROLLING_LOGS, Action.NOOP, 400 // frames, frames=frames)):
        logs, x = scene.state.all("log"), int(ALE.getRAM()[truth.OBJECT_X])
        assert [log.id for log in logs] == [0, 1]
        assert scene.new_screen == (i == 0)
        offsets |= {(log.id, (log.x - x) % 160) for log in logs}
        if i * frames >= 4:
            # Over an odd number of hidden frames, whole pixels cannot average to a half.
            speed = pytest.approx((-0.5, 0), abs=0 if frames == 4 else 0.1)
            assert [scene.velocities["log", n] for n in (0, 1)] == [speed, speed]
    # Between frames a hidden log's half pixel may round either way; at ticks there is none.
    assert len(offsets) == 2 if frames == 4 else len(offsets) <= 6


@pytest.mark.parametrize("underground", [False, True])
@pytest.mark.parametrize(("action", "x", "sign"), [(Action.RIGHT, 143, 1), (Action.LEFT, 13, -1)])
def test_leaving_by_an_edge_starts_a_new_screen(action, x, sign, underground):
    room, crossings = truth.ROOMS[3], 0
    for scene in watch(3, action, 6, x, underground):
        moved, room = ALE.getRAM()[truth.ROOM] != room, ALE.getRAM()[truth.ROOM]
        assert scene.crossed == ((sign, 0) if moved else (0, 0))
        if moved:
            crossings += 1
            assert scene.new_screen
            assert scene.state == new_tracker().update(scene.detections).state
    assert crossings == 1


@pytest.mark.parametrize(("x", "underground"), [(100, False), (148, True)])
def test_a_respawn_is_no_crossing(x, underground):
    scenes = list(watch(2, Action.NOOP, 230, x, underground))
    assert ALE.lives() < 3
    assert not any(s.new_screen or s.crossed != (0, 0) for s in scenes[1:])
    for scene in scenes:
        assert bool(scene.state.first("harry")) == any(d.cls == "harry" for d in scene.detections)


@pytest.mark.parametrize(
    ("cls", "name", "action"),
    [("treasure", "gold_bar", Action.RIGHT), ("tar_pit", "tar_pit", Action.NOOP)],
)
def test_what_is_really_gone_goes_at_once(cls, name, action):
    shown = set()
    for scene in watch(GOLD, action, 12 if cls == "treasure" else 70, x=113):
        there = name in dict(truth.sprites(ALE.getRAM()))
        assert bool(scene.state.first(cls)) == there
        shown.add(there)
    assert shown == {True, False}


def test_a_climb_from_rest_out_of_the_top_is_a_crossing_though_one_look_misses_him():
    def joe_at(y):
        return [Detection("joe", 76, y, 8, 20, (), (80, y + 19), (76, y, 8, 20))]

    tracker = Tracker(load_profile("montezuma_revenge").appearance, "joe")
    looks = joe_at(56), joe_at(56), [], joe_at(174)
    assert [tracker.update(look).crossed for look in looks][-2:] == [(0, 0), (0, -1)]


def test_a_flickering_object_is_kept_for_a_while():
    tracker = new_tracker()
    for x in (50, 48):
        tracker.update([log_at(x)])
    assert tracker.update([]).state.first("log")[1:3] == (0, 46)
    assert tracker.update([log_at(44)]).state.first("log")[1:3] == (0, 44)
    assert [len(tracker.update([]).state.objects) for _ in range(4)] == [1, 1, 1, 0]


def test_both_ends_of_a_wrapping_object_are_one():
    (log,) = new_tracker().update([log_at(-3), log_at(157)]).state.objects
    assert log.x == 157


def test_a_cut_to_other_scenery_is_a_new_screen_but_no_crossing():
    tracker = new_tracker()
    for scene in watch(0, Action.NOOP, 3):
        tracker.update(scene.detections)
    (other,) = watch(2, Action.NOOP, 1)
    scene = tracker.update(other.detections)
    assert (scene.new_screen, scene.crossed, scene.state) == (True, (0, 0), other.state)


@SEEDED
@given(st.integers(0, 10**6), st.sampled_from(truth.ROOMS), st.sampled_from([1, 4]))
def test_ids_are_unique_and_screens_change_when_the_room_does(seed, room, frames):
    tracker, before = new_tracker(), None
    for _, rgb, ram in list(pitfall.play(ALE, seed, 160, [room]))[::frames]:
        scene = tracker.update(DETECTOR.detect(rgb), frames)
        assert scene.new_screen == (ram[truth.ROOM] != before)
        assert sorted(scene.velocities) == [obj[:2] for obj in scene.state.objects]
        assert all(obj.id < 4 for obj in scene.state.objects)
        before = ram[truth.ROOM]


def test_reset_forgets_everything():
    tracker = new_tracker()
    first = tracker.update([log_at(20), log_at(90)])
    tracker.update([log_at(60)])
    tracker.reset()
    assert tracker.update([log_at(20), log_at(90)]) == first


def test_bad_arguments_are_refused():
    with pytest.raises(InputError, match="did you mean 'harry'"):
        Tracker(pitfall.appearance(), "hary")
    with pytest.raises(InputError, match="frames is 0"):
        new_tracker().update([], 0)
