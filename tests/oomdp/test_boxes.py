"""Terms with tied variables, in the world that needs them."""

from functools import cache
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from oomdp import Chain, InputError, Kool, Occam, Relation, Tick, Tied, Transition
from oomdp.core.terms import Terms
from oomdp.worlds import Boxes
from oomdp_lab.experiments.boxes import has_long_row, learned, trial
from oomdp_lab.experiments.deterministic import shortest

EAST, LARGE = 2, Boxes((12, 12))


@cache
def taught():
    return learned(Boxes((6, 6), 9), Random(0))


def holding(state):
    terms = Terms(LARGE.domain)
    return {term for i, term in enumerate(terms.all) if terms.pred(state, EAST) >> i & 1}


def test_a_tied_term_is_about_the_very_box_that_he_touches():
    stuck = Tied((Relation("touch_E", "box"), Relation("touch_E", "wall")))
    assert stuck in holding(LARGE.state((10, 5), [(11, 5)], (0, 0)))
    assert stuck not in holding(LARGE.state((3, 5), [(4, 5), (11, 7)], (0, 0)))


@given(st.integers(1, 10), st.integers(0, 1), st.integers(0, 11))
def test_a_row_of_any_length_is_pushed_as_one_unless_it_is_stuck(length, gap, y):
    row = [(11 - gap - n, y) for n in range(length)]
    state = LARGE.state((11 - gap - length, y), row, (0, (y + 5) % 12))
    assert (Chain("touch_E", "box", "wall") in holding(state)) == (gap == 0)
    (truth,) = LARGE.outcomes(state, EAST)
    assert [o[2:4] for o in truth.state.all("box")] == [(x + gap, y) for x, _ in row]
    assert taught().predict(state, EAST) in (None, (truth,))
    assert taught().predict(state, EAST) or not 0 < y < 11 or length + gap == 11


@given(st.integers(0, 10**6))
def test_every_start_can_be_solved(seed):
    world = Boxes()
    assert shortest(world, world.reset(seed=seed)[0]) <= 9


def test_a_row_of_four_is_long():
    rows = ([(2, y) for y in range(n)] for n in (3, 4))
    assert [has_long_row(LARGE.state((9, 9), row, (8, 8))) for row in rows] == [False, True]


@pytest.mark.parametrize("learner", [Kool, Occam])
def test_the_other_learners_move_what_a_role_binds(learner):
    model = learner(LARGE.domain)
    for x in [*range(5)] * 5:
        state = LARGE.state((x, 3), [(x + 1, 3), (x + 2, 3)], (0, 0))
        (after,) = LARGE.outcomes(state, EAST)
        model.learn(Transition(state, EAST, (Tick(after.state, -1.0),), False, True))
    longer = LARGE.state((2, 6), [(x, 6) for x in range(3, 8)], (0, 0))
    assert model.predict(longer, EAST) == LARGE.outcomes(longer, EAST)


@pytest.mark.slow
def test_chains_carry_to_long_rows_where_plain_terms_go_wrong():
    chains, plain = trial(2, True, 0), trial(1, False, 0)
    assert chains.value >= 90 and chains.extras["wrong"] == 0 and chains.extras["optimal %"] == 100
    assert plain.extras["wrong"] > 100


@pytest.mark.parametrize("options", [{"size": (2, 9)}, {"boxes": 9}, {"depth": 0}])
def test_a_world_that_cannot_be_is_refused(options):
    with pytest.raises(InputError, match="give"):
        Boxes(**options)


def test_an_abstraction_of_tied_terms_is_refused(oomdp):
    oomdp("train", "boxes", "--frames", 30, "--out", "run", "--json")
    oomdp("abstract", "run", "--output", "man.x").refused("tied variables")
