"""An onlooker that fills a run's album as it trains."""

from collections import deque
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple

import msgspec
import numpy as np
from msgspec.structs import replace

from oomdp import Obj, State
from oomdp.dynamics.incidents import Incident, ObjectKey
from oomdp_lab.runs.causes import middle
from oomdp_lab.runs.episodes import Episode, Moment
from oomdp_lab.runs.losses import HISTORY_TICKS, Loss
from oomdp_lab.runs.run import Run
from oomdp_lab.views.album import Box, Example, LeadUp, Still
from oomdp_lab.views.pictures import png
from oomdp_perception.overlay import Image
from oomdp_perception.palette import Palette

if TYPE_CHECKING:  # numba is slow to import
    from oomdp.dynamics.wording.examples import RuleIndex

# The album has the lead-ups to so many of the latest deaths, and to the latest of each cause.
# The same holds for losses of points.
KEPT_LEAD_UPS = 24
# With so many examples, only those of a rule that has none are added.
_MAX_EXAMPLES = 400
# An example starts this many ticks before its trigger, and ends at least as many after.
_EXAMPLE_TICKS = 3
# A lead-up starts this many ticks before its cause. If none was seen, it looks further back.
_LEAD_TICKS, _BLIND_LEAD_TICKS = 8, 60
_LEAD_UP_STILLS = 4
# An example's window is at least this large, and leaves this margin round its objects.
_WINDOW_PIXELS, _MARGIN_PIXELS = (48, 64), 6
# No rule starts with a space.
_FIRST_OF_KIND = " "

_palette = lru_cache(Palette)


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
    """Keeps the latest frames, and takes from them for the album of a `run`.

    Lead-ups reach the album only when `develop` is called.
    """

    def __init__(self, run: Run) -> None:
        self._run, self._album, self._episodes = run, run.album, run.episodes
        self._player, self._model = run.checked.domain.player, run.simulated
        # The steered engine reports an incident only when no effect of it can still come.
        longest = max(HISTORY_TICKS, run.config.steered.max_delay + _LEAD_TICKS)
        self._latest: deque[_Seen] = deque(maxlen=longest + _LEAD_TICKS)
        self._tick = 1
        self._before = Episode()
        self._waiting: list[Incident] = []
        self._lead_ups: dict[LeadUp, list[_Negative]] = {}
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
            self._take_examples([*self._waiting, *self._model.incidents], moment.transition.ended)

    def develop(self) -> None:
        """Bring the album up to date, for a checkpoint."""
        new = [
            replace(lead_up, stills=tuple(each.developed() for each in negatives))
            for lead_up, negatives in self._lead_ups.items()
        ]
        self._album.lead_ups, self._lead_ups = _worth_keeping([*self._album.lead_ups, *new]), {}
        # A rule's wording changes as it is refitted, so its example is filed again, or dropped.
        examples, self._album.examples = self._album.examples, {}
        for key, example in examples.items():
            if key.startswith(_FIRST_OF_KIND):
                self._album.examples[key] = example
            elif subject := self._subject(example.incident):
                self._album.examples[subject + example.incident.effect] = example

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
                objects = [o for o in (player, other) if o and self._is_drawn(o, seen)]
                negatives.append(_Negative(-ago, Box(0, 0, width, height), seen.screen, objects))
        self._lead_ups[LeadUp(len(self._episodes) + 1, loss.tick, died, loss.cause)] = negatives
        self._lead_ups = {each: self._lead_ups[each] for each in _worth_keeping(self._lead_ups)}

    def _take_examples(self, incidents: list[Incident], is_game_over: bool) -> None:
        self._waiting = []
        for incident in incidents:
            key = self._key_if_wanted(incident)
            if key is None:
                continue
            if incident.tick + _EXAMPLE_TICKS > self._tick and not is_game_over:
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
        kind = replace(incident, tick=0, objects=(), delay=incident.delay // _EXAMPLE_TICKS)
        if 2 * len(examples) >= _MAX_EXAMPLES:  # Room is short, so fewer kinds are told apart.
            kind = replace(kind, delay=0, bits=0)
        key = _FIRST_OF_KIND + msgspec.json.encode(kind).decode()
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
        # An object may vanish as it is touched, and is tracked for a while after it has left.
        for tick in range(incident.tick, incident.tick - _EXAMPLE_TICKS - 2, -1):
            seen = self._at(tick)
            if seen and (keys := self._taking_part(incident, seen)) is not None:
                break
        else:
            return ()
        last = min(incident.tick + max(incident.delay, _EXAMPLE_TICKS), self._tick)
        times = -_EXAMPLE_TICKS, 0, last - tick
        frames = [each for ticks in times if (each := self._at(tick + ticks))]
        if len(frames) < len(times):
            return ()
        boxed = [
            [o for o in each.state.objects if o[:2] in keys and self._is_drawn(o, each)]
            for each in frames
        ]
        if not boxed[0] and keys:
            return ()
        x, y, w, h = window = _window([*boxed[0], *boxed[1]], seen.screen)
        return tuple(
            _Negative(ticks, window, each.screen[y : y + h, x : x + w], objects).developed()
            for ticks, each, objects in zip(times, frames, boxed)
        )

    def _taking_part(self, incident: Incident, seen: _Seen) -> set[ObjectKey] | None:
        """The objects to box, or None if the frame does not show them all."""
        state = seen.state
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
        drawn = [o for o in state.objects if o[:2] in keys and self._is_drawn(o, seen)]
        return keys if len(drawn) == len(keys) else None

    def _is_drawn(self, o: Obj, seen: _Seen) -> bool:
        """Whether an object's box has its colours. A state also has objects that have just gone."""
        spec = self._run.profile.appearance.classes[o.cls]
        patch = seen.screen[max(o.y, 0) : max(o.y + o.h, 0), max(o.x, 0) : max(o.x + o.w, 0)]
        if not patch.size:
            return False
        if spec.unlisted or not spec.colours:
            return True
        return bool(_palette(spec.colours).labels(np.ascontiguousarray(patch)).any())


def _worth_keeping(lead_ups: Iterable[LeadUp]) -> list[LeadUp]:
    """The latest few of each kind, and the latest of each cause, in the order given."""
    # A loss whose cause has been revised has two, of which the later is right.
    unique = list({(each.episode, each.tick, each.died): each for each in lead_ups}.values())
    kept = {id(each) for each in {(each.died, each.cause): each for each in unique}.values()}
    for died in (True, False):
        kept.update(map(id, [each for each in unique if each.died == died][-KEPT_LEAD_UPS:]))
    return [each for each in unique if id(each) in kept]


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
