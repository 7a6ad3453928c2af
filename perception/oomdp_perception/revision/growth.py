"""Adding to a profile's classes the sprites that have been seen often enough."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from itertools import count, islice

from msgspec.structs import replace

from oomdp_perception.appearance import MAX_COLOURS, Appearance, ClassSpec, Screen, count_colours
from oomdp_perception.sprites.recognition import FRINGED_SHARE, Recogniser
from oomdp_perception.sprites.segments import SpriteImage, colour_code, colour_name
from oomdp_perception.sprites.templates import Piece, template_of

MAX_CLASSES, MAX_POSES = 64, 24
# A sprite is kept once it has shown in this many observations. Fewer would keep chance overlaps.
KEEP_AFTER_OBSERVATIONS = 12
_NEW_CLASS = "thing"


class Growth:
    """Counts the sprites of one episode that the profile does not describe exactly."""

    def __init__(self) -> None:
        self._counts: Counter[tuple[str | None, int]] = Counter()

    def update(self, appearance: Appearance, novel: Iterable[Piece]) -> Appearance:
        """Count one observation's novel pieces. Returns `appearance` itself unless it has grown."""
        specs = appearance.classes
        distinct = {(piece.cls, hash(piece.sprite.pixels.tobytes())): piece for piece in novel}
        for key, piece in distinct.items():
            self._counts[key] += 1
            if self._counts[key] == KEEP_AFTER_OBSERVATIONS and _is_worth_keeping(piece, specs):
                specs = with_piece(specs, _recognised_again(piece, specs, appearance.screen))
        if len(specs) > len(appearance.classes):
            # The other sprites of no class may be the new one, flashing or in other poses.
            self._counts = Counter({key: n for key, n in self._counts.items() if key[0]})
        if specs == appearance.classes or count_colours(appearance.screen, specs) > MAX_COLOURS:
            return appearance
        return replace(appearance, classes=specs)


def free_names(classes: Collection[str], limit: int = MAX_CLASSES) -> list[str]:
    """The names that new classes will get, in order, until there are `limit` in all."""
    names = (f"{_NEW_CLASS}{number}" for number in count(1))
    unused = (cls for cls in names if cls not in classes)
    return list(islice(unused, max(limit - len(classes), 0)))


def with_piece(
    specs: Mapping[str, ClassSpec], piece: Piece, limit: int = MAX_CLASSES
) -> dict[str, ClassSpec]:
    """A copy of `specs` that has the piece: in its class, or in a new one if `limit` allows."""
    if piece.cls is not None:
        # A piece with a new outline was recognised by its colours, so any new one is a fringe.
        extend = _with_colours if piece.exact else _with_outline
        return {**specs, piece.cls: extend(specs[piece.cls], piece.sprite)}
    if not (names := free_names(specs, limit)):
        return dict(specs)
    new = ClassSpec(
        colours=tuple(map(colour_name, piece.sprite.colours)),
        shapes=(piece.sprite.outline.text(),),
    )
    if unmatched := next((spec for spec in specs.values() if spec.unmatched), None):
        new = replace(new, flicker=unmatched.flicker, linger=unmatched.linger)
    return {**specs, names[0]: new}


def _is_worth_keeping(piece: Piece, specs: Mapping[str, ClassSpec]) -> bool:
    """It is not if it only shows a known thing with something stuck to it, or partly hidden."""
    if piece.cls is None:
        return True
    template = template_of(piece.cls, specs[piece.cls])
    if piece.exact:
        return template.share(piece.sprite) < FRINGED_SHARE
    return not specs[piece.cls].still


def _recognised_again(piece: Piece, specs: Mapping[str, ClassSpec], screen: Screen) -> Piece:
    """The piece, with the class that another of the same observation may just have made for it."""
    if piece.cls is not None:
        return piece
    pieces = Recogniser.of(specs, screen.by_shape).parse(piece.sprite)
    return pieces[0] if len(pieces) == 1 else piece


def _with_colours(spec: ClassSpec, sprite: SpriteImage) -> ClassSpec:
    known = set(map(colour_code, spec.colours))
    new = [colour_name(colour) for colour in sprite.colours if colour not in known]
    return replace(spec, colours=(*spec.colours, *new))


def _with_outline(spec: ClassSpec, sprite: SpriteImage) -> ClassSpec:
    shapes = tuple(dict.fromkeys((*spec.shapes, sprite.outline.text())))
    return replace(spec, shapes=shapes) if len(shapes) <= MAX_POSES else spec
