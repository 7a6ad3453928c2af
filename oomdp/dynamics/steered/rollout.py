"""Running the simulator along one sequence of actions, and naming the rules that this sets off."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from math import prod
from typing import NamedTuple

import numpy as np

from oomdp.core.jit import Record, X, Y
from oomdp.core.paths import Path
from oomdp.core.state import Obj, State
from oomdp.core.transition import Outcome, Outcomes
from oomdp.dynamics.rulebook import Place, Rule
from oomdp.dynamics.screen import Point, cell
from oomdp.dynamics.steered import simulator
from oomdp.dynamics.steered.effects import applying_rule
from oomdp.dynamics.steered.forecast import TICKS, Forecast
from oomdp.dynamics.steered.simulator import PLAYER, Objects, SteeredWorld
from oomdp.dynamics.steered.tables import HIT, TOUCH
from oomdp.dynamics.steered.terms import GRAZE, HEAD_ON, geometry
from oomdp.dynamics.tracks import at_rows

_LIKELY = 0.5
_NO_ROWS = 0


class Firing(NamedTuple):
    """A `rule` is set off at this `tick` with this `chance`, by the object `row` unless that is -1.

    The rule is None for a contact with a class that is not known yet.
    """

    rule: Rule | Place | None
    chance: float
    tick: int
    row: int = -1


@dataclass(frozen=True)
class SteeredRollout:
    """One imagined moment of a forecast. It is the steered engine's `Simulator`.

    Attributes:
        player_bytes: A `PLAYER`, in a form that can be hashed.
        gone: The rows of the objects that have been used up.
        pending: What the player's shots will set off later.
        firings: What was set off during the last action.
        trail: The player's middle before the last action, and after each of its ticks.
        world: The simulator's, without the objects that are gone.
    """

    forecast: Forecast
    player_bytes: bytes
    world: SteeredWorld = field(compare=False)
    tick: int = 0
    gone: frozenset[int] = frozenset()
    pending: tuple[Firing, ...] = ()
    firings: tuple[Firing, ...] = ()
    trail: tuple[Point, ...] = ()

    @staticmethod
    def start(forecast: Forecast) -> "SteeredRollout":
        player, world, pending = forecast.player(), _world(forecast, frozenset()), list[Firing]()
        for shot in forecast.flying:
            pending, player["armed_tick"] = _fly(forecast, world, shot, (0.0, 0.0), 0)
        return SteeredRollout(forecast, player.tobytes(), world, pending=tuple(pending))

    @property
    def middle(self) -> Point:
        return _middle(self._player())

    @property
    def known(self) -> bool:
        """False after an untried contact, or at the place of an unexplained death."""
        if any(firing.rule is None for firing in self.firings):
            return False
        kills = self.forecast.tables.place_kills
        return not any(kills[:, cell(x), cell(y)].any() for x, y in self.trail)

    def step(self, action: int) -> "SteeredRollout | None":
        tables = self.forecast.tables
        ticks = tables.book.body.ticks.get(tables.domain.actions[action], 0)
        if not (0 < ticks <= TICKS - self.tick and self.forecast.scene.in_sight):
            return None
        rollout = replace(self, firings=(), trail=(self.middle,))
        for _ in range(ticks):
            rollout = rollout.after_tick(tables.move_of[action])
        return rollout

    def after_tick(self, move: int) -> "SteeredRollout":
        """The moment after one more tick of a move. `firings` and `trail` grow by that tick's."""
        forecast, world, player, tick = self.forecast, self.world, self._player(), self.tick + 1
        pending, room = list(self.pending), player["meter_room"]
        index = simulator.shot_of(world, player, move)
        if index >= 0 and player["armed_tick"] <= self.tick:
            shot = world.shots[index]
            hits, armed_tick = _fly(forecast, world, shot, self.middle, tick + int(shot["delay"]))
            simulator.spend_shot(world, player, armed_tick)
            pending += hits
        fired = list(_run_tick(forecast, world, player, move, tick))
        fired += [hit for hit in pending if hit.tick <= tick]
        if player["meter_room"] <= 0 < room:
            fired.append(Firing(forecast.tables.meter_rule, 1, tick))
        for row, (rule, departure_tick) in enumerate(forecast.departures.tolist()):
            if departure_tick == tick and row not in self.gone:
                fired.append(Firing(forecast.tables.listed[rule], 1, tick, row))
        gone = self.gone | {firing.row for firing in fired if _uses_up(firing)}
        return SteeredRollout(
            forecast,
            player.tobytes(),
            world if gone == self.gone else _world(forecast, gone),
            tick,
            gone,
            pending=tuple(hit for hit in pending if hit.tick > tick),
            firings=(*self.firings, *fired),
            trail=(*self.trail, _middle(player)),
        )

    def path(self, action: int) -> Path:
        after = self.step(action)
        if after is None:
            return ()
        (x0, y0), *places = after.trail
        return tuple((round(x - x0), round(y - y0)) for x, y in places)

    def outcomes(self) -> Outcomes:
        reward = rebounds = 0.0
        for rule, chance, _, _ in self.firings:
            if isinstance(rule, Rule):
                reward += chance * (rule.reward + rule.later)
                rebounds += chance * rule.rebounds
            elif rule:
                reward += chance * rule.reward
        survival = prod(1 - each.chance * each.rule.kills for each in self.firings if each.rule)
        state = State(tuple(sorted(self._objects())), self)
        # The forecast cannot follow a rebound.
        final = self.tick >= TICKS or rebounds > _LIKELY
        lives = Outcome(state, reward, False, len(self.trail) - 1, survival, final=final)
        dies = lives._replace(ended=True, died=True, probability=1 - survival)
        return tuple(outcome for outcome in (lives, dies) if outcome.probability > 0)

    def _player(self) -> Record:
        return np.frombuffer(bytearray(self.player_bytes), PLAYER)[0]

    def _objects(self) -> Iterator[Obj]:
        """The player, the shots that were in flight at the start, and whatever else is left."""
        forecast = self.forecast
        if player := forecast.scene.player:
            x, y = self.middle
            yield player._replace(x=round(x - player.w / 2), y=round(y - player.h / 2))
        rows = self.world.objects.touchable
        middles = forecast.paths["middle"][rows, self.tick].tolist()
        for shot in forecast.shots:
            middles.append([shot.middle[a] + self.tick * shot.velocity[a] for a in (X, Y)])
        for track, (x, y) in zip([*at_rows(forecast.tracks, rows), *forecast.shots], middles):
            cls, (w, h) = forecast.tables.domain.classes[track.cls], track.size
            yield Obj(cls, track.id, round(x - w / 2), round(y - h / 2), int(w), int(h))


def _middle(player: Record) -> Point:
    x, y = player["body"]["middle"].tolist()
    return x, y


def _world(forecast: Forecast, gone: frozenset[int]) -> SteeredWorld:
    """The world as the rulebook has it, with no margins."""
    present = np.ones(len(forecast.tracks), np.bool_)
    present[list(gone)] = False
    objects = Objects(
        paths=forecast.paths,
        chances=np.ones(forecast.paths.shape),
        touchable=np.flatnonzero(present),
        shootable=present,
        stop_chances=forecast.effects["stops"][HIT, :, HEAD_ON].copy(),
        hop_checked=np.zeros_like(present),
    )
    return forecast.world(objects, forecast.walls, step_error=0.0)


def _run_tick(
    forecast: Forecast, world: SteeredWorld, player: Record, move: int, tick: int
) -> Iterator[Firing]:
    """Advance `player`, and yield the rules of what it meets."""
    tables, out = forecast.tables, simulator.new_buffers(len(forecast.tracks))
    report = simulator.step(world, player, move, tick, _NO_ROWS, out)
    for row, touch, overlap, offset, first in out.contacts[: report.contacts].tolist():
        if overlap:
            yield from _contact_firings(
                forecast, TOUCH, row, first + geometry(offset), overlap, tick
            )
        if touch > overlap:
            yield from _contact_firings(forecast, TOUCH, row, first + GRAZE, touch - overlap, tick)
    for edge in out.edges[: report.edges].tolist():
        if edge in tables.places:
            yield Firing(tables.places[edge], 1, tick)
    for side, rule in enumerate(tables.exits):
        if rule and report.exits >> side & 1:
            yield Firing(rule, 1, tick)


def _fly(
    forecast: Forecast, world: SteeredWorld, shot: Record, origin: Point, start: int
) -> tuple[list[Firing], int]:
    """What a shot will set off, and the tick from which the player can fire again."""
    hits = simulator.new_buffers(len(forecast.tracks)).hits
    count, armed_tick = simulator.fly(world.objects, shot, origin, start, _NO_ROWS, hits)
    firings: list[Firing] = []
    for row, chance, tick in hits[:count].tolist():
        firings += _contact_firings(forecast, HIT, row, HEAD_ON, chance, tick)
    return firings, armed_tick


def _contact_firings(
    forecast: Forecast, trigger: int, row: int, contact_geometry: int, chance: float, tick: int
) -> Iterator[Firing]:
    tables, track = forecast.tables, forecast.tracks[row]
    if tables.novelty[trigger, track["cls"]]:
        yield Firing(None, chance, tick, row)
    rule, share = applying_rule(tables.conditions, tables.novelty, trigger, track, contact_geometry)
    if rule >= 0:
        yield Firing(tables.listed[rule], chance * share, tick, row)


def _uses_up(firing: Firing) -> bool:
    """Whether the object that sets this off will most likely not do so again."""
    rule = firing.rule
    if not isinstance(rule, Rule) or firing.row < 0 or firing.chance < _LIKELY:
        return False
    return bool(rule.reward) or max(rule.vanishes, rule.rebounds) > _LIKELY
