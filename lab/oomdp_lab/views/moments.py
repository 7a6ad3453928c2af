"""Frames kept in training for the report: where rules were set off, and before each death."""

from collections import deque
from typing import NamedTuple

import numpy as np

from oomdp.core.guidance import Simulated
from oomdp_agents import KwikRmax
from oomdp_lab.runs.episodes import Moment
from oomdp_lab.views.pictures import png
from oomdp_lab.views.sprites import Sprite
from oomdp_perception.overlay import Image

KEPT_DEATHS, _MAX_SIGHTINGS, _FRAMES_A_RULE = 12, 600, 3
# Ticks before the usual cause of death. The tick at which the life goes is shown after them.
LEAD_TICKS = 8, 4, 0
_LATE_TICKS, _UNKNOWN_DELAY_TICKS, _PATCH_PIXELS = 80, 20, 56
# A class's name never starts like these.
_SIGHTING, _DEATH = " (sighting) ", " (death) "


class LastMoments(NamedTuple):
    """The death's number in the run, and frames side by side that are `ticks` before it."""

    number: int
    ticks: list[int]
    png: bytes


class MomentKeeper:
    """An onlooker that adds to a run's `sprites`."""

    def __init__(self, sprites: dict[str, Sprite], model: Simulated) -> None:
        self._sprites, self._model = sprites, model
        self._screens: deque[Image] = deque(maxlen=_LATE_TICKS + LEAD_TICKS[0] + 1)
        self._unanswered = 0  # ticks since the last choice that he made with the stick answering
        self._sightings = sum(key.startswith(_SIGHTING) for key in sprites)

    def __call__(self, moment: Moment) -> None:
        if moment.episode.actions == 1:
            self._screens.clear()
        state = moment.agent.intent[0] if isinstance(moment.agent, KwikRmax) else None
        stance = state and self._model.rulebook.gravity and self._model.scene(state).stance
        self._unanswered *= not (stance and stance.answered)
        for screen, tick in zip(moment.info["screens"], moment.transition.ticks):
            self._screens.append(screen)
            self._unanswered += 1
            if tick.died:
                self._keep_death()
        for cause, bits, at in self._model.sightings:
            key = f"{_SIGHTING}{cause.on} {cause.detail} {bits} {cause.of}"
            if key not in self._sprites and self._sightings < _MAX_SIGHTINGS:
                self._sprites[key] = _sprite(_patch(self._screens[-1], at))
                self._sightings += 1

    def _keep_death(self) -> None:
        rules = [rule for rule in self._model.rulebook.rules if rule.kills]
        # A meter's level shows in any frame, and a contact only in its own.
        rules = [rule for rule in rules if rule.on in ("touch", "leaves")] or rules
        usual = max(rules, key=lambda r: r.kills * r.count).delay if rules else _UNKNOWN_DELAY_TICKS
        if self._model.rulebook.gravity:  # Its rules have no delays.
            usual = max(self._unanswered - LEAD_TICKS[0], 0)
        ticks = [*(min(usual + lead, len(self._screens) - 1) for lead in LEAD_TICKS), 0]
        gap = np.full((len(self._screens[-1]), 2, 3), 255, np.uint8)
        strip = np.hstack([part for n in ticks for part in (gap, self._screens[-1 - n])][1:])
        number = max((death.number for death in last_moments(self._sprites)), default=0) + 1
        self._sprites[f"{_DEATH}{number} {' '.join(map(str, ticks))}"] = _sprite(strip)
        for key in [key for key in self._sprites if key.startswith(_DEATH)][:-KEPT_DEATHS]:
            del self._sprites[key]


def last_moments(sprites: dict[str, Sprite]) -> list[LastMoments]:
    """Of the latest deaths, oldest first."""
    found = []
    for key in (key for key in sprites if key.startswith(_DEATH)):
        number, *ticks = map(int, key.removeprefix(_DEATH).split())
        found.append(LastMoments(number, ticks, sprites[key].png))
    return found


def frames_behind(sprites: dict[str, Sprite], model: Simulated) -> dict[str, list[bytes]]:
    """By a rule's printed line, pictures of ticks at which its trigger and terms held."""
    from oomdp.dynamics.credit import Cause  # numba is slow to import
    from oomdp.dynamics.describe import sentence
    from oomdp.dynamics.evidence import rule_of

    found: dict[str, list[bytes]] = {}
    for key in (key for key in sprites if key.startswith(_SIGHTING)):
        on, detail, bits, of = key.removeprefix(_SIGHTING).split(" ", 3)
        if rule := rule_of(model.rulebook, Cause(on, of, int(detail)), int(bits)):  # type: ignore[arg-type]
            found.setdefault(sentence(rule, model.domain.player), []).append(sprites[key].png)
    return {line: pictures[:_FRAMES_A_RULE] for line, pictures in found.items()}


def _patch(screen: Image, at: tuple[float, float] | None) -> Image:
    if at is None:
        return screen
    ends = screen.shape[1] - _PATCH_PIXELS, screen.shape[0] - _PATCH_PIXELS
    x, y = (max(min(round(v) - _PATCH_PIXELS // 2, end), 0) for v, end in zip(at, ends))
    return screen[y : y + _PATCH_PIXELS, x : x + _PATCH_PIXELS]


def _sprite(image: Image) -> Sprite:
    return Sprite(image.shape[1], image.shape[0], png(image))
