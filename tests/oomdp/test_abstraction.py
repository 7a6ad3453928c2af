"""`abstract` and `play --goal`. `benchmarks/abstraction.py` does the same from fresh runs."""

import operator
from functools import cache
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from corridor import DOMAIN, at
from oomdp import InputError, Tick, Transition
from oomdp.abstraction import Abstraction
from oomdp.abstraction.language import Vocabulary
from oomdp.worlds import Counter
from oomdp_lab import abstract, load_run, play, recorded, train
from oomdp_lab.abstracting import for_goal
from oomdp_lab.runs.pursuit import pursue
from oomdp_roms import AtariEnv
from places import FIXTURES

EXPLORED = FIXTURES / "transitions-format-1"
WORDS = Vocabulary(DOMAIN, [at(0)])


@pytest.fixture(scope="module")
def taxi(tmp_path_factory):
    return train("taxi", frames=2_000, out=tmp_path_factory.mktemp("taxi"))


@cache
def position():
    run = load_run(EXPLORED)
    states = [transition.state for transition in recorded(run)]
    return for_goal(run, "harry.x=0")[1], Vocabulary(run.model.domain, states)


def test_harrys_height_needs_the_hole_and_the_ladder_and_no_trees(oomdp):
    found = oomdp("abstract", EXPLORED, "--output", " Harry.Y", "--json").json
    sources, terms = found["sources"], found["terms"]
    assert found["enough"] and {"hole", "ladder"} <= set(sources["direct"])
    assert "wall" in sources["indirect"] and {"tree", "log"} <= set(sources["irrelevant"])
    assert "fire" in sources["untold"] and "on(harry, tree)" in terms["irrelevant"]
    assert any("lands_on(harry, hole) -> harry.y += 54" in x for x in found["trees"]["harry.y"])


@pytest.mark.parametrize(
    ("goal", "test"),
    [
        ("harry.y>=150", lambda harry: harry.y == 158),
        ("touch(harry, wall)", lambda harry: harry.y == 158 and harry.x >= 127),
        ("harry.x<=10", lambda harry: harry.x <= 10),
        ("harry.x<=10 and harry.y>=150", lambda harry: harry.x <= 10 and harry.y == 158),
    ],
)
def test_one_abstraction_of_position_leads_to_each_goal(goal, test):
    (model, words), seen = position(), []
    saved = model.relevance
    env = AtariEnv("pitfall", task="explore")
    attempt = pursue(words.goal(goal), model, env, Random(0), [seen.append])
    assert attempt.reached and test(seen[-1].transition.next_state.first("harry"))
    assert {o.cls for o in seen[0].agent.intent[0].objects} == {"harry", "hole", "ladder", "wall"}
    assert model.relevance is saved


def test_exploring_tries_what_is_new_and_a_short_run_is_too_little(oomdp):
    oomdp("train", "pitfall", "--task", "explore", "--frames", 3_000, "--out", "run")
    tried = [transition[:2] for transition in recorded(load_run("run"))]
    assert len(set(tried)) > 0.8 * len(tried)
    found = oomdp("abstract", "run", "--output", "harry.y", "--json").json
    assert not found["enough"] and found["terms"]["irrelevant"] == []
    assert "Too few samples to tell what" in oomdp("abstract", "run", "--output", "reward").out
    oomdp("abstract", "run", "--output", "harry.z").refused("harry.y", "reward", "lands_on", "tree")
    oomdp("play", "run", "--goal", "tunnel").refused("harry.y", "touch", "wall")


@pytest.mark.parametrize(
    ("output", "direct", "irrelevant"),
    [
        ("taxi.x", ["wall"], ["passenger", "destination", "passenger.in_taxi"]),
        ("touch_n(TAXI,wall)", ["wall"], ["passenger", "destination", "passenger.in_taxi"]),
        ("reward", ["passenger", "destination", "passenger.in_taxi"], []),
    ],
)
def test_an_attribute_a_term_and_the_reward_each_have_their_own(taxi, output, direct, irrelevant):
    sources = abstract(taxi, output).relevance.sources
    assert (sources.direct, sources.irrelevant) == (direct, irrelevant)


def test_under_chance_it_keeps_the_bits_that_exact_minimisation_does():
    world, rng = Counter(), Random(0)
    model = Abstraction(world.domain, [world.output[0]])
    world.reset(seed=0)
    for _ in range(1_500):
        state, action = world.reset()[0], rng.randrange(2)
        model.learn(Transition(state, action, (Tick(*world.step(action)[:2]),)))
    assert len({model.believe(state, None) for state in world.states}) == 8


def test_play_says_whether_the_goal_was_reached_and_changes_no_file(oomdp, taxi):
    before = {path: path.read_bytes() for path in taxi.folder.iterdir()}
    goal = "passenger.in_taxi AND not on(taxi, passenger), taxi.x = 2"
    found = oomdp("play", taxi.folder, "--goal", goal, "--episodes", 3, "--json").json
    assert found["reached"] and [e["reached"] for e in found["episodes"]] == [True] * 3
    (attempt,) = play(taxi, goal="taxi.x > 9")
    assert (attempt.reached, attempt.actions) == (False, 0)
    assert "goal not reached" in oomdp("play", taxi.folder, "--goal", "taxi.x > 9").out
    oomdp("play", taxi.folder, "--goal", "passenger.in_taxi=2").refused("false, true")
    oomdp("play", taxi.folder, "--goal", "taxi.x=1 or taxi.x=2").refused('"or"')
    assert before == {path: path.read_bytes() for path in taxi.folder.iterdir()}


@pytest.mark.slow
def test_on_one_screen_reward_may_be_put_down_to_a_place_and_goals_are_reached(tmp_path):
    run = train("freeway", frames=10_000, out=tmp_path)
    assert "chicken.y" in abstract(run, "reward").relevance.sources.direct
    assert all(attempt.reached for attempt in play(run, goal="chicken.y <= 100", episodes=4))


def test_nothing_is_dismissed_while_the_output_is_unexplained():
    model, rng = Abstraction(DOMAIN, ["reward"]), Random(0)
    for _ in range(900):
        state = at(rng.randrange(60))
        model.learn(Transition(state, rng.randrange(3), (Tick(state, rng.randrange(2)),)))
    assert "nothing in them explains" in model.warning and not model.relevance.sources.irrelevant


SIGNS = {"<": operator.lt, "<=": operator.le, "=": operator.eq, "!=": operator.ne, ">": operator.gt}


@given(st.integers(-3, 3), st.sampled_from(list(SIGNS)), st.integers(-3, 3), st.booleans())
def test_a_comparison_means_what_it_says(x, sign, value, negated):
    goal = WORDS.goal(f" {'NOT ' * negated}Walker . x {sign}{value} ")
    assert goal.holds(at(x)) == (SIGNS[sign](x, value) != negated)


PIECES = [
    "walker.x",
    "touch(walker,",
    "wall)",
    " and ",
    "not ",
    ",",
    "<=",
    "=",
    "-",
    "3",
    "٣",
    "\n",
]


@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=6).map("".join))
def test_any_text_is_a_goal_or_is_refused_in_one_line(text):
    try:
        assert WORDS.goal(text).holds(at(0)) in (True, False)
    except InputError as error:
        assert "\n" not in str(error) and "walker.x" in str(error)
