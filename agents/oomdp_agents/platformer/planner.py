"""The planner: it searches across a room, and searches again when the world leaves its forecast."""

from dataclasses import dataclass, replace
from functools import lru_cache
from random import Random
from typing import NamedTuple

import numpy as np

from oomdp import Model, State
from oomdp.config import Config
from oomdp.core.jit import Array, Record
from oomdp.core.state import Terrain
from oomdp.core.transition import Vector
from oomdp.dynamics.model import dynamics_of
from oomdp.dynamics.platformer.forecast import RoomForecast, unexplained_classes
from oomdp.dynamics.platformer.simulator.body import in_control
from oomdp.dynamics.platformer.simulator.laws import Laws
from oomdp.dynamics.platformer.terrain import UNKNOWN_LAYOUT, rung_grid
from oomdp.dynamics.platformer.tries import new_try_counts
from oomdp.dynamics.rulebook import Primitive
from oomdp_agents.exploration import babble
from oomdp_agents.planner import Plan, Step
from oomdp_agents.platformer.goals import ExitGoal, GoalSelector, RoomGoal, greatest_place_reward
from oomdp_agents.platformer.penalties import RepeatPenalties
from oomdp_agents.platformer.reflexes import Reflexes, random_action
from oomdp_agents.platformer.regions import time_dependent_regions, touch_boxes
from oomdp_agents.platformer.search import NO_DISTANCES, REFUGE_TICKS, replay, search
from oomdp_agents.platformer.survey import true_distances
from oomdp_agents.platformer.task import NO_TRY, SearchTask, net_value, root_node
from oomdp_agents.platformer.view import PlatformerView, view_of

# How long a plan is followed, in ticks.
_REPLAY_TICKS = 32  # It may be checked against new forecasts for this long.
_GOAL_PLAN_TICKS = 4 * _REPLAY_TICKS  # It is kept this long if the world keeps to its forecast.
_IDLE_PLAN_TICKS = 8  # A plan with no goal is kept only this long.
_UNSETTLED_PLAN_TICKS = 4  # While a phase is unknown, each tick may show a better plan.

_ON_COURSE_PIXELS = 0.7  # A player who is further from the plan must have it checked again.
_BEARABLE_EXTRA_DANGER = 3.0  # A checked plan is dropped if its danger has grown by more.
_NOTABLE_DANGER = 20.0  # A plan with more danger is worth a search for a safer one.
_GUIDED_RETRY_TICKS = 24  # A guided search is slow, so one that has failed waits this long.
_FORGIVE_EVERY_TICKS = 400  # Penalties and vain touches are forgotten this often.
_GUESS_COST = 2.0  # In evaluation, an action that rests on a guess costs this much more.
# A forecast lacks the traffic that is still to come, so waiting for a clear road would always seem
# safer than going on. A death then costs at most `prize_value`, and a plan's expected loss is
# multiplied by this before it is added to the plan's duration.
_TRAFFIC_DANGER_SHARE = 0.25
_VERTICAL_SPEED = 4.0  # The heuristic takes climbs and falls to go this many pixels a tick.
_WEIGHT_DIGITS = 9  # Rounding makes 1 - 0.8 exactly 0.2.


class SearchProblem(NamedTuple):
    """A `task` and the `goal_names` of its goals.

    The player may be `watching` for a cycle, and may be `in_traffic` of objects on trails.
    """

    task: SearchTask
    goal_names: list[RoomGoal]
    watching: bool
    in_traffic: bool


@dataclass(frozen=True)
class _CurrentPlan:
    """The plan being followed.

    Attributes:
        nodes: What is left of it. The first is where the player should be now.
        forecast: The forecast that it was made in, or last checked in.
        has_goal: Whether it reaches a goal.
        made_tick: The tick of the search that found it.
        watching: Whether the player is waiting to see a cycle.
    """

    nodes: Array
    forecast: RoomForecast
    has_goal: bool
    made_tick: int
    watching: bool


class SpaceTimeAStar:
    """Plans for one episode under gravity. `heading` is the direction of progress, if any."""

    def __init__(self, heading: Vector | None, config: Config) -> None:
        self._config = config.astar
        self._goals = GoalSelector(heading, config)
        self._reflexes = Reflexes()
        self._penalties = RepeatPenalties()
        self._sought_counts = new_try_counts()
        self._current: _CurrentPlan | None = None
        self._entered_tick = 0
        self._next_guided_tick = 0
        self._all_tries_until = 0

    def plan(self, model: Model, state: State, rng: Random, *, optimistic: bool) -> Plan:
        """Return what to do now. An `optimistic` planner explores, as in training."""
        dynamics = dynamics_of(model)
        view = view_of(dynamics, state)
        if view is None:  # The engine has yet to see a tick.
            count = model.domain.action_count
            action = babble(dynamics.scene(state).action, range(count), count, rng)
            return Plan((Step(action),), reason="it chose at random, as it has seen no tick yet")
        self._observe(view)
        unsearched = self._reflexes.choose(view, optimistic, rng)
        if unsearched is None:
            current = self._current_plan(view, optimistic, rng)
            drawn = self._random_action(view, current, rng)
            if drawn is None:
                return self._follow(view, current)
            reason = "it chose at random, because its plans have made no progress for a long time"
            unsearched = Plan((Step(drawn),), reason=reason)
        self._current = None
        return unsearched

    def pose_problem(
        self, view: PlatformerView, forecast: RoomForecast, exploring: bool, rng: Random
    ) -> SearchProblem:
        """Choose the goals and the costs of a search. Any goal out of reach is given up."""
        laws, config, boxes = view.laws, self._config, touch_boxes(forecast.world)
        watching = exploring and _should_watch(forecast)
        goals = self._goals.choose(
            forecast, view.room_map, boxes, exploring=exploring, watching=watching
        )
        urgency = self._goals.progress.urgency_bonus(view.belief.scene)
        novelty_bonus = config.novelty_bonus
        if not goals.names:  # With nothing else to make for, a try is worth more and more danger.
            novelty_bonus += max(urgency, config.exploration_bonus if self._goals.exhaustive else 0)
        is_seeking_tries = exploring and not watching and novelty_bonus > config.novelty_bonus
        life_cost, danger_share = config.life_cost, 1.0
        if forecast.has_traffic:
            life_cost, danger_share = min(life_cost, config.prize_value), _TRAFFIC_DANGER_SHARE
        others = [action for action in range(len(laws.actions)) if action != laws.idle_action]
        penalties = self._penalties.table()
        most_at_a_place = max(greatest_place_reward(forecast.world), 1)
        task = SearchTask(
            prize_values=goals.prize_values,
            discovery_values=goals.discovery_values,
            exits=goals.exits,
            goals=goals.goals,
            place_point_value=(config.prize_value + urgency) / most_at_a_place,
            novelty_bonus=float(novelty_bonus if exploring and not watching else 0),
            only_promising=is_seeking_tries and view.belief.scene.tick >= self._all_tries_until,
            try_counts=view.try_counts,
            sought_counts=self._sought_counts,
            layout=max(forecast.layout, 0),
            rungs=_rungs(forecast.belief.scene.terrain if exploring else None),
            time_dependent_regions=time_dependent_regions(forecast, boxes, goals.discovery_values),
            penalties=penalties if config.repeat_penalty else penalties[:0],
            actions=np.array([laws.idle_action, *rng.sample(others, len(others))]),
            redundant_actions=laws.redundant_actions,
            speed_x=_best_speed(laws),
            speed_y=_VERTICAL_SPEED,
            heuristic_weight=float(config.heuristic_weight),
            life_cost=float(life_cost),
            point_cost=float(config.point_cost),
            danger_share=danger_share,
            guess_cost=0.0 if exploring else _GUESS_COST,
            optimistic=exploring and config.optimism > 0,
            guess_weight=round(1.0 - config.optimism, _WEIGHT_DIGITS),
            settled=forecast.settled,
        )
        return SearchProblem(task, goals.names, watching, forecast.has_traffic)

    def solve(self, forecast: RoomForecast, task: SearchTask, root: Record) -> tuple[Array, bool]:
        """Return the best plan from `root`, and whether it reaches a goal."""
        world, config, tick = forecast.world, self._config, forecast.belief.scene.tick
        has_goals, distances = len(task.goals) > 0, NO_DISTANCES
        budget = config.node_budget if has_goals else config.node_budget // 4
        plan, found = search(world, task, distances, root, budget, np.inf)
        wants_more = not found and (has_goals or task.novelty_bonus > config.novelty_bonus)
        if config.guided_search and wants_more and task.settled and tick >= self._next_guided_tick:
            # The way may lead far from the straight line, as up a ladder at the other end.
            goals_only = task._replace(novelty_bonus=0.0) if has_goals else task
            if table := true_distances(forecast, goals_only, root):
                distances, budget = table, config.guided_node_budget
                max_danger = max([task.novelty_bonus, *task.goals["value"].tolist()])
                guided, also_found = search(world, task, distances, root, budget, max_danger)
                if also_found:
                    plan, found = guided, True
            elif task.only_promising:
                self._all_tries_until = tick + _GOAL_PLAN_TICKS
                return self.solve(forecast, task._replace(only_promising=False), root)
            # If the relaxed room has a way, then only something that moves is in it.
            pause = _IDLE_PLAN_TICKS if table else _GUIDED_RETRY_TICKS
            self._next_guided_tick = tick if found else tick + pause
        while config.safer_search and plan[-1]["danger"] > _NOTABLE_DANGER:
            # The search defers danger, and so may have missed a safer plan that waits.
            safer, also_found = search(world, task, distances, root, budget, plan[-1]["danger"] / 3)
            is_whole = also_found or safer[-1]["tick"] >= REFUGE_TICKS
            if not is_whole or net_value(safer) <= net_value(plan):
                break
            plan, found = safer, also_found
        return plan, found

    def _observe(self, view: PlatformerView) -> None:
        """Take in what has happened since the last action."""
        scene = view.belief.scene
        if scene.entered != self._entered_tick:
            self._entered_tick, self._current, self._all_tries_until = scene.entered, None, 0
            self._goals.enter(view.belief)
            self._penalties = RepeatPenalties()
        if not scene.ticks_since_reward or scene.tick % _FORGIVE_EVERY_TICKS == 0:
            self._goals.forgive_touches()
            self._penalties.forgive()
        self._penalties.note_outcome(view.belief)

    def _current_plan(self, view: PlatformerView, exploring: bool, rng: Random) -> _CurrentPlan:
        """Keep the last plan if it is on course or passes a check, and else search again."""
        tick, old = view.belief.scene.tick, self._current
        if old and not (self._config.plan_reuse and _is_unexpired(old, tick)):
            old = None
        if old and _is_on_course(old, view):
            return old
        forecast = view.forecast()
        problem, root = self.pose_problem(view, forecast, exploring, rng), root_node(forecast.body)
        if old and old.has_goal and tick - old.made_tick < _REPLAY_TICKS:
            again = replay(forecast.world, problem.task, root, old.nodes["action"][1:].copy())
            if _is_as_good(again, old.nodes):
                return replace(old, nodes=again, forecast=forecast, watching=problem.watching)
        thorough = tick >= self._next_guided_tick
        nodes, found = self.solve(forecast, problem.task, root)
        self._review_search(view, problem, nodes[-1], found, thorough)
        return _CurrentPlan(nodes, forecast, found, tick, problem.watching)

    def _review_search(
        self, view: PlatformerView, problem: SearchProblem, end: Record, found: bool, thorough: bool
    ) -> None:
        """Note what a search has sought and missed. It was `thorough` if it could be guided."""
        task, body = problem.task, end["body"]
        # In traffic, the plan to a try that is far off is made many times over on the way.
        if not problem.in_traffic or end["goal_tick"] <= _IDLE_PLAN_TICKS:
            self._sought_counts[end["try_slot"]] += 1
        if (
            self._goals.exhaustive
            and thorough
            and task.settled
            and task.novelty_bonus
            and not found
        ):
            self._goals.note_exhausted(view.belief)
        values = task.goals["value"].tolist()
        best_value = max(values, default=0)
        reached_any = body["exited"] or body["collected"] or body["discovered"]
        missed = not found or bool(reached_any and end["value"] < best_value)
        for goal, value in zip(problem.goal_names, values):
            if value == best_value and (thorough or found or isinstance(goal, ExitGoal)):
                self._goals.note_search(view.belief, goal, missed)

    def _random_action(self, view: PlatformerView, plan: _CurrentPlan, rng: Random) -> int | None:
        """Perhaps act at random, unless the player is busy: in a move, a watch or a try."""
        trying = plan.has_goal and plan.nodes[-1]["try_slot"] != NO_TRY
        busy = trying or plan.watching or not in_control(plan.nodes[0]["body"])
        if busy or not self._config.random_actions:
            return None
        overdue = self._goals.progress.ticks_overdue(view.belief.scene)
        return random_action(plan.forecast, plan.nodes[0], overdue, plan.has_goal, rng)

    def _follow(self, view: PlatformerView, plan: _CurrentPlan) -> Plan:
        """Take a plan's first action, and keep the rest."""
        nodes, idle = plan.nodes, view.laws.idle_action
        self._current = replace(plan, nodes=nodes[1:])
        actions = nodes["action"][1:].tolist() or [idle]
        if len(nodes) > 1 and nodes[1]["goal_tick"] and not nodes[0]["goal_tick"]:
            touched = nodes[1]["body"]["collected"] | nodes[1]["body"]["discovered"]
            kinds = enumerate(plan.forecast.kinds)
            self._goals.note_touches({kind for obj, kind in kinds if touched >> obj & 1})
        if in_control(view.belief.body):
            self._reflexes.note_choice(view, actions[0])
            self._penalties.note_choice(view.belief, actions[0], idle=actions[0] == idle)
        return Plan(tuple(map(Step, actions)), plan.has_goal)


def _is_unexpired(plan: _CurrentPlan, tick: int) -> bool:
    """Say whether a plan has steps left before its goal, and is young enough to be kept."""
    lifetime = _GOAL_PLAN_TICKS if plan.has_goal else _IDLE_PLAN_TICKS
    if not plan.forecast.settled:
        lifetime = _UNSETTLED_PLAN_TICKS
    return (
        len(plan.nodes) > 1 and not plan.nodes[0]["goal_tick"] and tick - plan.made_tick < lifetime
    )


def _is_on_course(plan: _CurrentPlan, view: PlatformerView) -> bool:
    """Say whether the player and all the objects are where the plan expects them."""
    node, body = plan.nodes[0], view.belief.body
    planned, elapsed = node["body"], view.belief.scene.tick - plan.forecast.belief.scene.tick
    error = max(abs(planned["x"] - body["x"]), abs(planned["y"] - body["y"]))
    there = (
        node["tick"] == elapsed and planned["mode"] == body["mode"] and error < _ON_COURSE_PIXELS
    )
    return bool(there) and plan.forecast.still_holds(view.laws, view.belief)


def _is_as_good(replayed: Array, old: Array) -> bool:
    """Say whether a plan has kept its safety and its goal, replayed in a new forecast."""
    bearable = old[-1]["danger"] - old[0]["danger"] + _BEARABLE_EXTRA_DANGER
    least_value = old[-1]["value"] - 2 * _REPLAY_TICKS
    return bool(replayed[-1]["danger"] <= bearable and replayed[-1]["value"] >= least_value)


@lru_cache(1)
def _rungs(terrain: Terrain | None) -> Array:
    return rung_grid(terrain.codes()) if terrain else np.zeros((0, 0), np.bool_)


def _default_primitives(laws: Laws) -> list[Primitive]:
    """Return each known action's default. Those come first in a rulebook."""
    return [each for each in laws.book.primitives[: len(laws.actions)] if each.where is None]


def _should_watch(forecast: RoomForecast) -> bool:
    """Say whether every action is known, and the player should wait to see how something moves."""
    laws = forecast.laws
    knows_actions = len(_default_primitives(laws)) == len(laws.actions)
    if not knows_actions or forecast.layout == UNKNOWN_LAYOUT:
        return False
    return any(unexplained_classes(laws, forecast.belief, forecast.layout))


def _best_speed(laws: Laws) -> float:
    """Return the player's best speed along a floor, in pixels a tick. It is at least 1."""
    moves = [primitive.steps for primitive in _default_primitives(laws) if primitive.steps]
    return float(max([1.0, *(abs(sum(dx for dx, _ in steps)) / len(steps) for steps in moves)]))
