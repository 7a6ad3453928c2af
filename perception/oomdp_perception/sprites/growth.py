"""Adding to a profile's classes what has been seen often enough."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from itertools import count, islice

from msgspec.structs import replace

from oomdp_perception.appearance import MAX_COLOURS, Appearance, Look, count_colours
from oomdp_perception.sprites.recognition import MOST_SHARE, Kind, Piece, Recogniser
from oomdp_perception.sprites.segments import Sprite, code, name

MAX_CLASSES, MAX_POSES = 64, 24
# The looks in which a sprite must show before it is kept. Fewer would keep chance overlaps.
KEEP_AFTER_LOOKS = 12
_NEW_CLASS = "thing"


class Growth:
    """Counts the sprites of one episode that the profile does not describe exactly."""

    def __init__(self) -> None:
        self._counts: Counter[bytes] = Counter()

    def see(self, appearance: Appearance, novel: Iterable[Piece]) -> Appearance:
        """Count one look's novel pieces. Returns `appearance` itself unless it has grown."""
        looks = appearance.classes
        for key, piece in {p.sprite.pixels.tobytes(): p for p in novel}.items():
            self._counts[key] += 1
            if self._counts[key] == KEEP_AFTER_LOOKS and not _is_fringed(piece, looks):
                # Another piece of this look may have made its class a moment ago.
                again = piece.cls is None and Recogniser(looks).parse(piece.sprite, False, False)
                looks = with_piece(looks, again[0] if again and len(again) == 1 else piece)
        if looks == appearance.classes or count_colours(appearance.screen, looks) > MAX_COLOURS:
            return appearance
        return replace(appearance, classes=looks)


def _is_fringed(piece: Piece, looks: Mapping[str, Look]) -> bool:
    """Whether it is a known pose whose few other pixels are of something stuck to it."""
    if piece.cls is None or not piece.exact:
        return False
    return Kind.of(piece.cls, looks[piece.cls]).share(piece.sprite) >= MOST_SHARE


def free_names(classes: Collection[str], limit: int = MAX_CLASSES) -> list[str]:
    """The names that new classes will get, in order, until there are `limit` in all."""
    names = (f"{_NEW_CLASS}{number}" for number in count(1))
    unused = (cls for cls in names if cls not in classes)
    return list(islice(unused, max(limit - len(classes), 0)))


def with_piece(
    looks: Mapping[str, Look], piece: Piece, limit: int = MAX_CLASSES
) -> dict[str, Look]:
    """`looks`, with the piece's outline and colours in its class, or in a new one."""
    if piece.cls is not None:
        return {**looks, piece.cls: with_sprite(looks[piece.cls], piece.sprite, piece.exact)}
    if not (names := free_names(looks, limit)):
        return dict(looks)
    like = next(
        (look for look in looks.values() if look.unmatched), Look(colours=(), unmatched=True)
    )
    new = Look(
        colours=tuple(map(name, piece.sprite.colours)),
        shapes=(piece.sprite.outline.text(),),
        flicker=like.flicker,
        linger=like.linger,
    )
    return {**looks, names[0]: new}


def with_sprite(look: Look, sprite: Sprite, known_outline: bool) -> Look:
    """A new outline brings no colour, since it was told by its colours and may have a fringe."""
    if known_outline:
        own = set(map(code, look.colours))
        return replace(
            look, colours=(*look.colours, *(name(c) for c in sprite.colours if c not in own))
        )
    shapes = dict.fromkeys((*look.shapes, sprite.outline.text()))
    return replace(look, shapes=tuple(shapes)) if len(shapes) <= MAX_POSES else look
