"""Relations, conditions and the condition-effect learner."""

from hypothesis import given
from hypothesis import strategies as st

from oomdp import Obj, State
from oomdp.core.conditions import Condition, cover
from oomdp.core.relations import RELATIONS, relation
from oomdp.learners.mce import MCELearner

coordinates, sizes, vectors = st.integers(0, 12), st.integers(1, 4), st.integers(0, 63)
boxes = st.builds(
    Obj,
    st.sampled_from("ab"),
    st.integers(0, 3),
    coordinates,
    coordinates,
    sizes,
    sizes,
    st.just(()),
)
MIRROR = str.maketrans("NSEW", "SNWE")


def test_touch_has_eight_directions():
    centre = Obj("a", 0, 1, 1)
    found = [[relation(centre, Obj("b", 0, x, y)) for x in range(4)] for y in range(3)]
    assert found == [
        ["touch_NW", "touch_N", "touch_NE", None],
        ["touch_W", "on", "touch_E", None],
        ["touch_SW", "touch_S", "touch_SE", None],
    ]
    assert len(RELATIONS) == 9


@given(boxes, boxes, st.integers(1, 3))
def test_relations_mirror(a, b, reach):
    there = relation(a, b, reach)
    assert relation(b, a, reach) == (there and there.translate(MIRROR))


@given(st.lists(boxes), st.randoms())
def test_a_state_does_not_depend_on_the_order_of_its_objects(objects, rng):
    shuffled = rng.sample(objects, len(objects))
    assert {State.of(objects)} == {State.of(shuffled)}


@given(st.sets(vectors), st.sets(vectors))
def test_a_cover_and_its_short_form_separate_the_examples(positives, negatives):
    negatives -= positives
    conditions = cover(map(Condition, positives), negatives)
    for found in (conditions, [c.shorten(negatives, 6) for c in conditions]):
        assert all(any(c.matches(bits) for c in found) for bits in positives)
        assert not any(c.matches(bits) for c in found for bits in negatives)


def test_add_and_set_to_must_agree_until_one_is_refuted():
    learner = MCELearner(k=5)
    learner.learn(0b01, 3, 4)
    assert (learner.predict(0b01, 3), learner.predict(0b01, 7)) == (4, None)
    learner.learn(0b01, 7, 8)
    assert (learner.predict(0b01, 20), learner.predict(0b11, 20)) == (21, None)


def test_an_effect_with_two_causes_refutes_the_tree_model_and_is_still_learned():
    learner = MCELearner(k=5)
    for before, (bits, step) in enumerate([(0b00, 1), (0b11, 1), (0b01, 2), (0b10, 2)] * 2):
        learner.learn(bits, before, before + step)
    assert learner.refuted
    assert [learner.predict(bits, 0) for bits in range(4)] == [1, 2, 2, 1]
