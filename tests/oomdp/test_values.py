"""The value network: its terms, its gradient, its targets and its replay buffer."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import ring
from oomdp import BoxRelation, Dynamics, Obj, State
from oomdp.dynamics.rulebook import Advantage
from oomdp.dynamics.wording import sentence
from oomdp.values import network
from oomdp.values.feature_tests import FeatureTest, parse_test
from oomdp.values.features import feature_names
from oomdp.values.fitting import Objective, targets_of
from oomdp.values.function import ValueFunction
from oomdp.values.replay import CUT, DIED, ENDED, GOES_ON, STRETCH_STEPS, ReplayBuffer
from oomdp.values.templates import TEMPLATES
from oomdp.values.vectors import WIDTH, zero_rows
from oomdp.values.vocabulary import Vocabulary
from oomdp.values.wording import term_words

BOXER = Obj("boxer", 0, 70, 90, 8, 8)
NO_TERMS = np.zeros(0, np.uint16)


def terms_in(objects, domain=ring.DOMAIN):
    vocabulary = Vocabulary(TEMPLATES)
    scene = Dynamics(domain).steered_scene(State.of(objects))
    numbers = vocabulary.pred(domain, scene, grow=True)
    words = [term_words(vocabulary, number, domain) for number in numbers]
    return [vocabulary.term(number) for number in numbers], words


@given(st.lists(st.tuples(st.integers(0, 150), st.integers(0, 200)), min_size=1, max_size=12))
def test_each_object_has_terms_and_each_term_holds_of_an_object(places):
    bags = [Obj("bag", n, x, y, 8, 8) for n, (x, y) in enumerate(places)]
    terms, words = terms_in([BOXER, *bags])
    boxes = [r for subject, r in terms if subject == "moving" and list(r) == ["dx", "dy"]]
    inside = np.array(
        [
            [
                r["dx"][0] <= x - BOXER.x <= r["dx"][1] and r["dy"][0] <= y - BOXER.y <= r["dy"][1]
                for x, y in places
            ]
            for r in boxes
        ]
    )
    assert (inside.sum(axis=0) == 1).all() and inside.any(axis=1).all()
    assert not any("inf" in text or "{" in text for text in words)


def test_terms_are_worded_with_their_classes_and_relations():
    domain = ring.DOMAIN.with_terms([BoxRelation("near", gap=(0, 9))])
    _, words = terms_in([BOXER, Obj("bag", 0, 78, 90, 8, 8)], domain)
    assert {"near(boxer, bag) holds", "touch_E(boxer, bag) holds"} < set(words)
    assert "the nearest moving bag is 8 to 11 px right of boxer" in words


def test_with_no_player_offsets_are_from_the_middle_of_the_screen():
    domain = replace(ring.DOMAIN, has_player=False)
    _, words = terms_in([Obj("bag", 0, 86, 20, 8, 8)], domain)
    assert "the nearest moving bag is 8 to 11 px right of the screen's middle" in words


def random_function():
    rng, embeddings = np.random.default_rng(0), zero_rows(5)
    layers = network.initial_layers(len(ring.STEPS), rng)
    layers += rng.normal(0, 0.1, layers.shape)
    embeddings[:] = rng.normal(0, 0.5, (5, WIDTH))
    vocabulary = Vocabulary(TEMPLATES, ring.CLASSES, range(5))
    return ValueFunction(ring.DOMAIN, vocabulary, network.Weights(embeddings, layers), 2)


def test_the_gradient_is_that_of_finite_differences():
    function, terms, action = random_function(), np.array([0, 2, 3], np.uint16), 3
    (embeddings, layers), space = function.weights, network.new_workspace()
    gradient = zero_rows(len(layers))
    factor = network.forward(function.weights, terms, np.float32(1), space)
    network.backward(layers, function.heads[action], np.float32(1), factor, space, gradient)

    def slope(weights, row, unit):
        values, original = [], weights[row, unit]
        for change in (1e-3, -1e-3):
            weights[row, unit] = original + change
            values.append(function.values_given(terms)[action])
        weights[row, unit] = original
        return (values[0] - values[1]) / 2e-3

    of_term = [slope(embeddings, 2, unit) for unit in range(WIDTH)]
    assert of_term == pytest.approx(space[network.OF_SUM], abs=2e-3)
    of_layers = [[slope(layers, row, unit) for unit in range(8)] for row in range(len(layers))]
    assert np.array(of_layers) == pytest.approx(gradient[:, :8], abs=2e-3)
    assert abs(gradient).max() > 0.1


def test_a_stored_network_gives_the_same_values_to_half_precision():
    function, terms = random_function(), np.arange(5, dtype=np.uint16)
    stored = ValueFunction.of(function.network(), ring.DOMAIN)
    assert stored.values_given(terms) == pytest.approx(function.values_given(terms), abs=0.01)
    assert stored.network() == function.network()


@pytest.mark.parametrize(
    ("end", "expected"),
    [(GOES_ON, [1, 2]), (DIED, [-1, -2]), (ENDED, [0.5, 1]), (CUT, [0, None])],
)
def test_a_return_stops_at_a_death_or_the_end_and_does_not_cross_a_cut(end, expected):
    replay, function = ReplayBuffer(1), random_function()
    function.weights.layers[:] = 0
    for at in range(STRETCH_STEPS + 1):
        replay.add(NO_TERMS, 0, 1, {1: 1, 2: 4}.get(at, 0), end if at == 1 else GOES_ON)
    objective = Objective(1.0, 0.5, 1.0, life_cost=3.0, novelty_bonus=0.0, action_gap=0.0)
    first, rarities, space = np.array([0]), np.zeros(1), network.new_workspace()
    targets = targets_of(
        function.weights, function.heads, replay.steps, first, rarities, objective, space
    )
    values = dict(zip(targets["step"].tolist(), targets["value"].tolist()))
    assert [values.get(0), values.get(1)] == expected


def filled(rewarded_steps, stretches, capacity):
    replay = ReplayBuffer(capacity)
    for at in range(stretches * STRETCH_STEPS + 9):
        replay.add(np.array([at], np.uint16), 0, 1, float(at in rewarded_steps), GOES_ON)
    return replay


def test_a_rare_reward_is_kept_and_replayed_often():
    replay = filled({70}, stretches=300, capacity=100)
    assert len(replay.by_age) == 100
    sample = replay.steps[replay.sample(100, np.random.default_rng(0))]
    assert sample["reward"].sum() >= 10


def test_common_rewards_make_way_for_new_play():
    replay = filled(range(1, 9999, 7), stretches=30, capacity=10)
    assert replay.steps["terms"][replay.by_age[0], 0, 0] == 20 * STRETCH_STEPS


def test_a_full_buffer_is_stored_whole():
    replay, restored = filled({70}, stretches=30, capacity=10), ReplayBuffer(10)
    restored.unpack(replay.packed(), terms=9999, actions=2)
    for buffer in (replay, restored):
        for _ in range(3 * STRETCH_STEPS):
            buffer.add(NO_TERMS, 1, 1, 0.0, GOES_ON)
    assert restored.packed() == replay.packed()


def test_any_class_has_features_of_its_own():
    names = feature_names(("nearest", "Nearest", "big  bag", "a <= 1"))
    assert [parse_test(f"{n} >= 1", names).column for n in names if n.startswith("dx")] == [
        column for column, name in enumerate(names) if name.startswith("dx")
    ]


NAMES = feature_names(ring.CLASSES, [BoxRelation("near", gap=(0, 9))])


@given(st.integers(0, len(NAMES) - 1), st.integers(0, 250))
def test_an_advantages_test_reads_back_and_has_words(column, value):
    test = FeatureTest(column, value, value)
    assert parse_test(test.text(NAMES).upper(), NAMES) == test
    words = sentence(Advantage(press=("fire",), when=(test.text(NAMES),), value=1), "boxer")
    assert words.startswith("if ") and "inf" not in words
