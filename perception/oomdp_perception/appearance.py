"""What a game looks like: the `[screen]` and `[classes.NAME]` tables of its profile.

Spans (`rows`, `columns`) include both ends. Sizes are [width, height], in pixels.
Each check raises a ValueError whose message begins with the key that is wrong.
"""

import re
from functools import lru_cache
from typing import Literal

import msgspec

from oomdp.core.state import Value
from oomdp_perception.shapes import parse_outline

Pair = tuple[int, int]
MAX_SIDE = 320  # more than the console draws; the cost of preparing a line grows with its cube
MAX_SHAPES = 256
MAX_COLOURS = 254  # A pixel's label is one byte, and two labels are reserved.
# The keys that only a search by colour masks reads.
_MASK_KEYS: tuple[str, ...] = (
    *("unlisted", "needs", "top", "gap", "apart", "ignore", "unless", "centre", "rigid"),
    *("centred", "mark", "crown", "slip", "line", "variants"),
)
_SPRITE_KEYS = ("still", "scenery", "estimate")
_RESERVED = ("class", "x", "y", "w", "h", "anchor")  # every object is reported with these


@lru_cache(1 << 10)
def parse_colour(text: str, field: str = "colour") -> tuple[int, int, int]:
    """Return the red, green and blue of "#RRGGBB". An error names the key `field`."""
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
    """A table of a profile. Its fields are the table's keys."""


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
        distinct = {parse_colour(colour, "between") for colour in self.between}
        if len(self.between) != 2 or len(distinct) != 2:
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
    """A bar. Its value is the length in pixels of the run of its colours that begins at `start`."""

    colours: tuple[str, ...]
    start: Pair
    towards: Literal["right", "left", "up", "down"] = "right"

    def __post_init__(self) -> None:
        for colour in self.colours:
            parse_colour(colour, "colours")
        if not self.colours:
            raise ValueError('colours: is empty; list at least one, such as ["#E46F6F"]')


class Screen(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """The `[screen]` table, which describes the frame as a whole."""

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
    by_shape: bool = False  # a sprite is known by its shape or its track, not by colour and size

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
        """The first and last column in which the game draws."""
        return self.columns or (0, self.width - 1)

    @property
    def all_rows(self) -> Pair:
        return 0, self.height - 1

    @property
    def rows_of_play(self) -> Pair:
        """The first and last row of the `field`, or of the whole frame if there is none."""
        return self.field or self.all_rows


class BoxTests(_Table, frozen=True, kw_only=True):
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


class Variant(BoxTests, frozen=True, kw_only=True):
    """One form of a class. An object takes the first variant whose tests it passes."""

    attrs: dict[str, Value] = {}
    mark: tuple[int, int, int] | None = None  # the width, height and pixel count of the mark
    heavier: Literal["left", "right"] | None = None  # the half of the mark with more pixels
    offset: Pair = (0, 0)  # from the mark's top left corner to the body's, if `mark` is given

    def __post_init__(self) -> None:
        super().__post_init__()
        _check_positive(self.mark, "mark")
        if taken := self.attrs.keys() & _RESERVED:
            name = min(taken)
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


class ClassSpec(BoxTests, frozen=True, kw_only=True):
    """A `[classes.NAME]` table: how to find one class. `docs/profiles.md` explains each key."""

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
    estimate: Literal["guess", "confirmed"] | None = None  # evidence decides what the player is

    @property
    def is_sprite(self) -> bool:
        """Whether the class is found by segmenting the frame, and not by colour masks."""
        return bool(self.shapes) or self.unmatched or self.is_vacant

    def has_colour(self, name: object) -> bool:
        """Whether a sprite's attribute `colour`, which is in capitals, is one of the class's."""
        return any(colour.upper() == name for colour in self.colours)

    @property
    def is_vacant(self) -> bool:
        """Whether it is the player's class in a game where no player has been found."""
        return bool(self.estimate) and not self.colours and not self.shapes

    def __post_init__(self) -> None:
        super().__post_init__()
        self._check_sprite()
        self._check_colours()
        self._check_numbers()
        self._check_mark()
        self._check_rows()

    def _check_colours(self) -> None:
        if not (self.colours or self.unlisted or self.unmatched or self.is_vacant):
            raise ValueError('colours: is empty; list at least one, such as ["#E46F6F"]')
        own = {parse_colour(colour, "colours") for colour in self.colours}
        named = [("needs", colour) for tests in (self, *self.variants) for colour in tests.needs]
        if self.mark is not None:
            named.append(("mark", self.mark))
        for field, colour in named:
            if parse_colour(colour, field) not in own:
                raise ValueError(f"{field}: {colour!r} is not among colours; add it there")

    def _check_numbers(self) -> None:
        _check_span(self.columns, "columns")
        _check_positive((self.min_pixels,), "min_pixels")
        _check_positive((self.flicker,), "flicker")
        if self.apart and (self.mark or self.line or any(self.gap)):
            raise ValueError("apart: leaves nothing to merge; remove gap, mark and line")
        for field, n in (("gap", min(self.gap)), ("crown", self.crown), ("linger", self.linger)):
            if n < 0:
                raise ValueError(f"{field}: {n} is negative; use 0 or more")

    def _check_mark(self) -> None:
        if self.mark is None and (self.crown or any(v.mark or v.heavier for v in self.variants)):
            raise ValueError("mark: crown and the variants' tests of it need one; name its colour")
        if self.mark and not (self.body and self.variants):
            raise ValueError("mark: places a body by a variant's offset; add body and variants")

    def _check_rows(self) -> None:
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
        if self.is_sprite:
            forbidden, fix = _MASK_KEYS, "has no use beside shapes; remove it"
        else:
            forbidden, fix = _SPRITE_KEYS, "needs shapes; add them"
        for key in forbidden:
            if getattr(self, key) not in (None, False, (), (0, 0)):
                raise ValueError(f"{key}: {fix}")


class Appearance(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """A screen and its classes, listed from front to back."""

    screen: Screen
    classes: dict[str, ClassSpec]
    meters: dict[str, Meter] = {}

    @property
    def has_sprites(self) -> bool:
        """Whether frames are cut into sprites and terrain."""
        return any(spec.is_sprite for spec in self.classes.values())

    @property
    def unmatched_class(self) -> str | None:
        """The class that takes every sprite that no other has, if there is one."""
        return next((cls for cls, spec in self.classes.items() if spec.unmatched), None)

    def __post_init__(self) -> None:
        for name, meter in self.meters.items():
            for at, side in zip(meter.start, (self.screen.width, self.screen.height)):
                _check_inside((at, at), side, f"meters.{name}.start")
        unmatched = [name for name, spec in self.classes.items() if spec.unmatched]
        if len(unmatched) > 1:
            key = f"classes.{unmatched[1]}.unmatched"
            raise ValueError(f"{key}: an earlier class has it; keep only one")
        earlier: set[str] = set()
        for name, spec in self.classes.items():
            _check_fit(spec, self.screen, f"classes.{name}")
            for other in spec.unless:
                if other not in earlier:
                    cause = f"classes.{name}.unless: {other!r} is not an earlier class"
                    raise ValueError(f"{cause}; check its spelling, or list it above this one")
            earlier.add(name)
        if count_colours(self.screen, self.classes) > MAX_COLOURS:
            cause = f"with the background, name more than {MAX_COLOURS} colours"
            raise ValueError(f"classes: {cause}; use fewer")


def count_colours(screen: Screen, classes: dict[str, ClassSpec]) -> int:
    """How many different colours the background and the classes name."""
    colours = [colour for spec in classes.values() for colour in spec.colours]
    colours += [backdrop.colour for backdrop in screen.background]
    return len({colour.lower() for colour in colours})


def _check_fit(spec: ClassSpec, screen: Screen, at: str) -> None:
    """Check that every place and distance of the class at the key `at` fits on the screen."""
    width, height = screen.width, screen.height
    _check_inside(spec.columns, width, f"{at}.columns")
    for i, (x, y, w, h) in enumerate(spec.ignore):
        _check_inside((x, x + w - 1), width, f"{at}.ignore[{i}]")
        _check_inside((y, y + h - 1), height, f"{at}.ignore[{i}]")
    if spec.slip:
        _check_inside((spec.slip[0], spec.slip[0]), height, f"{at}.slip")
    for field, point in (("centre", spec.centre), ("line.pivot", spec.line and spec.line.pivot)):
        if point and not (0 <= point[0] <= width and 0 <= point[1] <= height):
            raise ValueError(f"{at}.{field}: is outside the screen; stay in {width}x{height}")
    sizes = {"crown": (0, spec.crown), "slip": spec.slip and (0, spec.slip[1])}
    variants = {f"variants[{i}].": variant for i, variant in enumerate(spec.variants)}
    tables: dict[str, BoxTests] = {"": spec, **variants}
    for path, table in tables.items():
        _check_inside(table.rows, height, f"{at}.{path}rows")
        if table.top is not None:
            _check_inside((table.top, table.top), height, f"{at}.{path}top")
        sizes |= {f"{path}min_size": table.min_size, f"{path}body": table.body}
    sizes |= {f"{path}offset": variant.offset for path, variant in variants.items()}
    for field, size in sizes.items():
        if size and (abs(size[0]) > width or abs(size[1]) > height):
            fix = f"keep within {width} columns and {height} rows"
            raise ValueError(f"{at}.{field}: is larger than the screen; {fix}")
