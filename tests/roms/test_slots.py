"""Giving objects rows of an array."""

from hypothesis import given
from hypothesis import strategies as st

from oomdp import Obj, State
from oomdp.core.state import Observation
from oomdp_roms.slots import Slots

COUNTS = {"a": 3, "b": 1}
KEYS = st.sets(st.tuples(st.sampled_from("abc"), st.integers(0, 5)))


def fill(slots, keys):
    """Each object's x is its id, so that a row tells which object it holds."""
    array, info = slots.fill(State.of(Obj(cls, i, i, 0) for cls, i in keys))
    assert array in slots.space and not array[array[:, 0] == 0].any()
    return {(name[0], row[1]): name for name, row in zip(slots.names, array) if row[0]}, info


@given(st.lists(KEYS, max_size=8))
def test_an_object_keeps_its_slot_and_only_a_full_class_overflows(history):
    slots, before = Slots(COUNTS, 160, 210), {}
    for keys in history:
        now, info = fill(slots, keys)
        extra = {c: sum(cls == c for cls, _ in keys) - COUNTS.get(c, 0) for c in "abc"}
        assert info["overflow"] == sum(n for n in extra.values() if n > 0) == len(keys) - len(now)
        assert info["overflow_classes"] == tuple(c for c, n in extra.items() if n > 0)
        assert set(now) <= keys and all(now[key] == before[key] for key in keys & set(before))
        before = now


def test_a_slot_that_was_just_vacated_is_taken_last():
    slots = Slots(COUNTS, 160, 210)
    names = [fill(slots, {("a", i)})[0]["a", i] for i in range(3)]
    assert names == ["a[0]", "a[1]", "a[0]"]


def test_a_row_has_the_box_and_velocity_within_bounds():
    state = Observation((Obj("b", 7, -3, 999, 4, 5),), {("b", 7): (0.5, -2.0)}, {}, None, (0, 0))
    array, _ = Slots(COUNTS, 160, 210).fill(state)
    assert array[3].tolist() == [1, -3, 210, 4, 5, 0.5, -2]
