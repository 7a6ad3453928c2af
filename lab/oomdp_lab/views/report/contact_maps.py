"""Each object's picture, coloured by what the rules say that touching it does."""

import io
from typing import TYPE_CHECKING

import numpy as np
import PIL.Image
from matplotlib.colors import to_rgba

from oomdp.core.transition import Vector
from oomdp.dynamics.rulebook import Rulebook
from oomdp_lab.views.pictures import png
from oomdp_lab.views.sprites import MARGIN, Sprite, class_and_form, sizes

if TYPE_CHECKING:  # numba is slow to import
    from oomdp.dynamics.model import Dynamics

# The names mean the same to matplotlib and to CSS.
COLOURS = {"dies": "red", "falls": "darkviolet", "costs": "orange", "blocks": "white"}
COLOURS |= {"pays": "lime", "carries": "cyan", "supports": "deepskyblue"}


def contact_maps(model: "Dynamics", sprites: dict[str, Sprite]) -> dict[str, bytes]:
    """Return a PNG, in the game's own pixels, for each kind of object that has a known effect."""
    player = sizes(sprites).get(model.domain.player)
    if player is None or model.rulebook.gravity is None:
        return {}
    maps = {}
    for kind in sorted(k for k in sprites if class_and_form(k)[0] in model.domain.classes):
        layer = _effects(model.rulebook, kind, sprites[kind], player)
        if layer.any():
            picture = np.asarray(PIL.Image.open(io.BytesIO(sprites[kind].png)))
            alpha = layer[..., 3:]
            maps[kind] = png(
                (picture * (1 - alpha) + 255 * layer[..., :3] * alpha).astype(np.uint8)
            )
    return maps


def _effects(book: Rulebook, kind: str, sprite: Sprite, player: Vector) -> np.ndarray:
    """Return an RGBA layer for the sprite, coloured by the effect of the player's feet there."""
    from oomdp.dynamics.platformer import depths as d  # numba is slow to import
    from oomdp.dynamics.platformer.simulator.contact_table import contact_table

    (cls, form), (w, h) = class_and_form(kind), player
    rules = tuple(rule for rule in book.rules if rule.of == cls and rule.depth)
    tested = tuple(entry for entry in book.tested if entry.of == cls)
    cells = contact_table(rules, tested, form, frozenset()).cells
    columns = dict(zip(COLOURS, ("kills", "drops", "costs", "blocks", "pays", "holds")))
    layer = np.zeros((sprite.h + 2 * MARGIN, sprite.w + 2 * MARGIN, 4))
    # The player meets a carrier, such as a vine, in the air. Other objects stand on the ground.
    carrier = any(rule.carries or rule.catches for rule in rules)
    tops = [r.depth[2] for r in rules if r.depth and r.form == form and "airborne" not in r.when]
    # The greatest depth is no number of pixels: the object is tall, and stands on the same floor.
    feet_row = sprite.h if d.MIDDLE in tops else min(sprite.h, max(tops, default=1))
    ground = len(layer) if carrier else MARGIN + feet_row - 1
    # A carrier's picture marks the player's middle, which is half a body above the feet.
    feet_offset = h // 2 if carrier else 0
    for row, column in np.ndindex(min(ground + 1, len(layer)), layer.shape[1]):
        x, feet = column - MARGIN, row - MARGIN + 1 + feet_offset
        across = d.cell_along(x + w / 2, sprite.w + w / 2 - x, sprite.w + w)
        down = d.cell_along(feet, sprite.h + h - feet, sprite.h + h)
        if min(across, down) < 0:
            continue
        found = cells[d.ON_FOOT if row == ground else d.IN_AIR, across, down].copy()
        found["kills"] += found["sinks"]
        effects = [e for e, at in columns.items() if found["known"] and abs(found[at]) > 0.5]
        standing = cells[d.STANDING_ON, across, d.MIDDLE]
        if row == ground and standing["known"] and standing["holds"] > 0.5:
            effects = ["supports"]
        if effects:
            thickness = 2 if row == ground else 1
            layer[row : row + thickness, column] = to_rgba(COLOURS[effects[0]], 0.75)
    return layer
