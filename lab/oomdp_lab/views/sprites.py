"""Pictures of each kind of object and of the first screen, gathered in training for the report."""

import msgspec
import numpy as np
import PIL.Image

from oomdp.core.relations import relation
from oomdp.core.state import Obj
from oomdp.core.transition import Vector
from oomdp_lab.runs.episodes import Moment
from oomdp_lab.views.pictures import png
from oomdp_perception.overlay import Image

MARGIN = 10  # pixels
_MAX_KINDS = 200
# A game may open with other colours, so pictures are taken again after this many actions.
_SETTLED_ACTIONS = 40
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
    """Keep in `sprites` a picture of each kind, and one whole frame under `FIRST_SCREEN`.

    In a written profile's game, that is the widest picture that the player does not overlap.
    """
    state, frame = moment.transition.next_state, moment.info["screens"][-1]
    player = state.first(player_class)
    # A game may end with the player out of sight throughout.
    is_first = FIRST_SCREEN not in sprites and (player or moment.episode.deaths)
    if is_first or moment.episode.actions == _SETTLED_ACTIONS:
        sprites[FIRST_SCREEN] = Sprite(frame.shape[1], frame.shape[0], png(frame))
    for o in state.objects:
        if state.terrain is not None:
            # Each pose of a drafted class would be a kind, and its widest box is often two objects.
            kind = o.cls
            wanted = kind not in sprites or moment.episode.actions == _SETTLED_ACTIONS
        else:
            kind = kind_of(o)
            is_clear = o is player or (player is not None and not relation(player, o, MARGIN))
            wanted = is_clear and (kind not in sprites or o.w > sprites[kind].w)
        if wanted and (kind in sprites or len(sprites) < _MAX_KINDS):
            sprites[kind] = Sprite(o.w, o.h, png(_surroundings(frame, o)))


def _surroundings(frame: Image, o: Obj) -> Image:
    """An object and its margin, which is grey where it is off the screen."""
    box = o.x - MARGIN, o.y - MARGIN, o.x + o.w + MARGIN, o.y + o.h + MARGIN
    patch = PIL.Image.new("RGB", (box[2] - box[0], box[3] - box[1]), "grey")
    patch.paste(PIL.Image.fromarray(frame), (-box[0], -box[1]))
    return np.asarray(patch)
