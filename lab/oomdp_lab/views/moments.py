"""Frames that training keeps for the report: where a rule applied, and before each death."""

from collections import deque
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from oomdp_agents import KwikRmax
from oomdp_lab.runs.episodes import Moment
from oomdp_lab.views.pictures import png
from oomdp_lab.views.sprites import Sprite
from oomdp_perception.overlay import Image

if TYPE_CHECKING:  # numba is slow to import
    from oomdp.dynamics.model import Dynamics

KEPT_DEATHS = 12
_MAX_SIGHTINGS = 600
_FRAMES_A_RULE = 3
# A strip shows the frames this many ticks before the likely cause of a death, and then the death.
LEAD_TICKS = 8, 4, 0
# The longest delay from a cause to the loss of a life, and the one assumed until a rule gives it.
_MAX_DELAY_TICKS = 80
_DEFAULT_DELAY_TICKS = 20
_PATCH_PIXELS = 56
# Prefixes of keys among a run's sprites. No class's name starts with a space.
_SIGHTING = " (sighting) "
_DEATH = " (death) "


class LastMoments(NamedTuple):
    """A strip of the frames `ticks` before a death. `number` counts the run's deaths from 1."""

    number: int
    ticks: list[int]
    png: bytes


class EventRecorder:
    """An onlooker that adds pictures of deaths and of rules' triggers to a run's `sprites`."""

    def __init__(self, sprites: dict[str, Sprite], model: "Dynamics") -> None:
        self._sprites, self._model = sprites, model
        self._screens: deque[Image] = deque(maxlen=_MAX_DELAY_TICKS + LEAD_TICKS[0] + 1)
        # Ticks since the last decision at which the player still responded to the joystick.
        self._uncontrolled_ticks = 0
        self._sightings = sum(key.startswith(_SIGHTING) for key in sprites)

    def __call__(self, moment: Moment) -> None:
        if moment.episode.actions == 1:
            self._screens.clear()
        state = moment.agent.intent[0] if isinstance(moment.agent, KwikRmax) else None
        belief = self._model.platformer_belief(state) if state else None
        if belief and belief.responded:
            self._uncontrolled_ticks = 0
        for screen, tick in zip(moment.info["screens"], moment.transition.ticks):
            self._screens.append(screen)
            self._uncontrolled_ticks += 1
            if tick.died:
                self._keep_death()
        for cause, bits, at in self._model.causes_seen:
            key = f"{_SIGHTING}{cause.on} {cause.detail} {bits} {cause.of}"
            if key not in self._sprites and self._sightings < _MAX_SIGHTINGS:
                self._sprites[key] = _sprite(_patch(self._screens[-1], at))
                self._sightings += 1

    def _ticks_since_cause(self) -> int:
        """Estimate how many ticks ago the death that has just shown was caused."""
        book = self._model.rulebook
        if book.gravity:  # A platformer's rules have no delays.
            return max(self._uncontrolled_ticks - LEAD_TICKS[0], 0)
        deadly = [rule for rule in book.rules if rule.kills]
        # A meter's level is visible in any frame, but a contact only in the frame where it happens.
        deadly = [rule for rule in deadly if rule.on in ("touch", "leaves")] or deadly
        if not deadly:
            return _DEFAULT_DELAY_TICKS
        return max(deadly, key=lambda rule: rule.kills * rule.count).delay

    def _keep_death(self) -> None:
        delay = self._ticks_since_cause()
        ticks = [*(min(delay + lead, len(self._screens) - 1) for lead in LEAD_TICKS), 0]
        gap = np.full((len(self._screens[-1]), 2, 3), 255, np.uint8)
        strip = np.hstack([part for n in ticks for part in (gap, self._screens[-1 - n])][1:])
        number = max((death.number for death in last_moments(self._sprites)), default=0) + 1
        self._sprites[f"{_DEATH}{number} {' '.join(map(str, ticks))}"] = _sprite(strip)
        for key in [key for key in self._sprites if key.startswith(_DEATH)][:-KEPT_DEATHS]:
            del self._sprites[key]


def last_moments(sprites: dict[str, Sprite]) -> list[LastMoments]:
    """Return the strips of the latest deaths, oldest first."""
    found = []
    for key in (key for key in sprites if key.startswith(_DEATH)):
        number, *ticks = map(int, key.removeprefix(_DEATH).split())
        found.append(LastMoments(number, ticks, sprites[key].png))
    return found


def frames_behind(sprites: dict[str, Sprite], model: "Dynamics") -> dict[str, list[bytes]]:
    """Map each rule's printed line to pictures of ticks at which its trigger and terms held."""
    from oomdp.dynamics.steered.credit import Cause  # numba is slow to import
    from oomdp.dynamics.steered.rules import rule_of
    from oomdp.dynamics.wording import sentence

    found: dict[str, list[bytes]] = {}
    for key in (key for key in sprites if key.startswith(_SIGHTING)):
        on, detail, bits, of = key.removeprefix(_SIGHTING).split(" ", 3)
        cause = Cause(on, of, int(detail))  # type: ignore[arg-type]
        if rule := rule_of(model.rulebook, model.domain, cause, int(bits)):
            found.setdefault(sentence(rule, model.domain.player), []).append(sprites[key].png)
    return {line: pictures[:_FRAMES_A_RULE] for line, pictures in found.items()}


def _patch(screen: Image, at: tuple[float, float] | None) -> Image:
    """Crop a square around `at`, within the screen. With no position, keep the whole screen."""
    if at is None:
        return screen
    ends = screen.shape[1] - _PATCH_PIXELS, screen.shape[0] - _PATCH_PIXELS
    x, y = (max(min(round(v) - _PATCH_PIXELS // 2, end), 0) for v, end in zip(at, ends))
    return screen[y : y + _PATCH_PIXELS, x : x + _PATCH_PIXELS]


def _sprite(image: Image) -> Sprite:
    return Sprite(image.shape[1], image.shape[0], png(image))
