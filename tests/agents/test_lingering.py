"""The forward search, where waiting is always safer than going on."""

from random import Random
from types import SimpleNamespace

from oomdp import Obj, Outcome, State
from oomdp_agents import ForwardSearch
from oomdp_agents.goals import Target


def test_the_search_runs_a_risk_that_cannot_be_waited_out():
    def predict(state, action):
        (player,) = state.objects
        later = Outcome(State((player._replace(x=player.x + action),), state.belief + 1))
        death = later._replace(ended=True, died=True, probability=0.2)
        return (later._replace(probability=0.8), death) if action else (later,)

    model = SimpleNamespace(domain=SimpleNamespace(action_count=2), predict=predict)
    target = Target(lambda s: 3 - s.objects[0].x, lambda o: o.state.objects[0].x == 3)
    search = ForwardSearch(SimpleNamespace(aim=lambda *_: target), budget=200, linger=80)
    plan = search.plan(model, State((Obj("player", 0, 0, 0),), 0), Random(0), optimistic=True)
    assert plan.complete and [step.action for step in plan.steps] == [1, 1, 1]
