"""Heuristic forward search (A*) through a learned model."""

from dataclasses import dataclass
from heapq import heappop, heappush
from itertools import count
from math import inf
from random import Random
from typing import NamedTuple

from oomdp import Model, Outcome, State
from oomdp.core.drift import is_deflected, search_key, undeflected
from oomdp.core.transition import Outcomes
from oomdp_agents.goals import Goal, Target
from oomdp_agents.planner import Plan, Step

# Costs, in ticks, that differ by less than this are equal.
_TIE = 1e-3
# When the goal is out of reach, each tick that a plan lasts counts this much in its favour.
_LONG_PLAN_BONUS = 0.1
# An action that is not known to end in failure pays the failure cost divided by this.
_UNCERTAIN_FAILURE_DIVISOR = 5
# So much chance of a deflection is noise that every action has, and costs nothing.
_USUAL_DEFLECTION = 0.1


class _Node(NamedTuple):
    """The end of a partial plan.

    Attributes:
        cost: A*'s g, the cost so far, in ticks.
        heuristic: A*'s h, the estimated cost from here to the goal, in ticks.
        action: The action that led here from `parent`.
        terminal: Whether the plan ends here, so that the node is never expanded.
        complete: Whether the plan has reached the goal.
        ticks: How long the plan has lasted.
    """

    state: State
    cost: float
    heuristic: float
    parent: "_Node | None" = None
    action: int = -1
    terminal: bool = False
    complete: bool = False
    ticks: int = 0


@dataclass(frozen=True)
class ForwardSearch:
    """Finds the cheapest plan that reaches a goal, following each action's likeliest outcome.

    Costs are in ticks, and a point of reward cancels one tick.

    An optimistic search ends a plan at an unknown action. It values that action at the model's
    guess, plus all that the heuristic promises, plus a bonus. This is R-max, with a tighter bound
    than r_max. A search without optimism follows the guess, at a cost.

    Attributes:
        goal: Gives the heuristic and the goal test.
        margin: Without optimism, prefer actions that pay as well from up to this many pixels to
            either side.
        budget: The most nodes to expand. The search then returns the best plan so far.
        exploration_bonus: What an optimistic search takes off the cost of an unknown action.
        max_guessed_loss: The most, in ticks, that an optimistic search expects an unknown action to
            lose, whatever the model guesses.
        no_progress_cost: What an optimistic search pays for an unknown action that is guessed to
            bring the goal no nearer.
        uncertainty_cost: The cost of following a guess, or of an action that fails the `margin`.
        deviation_cost: This is multiplied by the probability of the outcomes not followed.
        min_retry_probability: An action that most often changes nothing can be repeated, so the
            search follows another of its outcomes if that has at least this probability.
        failure_cost: The cost of an ending that is not the goal, such as a lost life.
        point_cost: The cost of losing one point.
        deflection_cost: The cost of being pushed off an action's free path among moving objects.
            The search does not follow what comes of that, such as being knocked back.
        negligible: An outcome that is less likely than this costs only its ticks. One that no term
            explains, such as the game's time running out, is spread thinly over every action.
        heuristic_weight: As in weighted A*. Above 1, it finds a plan sooner, but not the cheapest.
    """

    goal: Goal
    margin: int = 0
    budget: int = 5000
    exploration_bonus: float = 0.5
    max_guessed_loss: float = inf
    no_progress_cost: float = 0.0
    uncertainty_cost: float = 2.0
    deviation_cost: float = 100.0
    min_retry_probability: float = inf
    failure_cost: float = 5000.0
    point_cost: float = 1.0
    deflection_cost: float = 0.0
    negligible: float = 0.0
    heuristic_weight: float = 1.0

    def plan(self, model: Model, state: State, rng: Random, *, optimistic: bool) -> Plan:
        """The cheapest plan. If nothing known reaches the goal, any search turns optimistic."""
        target = self.goal.aim(state, optimistic)
        actions = rng.sample(range(model.domain.action_count), model.domain.action_count)
        root = _Node(undeflected(state), 0.0, target.estimate(state))
        if is_deflected(state):
            return self._probe(model, target, root, actions)
        end, fallback = self._search(model, target, root, actions, optimistic)
        if end is not None:
            return _plan_to(end)
        if not optimistic:
            return self.plan(model, state, rng, optimistic=True)
        if fallback is root:
            return Plan((Step(actions[0]),))
        return _plan_to(fallback)

    def _probe(self, model: Model, target: Target, root: _Node, actions: list[int]) -> Plan:
        """For a player who may be out of control: one step on, which shows if control is back."""
        moves = [a for a in actions if any(map(any, model.trace(root.state, a)))] or actions
        children = (self._child(model, target, root, action, False) for action in moves)
        return _plan_to(min(children, key=lambda child: (child.heuristic, child.cost)))

    def _search(
        self, model: Model, target: Target, root: _Node, actions: list[int], optimistic: bool
    ) -> tuple[_Node | None, _Node]:
        """Run A*. Returns the end of the best plan, if it is acceptable, and a fallback node.

        The fallback gets near the goal safely and takes its time, since searching again is slow.
        """
        order = count()
        # Entries are (f, h, order, node). Among equal f the least h comes first, so it dives.
        frontier = [(0.0, 0.0, next(order), root)]
        least_cost = {search_key(root.state): 0.0}
        fallback, fallback_score = root, inf
        expanded = 0
        while frontier and expanded < self.budget:
            node = heappop(frontier)[-1]
            if node.terminal:
                likely_fails = not optimistic and node.cost > self.failure_cost / 4
                return (None if likely_fails else node), fallback
            if node.cost > least_cost[search_key(node.state)]:
                continue
            expanded += 1
            score = self._f(node) - (1 + _LONG_PLAN_BONUS) * node.ticks
            if node is not root and score < fallback_score:
                fallback, fallback_score = node, score
            for action in actions:
                child = self._child(model, target, node, action, optimistic)
                if not child.terminal:
                    key = search_key(child.state)
                    if least_cost.get(key, inf) <= child.cost:
                        continue
                    least_cost[key] = child.cost
                heappush(frontier, (self._f(child), child.heuristic, next(order), child))
        if frontier and fallback.heuristic < root.heuristic:  # It ran out of budget on the way.
            return _halfway_to(fallback), fallback
        return self._best_terminal(frontier, root), fallback

    def _f(self, node: _Node) -> float:
        return node.cost + self.heuristic_weight * node.heuristic

    def _best_terminal(
        self, frontier: list[tuple[float, float, int, _Node]], root: _Node
    ) -> _Node | None:
        """The cheapest terminal node still on the frontier, unless it is likely to fail."""
        entries = [entry for entry in frontier if entry[-1].terminal]
        if not entries:
            return None
        f, _, _, node = min(entries)
        return node if f - self.heuristic_weight * root.heuristic < self.failure_cost / 2 else None

    def _child(
        self, model: Model, target: Target, node: _Node, action: int, optimistic: bool
    ) -> _Node:
        """The node that taking `action` at `node` leads to."""
        state, cost = node.state, node.cost
        known = model.predict(state, action)
        outcomes = known or model.guess(state, action)
        if outcomes is None:
            if optimistic:
                cost -= self.exploration_bonus
            else:
                cost += self.failure_cost / _UNCERTAIN_FAILURE_DIVISOR
            return _Node(state, cost, node.heuristic, node, action, terminal=True)
        outcome = _likeliest(outcomes)
        if self.min_retry_probability < 1 and outcome.state == state:
            outcome = self._outcome_of_retrying(state, outcomes)

        # A guess that the episode ends is trusted: trying each such guess would take an episode.
        if optimistic and not known and (not outcome.ended or outcome.died):
            cost += self._expected_cost(outcomes, target, exploring=True) - self.exploration_bonus
            if self.no_progress_cost and target.estimate(outcome.state) >= node.heuristic:
                cost += self.no_progress_cost
            return _successor(node, action, outcome, cost, target, terminal=True)

        deviation = (1 - outcome.probability) * self.deviation_cost
        if self.deflection_cost:
            deviation += self._deflection_cost(outcomes)
        cost += self._expected_cost(outcomes, target) + deviation
        if not known:
            cost += self.uncertainty_cost
        if self.margin and not optimistic:
            cost += self._margin_cost(model, state, action, outcomes)
        if target.reached(outcome):
            return _at_goal(node, action, outcome, cost, optimistic)
        return _successor(node, action, outcome, cost, target, outcome.ended or outcome.final)

    def _deflection_cost(self, outcomes: Outcomes) -> float:
        chance = sum([o.probability for o in outcomes if o.reward <= 0 and is_deflected(o.state)])
        return max(chance - _USUAL_DEFLECTION, 0) * self.deflection_cost

    def _outcome_of_retrying(self, state: State, outcomes: Outcomes) -> Outcome:
        """The likeliest outcome that changes the state, if any is likely enough to wait for."""
        least = self.min_retry_probability
        moves = tuple(o for o in outcomes if o.state != state and o.probability >= least)
        return _likeliest(moves or outcomes)

    def _margin_cost(self, model: Model, state: State, action: int, outcomes: Outcomes) -> float:
        """A cost for each nearby start from which `action` would pay less; the nearer, the more."""
        return sum(
            self.uncertainty_cost / abs(shift)
            for shift in range(-self.margin, self.margin + 1)
            if shift != 0 and _is_worse(model, state, action, shift, outcomes)
        )

    def _expected_cost(self, outcomes: Outcomes, target: Target, exploring: bool = False) -> float:
        """The cost of one action. When `exploring`, the outcomes are a guess to be tried."""
        total = 0.0
        for outcome in outcomes:
            if outcome.probability < self.negligible:
                total += outcome.probability * outcome.duration
                continue
            reward = outcome.reward
            if reward < 0:
                reward *= self.point_cost
            if exploring:
                reward = max(reward, -self.max_guessed_loss)
            cost = outcome.duration - reward
            if outcome.ended and not target.reached(outcome):
                # A guessed danger may be no danger, and only trying will tell.
                share = outcome.probability / _UNCERTAIN_FAILURE_DIVISOR if exploring else 1
                cost += self.failure_cost * share
            total += outcome.probability * cost
        return total


def _successor(
    node: _Node, action: int, outcome: Outcome, cost: float, target: Target, terminal: bool
) -> _Node:
    state, ticks = undeflected(outcome.state), node.ticks + outcome.duration
    return _Node(state, cost, target.estimate(state), node, action, terminal, ticks=ticks)


def _at_goal(node: _Node, action: int, outcome: Outcome, cost: float, optimistic: bool) -> _Node:
    """The last node of a plan that reaches the goal."""
    # The heuristic does not know exactly where the goal begins. Adding what it would still
    # expect keeps a complete plan comparable with incomplete ones.
    remainder: float = max(node.heuristic - outcome.duration, 0)
    if optimistic:
        remainder += _TIE  # A plan that explores wins a tie.
    return _Node(outcome.state, cost + remainder, 0, node, action, terminal=True, complete=True)


def _is_worse(model: Model, state: State, action: int, shift: int, outcomes: Outcomes) -> bool:
    """Whether `action` would pay less than `outcomes` if it began `shift` pixels to the right."""
    player = model.domain.subject(state, action)
    nearby = state.swap({player: player._replace(x=player.x + shift)} if player else {})
    shifted = model.predict(nearby, action) or model.guess(nearby, action)
    if not shifted:
        return False
    return _expected_reward(shifted) < _expected_reward(outcomes) - _TIE


def _expected_reward(outcomes: Outcomes) -> float:
    return sum(outcome.probability * outcome.reward for outcome in outcomes)


def _likeliest(outcomes: Outcomes) -> Outcome:
    return outcomes[0] if len(outcomes) == 1 else max(outcomes, key=lambda o: o.probability)


def _halfway_to(end: _Node) -> _Node:
    """The last steps of an unfinished plan may lead into a danger that it has not yet met."""
    node = end
    while node.parent and node.parent.ticks > end.ticks / 2:
        node = node.parent
    return node


def _plan_to(end: _Node) -> Plan:
    steps, node = [], end
    while node.parent is not None:
        steps.append(Step(node.action, node.state))
        node = node.parent
    return Plan(tuple(reversed(steps)), end.complete)
