"""What to make for in a room: the objects that pay or are new, and the exit on the route."""

from collections import Counter
from collections.abc import Hashable, Iterable
from typing import NamedTuple

import numpy as np

from oomdp.config import Config
from oomdp.core.jit import Array
from oomdp.core.transition import Vector
from oomdp.dynamics.platformer.directions import HORIZONTAL_SIDES, side_of
from oomdp.dynamics.platformer.filter.belief import PlatformerBelief
from oomdp.dynamics.platformer.forecast import RoomForecast
from oomdp.dynamics.platformer.rooms import Port, RoomMap
from oomdp.dynamics.platformer.simulator.body import NONE
from oomdp.dynamics.platformer.simulator.laws import ObjectKind
from oomdp.dynamics.platformer.simulator.world import OFF_SCREEN, SURE, PhysicsWorld
from oomdp_agents.platformer.progress import ProgressMonitor, room_identity
from oomdp_agents.platformer.regions import FeetBox
from oomdp_agents.platformer.route_costs import RouteQuery
from oomdp_agents.platformer.routes import RoutePlanner
from oomdp_agents.platformer.survey import reachable_goals
from oomdp_agents.platformer.task import ANY_LEVEL, EXIT_GOAL, GOAL

_RETRY_TICKS = 100  # A goal that is given up, or found reachable, is left so for this long.
_OBJECT_MISSES = 4  # An object is given up after this many searches in a row have missed it.
_EXIT_MISSES = 24  # An exit takes more, since the way to it may open only at times.
_VAIN_TOUCHES = 4  # A kind of object is given up after this many touches with no reward.
_FALLBACK_DISCOUNT = 0.95  # With no route, any exit is a goal, with this share off its value.


class ExitGoal(NamedTuple):
    """Leaving by a `side`, on a `level` or on `ANY_LEVEL`."""

    side: int
    level: int


class ObjectGoal(NamedTuple):
    """Touching an object of a `kind`. It is known by its `box` too, unless it moves."""

    kind: ObjectKind
    box: FeetBox | None


class PlaceGoal(NamedTuple):
    """Taking an action that brings a reward, from within a `box`."""

    box: FeetBox


RoomGoal = ExitGoal | ObjectGoal | PlaceGoal


class GoalSet(NamedTuple):
    """The fields of a `SearchTask` that have these names, and the `names` of its `goals`."""

    prize_values: Array
    discovery_values: Array
    exits: Array
    goals: Array
    names: list[RoomGoal]


class _ExitChoice(NamedTuple):
    """Some `exits`, which are `on_route` or else are only a fallback."""

    exits: list[ExitGoal]
    on_route: bool


_NO_EXITS = _ExitChoice([], on_route=False)


class GoalSelector:
    """Chooses the goals of one episode's searches, and remembers those that have failed.

    Attributes:
        progress: How long the player has got nowhere.
        exhaustive: Whether the last goals left out the exits, so that the player stays in a dead
            end or a recurring room until it has tried every action at every place.
    """

    def __init__(self, heading: Vector | None, config: Config) -> None:
        self.progress = ProgressMonitor(config.astar)
        self.exhaustive = False
        self._config = config.astar
        self._routes = RoutePlanner(side_of(heading) if heading else None, config.routes)
        self._exhausted_rooms: set[Hashable] = set()
        self._cached_exits: tuple[object, _ExitChoice] = None, _NO_EXITS
        # The rest are of the current room.
        self._in_dead_end = False
        self._vain_touches: Counter[ObjectKind] = Counter()
        self._misses: Counter[RoomGoal] = Counter()
        self._given_up_until: dict[RoomGoal, int] = {}
        self._reachable_until: dict[RoomGoal, int] = {}

    def enter(self, belief: PlatformerBelief) -> None:
        """Note that the player has come to a screen."""
        self.progress.enter(belief)
        self._routes.leave_room()
        self._in_dead_end = False
        self._vain_touches.clear()
        self._misses.clear()
        self._given_up_until.clear()
        self._reachable_until.clear()

    def note_touches(self, kinds: Iterable[ObjectKind]) -> None:
        """Count touches of goals. They are in vain until `forgive_touches` is called."""
        self._vain_touches.update(kinds)

    def forgive_touches(self) -> None:
        """Make every kind of object a possible goal again."""
        self._vain_touches.clear()

    def note_search(self, belief: PlatformerBelief, goal: RoomGoal, missed: bool) -> None:
        """Count a search for a goal, and give that up after too many misses in a row."""
        self._misses[goal] = self._misses[goal] + 1 if missed else 0
        if self._misses[goal] >= (_EXIT_MISSES if isinstance(goal, ExitGoal) else _OBJECT_MISSES):
            self._give_up(belief, goal, unreachable=False)

    def note_exhausted(self, belief: PlatformerBelief) -> None:
        """Note that nothing is left to try in this room, with the items now carried."""
        self._exhausted_rooms.add((room_identity(belief), belief.carried))

    def choose(
        self,
        forecast: RoomForecast,
        room_map: RoomMap,
        boxes: list[FeetBox],
        *,
        exploring: bool,
        watching: bool,
    ) -> GoalSet:
        """Return the goals for a search, having given up any that is out of reach.

        `boxes` are the objects' `touch_boxes`. There are no goals while the player is `watching`.
        """
        tick = forecast.belief.scene.tick
        while True:
            chosen = self._candidates(forecast, room_map, boxes, exploring, watching)
            if all(self._reachable_until.get(goal, 0) > tick for goal in chosen.names):
                return chosen
            reachable = reachable_goals(forecast, chosen.goals)
            if reachable is None:
                return chosen
            self._reachable_until |= dict.fromkeys(chosen.names, tick + _RETRY_TICKS)
            if all(reachable):
                return chosen
            for goal, reached in zip(chosen.names, reachable):
                if not reached:
                    self._give_up(forecast.belief, goal, unreachable=True)

    def _give_up(self, belief: PlatformerBelief, goal: RoomGoal, unreachable: bool) -> None:
        """Leave a goal for a while. An exit is also left out of this episode's routes."""
        self._given_up_until[goal], self._misses[goal] = belief.scene.tick + _RETRY_TICKS, 0
        if isinstance(goal, ExitGoal):
            port = Port(goal.side, 0 if goal.level == ANY_LEVEL else goal.level)
            self._routes.close_exit(belief.location, port, belief.carried, unreachable)

    def _candidates(
        self,
        forecast: RoomForecast,
        room_map: RoomMap,
        boxes: list[FeetBox],
        exploring: bool,
        watching: bool,
    ) -> GoalSet:
        """A room's prizes come first. Exits are goals only when no prize is left."""
        belief, world, config = forecast.belief, forecast.world, self._config
        bonus = self.progress.urgency_bonus(belief.scene)
        is_overdue = self.progress.ticks_overdue(belief.scene) > 0
        given_up = {goal for goal, tick in self._given_up_until.items() if tick > belief.scene.tick}
        objects = [
            ObjectGoal(kind, None if moving else box)
            for kind, moving, box in zip(forecast.kinds, world.moving, boxes)
        ]
        prizes, discoveries = np.zeros((2, len(objects)))
        if not watching:
            for obj, table in enumerate(forecast.contact_tables()):
                if self._is_open(objects[obj], given_up) and world.presence[obj].max() == SURE:
                    prizes[obj] = config.prize_value + bonus if table.pays else 0
                    is_new = table.novel or (table.only_grazed and is_overdue)
                    discoveries[obj] = config.prize_value + bonus if exploring and is_new else 0
        doors = np.array([cls in forecast.laws.door_classes for cls, _ in forecast.kinds], bool)
        staying = watching or prizes[~doors].any()
        choice = _NO_EXITS if staying else self._best_exits(forecast, room_map, given_up, exploring)
        self.exhaustive = exploring and self._is_stuck(belief, bool(forecast.laws.exit_sides))
        if self.exhaustive:
            staying, choice = True, _NO_EXITS
        if staying or choice.on_route:
            prizes[doors] = 0  # A door uses up its key, so it is opened only on the way to an exit.
        discount = 0 if choice.on_route else _FALLBACK_DISCOUNT * config.exit_value
        exit_value = config.exit_value + bonus - discount
        exits = [exit for exit in choice.exits if exit not in given_up]
        values = np.maximum(prizes, discoveries)
        wanted = np.flatnonzero(values).tolist()
        goals = [(*boxes[obj], values[obj]) for obj in wanted]
        goals += [(*_exit_box(world, exit), exit_value) for exit in exits]
        places = [] if watching else [each for each in _places(forecast) if each not in given_up]
        goals += [(*place.box, config.prize_value + bonus) for place in places]
        return GoalSet(
            prize_values=prizes,
            discovery_values=discoveries,
            exits=np.array([(*exit, exit_value) for exit in exits], EXIT_GOAL),
            goals=np.array(goals, GOAL),
            names=[*(objects[obj] for obj in wanted), *exits, *places],
        )

    def _is_open(self, goal: ObjectGoal, given_up: set[RoomGoal]) -> bool:
        return goal not in given_up and self._vain_touches[goal.kind] < _VAIN_TOUCHES

    def _is_stuck(self, belief: PlatformerBelief, has_exits: bool) -> bool:
        """Say whether the player is in a dead end or circling, with something still to try here.

        Until some exit is known, every room is a dead end.
        """
        if not has_exits:
            return True
        stuck = self._in_dead_end or self.progress.is_circling(belief.scene)
        return stuck and (room_identity(belief), belief.carried) not in self._exhausted_rooms

    def _best_exits(
        self, forecast: RoomForecast, room_map: RoomMap, given_up: set[RoomGoal], exploring: bool
    ) -> _ExitChoice:
        """Return the exits that begin the best route, or else all of them as a fallback."""
        laws, belief = forecast.laws, forecast.belief
        situation = belief.scene.entered, belief.carried, laws.exit_sides, given_up
        cached_situation, choice = self._cached_exits
        if situation == cached_situation:
            return choice
        ports = [
            Port(side, level)
            for side in laws.exit_sides
            for level in (laws.levels if side in HORIZONTAL_SIDES else [0])
        ]
        if exploring and belief.location.trail:
            self._survey_ports(forecast, room_map, ports)

        def appraise(kind: ObjectKind) -> tuple[float, bool]:
            table = laws.contact_table(kind, belief.carried)
            return table.pays, table.novel

        query = RouteQuery(
            room_map,
            belief.location,
            ports,
            belief.carried,
            appraise,
            exploring,
            belief.scene.tick,
        )
        offered = [port for port in ports if _exit_goal(port) not in given_up]
        if best := self._routes.choose_exits(query, offered):
            choice = _ExitChoice([_exit_goal(port) for port in best], on_route=True)
        else:
            choice = _ExitChoice([ExitGoal(side, ANY_LEVEL) for side in laws.exit_sides], False)
        self._cached_exits = situation, choice
        return choice

    def _survey_ports(self, forecast: RoomForecast, room_map: RoomMap, ports: list[Port]) -> None:
        """Find which ports the laws let the player get to, for routes through rooms like this."""
        here, carried = forecast.belief.location, forecast.belief.carried
        goals = [(*_exit_box(forecast.world, _exit_goal(port)), 0) for port in ports]
        reachable = reachable_goals(forecast, np.array(goals, GOAL))
        if reachable is not None:
            reached = {port for port, can in zip(ports, reachable) if can}
            structure = room_map.structure(here.trail[-1].signature)
            self._routes.note_reachable(structure, carried, here.port, reached)
            self._in_dead_end = reached == {here.port}


def greatest_place_reward(world: PhysicsWorld) -> float:
    """Return the most that any action brings at a place of this layout, or 0."""
    return float(world.primitives["reward"].max(initial=0))


def _places(forecast: RoomForecast) -> list[PlaceGoal]:
    """Return the places that pay most, if that is more than any touch. Others may be chance."""
    primitives, most = forecast.world.primitives, greatest_place_reward(forecast.world)
    paying = primitives[(primitives["reward"] == most) & (primitives["anchor"] == NONE)]
    spans = paying[["left", "right", "top", "bottom"]].tolist()
    if most <= max([0, *(rule.reward for rule in forecast.laws.book.rules)]):
        return []
    return [
        PlaceGoal(FeetBox(left - 1, right + 1, top - 1, bottom + 1))
        for left, right, top, bottom in spans
    ]


def _exit_goal(port: Port) -> ExitGoal:
    return ExitGoal(port.side, port.level if port.side in HORIZONTAL_SIDES else ANY_LEVEL)


def _exit_box(world: PhysicsWorld, exit: ExitGoal) -> FeetBox:
    """Return the point or the line at which the player leaves by an exit."""
    limit = float(world.limits[exit.side])
    if exit.side not in HORIZONTAL_SIDES:
        return FeetBox(-OFF_SCREEN, OFF_SCREEN, limit, limit)
    if exit.level == ANY_LEVEL:
        return FeetBox(limit, limit, -OFF_SCREEN, OFF_SCREEN)
    return FeetBox(limit, limit, exit.level, exit.level)
