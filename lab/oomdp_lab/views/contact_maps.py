"""Each object's picture, coloured by what the contact model says that touching it does."""

import io

import numpy as np
import PIL.Image
from matplotlib.colors import to_rgba

from oomdp import Contact
from oomdp.contact.touch import Thing, class_of, touch
from oomdp_lab.views.pictures import png
from oomdp_lab.views.sprites import MARGIN, Sprite

# The names mean the same to matplotlib and to CSS.
COLOURS = {"dies": "red", "falls": "darkviolet", "costs": "orange", "blocks": "white"}
COLOURS |= {"pays": "lime", "carries": "cyan", "holds": "deepskyblue"}


def contact_maps(model: Contact, sprites: dict[str, Sprite]) -> dict[str, bytes]:
    """A PNG, in the game's own pixels, for each kind that has a known effect."""
    player = next((s for k, s in sprites.items() if class_of(k) == model.domain.player), None)
    if player is None:
        return {}
    maps = {}
    for kind in sorted(k for k in sprites if class_of(k) in model.domain.classes):
        layer = _effects(model, kind, sprites[kind], player)
        if layer.any():
            picture = np.asarray(PIL.Image.open(io.BytesIO(sprites[kind].png)))
            alpha = layer[..., 3:]
            maps[kind] = png(
                (picture * (1 - alpha) + 255 * layer[..., :3] * alpha).astype(np.uint8)
            )
    return maps


def _effects(model: Contact, kind: str, sprite: Sprite, player: Sprite) -> np.ndarray:
    """An RGBA layer for the sprite, coloured by what happens with the player's feet there."""
    knowledge, size = model.knowledge, (player.w, player.h)
    thing = Thing(kind, MARGIN, MARGIN, sprite.w, sprite.h)
    layer = np.zeros((sprite.h + 2 * MARGIN, sprite.w + 2 * MARGIN, 4))
    # A carrier is met in the air, by the head; all else stands on the ground.
    carrier = knowledge.regions.carries(kind)
    above = player.h // 2 if carrier else player.h - 1
    ground = MARGIN + min(sprite.h - 1, _ground(model, kind)) if not carrier else len(layer)
    spans = [span for (_, k), span in knowledge.footholds.spans().items() if k == kind and span]
    for row, column in np.ndindex(min(ground + 1, len(layer)), layer.shape[1]):
        dx, dy = column - player.w // 2 - MARGIN, row - above - MARGIN
        found = touch(size, thing, (dx, dx, dy, dy), air=row < ground)
        verdict = knowledge.regions.verdict(found) if found else None
        effects = [e for e, p in verdict._asdict().items() if abs(p) > 0.5] if verdict else []
        if row == ground and any(low <= dx <= high for low, high in spans):
            effects = ["known", "holds"]
        if effects[1:] and effects[0] == "known":
            layer[row : row + 1 + (row == ground), column] = to_rgba(COLOURS[effects[1]], 0.75)
    return layer


def _ground(model: Contact, kind: str) -> int:
    """How many rows below the top of a thing of `kind` the player's feet are when he walks."""
    region = model.knowledge.regions.regions.get((kind, False))
    touches = (
        [*region.harmless.counts, *(t for c in region.blamed.values() for t in c)] if region else []
    )
    return max((t.top for t in touches), default=1) - 1
