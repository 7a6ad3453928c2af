"""A picture of each kind of object, gathered in training for the report."""

import msgspec

from oomdp.contact.touch import kind_of
from oomdp.relations import relation
from oomdp_lab.runs.episodes import Moment
from oomdp_lab.views.pictures import png

MARGIN = 10
_MAX_KINDS = 200


class Sprite(msgspec.Struct, frozen=True):
    """An object `w` by `h`, with `MARGIN` pixels of its surroundings on every side."""

    w: int
    h: int
    png: bytes


def gather(sprites: dict[str, Sprite], cls: str, moment: Moment) -> None:
    """Keep the widest picture of each kind that has the player out of the way."""
    state, frame = moment.transition.next_state, moment.info["screens"][-1]
    player = state.first(cls)
    for o in state.objects if player else ():
        kind, (height, width) = kind_of(o), frame.shape[:2]
        known = sprites[kind].w if kind in sprites else width * (len(sprites) >= _MAX_KINDS)
        inside = (
            2 * MARGIN <= o.x <= width - MARGIN - o.w and MARGIN <= o.y <= height - MARGIN - o.h
        )
        if o.w > known and inside and player and (o is player or not relation(player, o, MARGIN)):
            patch = frame[o.y - MARGIN : o.y + o.h + MARGIN, o.x - MARGIN : o.x + o.w + MARGIN]
            sprites[kind] = Sprite(o.w, o.h, png(patch))
