"""A rulebook as sentences that a player could check against the game, under headings."""

from typing import NamedTuple

from oomdp.dynamics.rulebook import (
    Advantage,
    Cycle,
    Floor,
    MeterLaw,
    Motion,
    Move,
    Place,
    Primitive,
    Rule,
    Rulebook,
    Shot,
    Solid,
    Tested,
    Trail,
)
from oomdp.dynamics.rulebook.common import BookEntry
from oomdp.dynamics.wording import platformer, steered
from oomdp.dynamics.wording.advantages import advantage_line
from oomdp.dynamics.wording.motions import motion_line
from oomdp.dynamics.wording.phrases import line, points

LEGEND = (
    "A tick is the time between two observations, usually 4 frames, and px are the game's pixels.",
    "x runs from the screen's left edge, and y downwards from its top.",
    'Names such as "Left" are actions. Most lines end with how often the thing has happened.',
    "Of one touch's claims, the first that fits applies. A move at a place overrides the usual.",
)
ADVANTAGES_LEGEND = (
    "Each advantage that holds adds to an action's value. 1 is the game's usual reward."
)
ADVANTAGES_HEADING = "Advantages: what to press"


class Topic(NamedTuple):
    """Some `lines`, each a law or a rule, under a `heading`."""

    heading: str
    lines: list[str]


def describe(book: Rulebook, player: str) -> list[str]:
    """The lines of all the `topics`."""
    return [each for topic in topics(book, player) for each in topic.lines]


def topics(book: Rulebook, player: str) -> list[Topic]:
    """All of a rulebook that has something to say. The advantages come last."""
    found = _platformer_topics(book, player) if book.gravity else _steered_topics(book, player)
    if law := book.each_tick:
        claim = f"{player} {points(law.reward)}"
        found.append(Topic("Time", [line("each tick", [claim], law.count)]))
    found.append(Topic(ADVANTAGES_HEADING, [advantage_line(a, player) for a in book.advantages]))
    return [topic for topic in found if topic.lines]


def sentence(entry: BookEntry, player: str) -> str:
    """One entry of a rulebook's lists, as a line."""
    match entry:
        case Move():
            return steered.move_line(entry, player)
        case Solid():
            return steered.solid_line(entry, player)
        case Shot():
            return steered.shot_line(entry, player)
        case MeterLaw():
            return steered.meter_line(entry, player)
        case Place():
            return steered.place_line(entry, player)
        case Motion():
            return motion_line(entry, player)
        case Rule(depth=None):
            return steered.rule_line(entry, player)
        case Rule():
            return platformer.depth_rule_line(entry, player)
        case Advantage():
            return advantage_line(entry, player)
        case Primitive():
            return platformer.primitive_line(entry, player)
        case Floor():
            return platformer.floor_line(entry, player)
        case Tested():
            return platformer.tested_line(entry, player)
        case Cycle():
            return platformer.cycle_line(entry)
        case Trail():
            return platformer.trail_line(entry)
    raise TypeError(f"{type(entry).__name__} is in none of a rulebook's lists")


def _steered_topics(book: Rulebook, player: str) -> list[Topic]:
    def lines(*entries: BookEntry) -> list[str]:
        return [sentence(entry, player) for entry in entries]

    if not book.body.ticks:  # No action is known yet, so nothing else can be trusted.
        return []
    return [
        Topic(f"How {player} moves", [*lines(*book.moves), *steered.body_lines(book, player)]),
        Topic("Walls, shots and bars", lines(*book.solids, *book.shots, *book.meters)),
        Topic("How other objects move", lines(*book.motions)),
        Topic("What events bring", [*lines(*book.rules), *steered.harmless_lines(book, player)]),
        Topic("What places bring", list(steered.place_lines(book, player))),
    ]


def _platformer_topics(book: Rulebook, player: str) -> list[Topic]:
    assert book.gravity
    # A class with a cycle follows that, and neither a trail nor its law of motion.
    cycling = {cycle.cls for cycle in book.cycles}
    cycling_in = {(cycle.cls, cycle.layout) for cycle in book.cycles}
    motions: list[BookEntry] = [*book.cycles]
    motions += [trail for trail in book.trails if (trail.cls, trail.layout) not in cycling_in]
    motions += [motion for motion in book.motions if motion.cls not in cycling]
    return [
        Topic(f"How {player} moves", list(platformer.movement_lines(book, book.gravity, player))),
        Topic("Floors, walls and rooms", list(platformer.terrain_lines(book, player))),
        Topic("How other objects move", [sentence(motion, player) for motion in motions]),
        Topic("What touches bring", list(platformer.contact_lines(book, player))),
    ]
