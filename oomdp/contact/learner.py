"""Reading a transition: where the player left his path, and what that says."""

from itertools import zip_longest

from oomdp.contact.belief import ADRIFT
from oomdp.contact.blame import Journal, Moment
from oomdp.contact.grip import beside, holder_among, nearest, overlapped, place_on
from oomdp.contact.history import History
from oomdp.contact.holds import Attempt, Move
from oomdp.contact.knowledge import MAX_SLIP, OVERRUN, Knowledge, Slip, way_of
from oomdp.contact.motion import learn_motion, learn_rest
from oomdp.contact.touch import nest, things
from oomdp.core.domain import Domain
from oomdp.core.paths import Path
from oomdp.core.state import Obj, State
from oomdp.core.transition import NOWHERE, Tick, Transition, Vector

# The player has left his path when he is this many pixels off it.
_OFF = 2
# A drop that keeps an action going for this many more ticks is a fall, and not a step down.
_FALL_TICKS = 3
# The top of a jump can pass for a floor, but not for this many ticks.
_LEVEL_TICKS = 4
# The level that the player starts on is preferred until another has brought this much.
_FIRST_LEVEL = 20.0
_MOTION_EVERY = 8
# After this many ticks with no new screen, a wrongly blamed death may be what bars the way.
_REVIEW = 1_000


class Learner:
    """Follows one episode, and adds what each transition shows to `knowledge`."""

    def __init__(self, domain: Domain, knowledge: Knowledge, first: State) -> None:
        self._domain, self._knowledge = domain, knowledge
        self._journal, self._history = Journal(knowledge), History(domain)
        self._history.add(Tick(first, 0.0))
        self._last, self._walked, self._way = first, 0, 0
        self._screen, self._visited = NOWHERE, set[Vector]()
        self._arrived = 0

    def learn(self, transition: Transition, holder: str | None) -> bool:
        """True if a path or a motion was learned; contacts are judged by their surprises."""
        before, self._last = self._last, transition.next_state
        learned = False
        for tick in transition.ticks:
            if tick.crossed != NOWHERE:
                learn_rest(self._knowledge.motions, self._history)
            self._history.add(tick)
            if self._history.tick - self._arrived == _REVIEW:
                learned |= self._knowledge.regions.acquit()
            if self._history.tick % _MOTION_EVERY == 0:
                learned |= learn_motion(self._knowledge.motions, self._history)
        start = transition.state.first(self._domain.player)
        if start is None:
            return learned
        learned |= self._learn_path(transition, start, holder)
        self._learn_contacts(transition, start, before, holder)
        path = self._knowledge.paths.get(transition.action)
        self._way = way_of(path) if path and holder is None else 0
        return learned

    def _learn_path(self, transition: Transition, start: Obj, holder: str | None) -> bool:
        knowledge, action = self._knowledge, transition.action
        learned = holder is None and knowledge.paths.learn(transition)
        path = knowledge.paths.get(action)
        players = [tick.state.first(start.cls) for tick in transition.ticks]
        if path is None:
            knowledge.tried.add((action, (start.x, start.y)))
        elif tuple(p and (p.x - start.x, p.y - start.y) for p in players) != path:
            self._walked = 0
        elif path[-1] != NOWHERE and not holder:
            self._walked += len(path)
            if self._walked >= _LEVEL_TICKS and start.y not in knowledge.levels:
                knowledge.levels[start.y] = 0.0 if knowledge.levels else _FIRST_LEVEL
                learned = True
        headway = self._headway(transition.crossed)
        if start.y in knowledge.levels:
            knowledge.levels[start.y] += max(transition.reward, 0) + headway
        return learned

    def _headway(self, crossed: Vector) -> int:
        """An old screen counts against a level; else going to and fro would seem the best."""
        if crossed == NOWHERE:
            return 0
        self._visited.add(self._screen)
        self._screen = self._screen[0] + crossed[0], self._screen[1] + crossed[1]
        if self._screen in self._visited:
            return -1
        self._arrived = self._history.tick
        return 1

    def _learn_contacts(
        self, transition: Transition, start: Obj, before: State, holder: str | None
    ) -> None:
        knowledge, journal, action = self._knowledge, self._journal, transition.action
        path = knowledge.paths.get(action) if holder is None else None
        floor = knowledge.floor(start.y) if holder is not None else start.y
        floor = floor if path is None else start.y + path[-1][1]
        moments = self._moments(transition, start, before, floor)
        died = any(tick.died for tick in transition.ticks)
        sunk = [i for i, m in enumerate(moments) if floor is not None and m.player.y > floor]
        fell = bool(sunk) and moments[-1].player.y > moments[sunk[0]].player.y
        fell = fell and (died or len(transition.ticks) >= len(path or ()) + _FALL_TICKS)
        if fell and floor is not None:
            landing = moments[sunk[0]]
            end = transition.next_state.first(start.cls)
            drop = 0 if died or end is None else end.y - floor
            moments = moments[: sunk[0]]
            landing = landing._replace(player=landing.player._replace(y=floor), air=False)
            if holder:
                self._note_move(start, before, action, holder, [*moments, landing])
            self._pass(moments, transition, path)
            rest = sum(tick.reward for tick in transition.ticks[len(moments) :])
            if drop and knowledge.levels:
                knowledge.levels.setdefault(floor + drop, 0.0)
            journal.sank(landing, "dies" if died else "falls", rest, drop)
            if died and path and sunk[0] < len(path):
                journal.fell_short(landing, start.x + path[sunk[0]][0])
        elif died:
            for moment in moments:
                journal.skip(moment)
            journal.froze()
        elif transition.crossed != NOWHERE or len(moments) < len(transition.ticks):
            for moment in moments:
                journal.skip(moment)
        elif holder is not None or path is None:
            landed = moments[-1].player.y == floor
            for moment, tick in zip(moments, transition.ticks):
                journal.passed(moment, tick.reward) if landed else journal.skip(moment)
            if holder and (landed or not transition.reward):
                self._note_move(start, before, action, holder, moments)
        else:
            self._compare(transition, start, before, path, moments)
        if died:
            journal.clear()

    def _compare(
        self, transition: Transition, start: Obj, before: State, path: Path, moments: list[Moment]
    ) -> None:
        """Learn from an action that began on the ground and ended with the player alive."""
        journal, action, end = self._journal, transition.action, moments[-1].player
        dx, dy = end.x - start.x - path[-1][0], end.y - start.y - path[-1][1]
        by = overlapped(things(self._others(before), ()), start)
        if not dy and (abs(dx) < _OFF or transition.reward or not self._met(moments)):
            self._pass(moments, transition, path)
            if abs(dx) <= MAX_SLIP and not transition.reward:
                ran_on = self._way and not way_of(path)
                journal.note(Slip(OVERRUN, "", dx * self._way) if ran_on else Slip(action, "", dx))
            for thing in by:
                journal.note(Attempt(thing.kind, False, action, NOWHERE, Move("free")))
            return
        if dy and not any(map(any, path)):
            # An action that does nothing elsewhere has moved him: it took hold of something.
            journal.skip(moments[-1])
            for thing in beside(by, end)[:1]:
                route = tuple((m.player.x - thing.x, m.player.y - thing.y) for m in moments)
                place = place_on(thing, start, carried=False)
                journal.note(Attempt(thing.kind, False, action, place, Move("climbs", route)))
            return
        places = [(start.x + x, start.y + y) for x, y in path]
        meant = [
            Moment(start._replace(x=x, y=y), was, y < places[-1][1], moment.things)
            for (x, y), was, moment in zip(places, [start[2:4], *places], moments)
        ]
        # He may stray and come back; what counts is the departure that lasted.
        first = len(meant) - 1
        while first and abs(moments[first - 1].player.x - places[first - 1][0]) >= _OFF:
            first -= 1
        if not dy:
            self._pass(moments[:first], transition, path)
            journal.blocked(moments[first], meant[first])
        for moment, planned in list(zip_longest(moments, meant))[0 if dy else first + 1 :]:
            journal.skip(moment, planned)
        if dy and not transition.reward:
            moved = {t.kind for moment in moments for t in moment.things if t.dx}
            journal.caught(meant, moved & {t.kind for t in beside(moments[-1].things, end)})

    def _met(self, moments: list[Moment]) -> bool:
        return any(True for moment in moments for _ in moment.touches())

    def _note_move(
        self, start: Obj, before: State, action: int, holder: str, moments: list[Moment]
    ) -> None:
        knowledge, end = self._knowledge, moments[-1]
        was = nearest(things(self._others(before), ()), holder, start)
        if was is None or holder == ADRIFT:
            return
        carried = knowledge.regions.carries(holder)
        if not carried and holder not in knowledge.holds.climbed():
            return
        place = place_on(was, start, carried)
        if holder_among(knowledge, end.things, end.player) != holder:
            move = Move(
                "leaves", tuple((m.player.x - start.x, m.player.y - start.y) for m in moments)
            )
            known, expected = knowledge.holds.predict(holder, True, action, place)
            if known and expected and expected.how == "leaves":
                dx = move.path[-1][0] - expected.path[-1][0]
                self._journal.note(Slip(action, holder, max(-MAX_SLIP, min(dx, MAX_SLIP))))
        elif carried:
            now = nearest(end.things, holder, end.player) or was
            move = Move("rides", ((end.player.x - now.x, end.player.y - now.y),))
        else:
            move = Move("climbs", tuple((m.player.x - was.x, m.player.y - was.y) for m in moments))
        self._journal.note(
            Attempt(holder, True, action, NOWHERE if move.how == "rides" else place, move)
        )

    def _pass(self, moments: list[Moment], transition: Transition, path: Path | None) -> None:
        """Record ticks in which nothing happened but rewards."""
        struck = False
        for i, (moment, tick) in enumerate(zip(moments, transition.ticks)):
            if struck:
                self._journal.skip(moment)
            elif tick.reward < 0 and path and i < len(path) and path[i][1] < path[-1][1]:
                # A blow can keep a jump from happening. The plan that led to it is what to avoid.
                (x, y), (dx, dy) = moments[0].before, path[i]
                meant = moment.player._replace(x=x + dx, y=y + dy)
                self._journal.struck(moment, moment._replace(player=meant, air=True), tick.reward)
                struck = True
            else:
                self._journal.passed(moment, tick.reward)

    def _moments(
        self, transition: Transition, start: Obj, before: State, floor: int | None
    ) -> list[Moment]:
        """A moment a tick, for as long as the player is in sight and alive."""
        moments, was = [], start[2:4]
        for tick in transition.ticks:
            player = tick.state.first(start.cls)
            if player is None or tick.died:
                break
            if tick.crossed != NOWHERE:
                before, was = tick.state, player[2:4]
            # What pays may be gone by the time that it shows.
            now, then = (
                self._others(before if tick.reward > 0 else tick.state),
                self._others(before),
            )
            # What has just changed its form may have met the player in either.
            forms = {(o.cls, *o[4:]) for o in now} & {(o.cls, *o[4:]) for o in then}
            changed = [o for o in (*now, *then) if (o.cls, *o[4:]) not in forms]
            steady = [o for o in now if o not in changed]
            around = nest(things(steady, then) + things(changed, (), sure=False))
            moments.append(Moment(player, was, floor is None or player.y < floor, around))
            before, was = tick.state, player[2:4]
        return moments

    def _others(self, state: State) -> list[Obj]:
        return [o for o in state.objects if o.cls != self._domain.player]
