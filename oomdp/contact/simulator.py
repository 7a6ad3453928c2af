"""Running an action forward through a forecast, a tick at a time."""

from typing import NamedTuple

from oomdp.contact.belief import ADRIFT, Belief, Forecast
from oomdp.contact.grip import holder_among, nearest, overlapped, place_on
from oomdp.contact.holds import Move
from oomdp.contact.knowledge import MAX_SLIP, Knowledge
from oomdp.contact.passage import travel
from oomdp.contact.risks import Risks
from oomdp.contact.touch import Thing
from oomdp.core.paths import Path
from oomdp.core.state import Obj, State
from oomdp.core.transition import NOWHERE, Outcome, Outcomes

# Worth, in ticks, of trying an action for the first time; and of watching a strange motion.
_NEW_ACTION, _WATCHING = 100.0, 2.0
# Cost, in ticks, of leaving a screen on another level than the one that has paid best.
_AWAY = 300.0
# Cost, in ticks, of ending up in mid-air with no idea of the landing.
_ADRIFT = 30.0
# A blow seldom comes alone, and upsets the plan: each point of it costs this many more ticks.
_UPSET = 4.0


class Prospect(NamedTuple):
    """The outcomes of an action, which are guesses unless `known`, and the player's path."""

    known: bool
    outcomes: Outcomes | None
    path: Path = ()


class Simulator:
    """Answers from what was known when it was made: make another once more has been learned."""

    def __init__(self, knowledge: Knowledge) -> None:
        self._knowledge, self.home = knowledge, knowledge.home
        self._risks: dict[tuple[int, str], Risks] = {}

    def run(self, player: Obj, belief: Belief, action: int) -> Prospect:
        knowledge, free = self._knowledge, self._knowledge.paths.get(action)
        if belief.holder is not None:
            return self._hold_on(player, belief, action, belief.holder, len(free) if free else 1)
        if free is None:
            here = State((player,), belief)
            if (action, (player.x, player.y)) in knowledge.tried:
                return Prospect(False, (Outcome(here, ended=True, died=True),))
            untried = all(tried != action for tried, _ in knowledge.tried)
            return Prospect(False, (Outcome(here, final=True, novelty=_NEW_ACTION * untried),))
        known = True
        for thing in overlapped(belief.forecast.fixed, player) if set(free) == {NOWHERE} else ():
            place = place_on(thing, player, carried=False)
            sure, move = knowledge.holds.predict(thing.kind, False, action, place)
            if move and move.how == "climbs":
                return self._climb(player, belief, thing, move, sure)
            known = known and sure
        return self._follow(player, belief, free, player.y + free[-1][1], (action, ""), known)

    def seated(self, player: Obj, forecast: Forecast, tick: int, kind: str) -> Obj | None:
        """The player where he would be at `tick` if a thing of `kind` were carrying him."""
        seat, thing = self._knowledge.holds.seat(kind), nearest(forecast.at(tick), kind, player)
        return seat and thing and player._replace(x=thing.x + seat[0], y=thing.y + seat[1])

    def _is_precarious(self, player: Obj, forecast: Forecast) -> bool:
        """Whether the player stands where something deadly is, or comes back."""
        x, feet = player.x + player.w / 2, player.y + player.h
        return any(
            t.x < x < t.x + t.w
            and t.y < feet <= t.y + t.h
            and ("dies", False) in self._knowledge.regions.effects(t.kind)
            for t in forecast.haunts
            if t.w > player.w
        )

    def _hold_on(self, player: Obj, belief: Belief, action: int, kind: str, ticks: int) -> Prospect:
        knowledge, forecast = self._knowledge, belief.forecast
        thing = nearest(forecast.at(belief.tick), kind, player)
        if thing is None or kind == ADRIFT:
            return Prospect(False, (Outcome(State((player,), belief), final=True),))
        place = place_on(thing, player, knowledge.regions.carries(kind))
        known, move = knowledge.holds.predict(kind, True, action, place)
        if move is None:
            return Prospect(False, None)
        if move.how == "climbs":
            return self._climb(player, belief, thing, move, known)
        if move.how == "rides":
            ride = [self.seated(player, forecast, belief.tick + i + 1, kind) for i in range(ticks)]
            path = tuple((p.x - player.x, p.y - player.y) if p else NOWHERE for p in ride)
            return Prospect(known, (_arrive(player, belief, path, kind),), path)
        ways = [move.path, tuple((-x, y) for x, y in move.path)][: 1 + (move.how != "leaves")]
        prospects = [self._let_go(player, belief, path, (action, kind), known) for path in ways]
        best = min(prospects, key=lambda p: sum(o.probability * o.died for o in p.outcomes or ()))
        return best._replace(known=best.known and known)

    def _let_go(
        self, player: Obj, belief: Belief, path: Path, how: tuple[int, str], known: bool
    ) -> Prospect:
        end = player.y + path[-1][1]
        floor = self._knowledge.floor(min(end - MAX_SLIP, max(player.y, end - player.h // 2)))
        if floor is None or floor > end + player.h // 2:
            return Prospect(known, (_arrive(player, belief, path, ADRIFT),), path)
        # He may be letting go from another height than when the path was seen.
        drop = floor - player.y
        if drop >= 0:
            landing = next(i for i, (_, y) in enumerate(path) if y >= drop or y == path[-1][1])
            stop = path[-1][0] if path[landing][1] == path[-1][1] else path[landing][0]
            path = (*path[:landing], *[(stop, drop)] * (len(path) - landing))
        return self._follow(player, belief, path, floor, how, known)

    def _climb(
        self, player: Obj, belief: Belief, thing: Thing, move: Move, known: bool
    ) -> Prospect:
        path = tuple((thing.x + x - player.x, thing.y + y - player.y) for x, y in move.path)
        end = player._replace(x=player.x + path[-1][0], y=player.y + path[-1][1])
        holder = holder_among(self._knowledge, (thing,), end)
        return Prospect(known, (_arrive(player, belief, path, holder),), path)

    def _follow(
        self, player: Obj, belief: Belief, path: Path, floor: int, how: tuple[int, str], known: bool
    ) -> Prospect:
        """`how` is the action, and the kind that it lets go of, if any."""
        knowledge = self._knowledge
        if how not in self._risks:
            self._risks[how] = Risks(knowledge, player[4:6], knowledge.spread(*how))
        met = travel(knowledge, self._risks[how], player, belief, path, floor, how[1])
        known = (known and met.known) or met.doomed
        if met.blocked:
            stop = path[met.ticks - 2][0] if met.ticks > 1 else 0, floor - player.y
            path = (*path[: met.ticks - 1], *[stop] * (len(path) - met.ticks + 1))
        if met.taken:
            belief = belief._replace(taken=met.taken)
        main = _arrive(player, belief, path, None, met.reward)
        if met.reward < 0:
            main = main._replace(prospect=main.prospect + _UPSET * met.reward)
        if not known and self._is_precarious(main.state.objects[0], belief.forecast):
            main = main._replace(precarious=True)
        if met.left:
            # What lies beyond the edge is unseen, so it is better met on foot than in mid-jump.
            astray = self.home not in (None, floor) and _is_by(belief.forecast, player)
            cost = 2 * (len(path) - met.ticks) + _AWAY * astray
            main = main._replace(ended=True, duration=met.ticks, prospect=main.prospect - cost)
        elif knowledge.paths.is_new(player.x + path[-1][0]):
            known, main = False, main._replace(final=True)
        if not (met.dies or met.falls or met.caught):
            return Prospect(known, (main,), path)

        dies = met.caught * met.dies_if_caught + (1 - met.caught) * met.dies
        caught = met.caught * (1 - met.dies_if_caught)
        falls = met.falls * max(1 - dies - caught, 0)
        chances = [(main, 1 - dies - caught - falls), (main._replace(ended=True, died=True), dies)]
        if falls:
            cost, drop = knowledge.regions.amount(met.pit, "falls")
            below = (*path, (path[-1][0], floor - player.y + drop))
            chances.append((_arrive(player, belief, below, None, met.reward + cost), falls))
        if caught:
            seated = self.seated(player, belief.forecast, belief.tick + len(path), met.carrier)
            end = (seated.x - player.x, seated.y - player.y) if seated else path[-1]
            held = _arrive(player, belief, (end,) * len(path), met.carrier if seated else ADRIFT)
            chances.append((held._replace(reward=met.reward), caught))
            path = (*path[: len(path) // 2], end) if caught > 0.5 else path
        return Prospect(
            known, tuple(o._replace(probability=p) for o, p in chances if p > 1e-9), path
        )


def _is_by(forecast: Forecast, player: Obj) -> bool:
    """Whether anything stands on the player's level. If not, no search will find a way off it."""
    return any(-player.h < player.y - thing.y < thing.h for thing in forecast.fixed)


def _arrive(
    player: Obj, belief: Belief, path: Path, holder: str | None, reward: float = 0
) -> Outcome:
    forecast, (dx, dy), ticks = belief.forecast, path[-1], len(path)
    there = Obj(player.cls, player.id, player.x + dx, player.y + dy, player.w, player.h)
    tick = belief.tick + ticks * forecast.moves
    outcome = Outcome(
        State((there,), Belief(forecast, tick, holder, belief.taken)), reward, False, ticks
    )
    if tick >= forecast.until or holder == ADRIFT:
        # Further looks will tell more, so commit to as little as possible.
        novelty = ticks + _WATCHING if forecast.strange and not dx else 0
        return outcome._replace(
            final=True, prospect=-0.1 * ticks - _ADRIFT * (holder == ADRIFT), novelty=novelty
        )
    return outcome
