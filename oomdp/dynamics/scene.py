"""The belief that both engines keep: where the player and all other objects are, and how they move.

It is estimated afresh in each episode, a tick at a time, and changes no law or rule. Each engine's
filter adds what only it needs.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import Generic, NamedTuple, TypeVar

import numpy as np

from oomdp.core.domain import Domain
from oomdp.core.jit import Array, X, Y
from oomdp.core.state import Obj, State, Terrain
from oomdp.core.transition import Tick, Vector
from oomdp.dynamics.screen import Point
from oomdp.dynamics.tracks import (
    DETECTION,
    ELSEWHERE,
    LEAP_PIXELS,
    NO_TRACKS,
    PlayerBox,
    Track,
    any_has_moved,
    follow,
    select,
)

MAX_TRACKS = 400
# A player who flickers is taken to go on as predicted for this long.
MAX_UNSEEN_TICKS = 6
# With no player, offsets are measured from here.
_SCREEN_MIDDLE = 80.0, 105.0
_FAR_OFF_SCREEN = PlayerBox((-1e3, -1e3), (0.0, 0.0))


@dataclass(frozen=True, eq=False)
class Scene:
    """The belief after one tick. Distances are in pixels.

    Attributes:
        tick: The number of observations so far in the episode.
        player: The player as last seen, which was `ticks_unseen` ago.
        middle: Where the player's middle is believed to be now.
        step: The step that the player was seen to make in this tick, if it was seen to.
        action: The action of this tick, or -1 at the start of an episode.
        tracks: A `TRACK` for each of the other `objects`.
        ticks_since_motion: The ticks since anything but the player moved.
        ticks_since_reward: The ticks since a reward or a death.
        losses: The number of deaths and negative rewards in the episode.
        lost_last: Whether no gain has come since the last of those.
        entered: The tick at which the player came to this screen, or 0 for the first.
        screen: How many screens right of the first this one is, and how many below it.
    """

    tick: int = 0
    player: Obj | None = None
    ticks_unseen: int = 0
    middle: Point = 0.0, 0.0
    step: Point | None = None
    action: int = -1
    tracks: Array = field(default_factory=lambda: NO_TRACKS)
    objects: Sequence[Obj] = ()
    meters: Mapping[str, int] = field(default_factory=dict)
    terrain: Terrain | None = None
    ticks_since_motion: int = 0
    ticks_since_reward: int = 0
    losses: int = 0
    lost_last: bool = False
    entered: int = 0
    screen: Vector = 0, 0

    @property
    def in_sight(self) -> bool:
        """Whether the player has been seen lately enough to plan for."""
        return self.player is not None and self.ticks_unseen <= MAX_UNSEEN_TICKS

    @property
    def box(self) -> PlayerBox:
        return _box(self.player, self.middle)

    @property
    def moved(self) -> bool:
        """Whether the player was seen to move in this tick."""
        return self.step is not None and any(self.step)


class Sight(NamedTuple):
    """One observation, matched with the tracks of the scene before. The fields are a `Scene`'s."""

    player: Obj | None
    ticks_unseen: int
    middle: Point
    tracks: Array
    objects: Sequence[Obj]
    meters: Mapping[str, int]
    terrain: Terrain | None


@lru_cache(8)
def class_indices(classes: tuple[str, ...]) -> Mapping[str, int]:
    return {cls: i for i, cls in enumerate(classes)}


def first_scene(domain: Domain, state: State) -> Scene:
    """The scene at an episode's start. Nothing was seen to appear, so nothing is a shot."""
    sight = see(domain, Scene(), Tick(state, 0.0), (0.0, 0.0))
    sight.tracks["origin"] = ELSEWHERE
    return Scene(tick=1, **sight._asdict())


def see(domain: Domain, before: Scene, tick: Tick, predicted: Point) -> Sight:
    """Track the objects of a tick. A player who is out of sight is put at the `predicted` place."""
    state, indices = tick.state, class_indices(domain.classes)
    seen = state.first(domain.player)
    if seen:
        middle = seen.x + seen.w / 2, seen.y + seen.h / 2
    elif not domain.has_player:
        middle = _SCREEN_MIDDLE
    elif before.ticks_unseen >= MAX_UNSEEN_TICKS:
        middle = before.middle
    else:
        middle = predicted
    player = seen or before.player
    objects = [o for o in state.objects[:MAX_TRACKS] if o.cls != domain.player and o.cls in indices]
    rows = [(indices[cls], n, x + w / 2, y + h / 2, w, h) for cls, n, x, y, w, h, _ in objects]
    old_tracks = NO_TRACKS if any(tick.crossed) else before.tracks
    first_serial = (before.tick + 1) * MAX_TRACKS
    box = _box(player, middle)
    return Sight(
        player=player,
        ticks_unseen=0 if seen else before.ticks_unseen + 1,
        middle=middle,
        tracks=follow(old_tracks, np.array(rows, DETECTION), box, domain.wrap, first_serial),
        objects=objects,
        # A meter that has the name of a class counts its icons, and is no bar.
        meters={name: value for name, value in state.meters.items() if name not in indices},
        terrain=state.terrain,
    )


def next_scene(before: Scene, sight: Sight, action: int, tick: Tick) -> Scene:
    """The scene after a tick of `action`, in which this `sight` was seen."""
    anything_moved = any_has_moved(sight.tracks)
    is_loss = tick.died or tick.reward < 0
    (column, row), (across, down) = before.screen, tick.crossed
    return Scene(
        **sight._asdict(),
        tick=before.tick + 1,
        step=_seen_step(before, sight),
        action=action,
        ticks_since_motion=0 if anything_moved else before.ticks_since_motion + 1,
        ticks_since_reward=0 if tick.reward or tick.died else before.ticks_since_reward + 1,
        losses=before.losses + 1 if is_loss else before.losses,
        lost_last=is_loss or (before.lost_last and not tick.reward),
        entered=before.tick + 1 if any(tick.crossed) else before.entered,
        screen=(column + across, row + down),
    )


def _seen_step(before: Scene, sight: Sight) -> Point | None:
    if sight.ticks_unseen or before.ticks_unseen or before.player is None:
        return None
    dx, dy = sight.middle[X] - before.middle[X], sight.middle[Y] - before.middle[Y]
    return (dx, dy) if max(abs(dx), abs(dy)) <= LEAP_PIXELS else None


def _box(player: Obj | None, middle: Point) -> PlayerBox:
    if player is None:
        return _FAR_OFF_SCREEN
    return PlayerBox(middle, (float(player.w), float(player.h)))


SceneT = TypeVar("SceneT", bound=Scene, covariant=True)


class TrackChanges(Generic[SceneT]):
    """The tracks that matter to learning, between two scenes in a row.

    An object counts as moving until it has been at rest for more than `rest_ticks`.
    """

    def __init__(self, before: SceneT, now: SceneT, rest_ticks: int = 0) -> None:
        self.before, self.now = before, now
        self._rest_ticks = rest_ticks

    @cached_property
    def moving(self) -> list[Track]:
        """The objects that are moving now."""
        tracks = self.now.tracks
        longest_rest = np.minimum(tracks["age"] - 1, self._rest_ticks)
        return select(tracks, tracks["ticks_at_rest"] <= longest_rest)

    @cached_property
    def earlier(self) -> dict[int, Track]:
        """By serial, the objects that were moving or new a tick ago, as they were then."""
        tracks = self.before.tracks
        return {track.serial: track for track in select(tracks, tracks["ticks_at_rest"] == 0)}

    def is_present(self, serial: int) -> bool:
        return bool((self.now.tracks["serial"] == serial).any())

    def has_turned_back(self, old: Track) -> bool:
        """Whether an object now moves against the velocity that it had as `old`.

        What overlaps the player is often lost and found again, so the only one of a class counts
        as the same object.
        """
        alike = [track for track in self.moving if track.cls == old.cls]
        same = [track for track in alike if track.serial == old.serial or len(alike) == 1]
        return any(old.velocity[a] * new.velocity[a] < -1 for new in same for a in (X, Y))
