"""Exact minimisation, and the trees that learn a homomorphism from samples."""

from random import Random

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from oomdp import Attribute, Domain, InputError, Obj, State, Tick, Transition
from oomdp.abstraction import CmpTree, Features, minimise, tabulate
from oomdp.abstraction.tree import leaves
from oomdp.abstraction.tree_model import Schedule
from oomdp.worlds import BlocksWorld, Counter
from oomdp_lab.experiments.homomorphisms import tasks_in_a_row
from oomdp_lab.small_worlds import recipe

DISCOUNT = 0.9


def smallest(world, starts, names, recode=False):
    def y(state):
        return tuple(state.first(world.domain.player).get(name) for name in names)

    states, cmp = tabulate(world.outcomes, world.domain.action_count, starts, y)
    return states, minimise(cmp, recode=recode)


@pytest.mark.parametrize(
    ("make", "names", "recode", "size"),
    [
        (Counter, ["bit3", "bit4"], False, 16),
        (Counter, ["bit3"], False, 8),
        (Counter, ["bit3"], True, 4),
        (BlocksWorld, ["x", "y"], False, 60),
        (BlocksWorld, ["y"], False, 60),
        (BlocksWorld, ["y"], True, 7),
    ],
)
def test_exact_minimisation_gives_the_known_sizes(make, names, recode, size):
    world = make()
    starts = [world.reset(seed=seed)[0] for seed in range(2)]
    states, homomorphism = smallest(world, starts, names, recode)
    assert len(states) >= 240 and len(homomorphism.image) == size


@st.composite
def disguised_worlds(draw):
    """A random CMP whose states are copied, and whose copies may shuffle their actions."""
    n, actions, copies = (draw(st.integers(1, most)) for most in (4, 3, 3))
    rng, shuffles = draw(st.randoms(use_true_random=True)), draw(st.booleans())
    core = [
        [(rng.randrange(3), rng.choices(range(n), k=rng.randint(1, 3))) for _ in range(actions)]
        for _ in range(n)
    ]
    cmp = []
    for rows in core * copies:
        cmp.append([])
        for output, targets in rng.sample(rows, actions) if shuffles else rows:
            keys = [(output, target + n * rng.randrange(copies)) for target in targets]
            cmp[-1].append({key: keys.count(key) / len(keys) for key in keys})
    return cmp, n, shuffles


def q_values(cmp, r):
    values = [0.0] * len(cmp)
    for _ in range(250):
        q = [
            [sum(p * (r[y] + DISCOUNT * values[to]) for (y, to), p in row.items()) for row in rows]
            for rows in cmp
        ]
        values = list(map(max, q))
    return q


@settings(max_examples=80)
@given(disguised_worlds(), st.lists(st.integers(-5, 5), min_size=3, max_size=3), st.booleans())
def test_a_lifted_optimal_policy_is_optimal_for_any_reward_of_the_output(world, r, recode):
    cmp, n, shuffles = world
    homomorphism = minimise(cmp, recode=recode)
    assert len(homomorphism.image) <= n or (shuffles and not recode)
    assert len(minimise(homomorphism.image, recode=recode).image) == len(homomorphism.image)
    policy = [row.index(max(row)) for row in q_values(homomorphism.image, r)]
    for q, actions in zip(q_values(cmp, r), homomorphism.lift(policy), strict=True):
        assert actions and [q[a] for a in actions] == pytest.approx(
            [max(q)] * len(actions), abs=1e-6
        )


def sample_uniformly(model, world, steps):
    rng = Random(0)
    world.reset(seed=0)
    for _ in range(steps):
        state, action = world.reset()[0], rng.randrange(world.domain.action_count)
        after, reward, ended, *_ = world.step(action)
        model.learn(Transition(state, action, (Tick(after, reward),), ended, truncated=True))


@pytest.mark.parametrize(
    ("make", "steps", "size"), [(Counter, 5_000, 16), (BlocksWorld, 42_000, 60)]
)
def test_cmp_tree_learns_the_exact_partition_from_bounded_exemplars(make, steps, size):
    world = make()
    model = recipe("cmp-tree").model(world)
    sample_uniformly(model, world, steps)
    starts = [world.reset(seed=seed)[0] for seed in range(4)]
    states, exact = smallest(world, starts, [name for _, name in world.output])
    assert model.size == len({*zip(map(model.abstract, states), exact.f)}) == size
    assert max(len(leaf.rows) for leaf in leaves(model.tree, model.exemplars.x)) <= 250


def learn_output(y, k, linked=()):
    """The tree for an output of two things, each of which has an x and a colour at random."""
    values = {Attribute("thing", "x"): range(3), Attribute("thing", "red"): [True]}
    features = Features(values, {}, linked)
    domain, rng = Domain("thing", ("thing",), ("Wait",), (), ()), Random(0)
    model = CmpTree(domain, features, lambda sample: y(sample.state), Schedule(2_000, k))
    for _ in range(2_000):
        attrs = [(("red", rng.random() < 0.5),) for _ in range(1 + len(linked))]
        state = State.of(Obj("thing", i, rng.randrange(2), 0, 1, 1, a) for i, a in enumerate(attrs))
        model.learn(Transition(state, 0, (Tick(state, 0.0),), truncated=True))
    return model


def test_looking_two_splits_ahead_finds_what_no_single_feature_shows():
    def parity(state):
        return state.objects[0].x ^ state.objects[0].get("red")

    shallow, deep = (learn_output(parity, k) for k in (1, 2))
    assert shallow.size == 1
    # Four leaves, which minimising merges: the scene never changes, so its parity is all there is.
    assert (len(deep.rules()), deep.size) == (5, 2)


def test_linked_features_describe_one_object_and_are_built_up_step_by_step():
    model = learn_output(lambda s: any(o.x == 1 and o.get("red") for o in s.objects), 1, ["thing"])
    linked = [line for line in model.rules() if "some thing has red and x = 1" in line]
    assert model.size == 2 and linked and linked[0].startswith(" ")


def test_cmp_tree_plays_a_new_task_well_at_once_while_utree_starts_again():
    ours, theirs = (tasks_in_a_row("counter", 3, 5_000, 16, a, 1) for a in ("cmp-tree", "utree"))
    assert ours.value == 16
    assert ours.extras["reward, first stage"] > 5 > 2.5 > theirs.extras["reward, first stage"]
    assert theirs.extras["last stage"] > 5
    assert np.shape(list(ours.curves.values())) == (2, 30)


def test_a_goal_that_the_output_cannot_take_is_refused():
    with pytest.raises(InputError, match=r"\(3, 2\)"):
        BlocksWorld(goal=(4, 0))
