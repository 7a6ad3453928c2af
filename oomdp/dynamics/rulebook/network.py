"""A trained value network as data. It names its own terms, so it outlasts a change of ours."""

from typing import Annotated, Literal, get_args

import msgspec

from oomdp.dynamics.rulebook.common import BookEntry, Ticks

Subject = Literal[
    "player",
    "moving",
    "nearest moving",
    "nearest moving of class",
    "resting",
    "nearest resting of class",
    "target",
    "related",
    "terrain",
    "meter",
]
"""What a term is about. A target is the moving object that is nearest to a shot of the player's."""
Measure = Literal[
    "cls",
    "colour",
    "pose",
    "number",
    "count",
    "x",
    "y",
    "width",
    "height",
    "dx",
    "dy",
    "vx",
    "vy",
    "dx_ahead",
    "dy_ahead",
    # Every subject has the rest, which are of the player's history.
    "unseen",
    "unpaid",
    "stayed",
    "scroll",
    "facing",
    "aim_x",
    "aim_y",
    "last_x",
    "last_y",
    "last_fire",
    "earlier_fire",
]
"""What a term may test. `docs/default-agent.md` defines each."""
SUBJECTS: tuple[Subject, ...] = get_args(Subject)
MEASURES: tuple[Measure, ...] = get_args(Measure)
LIMIT = 512
"""A measure other than a colour is clipped to lie from -LIMIT to LIMIT - 1."""
Edges = tuple[Annotated[int, msgspec.Meta(gt=-LIMIT, lt=LIMIT)], ...]


class Template(BookEntry, frozen=True):
    """A family of terms: "some `subject` has each of these measures in one given range".

    `ranges` has, by measure, the least value of every range but the first. With no such edges, each
    value is a range of its own.
    """

    subject: Subject
    ranges: tuple[tuple[Measure, Edges], ...]


class Network(BookEntry, frozen=True, kw_only=True):
    """The weights that give each action's value from the terms that hold.

    Attributes:
        hold: The steps for which a choice is held. A value is that of holding an action so long.
        classes: The classes, in the order of the numbers by which the terms know them.
        relations: The domain's own, likewise.
        terms: A little-endian 64-bit key for each term.
        embeddings: A row of half-precision weights for each term.
        layers: The other weights, as rows in half precision.
    """

    hold: Ticks
    templates: tuple[Template, ...]
    classes: tuple[str, ...]
    relations: tuple[str, ...] = ()
    terms: bytes
    embeddings: bytes
    layers: bytes
