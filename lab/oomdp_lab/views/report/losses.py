"""The report's account of lost lives, or of lost points: by cause, by place, and one by one."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from oomdp.dynamics.wording.phrases import grouped
from oomdp_lab.runs.losses import Loss
from oomdp_lab.runs.run import Run
from oomdp_lab.views.album import Still
from oomdp_lab.views.sprites import FIRST_SCREEN

_PICTURED_ROOMS = 4


class Entry(NamedTuple):
    """A `loss` with its `number` in the run and its `episode`, both counted from 1.

    `at` is the pixel to mark, if any is known. `stills` are its lead-up, if that was kept.
    """

    number: int
    episode: int
    loss: Loss
    cause: str
    at: tuple[int, int] | None
    stills: tuple[Still, ...]


class Tally(NamedTuple):
    """The losses of one cause. A rule of the time `explained` so many of them."""

    cause: str
    times: int
    points: float
    explained: int


class Place(NamedTuple):
    """The `entries` of one `room`, or of a game's only screen, and a `png` of its scenery."""

    room: str | None
    png: bytes | None
    entries: list[Entry]


class LossSection(NamedTuple):
    entries: list[Entry]
    tallies: list[Tally]
    places: list[Place]


def loss_section(run: Run, died: bool) -> LossSection:
    """The section on deaths if `died`, and otherwise the one on points."""
    lead_ups = {(e.episode, e.tick): e.stills for e in run.album.lead_ups if e.died == died}
    entries: list[Entry] = []
    for episode_number, episode in enumerate(run.episodes, 1):
        for loss in episode.deaths if died else episode.losses:
            stills = lead_ups.get((episode_number, loss.tick), ())
            cause = _cause(loss, run.profile.player)
            entries.append(Entry(len(entries) + 1, episode_number, loss, cause, _at(loss), stills))
    tallies = [
        Tally(
            alike[0].cause,
            len(alike),
            sum(entry.loss.points for entry in alike),
            sum(entry.loss.explained for entry in alike),
        )
        for alike in grouped(entries, lambda entry: entry.cause)
    ]
    tallies.sort(key=lambda tally: (-tally.points, -tally.times))
    return LossSection(entries, tallies, _places(run, [entry for entry in entries if entry.at]))


def _cause(loss: Loss, player: str) -> str:
    if loss.cause:
        return loss.cause
    if loss.frame is None and loss.on:  # It was saved before causes were.
        return f"{player} touches {' and '.join(loss.on)}"
    return "none was seen"


def _at(loss: Loss) -> tuple[int, int] | None:
    if loss.at or loss.x is None or loss.y is None:
        return loss.at
    return loss.x, loss.y


def _places(run: Run, entries: Sequence[Entry]) -> list[Place]:
    """The one screen, or else the worst rooms. No loss is drawn over another room's scenery."""
    if not run.profile.domain.rooms:
        screen = run.sprites.get(FIRST_SCREEN)
        return [Place(None, screen.png if screen else None, list(entries))] if entries else []
    counts = Counter(entry.loss.room for entry in entries if entry.loss.room)
    return [
        Place(room, run.atlas.pictures.get(room), [e for e in entries if e.loss.room == room])
        for room, _ in counts.most_common(_PICTURED_ROOMS)
    ]
