"""An onlooker that fills a run's album as it trains."""

from collections import Counter, deque
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, NamedTuple

from msgspec.structs import replace

from oomdp import Obj, State
from oomdp.dynamics.incidents import Incident, ObjectKey
from oomdp_lab.runs.causes import middle
from oomdp_lab.runs.episodes import Episode, Moment
from oomdp_lab.runs.losses import HISTORY_TICKS, Loss
from oomdp_lab.views.album import Album, Box, Example, LeadUp, Still
from oomdp_lab.views.pictures import png
from oomdp_perception.overlay import Image

if TYPE_CHECKING:  # numba is slow to import
    from oomdp.dynamics.model import Dynamics
    from oomdp.dynamics.wording.examples import RuleIndex

# The album has the lead-ups to this many of the latest deaths, and as many losses of points.
KEPT_LEAD_UPS = 12
# With so many examples, only those of a rule that has none are added.
_MAX_EXAMPLES = 400
# An example starts this many ticks before its trigger, and ends at least as many after.
_EXAMPLE_TICKS = 3
# A lead-up starts this many ticks before its cause. If none was seen, it looks further back.
_LEAD_TICKS, _BLIND_LEAD_TICKS = 8, 60
_LEAD_UP_STILLS = 4
# An example's window is at least this large, and leaves this margin round its objects.
_WINDOW_PIXELS, _MARGIN_PIXELS = (48, 64), 6


class _Seen(NamedTuple):
    screen: Image
    state: State


class _Negative(NamedTuple):
    """A `Still` whose `pixels` are not encoded yet, since most are replaced before a save."""

    ticks: int
    window: Box
    pixels: Image
    objects: Sequence[Obj]

    def developed(self) -> Still:
        boxes = tuple((o.cls, Box(o.x, o.y, o.w, o.h)) for o in self.objects)
        return Still(self.ticks, self.window, png(self.pixels), boxes)


class Photographer:
    """Keeps the latest frames, and takes from them. `episodes` are the run's finished ones.

    Lead-ups reach the `album` only when `develop` is called.
    """

    def __init__(
        self, album: Album, episodes: Sequence[Episode], player: str, model: "Dynamics | None"
    ) -> None:
        self._album, self._episodes, self._player, self._model = album, episodes, player, model
        self._latest: deque[_Seen] = deque(maxlen=HISTORY_TICKS + _LEAD_TICKS)
        self._tick = 1
        self._before = Episode()
        self._waiting: list[Incident] = []
        self._lead_ups: dict[tuple[int, int, bool], list[_Negative]] = {}
        self._index: RuleIndex | None = None
        self._subjects: dict[Incident, str | None] = {}

    def __call__(self, moment: Moment) -> None:
        episode = moment.episode
        if episode.actions == 1:
            self._latest.clear()
            self._tick, self._before, self._waiting = 1, Episode(), []
        for screen, tick in zip(moment.info["screens"], moment.transition.ticks):
            self._latest.append(_Seen(screen, tick.state))
            self._tick += 1
        for death in episode.deaths[len(self._before.deaths) :]:
            self._take_lead_up(death, died=True)
        if episode.losses and _cause(episode.losses[-1:]) != _cause(self._before.losses[-1:]):
            self._take_lead_up(episode.losses[-1], died=False)
        self._before = episode
        if self._model and (self._waiting or self._model.incidents):
            self._take_examples([*self._waiting, *self._model.incidents])

    def develop(self) -> None:
        """Bring the album up to date, for a checkpoint."""
        new = [
            LeadUp(*key, tuple(each.developed() for each in negatives))
            for key, negatives in self._lead_ups.items()
        ]
        lead_ups, self._lead_ups = [*self._album.lead_ups, *new], {}
        self._album.lead_ups = [
            each
            for died in (True, False)
            for each in [other for other in lead_ups if other.died == died][-KEPT_LEAD_UPS:]
        ]

    def _at(self, tick: int) -> _Seen | None:
        age = self._tick - tick
        return self._latest[-1 - age] if 0 <= age < len(self._latest) else None

    def _take_lead_up(self, loss: Loss, died: bool) -> None:
        negatives = []
        first_kept = self._tick - len(self._latest) + 1
        for ago in _lead_up_times(loss, loss.tick - first_kept):
            if seen := self._at(loss.tick - ago):
                height, width = seen.screen.shape[:2]
                player = seen.state.first(self._player)
                other = _nearest(seen.state.all(loss.of or ""), loss.at)
                objects = [o for o in (player, other) if o]
                negatives.append(_Negative(-ago, Box(0, 0, width, height), seen.screen, objects))
        self._lead_ups[len(self._episodes) + 1, loss.tick, died] = negatives
        if Counter(key[2] for key in self._lead_ups)[died] > KEPT_LEAD_UPS:
            del self._lead_ups[next(key for key in self._lead_ups if key[2] == died)]

    def _take_examples(self, incidents: list[Incident]) -> None:
        self._waiting = []
        for incident in incidents:
            key = self._key_if_wanted(incident)
            if key is None:
                continue
            if incident.tick + _EXAMPLE_TICKS > self._tick:
                self._waiting.append(incident)
            elif stills := self._stills_of(incident):
                self._album.examples[key] = Example(incident, len(self._episodes) + 1, stills)

    def _key_if_wanted(self, incident: Incident) -> str | None:
        """An incident is wanted if its rule has no example, or if it is the first of its kind.

        The first may be the only one, if the agent then learns to avoid it.
        """
        examples = self._album.examples
        if subject := self._subject(incident):
            key = subject + incident.effect
            has_example = key in examples and self._subject(examples[key].incident) == subject
            return None if has_example else key
        is_of_bar = incident.on in ("rises", "falls")
        if incident.on in ("place", "drop") or (is_of_bar and incident.effect != "kills"):
            return None
        # Kinds are told apart by their terms too, while there is plenty of room.
        bits = incident.bits if 2 * len(examples) < _MAX_EXAMPLES else 0
        key = repr(replace(incident, tick=0, delay=0, objects=(), bits=bits))
        return key if key not in examples and len(examples) < _MAX_EXAMPLES else None

    def _subject(self, incident: Incident) -> str | None:
        from oomdp.dynamics.wording.examples import RuleIndex  # numba is slow to import

        assert self._model
        book, index = self._model.rulebook, self._index
        if not (index and index.book.rules is book.rules and index.book.places is book.places):
            index = self._index = RuleIndex(book, self._model.domain)
            self._subjects = {}
        kind = replace(incident, tick=0, objects=())
        if kind not in self._subjects:
            self._subjects[kind] = index.subject(incident)
        return self._subjects[kind]

    def _stills_of(self, incident: Incident) -> tuple[Still, ...]:
        """Before, at and after an incident. Empty if its objects were not all seen."""
        # An object may vanish in the very tick in which it is touched.
        for tick in (incident.tick, incident.tick - 1):
            seen = self._at(tick)
            if seen and (keys := self._taking_part(incident, seen.state)) is not None:
                break
        else:
            return ()
        times = -_EXAMPLE_TICKS, 0, incident.tick + max(incident.delay, _EXAMPLE_TICKS) - tick
        frames = [each for ticks in times if (each := self._at(tick + ticks))]
        if len(frames) < len(times):
            return ()
        boxed = [[o for o in each.state.objects if o[:2] in keys] for each in frames]
        if not boxed[0] and keys:
            return ()
        x, y, w, h = window = _window([*boxed[0], *boxed[1]], seen.screen)
        return tuple(
            _Negative(ticks, window, each.screen[y : y + h, x : x + w], objects).developed()
            for ticks, each, objects in zip(times, frames, boxed)
        )

    def _taking_part(self, incident: Incident, state: State) -> set[ObjectKey] | None:
        """The objects to box, or None if `state` lacks one of them."""
        keys, player = set(incident.objects), state.first(self._player)
        if incident.on == "touch" or incident.of == self._player:
            if player is None:
                return None
            keys.add(player[:2])
            if incident.on == "touch" and not incident.objects:
                other = _nearest(state.all(incident.of), middle(player))
                if other is None or _gap(player, other) > _MARGIN_PIXELS:
                    return None
                keys.add(other[:2])
        return keys if keys <= {o[:2] for o in state.objects} else None


def _cause(losses: Sequence[Loss]) -> list[tuple[int, str, int]]:
    return [(loss.tick, loss.cause, loss.delay) for loss in losses]


def _lead_up_times(loss: Loss, most: int) -> list[int]:
    """How many ticks before a loss each still is, all different, and at `most` so many."""
    if loss.cause and loss.delay:
        times = [loss.delay + _LEAD_TICKS, loss.delay + _LEAD_TICKS // 2, loss.delay, 0]
    else:
        first = _BLIND_LEAD_TICKS if not (loss.cause or loss.points) else _LEAD_TICKS + 1
        times = [first * n // (_LEAD_UP_STILLS - 1) for n in range(_LEAD_UP_STILLS)]
    return sorted({min(ago, most) for ago in times}, reverse=True)


def _gap(a: Obj, b: Obj) -> int:
    return max(a.x - b.x - b.w, b.x - a.x - a.w, a.y - b.y - b.h, b.y - a.y - a.h)


def _nearest(objects: Iterable[Obj], to: tuple[int, int] | None) -> Obj | None:
    if to is None:
        return None
    point = Obj("", 0, *to)
    return min(objects, key=lambda o: _gap(point, o), default=None)


def _window(objects: Sequence[Obj], screen: Image) -> Box:
    """A part of the screen that holds the objects. With none, it is the whole screen."""
    height, width = screen.shape[:2]
    if not objects:
        return Box(0, 0, width, height)
    x, w = _span([(o.x, o.x + o.w) for o in objects], _WINDOW_PIXELS[0], width)
    y, h = _span([(o.y, o.y + o.h) for o in objects], _WINDOW_PIXELS[1], height)
    return Box(x, y, w, h)


def _span(extents: Sequence[tuple[int, int]], least: int, whole: int) -> tuple[int, int]:
    """The start and the length of a stretch of one axis that holds all the extents."""
    low, high = min(low for low, _ in extents), max(high for _, high in extents)
    length = min(max(high - low + 2 * _MARGIN_PIXELS, least), whole)
    return min(max((low + high - length) // 2, 0), whole - length), length
