"""The one vocabulary of relations: its ranges, its fast paths, and what a domain refuses."""

from dataclasses import replace
from math import inf, nan

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import corridor
import mushrooms as m
import oomdp
from oomdp import (
    BoxRelation,
    Chain,
    InputError,
    Obj,
    Predicate,
    Relation,
    State,
    Tick,
    Tied,
    Transition,
    true_terms,
)
from oomdp.core.domain import RangeTest
from oomdp.core.domain import Test as ValueTest
from oomdp.core.drift import Drifts
from oomdp.core.look_ahead import LOOK_AHEAD, OF_MOVERS
from oomdp.core.relations import MAX_RELATIONS, RELATIONS, built_in, check_name, relation
from oomdp.core.state import Observation
from oomdp.core.terms import Terms
from oomdp.dynamics.paths import PATH
from oomdp.dynamics.relations import holding_in, range_table
from oomdp.dynamics.steered import terms as steered
from oomdp.dynamics.steered.collisions import MovingBox, contact_case
from oomdp.values.features import OF_CLASS
from oomdp.worlds import Taxi

place, size = st.integers(-12, 12), st.integers(0, 9)
boxes = st.builds(Obj, st.just("thing"), st.just(0), place, place, size, size)
ABOVE = BoxRelation("above", dx=(-8, 8), dy=(-40, -8))
CLOSING = BoxRelation("closing", vx=(-inf, -5))


@given(boxes, boxes, st.integers(1, 3))
def test_the_fast_path_finds_just_the_touch_whose_ranges_hold(a, b, reach):
    holding = [name for name in RELATIONS if built_in(reach)[name].holds(a, b)]
    assert holding == list(filter(None, [relation(a, b, reach)]))


@given(boxes, boxes, st.integers(-8, 8), st.integers(-8, 8))
def test_compiled_code_finds_the_same_relations_at_the_start_of_a_tick(a, b, step, drift):
    relations = (ABOVE, CLOSING, *built_in(2).values())
    paths = np.zeros((1, 2), PATH)
    paths["middle"] = [(b.x + b.w / 2 + tick * drift, b.y + b.h / 2) for tick in (0, 1)]
    paths["half_size"] = b.w / 2, b.h / 2
    box = MovingBox(a.x + a.w / 2 + step, a.y + a.h / 2, float(step), 0.0, a.w / 2, a.h / 2)
    case = contact_case(range_table(relations), paths, 0, 1, box)
    expected = {each.name for each in relations if each.holds(a, b, (drift - step, 0))}
    assert holding_in(case, relations) == expected


@pytest.mark.parametrize("x", range(-6, 10))
def test_the_steered_engines_bands_are_the_offset_relations(x):
    bat, ball = Obj("bat", 0, 0, 0, 10, 4), Obj("ball", 0, x, 1, 7, 2)
    passed = steered.geometry((x - 1.5) / 8.5) - 1
    names = steered.TERMS[steered.FIRST_OFFSET_TERM :]
    assert [name for name in names if built_in(1)[name].holds(bat, ball)] == [*names[:passed]]


def test_a_domain_may_name_the_default_agents_terms():
    names = "overlapping", "offset > 0", "underfoot"
    domain = replace(corridor.DOMAIN, terms=tuple(Relation(name, "puddle") for name in names))
    assert true_terms(domain, corridor.at(20)) == [f"{name}(walker, puddle)" for name in names]
    assert true_terms(domain, corridor.at(24, -3)) == ["underfoot(walker, puddle)"]
    assert true_terms(domain, corridor.at(24, -4)) == []


def test_a_model_takes_velocity_from_the_drifts_and_the_actions_path():
    terms = Terms(corridor.DOMAIN.with_terms([CLOSING]))
    for x in (0, 4, 8):
        terms.learn(Transition(corridor.at(x), 0, (Tick(corridor.at(x + 4), 0.0),)))
    still = corridor.at(4)
    drifting = State(still.objects, Drifts(((-1.0, 0.0), (0.0, 0.0), (0.0, 0.0))))
    assert "closing(walker, puddle)" not in terms.true(terms.pred(still, 0))
    assert "closing(walker, puddle)" in terms.true(terms.pred(drifting, 0))


def test_observed_velocities_are_scaled_from_frames_to_ticks():
    domain = corridor.DOMAIN.with_terms([CLOSING])
    seen = Observation(corridor.at(8).objects, {("puddle", 0): (-2.0, 0.0)}, {}, None, (0, 0))
    assert true_terms(domain, seen) == []
    assert true_terms(replace(domain, tick=4), seen) == ["closing(walker, puddle)"]


@pytest.mark.parametrize(
    ("term", "message"),
    [
        (Relation("above", "stump"), "unknown relation 'above'"),
        (Relation("tuch_E", "stump"), "did you mean 'touch_E'"),
        (Relation("on", "stmp"), "unknown class 'stmp'; did you mean 'stump'"),
        (Chain("touch_E", "mushroom", "stmp"), "did you mean 'stump'"),
        (Tied((Relation("underfoot", "stump"),)), "cannot be tied"),
        (replace(m.IS_TALL, cls="mushrooms"), "did you mean 'mushroom'"),
        (m.IS_TALL.holds, "is no term.*Predicate"),
        (Relation("touch_E", "mushroom"), "is a term already"),
    ],
)
def test_a_term_that_could_never_hold_is_refused(term, message):
    with pytest.raises(InputError, match=message):
        m.DOMAIN.with_terms([term])


def test_an_unknown_attribute_is_refused_as_soon_as_that_can_be_known():
    typo, state = oomdp.Test("stump", "colur", "red"), m.scene(40, True)
    with pytest.raises(InputError, match="attribute of stump 'colur'; did you mean 'colour'"):
        replace(m.DOMAIN, constants=(oomdp.Attribute("stump", "colour"),)).with_terms([typo])
    red = state.swap({state.first("stump"): state.first("stump").set("colour", "red")})
    with pytest.raises(InputError, match="did you mean 'colour'"):
        true_terms(m.DOMAIN.with_terms([typo]), red)
    sound = [typo._replace(attribute="colour"), oomdp.Test("mushroom", "x", 40)]
    assert true_terms(m.DOMAIN.with_terms(sound), red) == ["stump.colour = red", "mushroom.x = 40"]


@pytest.mark.parametrize("dx", [(8, -8), (1,), "ab", (nan, 1), (True, 2), (inf, inf), (0, 10**400)])
def test_what_is_no_range_is_refused(dx):
    with pytest.raises(InputError, match=r"^near\.dx: "):
        BoxRelation("near", dx=dx)


def test_a_name_that_already_means_something_is_refused():
    looking_ahead = (term.name for term in Terms(corridor.DOMAIN, movers=True).all)
    for name in (*looking_ahead, *steered.TERMS[:4], *OF_CLASS, "airborne", "TOUCH_e"):
        with pytest.raises(InputError, match="built-in name"):
            check_name(name)
    with pytest.raises(InputError, match="both a relation and a predicate"):
        m.DOMAIN.with_terms([m.TALL, m.IS_TALL])


def test_a_domain_has_only_so_many_relations():
    many = [replace(ABOVE, name=f"above{n}") for n in range(MAX_RELATIONS + 1)]
    assert len(m.DOMAIN.with_terms(many[1:]).relations) == MAX_RELATIONS
    with pytest.raises(InputError, match=f"keep at most {MAX_RELATIONS}"):
        m.DOMAIN.with_terms(many)


def test_a_predicate_that_raises_is_named_with_its_line():
    broken = Predicate("ripe", "mushroom", lambda picker, mushroom: mushroom.get("ripe"))
    message = r"predicate ripe\(picker, mushroom\) failed: KeyError.*test_relations.py, line"
    with pytest.raises(InputError, match=message):
        true_terms(m.DOMAIN.with_terms([broken]), m.scene(40, True))


@pytest.mark.parametrize(
    "term",
    [RangeTest("taxi", "x", 3, 1), RangeTest("taxi", "x", "0", "2"), ValueTest("taxi", "x", [1])],
)
def test_a_test_that_nothing_could_pass_is_refused(term):
    with pytest.raises(InputError, match="whole number"):
        Taxi().domain.with_terms([term])


@pytest.mark.parametrize("name", [*LOOK_AHEAD, *OF_MOVERS])
def test_the_name_of_a_term_that_looks_ahead_is_refused(name):
    with pytest.raises(InputError):
        Taxi().domain.with_terms([BoxRelation(name, dx=(-3, 3))])
