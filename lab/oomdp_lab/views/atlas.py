"""What training keeps for the report's map: each room's picture, the prizes, the best route."""

from itertools import takewhile
from typing import TYPE_CHECKING, NamedTuple

import msgspec

from oomdp.core.transition import Transition, Vector
from oomdp.dynamics.platformer.rooms import key_text
from oomdp_agents import KwikRmax
from oomdp_lab.runs.causes import middle
from oomdp_lab.runs.episodes import Moment
from oomdp_lab.views.pictures import png

if TYPE_CHECKING:  # numba is slow to import
    from oomdp.dynamics.model import Dynamics

MAX_PICTURES = 400
_MAX_VISITS = 1_000
# A room's picture keeps one pixel in this many, along each axis.
_SHRINK = 2


class Visit(NamedTuple):
    """A `room`'s key, with the `side` and the row (`level`) at which the player entered it."""

    room: Vector
    side: int
    level: int


class Prize(NamedTuple):
    """So many `points` were gained in a `room`, with the player's middle at (`x`, `y`)."""

    room: Vector
    x: int
    y: int
    points: float


class Atlas(msgspec.Struct):
    """A PNG for each room's name, and the `route` by which training reached its best `score`.

    `prizes` has the first gain of each size in each room.
    """

    pictures: dict[str, bytes] = {}
    route: list[Visit] = []
    score: float = 0.0
    prizes: list[Prize] = []


class AtlasRecorder:
    """An onlooker that adds the pictures of new rooms, and any better route, to an `Atlas`."""

    def __init__(self, atlas: Atlas, model: "Dynamics") -> None:
        self._atlas, self._model = atlas, model
        self._route: list[Visit] = []
        self._entered = -1

    def __call__(self, moment: Moment) -> None:
        if moment.episode.actions == 1:
            self._route, self._entered = [], -1
        state = moment.agent.intent[0] if isinstance(moment.agent, KwikRmax) else None
        if state is None or self._model.rulebook.map is None:
            return
        belief, atlas = self._model.platformer_belief(state), self._atlas
        if belief and (room := belief.location.room):
            if belief.scene.entered != self._entered and len(self._route) < _MAX_VISITS:
                self._route.append(Visit(room, *belief.location.port))
            self._entered, name = belief.scene.entered, key_text(room)
            wanted = name not in atlas.pictures and len(atlas.pictures) < MAX_PICTURES
            if wanted and not any(moment.transition.ticks[0].crossed):
                atlas.pictures[name] = png(moment.info["screens"][0][::_SHRINK, ::_SHRINK])
            self._add_prizes(room, moment.transition)
        if moment.episode.score > atlas.score:
            atlas.route, atlas.score = list(self._route), moment.episode.score

    def _add_prizes(self, room: Vector, transition: Transition) -> None:
        prizes = self._atlas.prizes
        for tick in takewhile(lambda tick: not any(tick.crossed), transition.ticks):
            player = tick.state.first(self._model.domain.player) if tick.reward > 0 else None
            if player and not any((p.room, p.points) == (room, tick.reward) for p in prizes):
                prizes.append(Prize(room, *middle(player), float(tick.reward)))
