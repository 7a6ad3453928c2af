"""Heuristic forward search (A*) through a learned model."""

from dataclasses import dataclass
from heapq import heappop, heappush
from itertools import count
from math import inf
from random import Random
from typing import NamedTuple

from oomdp import Model, Outcome, State
from oomdp.core.transition import Outcomes
from oomdp_agents.goals import Goal, Target
from oomdp_agents.planner import Plan, Step

_TIE, _PATIENCE = 1e-3, 0.1


class _Node(NamedTuple):
    """`left` is the heuristic's h. Nothing follows a `last` node."""

    state: State
    cost: float
    left: float
    parent: "_Node | None" = None
    action: int = -1
    last: bool = False
    complete: bool = False
    ticks: int = 0


@dataclass(frozen=True)
class ForwardSearch:
    """Finds the cheapest way to a goal. Costs are in ticks, and a point is worth a tick.

    To an optimistic search an unknown action ends the plan, and is worth the model's guess, then
    all that the heuristic promises, plus `curiosity`: R-max, with a tighter bound than r_max.
    A guessed loss counts for `fear` at most, and a guess of no progress costs `aimless` more.
    Any other search follows the guess, and pays `doubt` for it, as it does for an action that
    would do worse from up to `margin` pixels to either side.

    A plan follows each action's likeliest outcome, and pays `detour` for the chance of another.
    If that changes nothing, an action can be repeated, so any with a chance of `retry` will do.
    An ending short of the goal costs `forfeit`. After `budget` expansions the search returns the
    best plan so far.
    """

    goal: Goal
    margin: int = 0
    budget: int = 5000
    curiosity: float = 0.5
    fear: float = inf
    aimless: float = 0.0
    doubt: float = 2.0
    detour: float = 100.0
    retry: float = inf
    forfeit: float = 5000.0

    def plan(self, model: Model, state: State, rng: Random, *, optimistic: bool) -> Plan:
        target = self.goal.aim(state, optimistic)
        actions = rng.sample(range(model.domain.action_count), model.domain.action_count)
        order = count()
        root = _Node(state, 0.0, target.estimate(state))
        # Of equal f the nearer node comes first, so that the search dives.
        frontier = [(0.0, 0.0, next(order), root)]
        cheapest = {state: 0.0}
        nearest, nearest_score = root, inf
        expanded = 0
        while frontier and expanded < self.budget:
            node = heappop(frontier)[-1]
            if node.last:
                if not optimistic and node.cost > self.forfeit / 4:
                    # Nothing known gets there, so even a frozen agent must try the unknown.
                    return self.plan(model, state, rng, optimistic=True)
                return _plan(node)
            if node.cost > cheapest[node.state]:
                continue
            expanded += 1
            # Failing all else, get near safely and pass the time: searching again at once is slow.
            score = node.left + node.cost - (1 + _PATIENCE) * node.ticks
            if node is not root and score < nearest_score:
                nearest, nearest_score = node, score
            for action in actions:
                child = self._child(model, target, node, action, optimistic)
                if not child.last:
                    if cheapest.get(child.state, inf) <= child.cost:
                        continue
                    cheapest[child.state] = child.cost
                heappush(frontier, (child.cost + child.left, child.left, next(order), child))
        best = min((entry for entry in frontier if entry[-1].last), default=None)
        if best and best[0] - root.left < self.forfeit / 2:
            return _plan(best[-1])
        if not optimistic:
            return self.plan(model, state, rng, optimistic=True)
        return _plan(nearest) if nearest is not root else Plan((Step(actions[0]),))

    def _child(
        self, model: Model, target: Target, node: _Node, action: int, optimistic: bool
    ) -> _Node:
        state, cost = node.state, node.cost
        known = model.predict(state, action)
        outcomes = known or model.guess(state, action)
        if outcomes is None:
            cost += -self.curiosity if optimistic else self.forfeit / 5
            return _Node(state, cost, node.left, node, action, last=True)
        outcome = _likeliest(outcomes)
        if self.retry < 1 and outcome.state == state:
            moves = tuple(o for o in outcomes if o.state != state and o.probability >= self.retry)
            outcome = _likeliest(moves or outcomes)
        # Trying every way of ending an episode would take an episode each.
        if optimistic and not known and (not outcome.ended or outcome.died):
            cost += self._cost(outcomes, target, hopeful=True) - self.curiosity
            if self.aimless and target.estimate(outcome.state) >= node.left:
                cost += self.aimless
            return _after(node, action, outcome, cost, target, last=True)
        cost += self._cost(outcomes, target) + (1 - outcome.probability) * self.detour
        cost += 0 if known else self.doubt
        if self.margin and not optimistic:
            shifts = (s for s in range(-self.margin, self.margin + 1) if s)
            close = (s for s in shifts if _is_worse(model, state, action, s, outcomes))
            cost += sum(self.doubt / abs(shift) for shift in close)
        if target.reached(outcome):
            # The heuristic does not know exactly where the goal begins. Valuing the last step as
            # it would keeps a finished plan comparable with others, which an optimist sees first.
            left = max(node.left - outcome.duration, 0) + _TIE * optimistic
            return _Node(outcome.state, cost + left, 0, node, action, last=True, complete=True)
        last = outcome.ended or outcome.final
        return _after(node, action, outcome, cost, target, last)

    def _cost(self, outcomes: Outcomes, target: Target, hopeful: bool = False) -> float:
        total = 0.0
        for outcome in outcomes:
            reward = max(outcome.reward, -self.fear) if hopeful else outcome.reward
            cost = outcome.duration - reward
            if outcome.ended and not target.reached(outcome):
                # A guessed danger may be no danger, and only trying will tell.
                cost += self.forfeit * (outcome.probability / 5 if hopeful else 1)
            total += outcome.probability * cost
        return total


def _after(
    node: _Node, action: int, outcome: Outcome, cost: float, target: Target, last: bool
) -> _Node:
    left, ticks = target.estimate(outcome.state), node.ticks + outcome.duration
    return _Node(outcome.state, cost, left, node, action, last, ticks=ticks)


def _is_worse(model: Model, state: State, action: int, shift: int, outcomes: Outcomes) -> bool:
    """Whether `action` would pay less than `outcomes` if it began `shift` pixels to the right."""
    player = model.domain.subject(state, action)
    nearby = State.of(o._replace(x=o.x + shift) if o is player else o for o in state.objects)
    others = model.predict(nearby, action) or model.guess(nearby, action) or ()
    here, there = (sum(o.probability * o.reward for o in each) for each in (outcomes, others))
    return bool(others) and there < here - _TIE


def _likeliest(outcomes: Outcomes) -> Outcome:
    return outcomes[0] if len(outcomes) == 1 else max(outcomes, key=lambda o: o.probability)


def _plan(end: _Node) -> Plan:
    steps, node = [], end
    while node.parent is not None:
        steps.append(Step(node.action, node.state))
        node = node.parent
    return Plan(tuple(reversed(steps)), end.complete)
