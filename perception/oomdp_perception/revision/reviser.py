"""Applying each observation's evidence to an appearance."""

from collections.abc import Mapping, Sequence

from msgspec.structs import replace

from oomdp_perception.appearance import Appearance
from oomdp_perception.detection import Detection
from oomdp_perception.revision.growth import Growth
from oomdp_perception.revision.splitting import Splitting
from oomdp_perception.shapes import parse_outline
from oomdp_perception.sprites.finder import SpriteFrame
from oomdp_perception.sprites.templates import Piece
from oomdp_perception.tracking.tracker import Scene


class Reviser:
    """Grows and splits classes, by what one episode shows."""

    def __init__(self, player: str) -> None:
        self._growth, self._splitting = Growth(), Splitting(player)

    def update(
        self,
        appearance: Appearance,
        scene: Scene,
        sprites: Sequence[SpriteFrame],
        adopted: Mapping[Detection, Detection],
    ) -> Appearance:
        """Count one observation. Returns `appearance` itself unless it should change.

        `adopted` is `Continuity.adopted`.
        """
        novel = []
        for verdict in (verdict for frame in sprites for verdict in frame.verdicts):
            if (piece := verdict.novel) is None:
                continue
            if appearance.screen.by_shape and piece.cls is None and verdict.detections:
                [stranger] = verdict.detections
                if stranger in adopted:
                    piece = _as_member(piece, adopted[stranger].cls, appearance)
                elif stranger not in scene.detections:
                    continue  # It was terrain, or an earlier frame's view of another object.
            novel.append(piece)
        if appearance.screen.by_shape:
            appearance = self._splitting.update(appearance, scene.state)
        return self._growth.update(appearance, novel)


def with_player(appearance: Appearance, player: str, verdict: str) -> Appearance:
    """The appearance once the class `verdict` is known to be the one that answers the stick.

    The player's class keeps its name, so a wrong guess and the right class swap their tables.
    """
    specs = dict(appearance.classes)
    guess, right = specs[player], specs[verdict]
    if guess.is_vacant:
        del specs[verdict]
    else:
        specs[verdict] = replace(guess, estimate=None)
    body = right.body or parse_outline(right.shapes[0]).extent
    specs[player] = replace(right, estimate="confirmed", body=body)
    return replace(appearance, classes=specs)


def _as_member(piece: Piece, cls: str, appearance: Appearance) -> Piece:
    exact = piece.sprite.outline in map(parse_outline, appearance.classes[cls].shapes)
    return piece._replace(cls=cls, exact=exact)
