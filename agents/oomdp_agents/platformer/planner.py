"""The planner: a search across the screen, made again when the world leaves its forecast."""

from collections import defaultdict
from random import Random

import numpy as np

from oomdp import InputError, Model, State
from oomdp.core.guidance import Simulated
from oomdp.core.jit import Array
from oomdp.core.transition import Vector
from oomdp.dynamics.belief import Scene
from oomdp.dynamics.platformer import physics
from oomdp.dynamics.platformer import world as wd
from oomdp.dynamics.platformer.knowledge import LEAST_STEERING_TICKS, TRIED_SLOTS
from oomdp.dynamics.platformer.outlook import Outlook
from oomdp_agents.planner import Plan, Step
from oomdp_agents.platformer import search as s
from oomdp_agents.platformer import survey, tasks
from oomdp_agents.platformer.goals import Costs, Exit, Goal, Goals

# How long he waits while not in control, and how long each kind of plan is kept.
_LOST_TICKS, _UNSETTLED_TICKS, _PLAN_TICKS, _IDLE_PLAN_TICKS = 40, 4, 32, 8
# A guided search that has failed is not made again for so many ticks.
_SEARCH_NODES, _GUIDED_NODES, _REGUIDE_TICKS = 6_000, 40_000, 24
_WORSE_TICKS, _SLIGHT_DANGER_TICKS, _OFF_COURSE_PIXELS = 3.0, 20.0, 0.7
# The least chance of a random action with no plan that gains, and the most with any.
_RANDOM_CHANCES, _RANDOM_RISK, _TRIAL_TICKS = (0.3, 0.8), 0.15, 32
# After so long with nothing gained or to gain, he would take any risk. While his plans have a
# goal, he waits so many times as long again.
_DESPERATE_TICKS, _GOAL_WAIT_TIMES = 1500, 2
_REPEAT_SHARE, _FORGIVING_TICKS = 0.25, 400


class Crossing:
    """Plans for one episode under gravity, and keeps each plan for as long as it holds."""

    def __init__(self, heading: Vector | None, costs: Costs | None = None) -> None:
        self.costs = costs or Costs()
        self._goals = Goals(heading, self.costs)
        self._outlook: Outlook | None = None
        self._nodes, self._gains, self._watching = np.zeros((0, s.NODE)), False, False
        self._made = self._entered = self._guided_from = self._lost = 0
        self._bans: dict[tuple[float, float, int], float] = defaultdict(float)
        self._chosen: tuple[float, float, int] | None = None
        self._climb: int | None = None
        self._sought = np.zeros(TRIED_SLOTS, np.int32)

    def plan(self, model: Model, state: State, rng: Random, *, optimistic: bool) -> Plan:
        simulated = model.guidance().simulated
        if simulated is None:
            raise InputError("this planner needs a model that forecasts, such as dynamics")
        scene, laws = simulated.scene(state), simulated.laws
        if not (scene.stance and laws):
            return Plan((Step(rng.randrange(model.domain.action_count)),))
        self._note(scene)
        action = self._unplanned(simulated, scene, optimistic, rng)
        if action is None:
            nodes = self._kept(simulated, state, optimistic, rng)
            trying = self._gains and nodes[-1, s.TRY]
            action = None if trying else self._at_random(scene, nodes[0], rng)
        if action is not None:
            self._nodes = self._nodes[:0]
            return Plan((Step(action),))
        self._nodes, body = nodes[1:], scene.stance.body
        actions = nodes[1:, s.ACTION].astype(int).tolist() or [laws.idle]
        if len(nodes) > 1 and nodes[1, s.DONE] and not nodes[0, s.DONE] and self._outlook:
            touched = int(nodes[1, wd.PAID]) | int(nodes[1, wd.MET])
            kinds = {kind for i, kind in enumerate(self._outlook.kinds) if touched >> i & 1}
            self._goals.vain.update(kinds)
        if wd.in_control(body):
            self._chosen = body[wd.X], body[wd.Y], actions[0]
            if body[wd.MODE] == wd.CLIMBING and laws.actions[actions[0], wd.VERTICAL]:
                self._climb = actions[0]
            # Where the model is a little wrong, plans can lead round in a circle.
            self._bans[self._chosen] += _REPEAT_SHARE * (actions[0] != laws.idle)
        return Plan(tuple(map(Step, actions)), self._gains)

    def task(
        self, simulated: Simulated, outlook: Outlook, optimistic: bool, rng: Random
    ) -> tuple[s.Task, list[Goal]]:
        """With the names of its goals, which leave out those that he could never reach."""
        laws, c = outlook.laws, self.costs
        self._watching = optimistic and tasks.is_watching(outlook)
        aims = self._goals.aims(outlook, optimistic, self._watching)
        others = [a for a in range(len(laws.actions)) if a != laws.idle]
        bans = [(*at, 2.0 * n * n) for at, n in self._bans.items() if n > 1]
        hurry = self._goals.hurry(outlook.scene)
        # With nothing else to make for, a first try is worth more and more danger.
        daring = max(hurry, c.daring * self._goals.trying_all) * (not aims.names)
        curiosity = (c.curiosity + daring) * (optimistic and not self._watching)
        task = s.Task(
            *aims[:4],
            haunts=tasks.haunts_of(outlook.world, aims.news),
            bans=np.array(bans, float).reshape(-1, 4),
            tried=simulated.tried,
            sought=self._sought,
            actions=np.array([laws.idle, *rng.sample(others, len(others))]),
            dull=laws.dull,
            layout=max(outlook.layout, 0),
            pace=tasks.pace_of(outlook),
            life=c.life,
            point=c.point,
            doubt=0.0 if optimistic else c.doubt,
            place_prize=c.prize + hurry,
            curiosity=curiosity,
            hope=c.hope * optimistic,
            settled=bool(outlook.settled),
        )
        return task, aims.names

    def search(self, outlook: Outlook, task: s.Task, root: Array) -> tuple[Array, bool]:
        """The nodes of the best plan, and whether it gains anything."""
        w, guide, tick = outlook.world, s.NO_GUIDE, outlook.scene.tick
        budget = _SEARCH_NODES if len(task.goals) else _SEARCH_NODES // 4
        nodes, gains = s.search(w, task, guide, root, budget, np.inf)
        aimed = len(task.goals) or task.curiosity > self.costs.curiosity
        if aimed and task.settled and not gains and tick >= self._guided_from:
            # The way may lead far from the straight line.
            aims = task._replace(curiosity=0.0) if len(task.goals) else task
            guide = survey.guide(survey.calm(w), aims, root)
            if guide.left[s.slot_of(guide.keys, root, 0, False)] < 0:
                guided, gains = s.search(w, task, guide, root, budget := _GUIDED_NODES, np.inf)
                nodes = guided if gains else nodes
            self._guided_from = tick + _REGUIDE_TICKS * (not gains)
        while gains and (danger := nodes[-1, s.DANGER]) > _SLIGHT_DANGER_TICKS:
            # The search puts danger off, and so may have missed a safer plan that waits.
            safer, also = s.search(w, task, guide, root, budget, danger / 3)
            if not also or value_of(safer) <= value_of(nodes):
                break
            nodes = safer
        return nodes, gains

    def _note(self, scene: Scene) -> None:
        stance = scene.stance
        assert stance
        if scene.entered != self._entered:
            self._entered, self._chosen, self._nodes = scene.entered, None, self._nodes[:0]
            self._goals.enter(scene)
            self._bans.clear()
        if not scene.dry or scene.tick % _FORGIVING_TICKS == 0:
            self._goals.vain.clear()
            self._bans.clear()
        if self._chosen and (stance.surprised or stance.slipped) and not stance.helpless:
            self._bans[self._chosen] += 1
            self._chosen = None

    def _unplanned(
        self, simulated: Simulated, scene: Scene, optimistic: bool, rng: Random
    ) -> int | None:
        """An action while he is not in control, or one that shows whether the stick moves him."""
        stance, laws, domain = scene.stance, simulated.laws, simulated.domain
        assert stance and laws
        mode, actions = stance.body[wd.MODE], range(len(domain.actions))
        if mode == wd.HELPLESS:
            waiting = scene.tick - self._lost > _LOST_TICKS and scene.tick % 4 == 0
            return rng.choice(actions) if waiting else laws.idle
        self._lost = scene.tick
        if mode == wd.SUPPORTED and (stance.slipped or stance.body[wd.LAST]):
            climb, self._climb = self._climb, None
            if climb is not None and not any(scene.step or ()):
                return climb  # He looks to be on the floor, but has not let go yet.
        unsteered = mode == wd.FLYING and simulated.steering_ticks < LEAST_STEERING_TICKS
        if not (optimistic and (stance.helpless or unsteered)):
            return None
        ways = [{"left"}, {"right"}, *[{"up"}, {"down"}] * int(mode == wd.CLIMBING)]
        return rng.choice([a for a in actions if domain.pressed(a) in ways] or actions)

    def _at_random(self, scene: Scene, node: Array, rng: Random) -> int | None:
        """The laws may be wrong about what bars the way, so he tries what they say is safe."""
        outlook, busy = self._outlook, self._watching or not wd.in_control(node)
        overdue = (self._goals.waited(scene) - self.costs.leisure) / _DESPERATE_TICKS
        chance = max(min(overdue**2, _RANDOM_CHANCES[1]), _RANDOM_CHANCES[0] * (not self._gains))
        if busy or overdue <= 0 or not outlook or rng.random() >= chance:
            return None
        body, action = node[: wd.BODY].copy(), rng.randrange(len(outlook.laws.actions))
        body[wd.RISK :] = 0
        for t in range(_TRIAL_TICKS):
            pressed = outlook.laws.idle if t else action
            physics.step(outlook.world, body, pressed, not t, int(node[s.TICK]) + t)
        bearable = max(_RANDOM_RISK, overdue - _GOAL_WAIT_TIMES * self._gains)
        return action if body[wd.RISK] + body[wd.GUESS] < bearable else None

    def _kept(self, simulated: Simulated, state: State, optimistic: bool, rng: Random) -> Array:
        """The plan from here on, with where he is now as its first node."""
        outlook, nodes, scene = self._outlook, self._nodes, simulated.scene(state)
        assert scene.stance and simulated.laws
        age, body = scene.tick - self._made, scene.stance.body
        going = len(nodes) > 1 and not nodes[0, s.DONE]
        going = going and age < (_PLAN_TICKS * 4 if self._gains else _IDLE_PLAN_TICKS)
        going = going and outlook is not None and (outlook.settled or age < _UNSETTLED_TICKS)
        if going and outlook:
            there = nodes[0, s.TICK] == scene.tick - outlook.scene.tick
            there &= nodes[0, wd.MODE] == body[wd.MODE]
            there &= np.abs(nodes[0, :2] - body[:2]).max() < _OFF_COURSE_PIXELS
            if there and outlook.fits(simulated.laws, scene):
                return nodes
        outlook = self._outlook = simulated.outlook(state)
        (task, goals), root = (
            self.task(simulated, outlook, optimistic, rng),
            s.root_of(outlook.body),
        )
        if going and age < _PLAN_TICKS and self._gains:
            again = s.replay(outlook.world, task, root, nodes[1:, s.ACTION].astype(np.int64))
            sound = again[-1, s.DANGER] <= nodes[-1, s.DANGER] - nodes[0, s.DANGER] + _WORSE_TICKS
            if sound and again[-1, s.WORTH] >= nodes[-1, s.WORTH] - 2 * _PLAN_TICKS:
                return again
        thorough = scene.tick >= self._guided_from
        self._made, (nodes, self._gains) = scene.tick, self.search(outlook, task, root)
        end, top = nodes[-1], task.goals[:, 4].max(initial=0)
        self._sought[int(end[s.TRY])] += 1
        if (
            self._goals.trying_all
            and thorough
            and task.settled
            and task.curiosity
            and not self._gains
        ):
            self._goals.exhaust(scene)
        lesser = bool(end[wd.EXIT] or end[wd.PAID] or end[wd.MET]) and end[s.WORTH] < top
        for goal in (goal for goal, worth in zip(goals, task.goals[:, 4]) if worth == top):
            if thorough or self._gains or isinstance(goal, Exit):
                self._goals.searched(scene, goal, bool(not self._gains or lesser))
        return nodes


def value_of(nodes: Array) -> float:
    """A plan's worth less its cost, in ticks."""
    return float(nodes[-1, s.WORTH] - nodes[-1, s.COST])
