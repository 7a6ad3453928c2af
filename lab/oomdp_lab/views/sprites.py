"""Pictures of each kind of object and of the first screen, gathered in training for the report."""

import msgspec

from oomdp.core.relations import relation
from oomdp.core.state import Obj
from oomdp.core.transition import Vector
from oomdp_lab.runs.episodes import Moment
from oomdp_lab.views.pictures import png

MARGIN = 10
_MAX_KINDS = 200
# The key of a whole frame from the start of the game. No class's name starts with a space.
FIRST_SCREEN = " (screen) 0"


class Sprite(msgspec.Struct, frozen=True):
    """An object `w` by `h`, with `MARGIN` pixels of its surroundings on every side.

    A whole screen has no margin.
    """

    w: int
    h: int
    png: bytes


def kind_of(o: Obj) -> str:
    """A class with its attributes, such as "door (open)"."""
    names = [n if v is True else f"not {n}" if v is False else str(v) for n, v in o.attrs]
    return f"{o.cls} ({', '.join(names)})" if names else o.cls


def class_and_form(kind: str) -> tuple[str, str]:
    cls, _, form = kind.partition(" (")
    return cls, form.removesuffix(")")


def sizes(sprites: dict[str, Sprite]) -> dict[str, Vector]:
    """By class."""
    return {class_and_form(kind)[0]: (s.w, s.h) for kind, s in sprites.items()}


def gather(sprites: dict[str, Sprite], cls: str, moment: Moment) -> None:
    """Keep the widest picture of each kind that has the player out of the way.

    Keep one whole frame too, under `FIRST_SCREEN`.
    """
    state, frame = moment.transition.next_state, moment.info["screens"][-1]
    player = state.first(cls)
    # A game may end with the player out of sight throughout.
    if FIRST_SCREEN not in sprites and (player or moment.episode.deaths):
        sprites[FIRST_SCREEN] = Sprite(frame.shape[1], frame.shape[0], png(frame))
    # Every pose of a drafted sprite would be a kind of its own.
    for o in state.objects if player and state.terrain is None else ():
        kind, (height, width) = kind_of(o), frame.shape[:2]
        known = sprites[kind].w if kind in sprites else width * (len(sprites) >= _MAX_KINDS)
        inside = (
            2 * MARGIN <= o.x <= width - MARGIN - o.w and MARGIN <= o.y <= height - MARGIN - o.h
        )
        if o.w > known and inside and player and (o is player or not relation(player, o, MARGIN)):
            patch = frame[o.y - MARGIN : o.y + o.h + MARGIN, o.x - MARGIN : o.x + o.w + MARGIN]
            sprites[kind] = Sprite(o.w, o.h, png(patch))
