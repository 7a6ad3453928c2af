"""Pictures of each kind of object and of the first screen, gathered in training for the report."""

import msgspec

from oomdp.core.relations import relation
from oomdp.core.state import Obj
from oomdp.core.transition import Vector
from oomdp_lab.runs.episodes import Moment
from oomdp_lab.views.pictures import png

MARGIN = 10  # pixels
_MAX_KINDS = 200
# The key of a whole frame from the start of the game. No class's name starts with a space.
FIRST_SCREEN = " (screen) 0"


class Sprite(msgspec.Struct, frozen=True):
    """A PNG of an object of `w` by `h` pixels, with `MARGIN` more on every side.

    A picture that is not of one object, such as a whole screen, has no margin.
    """

    w: int
    h: int
    png: bytes


def kind_of(o: Obj) -> str:
    """Return the object's class with its attributes, such as "door (open)"."""
    names = []
    for name, value in o.attrs:
        if isinstance(value, bool):
            names.append(name if value else f"not {name}")
        else:
            names.append(str(value))
    return f"{o.cls} ({', '.join(names)})" if names else o.cls


def class_and_form(kind: str) -> tuple[str, str]:
    """Split a kind such as "door (open)" into "door" and "open"."""
    cls, _, form = kind.partition(" (")
    return cls, form.removesuffix(")")


def sizes(sprites: dict[str, Sprite]) -> dict[str, Vector]:
    """Return the width and height of each class, in pixels."""
    return {class_and_form(kind)[0]: (s.w, s.h) for kind, s in sprites.items()}


def collect_sprites(sprites: dict[str, Sprite], player_class: str, moment: Moment) -> None:
    """Keep in `sprites` the widest picture of each kind that the player does not overlap.

    Keep one whole frame too, under `FIRST_SCREEN`.
    """
    state, frame = moment.transition.next_state, moment.info["screens"][-1]
    player = state.first(player_class)
    # A game may end with the player out of sight throughout.
    if FIRST_SCREEN not in sprites and (player or moment.episode.deaths):
        sprites[FIRST_SCREEN] = Sprite(frame.shape[1], frame.shape[0], png(frame))
    # A drafted profile has terrain, and each pose of its sprites would be a kind of its own.
    if player is None or state.terrain is not None:
        return
    height, width = frame.shape[:2]
    for o in state.objects:
        kind = kind_of(o)
        wanted = o.w > sprites[kind].w if kind in sprites else len(sprites) < _MAX_KINDS
        fits_across = 2 * MARGIN <= o.x <= width - MARGIN - o.w
        fits_down = MARGIN <= o.y <= height - MARGIN - o.h
        if not (wanted and fits_across and fits_down):
            continue
        if o is player or not relation(player, o, MARGIN):
            patch = frame[o.y - MARGIN : o.y + o.h + MARGIN, o.x - MARGIN : o.x + o.w + MARGIN]
            sprites[kind] = Sprite(o.w, o.h, png(patch))
