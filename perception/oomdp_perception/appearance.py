"""What a game looks like: the `[screen]` and `[classes.NAME]` tables of its profile.

Spans (`rows`, `columns`) include both ends. Sizes are [width, height].
"""

import re
from typing import Literal

import msgspec

from oomdp.core.state import Value
from oomdp_perception.shapes import parse_outline

Pair = tuple[int, int]
MAX_SIDE = 320  # more than the console draws; the cost of preparing a line grows with its cube
MAX_SHAPES = 256
MAX_COLOURS = 254  # A pixel's label is one byte, and two labels are reserved.
# The keys that only a search by colour masks reads.
_MASK_KEYS = (
    *("unlisted", "needs", "top", "gap", "apart", "ignore", "unless", "centre", "rigid"),
    *("centred", "mark", "crown", "slip", "line", "variants"),
)
_RESERVED = ("class", "x", "y", "w", "h", "anchor")  # every object is reported with these


def parse_colour(text: str, field: str = "colour") -> tuple[int, int, int]:
    """Red, green and blue of a "#RRGGBB" in any letter case."""
    if not re.fullmatch(r"#[0-9a-fA-F]{6}", text):
        raise ValueError(f'{field}: {text!r} is not a colour; write "#RRGGBB", such as "#E46F6F"')
    return int(text[1:3], 16), int(text[3:5], 16), int(text[5:], 16)


def _check_span(span: Pair | None, field: str) -> None:
    if span and not 0 <= span[0] <= span[1]:
        raise ValueError(f"{field}: {list(span)} is no span; write [first, last], from 0 upwards")


def _check_positive(numbers: tuple[int, ...] | None, field: str) -> None:
    if numbers and min(numbers) < 1:
        raise ValueError(f"{field}: {min(numbers)} is too small; use 1 or more")


def _check_inside(span: Pair | None, limit: int, field: str) -> None:
    if span and not 0 <= span[0] <= span[1] < limit:
        raise ValueError(f"{field}: reaches outside the screen; stay within 0 to {limit - 1}")


class _Table(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    pass


class Backdrop(_Table, frozen=True, kw_only=True):
    """A colour that the game draws outside any class, and the rows in which it does."""

    colour: str
    rows: Pair | None = None
    always: bool = False  # every frame shows it, which tells this game from others

    def __post_init__(self) -> None:
        parse_colour(self.colour)
        _check_span(self.rows, "rows")


class Edge(_Table, frozen=True, kw_only=True):
    """The rows and columns at which one colour gives way to another in most frames."""

    between: tuple[str, ...]  # the colour above or to the left, then the one that begins here
    rows: tuple[int, ...] = ()
    columns: tuple[int, ...] = ()

    def __post_init__(self) -> None:
        if not len(self.between) == len({parse_colour(c, "between") for c in self.between}) == 2:
            raise ValueError("between: an edge lies between two; list two different colours")


class Scroll(_Table, frozen=True, kw_only=True):
    """The axis along which the view moves, and the spans of rows whose picture shows it."""

    axis: Literal["x", "y"]
    rows: tuple[Pair, ...]

    def __post_init__(self) -> None:
        if not self.rows:
            raise ValueError("rows: is empty; list at least one span, such as [[40, 160]]")
        for span in self.rows:
            _check_span(span, "rows")


class Meter(_Table, frozen=True, kw_only=True):
    """A bar. Its value is the pixels of its colours, unbroken, from `start` on."""

    colours: tuple[str, ...]
    start: Pair
    towards: Literal["right", "left", "up", "down"] = "right"

    def __post_init__(self) -> None:
        if not [parse_colour(colour, "colours") for colour in self.colours]:
            raise ValueError('colours: is empty; list at least one, such as ["#E46F6F"]')


class Screen(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """The frame as a whole."""

    width: int
    height: int
    columns: Pair | None = None  # those in which the game draws; all of them if left out
    wrap: bool = False  # what leaves by one side comes back by the other, `width` further on
    rooms: bool = True  # the player's leaving by an edge brings a new screen
    background: tuple[Backdrop, ...] = ()  # lets screenshots be checked and cleaned
    edges: tuple[Edge, ...] | None = None  # lets flipped and shifted screenshots be refused
    field: Pair | None = None  # the rows of play; sprites outside them are displays
    blocks: tuple[Backdrop, ...] = ()  # playfield, from which a sprite of its colour is cut free
    still_colours: tuple[str, ...] = ()  # these are never part of a sprite that has others
    scroll: Scroll | None = None
    terrain: bool = False  # map it even if no class is a sprite class

    def __post_init__(self) -> None:
        for field, side in (("width", self.width), ("height", self.height)):
            if not 1 <= side <= MAX_SIDE:
                raise ValueError(f"{field}: is {side}; use the unscaled frame's, 1 to {MAX_SIDE}")
        _check_span(self.columns, "columns")
        _check_inside(self.columns, self.width, "columns")
        for colour in self.still_colours:
            parse_colour(colour, "still_colours")
        _check_span(self.field, "field")
        _check_inside(self.field, self.height, "field")
        for key, backdrops in (("background", self.background), ("blocks", self.blocks)):
            for i, backdrop in enumerate(backdrops):
                _check_inside(backdrop.rows, self.height, f"{key}[{i}].rows")
        for i, span in enumerate(self.scroll.rows if self.scroll else ()):
            _check_inside(span, self.height, f"scroll.rows[{i}]")
        for i, edge in enumerate(self.edges or ()):
            for field, side in (("rows", self.height), ("columns", self.width)):
                for line in getattr(edge, field):
                    _check_inside((line, line), side, f"edges[{i}].{field}")

    @property
    def visible(self) -> Pair:
        return self.columns or (0, self.width - 1)


class Shape(_Table, frozen=True, kw_only=True):
    """What a class and its variants share: tests of a box, and the body that goes with it."""

    rows: Pair | None = None
    needs: tuple[str, ...] = ()  # colours that must all be there
    min_size: Pair = (1, 1)
    max_size: Pair | None = None
    body: Pair | None = None  # the object's size however little shows; else the box is the body
    top: int | None = None  # the body's first row, for what never moves up or down

    def __post_init__(self) -> None:
        _check_span(self.rows, "rows")
        for colour in self.needs:
            parse_colour(colour, "needs")
        for field in ("min_size", "max_size", "body"):
            _check_positive(getattr(self, field), field)
        if self.max_size and any(a > b for a, b in zip(self.min_size, self.max_size)):
            raise ValueError("min_size: larger than max_size; lower it, or raise max_size")


class Variant(Shape, frozen=True, kw_only=True):
    """One form of a class. An object takes the first variant whose tests it passes."""

    attrs: dict[str, Value] = {}
    mark: tuple[int, int, int] | None = None  # the width, height and pixel count of the mark
    heavier: Literal["left", "right"] | None = None  # the half of the mark with more pixels
    offset: Pair = (0, 0)  # from the mark's top left corner to the body's, if `mark` is given

    def __post_init__(self) -> None:
        super().__post_init__()
        _check_positive(self.mark, "mark")
        for name in sorted(self.attrs.keys() & _RESERVED):
            raise ValueError(f"attrs: every object has {name!r} already; choose another name")


class Line(_Table, frozen=True, kw_only=True):
    """A line one pixel thick that hangs from a pivot. Lean is in columns to 256 rows."""

    pivot: Pair
    reach: tuple[Pair, ...]  # [lean, last row] from upright to the widest lean, interpolated

    def __post_init__(self) -> None:
        leans = [lean for lean, _ in self.reach]
        if not leans or leans[0] != 0 or leans != sorted(set(leans)) or leans[-1] > 1024:
            raise ValueError(
                "reach: bad leans; write [lean, last row] pairs, from 0 to at most 1024"
            )


class Look(Shape, frozen=True, kw_only=True):
    """How to find one class. `docs/perception.md` explains each key."""

    colours: tuple[str, ...]
    unlisted: bool = False  # it also has every colour that the profile does not name
    columns: Pair | None = None
    gap: Pair = (0, 0)  # clusters with no more than this between them are one object
    apart: bool = False  # each cluster is an object, even inside another's box
    ignore: tuple[tuple[int, int, int, int], ...] = ()  # [x, y, w, h] of scenery in its colours
    min_pixels: int = 1
    unless: tuple[str, ...] = ()  # earlier classes whose presence explains these colours
    centre: Pair | None = None  # the object is symmetric about this pixel's top left corner
    rigid: bool = False  # it always fills its body, so that is its box too
    centred: bool = False  # the body is about the box, or reaches past where its region cuts it
    mark: str | None = None  # the colour of a part that keeps its place in every pose
    crown: int = 0  # rows above the mark, drawn in a colour that other classes share
    slip: Pair | None = None  # [row, n]: from that row down, it is drawn n rows too low
    line: Line | None = None
    variants: tuple[Variant, ...] = ()
    linger: int = 12  # frames for which the tracker keeps it unseen
    flicker: int = 1  # it is drawn at least once in this many frames
    shapes: tuple[str, ...] = ()  # its poses; with any, it is found as a sprite and not by masks
    unmatched: bool = False  # it takes every sprite that no other class has
    still: bool = False  # it never moves, so playfield in its colours is terrain unless in a pose
    scenery: bool = False  # it is recognised, and then left to the terrain

    @property
    def is_sprite(self) -> bool:
        return bool(self.shapes) or self.unmatched

    def __post_init__(self) -> None:
        super().__post_init__()
        self._check_sprite()
        if not (self.colours or self.unlisted or self.unmatched):
            raise ValueError('colours: is empty; list at least one, such as ["#E46F6F"]')
        own = {parse_colour(colour, "colours") for colour in self.colours}
        named = [("needs", c) for shape in (self, *self.variants) for c in shape.needs]
        for field, colour in named + ([("mark", self.mark)] if self.mark is not None else []):
            if parse_colour(colour, field) not in own:
                raise ValueError(f"{field}: {colour!r} is not among colours; add it there")
        _check_span(self.columns, "columns")
        _check_positive((self.min_pixels,), "min_pixels")
        _check_positive((self.flicker,), "flicker")
        if self.apart and (self.mark or self.line or any(self.gap)):
            raise ValueError("apart: leaves nothing to merge; remove gap, mark and line")
        for field, n in (("gap", min(self.gap)), ("crown", self.crown), ("linger", self.linger)):
            if n < 0:
                raise ValueError(f"{field}: {n} is negative; use 0 or more")
        if self.mark is None and (self.crown or any(v.mark or v.heavier for v in self.variants)):
            raise ValueError("mark: crown and the variants' tests of it need one; name its colour")
        if self.mark and not (self.body and self.variants):
            raise ValueError("mark: places a body by a variant's offset; add body and variants")
        for i, rows in enumerate(variant.rows for variant in self.variants):
            if rows and self.rows and (rows[1] < self.rows[0] or self.rows[1] < rows[0]):
                fix = f"overlap {list(self.rows)}"
                raise ValueError(f"variants[{i}].rows: lie outside the class's rows; {fix}")
        if self.line:
            first, last = self.rows or (-1, -1)
            tips = [row for _, row in self.line.reach]
            if not (self.line.pivot[1] <= first <= min(tips) and max(tips) <= last):
                cause = "must start below a line's pivot and hold its whole reach"
                raise ValueError(f"rows: {cause}; change rows, line.pivot or line.reach")

    def _check_sprite(self) -> None:
        for text in self.shapes:
            parse_outline(text)
        if len(self.shapes) > MAX_SHAPES:
            raise ValueError(f"shapes: lists {len(self.shapes)}; use at most {MAX_SHAPES}")
        for key in _MASK_KEYS if self.is_sprite else ("still", "scenery"):
            if getattr(self, key) not in (None, False, (), (0, 0)):
                fix = (
                    "has no use beside shapes; remove it"
                    if self.is_sprite
                    else "needs shapes; add them"
                )
                raise ValueError(f"{key}: {fix}")


class Appearance(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """A screen and its classes, listed from front to back."""

    screen: Screen
    classes: dict[str, Look]
    meters: dict[str, Meter] = {}

    @property
    def has_sprites(self) -> bool:
        """Whether frames are cut into sprites and terrain."""
        return any(look.is_sprite for look in self.classes.values())

    def __post_init__(self) -> None:
        for name, meter in self.meters.items():
            for at, side in zip(meter.start, (self.screen.width, self.screen.height)):
                _check_inside((at, at), side, f"meters.{name}.start")
        for name in [name for name, look in self.classes.items() if look.unmatched][1:]:
            raise ValueError(f"classes.{name}.unmatched: an earlier class has it; keep only one")
        earlier: set[str] = set()
        for name, look in self.classes.items():
            _check_fit(look, self.screen, f"classes.{name}")
            for other in look.unless:
                if other not in earlier:
                    cause = f"classes.{name}.unless: {other!r} is not an earlier class"
                    raise ValueError(f"{cause}; check its spelling, or list it above this one")
            earlier.add(name)
        if count_colours(self.screen, self.classes) > MAX_COLOURS:
            cause = f"with the background, name more than {MAX_COLOURS} colours"
            raise ValueError(f"classes: {cause}; use fewer")


def count_colours(screen: Screen, classes: dict[str, Look]) -> int:
    """How many different colours the background and the classes name."""
    colours = [colour for look in classes.values() for colour in look.colours]
    colours += [backdrop.colour for backdrop in screen.background]
    return len({colour.lower() for colour in colours})


def _check_fit(look: Look, screen: Screen, at: str) -> None:
    """Every place and distance of a class must be possible on the screen."""
    width, height = screen.width, screen.height
    _check_inside(look.columns, width, f"{at}.columns")
    for i, (x, y, w, h) in enumerate(look.ignore):
        _check_inside((x, x + w - 1), width, f"{at}.ignore[{i}]")
        _check_inside((y, y + h - 1), height, f"{at}.ignore[{i}]")
    if look.slip:
        _check_inside((look.slip[0], look.slip[0]), height, f"{at}.slip")
    for field, point in (("centre", look.centre), ("line.pivot", look.line and look.line.pivot)):
        if point and not (0 <= point[0] <= width and 0 <= point[1] <= height):
            raise ValueError(f"{at}.{field}: is outside the screen; stay in {width}x{height}")
    sizes = {"crown": (0, look.crown), "slip": look.slip and (0, look.slip[1])}
    variants = {f"variants[{i}].": variant for i, variant in enumerate(look.variants)}
    shapes: dict[str, Shape] = {"": look, **variants}
    for path, shape in shapes.items():
        _check_inside(shape.rows, height, f"{at}.{path}rows")
        if shape.top is not None:
            _check_inside((shape.top, shape.top), height, f"{at}.{path}top")
        sizes |= {f"{path}min_size": shape.min_size, f"{path}body": shape.body}
    sizes |= {f"{path}offset": variant.offset for path, variant in variants.items()}
    for field, size in sizes.items():
        if size and (abs(size[0]) > width or abs(size[1]) > height):
            fix = f"keep within {width} columns and {height} rows"
            raise ValueError(f"{at}.{field}: is larger than the screen; {fix}")
