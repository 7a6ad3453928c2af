"""`oomdp rules --pddl`, judged by an outside planner and an outside parser."""

from pathlib import Path
from random import Random

import pytest
from plado.parser import parse_and_normalize
from plado.semantics.applicable_actions_generator import ApplicableActionsGenerator
from plado.semantics.successor_generator import SuccessorGenerator
from plado.semantics.task import Task
from unified_planning.io import PDDLReader
from unified_planning.shortcuts import OneshotPlanner, get_environment

from oomdp import Attribute, Domain, Doormax, InputError, Obj, Outcome, Relation, State
from oomdp.core.errors import InputWarning
from oomdp.worlds import WORLDS, World
from oomdp_agents import KwikRmax, ValueIteration, episode
from oomdp_lab import train, write_pddl
from oomdp_lab.experiments.deterministic import shortest
from oomdp_lab.pddl import operators


def solved(folder, actions):
    get_environment().credits_stream = None
    problem = PDDLReader().parse_problem(f"{folder}/domain.pddl", f"{folder}/problem.pddl")
    with OneshotPlanner(name="fast-downward-opt") as planner:
        return [actions[step.action.name] for step in planner.solve(problem).plan.actions]


def assert_optimal(world, start, plan):
    world.reset(options={"state": start})
    assert [world.step(action)[2] for action in plan] == [False] * (len(plan) - 1) + [True]
    assert len(plan) == shortest(world, start)


@pytest.mark.parametrize(
    ("name", "seed"),
    [
        ("taxi", 1),
        pytest.param("boxes", 7, marks=pytest.mark.slow),
    ],
)
def test_fast_downward_finds_the_shortest_way_in_the_real_world(oomdp, name, seed):
    oomdp("train", name, "--seed", seed, "--out", "run", "--json")
    found = oomdp("rules", "run", "--pddl", "out", "--json").json["pddl"]
    assert found["language"] == "PDDL"
    world, plan = WORLDS[name](), solved("out", found["actions"])
    assert len(plan) > 2
    assert_optimal(world, world.reset(seed=seed)[0], plan)


@pytest.mark.parametrize(("name", "steps"), [("taxi", 150), ("boxes", 600)])
def test_an_operator_applies_just_where_the_model_knows_its_action(tmp_path, name, steps):
    model, world = train(name, frames=steps, out=tmp_path / "run").model, WORLDS[name]()
    states, unknown = [world.reset(seed=0)[0]], 0
    task = operators.task_of(model, states[0])
    for state in states:
        facts = set(operators._facts(state))
        for action in range(world.domain.action_count):
            offered = {
                op.effects
                for op in task.operators
                if op.action == action and facts >= set(op.true) and facts.isdisjoint(op.false)
            }
            (outcome,) = model.predict(state, action) or [None]
            unknown += outcome is None
            if outcome is None or (outcome.state == state and not outcome.ended):
                assert not offered
                continue
            (((_, deletes, adds, _),),) = offered
            assert facts - set(deletes) | set(adds) == set(operators._facts(outcome.state))
            states += [outcome.state] * (outcome.state not in states and not outcome.ended)
    assert unknown and task.operators


def test_an_outside_parser_reads_the_chances(oomdp):
    oomdp("train", "maze", "--frames", 1500, "--out", "run", "--json")
    assert "PPDDL" in oomdp("rules", "run", "--pddl", "out").out
    task = Task(*parse_and_normalize("out/domain.pddl", "out/problem.pddl"))
    offered = list(ApplicableActionsGenerator(task)(task.initial_state))
    chances = [
        sorted(float(p) for _, p in SuccessorGenerator(task)(task.initial_state, action))
        for action in offered
    ]
    assert all(sum(each) == pytest.approx(1) for each in chances)
    assert any(len(each) > 1 and 0.7 < each[-1] < 0.95 for each in chances)


class Errand(World):
    """Its two doors have names that differ only in what PDDL cannot write."""

    def __init__(self, who):
        terms = Relation("touch_W", "porte fermée"), Relation("touch_E", "porte fermee")
        classes = "porte fermée", "porte fermee", who
        super().__init__(
            Domain(who, classes, ("à gauche", "→"), terms, (Attribute(who, "x"),)), (6, 1)
        )

    def start(self):
        return State.of(Obj(cls, 0, x, 0) for cls, x in zip(self.domain.classes, (0, 5, 1)))

    def outcomes(self, state, action):
        who = state.first(self.domain.player)
        x = max(1, who.x + (-1, 1)[action])
        return (Outcome(state.swap({who: who.set("x", x)}), -float(x < 5), x == 5),)


@pytest.mark.parametrize("who", ["Garçon de café", "猫", "object", "3 (men);\n"])
def test_any_name_gives_valid_files(tmp_path, monkeypatch, who):
    monkeypatch.chdir(tmp_path)
    world = Errand(who)
    agent = KwikRmax(model := Doormax(world.domain), ValueIteration(), Random(0))
    for seed in range(3):
        list(episode(world, agent, seed))
    actions = write_pddl(model, world.start(), "out", name=who)
    assert Path("out/domain.pddl").read_text().isascii()
    assert_optimal(world, world.start(), solved("out", actions))


def test_what_cannot_be_exported_is_refused_and_nothing_is_lost(oomdp):
    oomdp("rules", "pitfall", "--pddl", "out").refused("cartridge")
    for name, agent, words in [("taxi", "q-learning", "values"), ("counter", "kool", "tasks")]:
        train(name, agent=agent, frames=20, out=agent)
        oomdp("rules", agent, "--pddl", "out").refused(words)
    world = WORLDS["taxi"]()
    with pytest.raises(InputError, match="train it longer"):
        write_pddl(Doormax(world.domain), world.reset(seed=0)[0], "out")
    assert not Path("out").exists()
    run = train("taxi", frames=100, out="short")
    with pytest.warns(InputWarning, match="no plan"):
        write_pddl(run.model, world.reset(seed=0)[0], "out")
    oomdp("rules", "short", "--pddl", "out").refused("exists already")
    oomdp("rules", "short", "--pddl", "out/domain.pddl").refused("is a file")


def test_too_many_states_are_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(operators, "MAX_STATES", 10)
    model = train("taxi", frames=600, out=tmp_path / "run").model
    with pytest.raises(InputError, match="over 10 states"):
        write_pddl(model, WORLDS["taxi"]().reset(seed=0)[0], tmp_path / "out")
