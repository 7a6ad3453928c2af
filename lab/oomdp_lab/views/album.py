"""The frames that a run keeps for its report: examples of rules, and the lead-ups to losses."""

from typing import NamedTuple

import msgspec

from oomdp.dynamics.incidents import Incident


class Box(NamedTuple):
    """A rectangle of the screen, in pixels."""

    x: int
    y: int
    w: int
    h: int


class Still(msgspec.Struct, frozen=True):
    """A `png` of a `window` of the screen, `ticks` after an event, and the classes boxed in it."""

    ticks: int
    window: Box
    png: bytes
    boxes: tuple[tuple[str, Box], ...] = ()


class Example(msgspec.Struct, frozen=True):
    """An incident of an `episode`, counted from 1, with `stills` before it, of it, and after."""

    incident: Incident
    episode: int
    stills: tuple[Still, ...]


class LeadUp(msgspec.Struct, frozen=True):
    """`stills` up to the loss of a life, or of points, at a `tick` of an `episode`."""

    episode: int
    tick: int
    died: bool
    cause: str
    stills: tuple[Still, ...] = ()


class Album(msgspec.Struct):
    """The keys of the `examples` only keep like incidents from being kept twice."""

    examples: dict[str, Example] = {}
    lead_ups: list[LeadUp] = []
