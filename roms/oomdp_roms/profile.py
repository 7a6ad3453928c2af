"""A game's profile: all that an agent is told about it.

It gives the game's appearance and controls, and none of its dynamics.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import msgspec

from oomdp import Attribute, BoxRelation, Domain, InputError, Relation, Test
from oomdp.core.domain import AddedTerms
from oomdp.core.errors import unknown_name
from oomdp.core.relations import MEASURES, RELATIONS, check_relations
from oomdp.core.state import Value
from oomdp.core.transition import Vector
from oomdp_perception.appearance import Appearance, ClassSpec, Meter, Screen
from oomdp_roms.cartridge import canonical, find_cartridge
from oomdp_roms.fields import convert, parse_toml
from oomdp_roms.macros import MAX_MACRO_FRAMES, Hold, buttons_of, joystick

FORMAT = 3
MAX_BYTES = 1 << 20
SHIPPED = Path(__file__).parent / "profiles"
# ALE tells its television standard only by the height of the frame.
_PAL_ROWS = 250
_PAL_HERTZ, _NTSC_HERTZ = 50, 60
_HEADINGS = {"right": (1, 0), "left": (-1, 0), "up": (0, -1), "down": (0, 1)}


class NoProfileError(InputError):
    """A game that ALE supports, and for which no profile is shipped."""

    def __init__(self, game: str) -> None:
        fix = f"draft one with `oomdp discover {game} --out {game}.toml`"
        super().__init__(f"{game} has no profile yet; {fix}")
        self.game = game


class _File(msgspec.Struct, forbid_unknown_fields=True):
    """The top-level keys. Tables of names are converted later, so that errors can name them."""

    format: int
    game: str
    player: str
    screen: Screen
    classes: dict[str, Any]
    macros: dict[str, Any]
    meters: dict[str, Any] = {}
    relations: dict[str, Any] = {}
    tick: int = 4
    frame_limit: int = 108_000
    progress: str | None = None
    discovery_frames: int = 0
    wait_for_landing: bool | None = None


@dataclass(frozen=True)
class Profile:
    """A profile that has been read and checked. `docs/profiles.md` describes each key.

    `game` is ALE's id for the ROM, and `text` is the file itself.
    `tick`, `frame_limit` and `discovery_frames` count frames.
    `heading` is the direction of `progress`, as a unit vector.
    With `wait_for_landing`, a macro goes on while the player is falling or out of sight.
    `relations` are the file's, in order of name. `terms` are those that a user has added in Python.
    """

    game: str
    player: str
    tick: int
    frame_limit: int
    heading: Vector | None
    macros: dict[str, tuple[Hold, ...]]
    appearance: Appearance
    text: str
    discovery_frames: int = 0
    wait_for_landing: bool = False
    relations: tuple[BoxRelation, ...] = ()
    terms: AddedTerms = ()

    @property
    def ticks_per_second(self) -> float:
        """The rate at which one picture a tick shows the game at its real speed."""
        is_pal = self.appearance.screen.height == _PAL_ROWS
        return (_PAL_HERTZ if is_pal else _NTSC_HERTZ) / self.tick

    @cached_property
    def domain(self) -> Domain:
        """The vocabulary that the profile implies. The player's variants give its attributes."""
        classes, screen = tuple(self.appearance.classes), self.appearance.screen
        own: dict[str, list[Value]] = {}
        for variant in self.appearance.classes[self.player].variants:
            for name, value in variant.attrs.items():
                own[name] = list(dict.fromkeys([*own.get(name, ()), value]))
        relations = [Relation(name, c) for name in RELATIONS for c in classes if c != self.player]
        # The last value of an attribute needs no test: it holds when the others do not.
        tests = [Test(self.player, name, v) for name, values in own.items() for v in values[:-1]]
        domain = Domain(
            self.player,
            classes,
            tuple(self.macros),
            (*relations, *tests),
            tuple(Attribute(self.player, name) for name in ("x", "y", *own)),
            # A sprite that moves two pixels at a time would step over a gap of exactly none.
            reach=2,
            look_ahead=True,
            wrap=screen.width if screen.wrap else 0,
            rooms=screen.rooms,
            buttons=tuple(map(buttons_of, self.macros.values())),
            constants=_attributes(self.appearance),
            tick=self.tick,
            has_player=not self.appearance.classes[self.player].is_vacant,
        )
        return domain.with_terms((*self.relations, *self.terms))

    def summary(self) -> dict[str, Any]:
        """The keys that a run depends on, as JSON values. Of classes, it has only the names."""
        screen = self.appearance.screen
        macros = [
            [name, [[joystick(h.press), h.frames] for h in m]] for name, m in self.macros.items()
        ]
        return {
            "game": self.game,
            "player": self.player,
            "tick": self.tick,
            "macros": macros,
            "wait_for_landing": self.wait_for_landing,
            "classes": sorted(self.appearance.classes),
            **{
                f"screen.{key}": getattr(screen, key)
                for key in ("width", "height", "wrap", "rooms")
            },
            "relations": [*map(str, self.relations)],
            "frame_limit": self.frame_limit,
            "discovery_frames": self.discovery_frames,
            "progress": self.heading and list(self.heading),
        }


def shipped_profiles() -> dict[str, Path]:
    """The file of each profile that comes with the package, by game."""
    return {path.stem: path for path in sorted(SHIPPED.glob("*.toml"))}


def load_profile(game: str | Path, also: Iterable[str] = ()) -> Profile:
    """The profile at a path, or the shipped one for a game's name in any usual spelling.

    A misspelt name is also compared with those in `also`.
    """
    path = _find(game, also)
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path} is over 1 MiB, so it is not a profile; pass the TOML file")
    try:
        return parse_profile(path.read_text(encoding="utf-8-sig"), str(path))
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text; save the profile as UTF-8") from None


def parse_profile(text: str, source: str = "profile") -> Profile:
    """The profile in `text`. Errors begin with `source`."""
    if len(text.encode(errors="replace")) > MAX_BYTES:
        raise InputError(f"{source} is over 1 MiB; remove some shapes or comments")
    try:
        return _build(parse_toml(text.removeprefix("\ufeff")), text)
    except ValueError as error:
        raise InputError(" ".join(f"{source}: {error}".splitlines())) from None


def _find(game: str | Path, also: Iterable[str]) -> Path:
    """The file that `game` names. A shipped game's name wins over a file of the same name."""
    path = Path(game)
    shipped = {canonical(name): file for name, file in shipped_profiles().items()}
    named = shipped.get(canonical(str(game)))
    if named and isinstance(game, str) and not path.suffix:
        return named
    if path.is_file():
        return path
    if path.suffix or path.is_dir():
        raise InputError(f"profile {path} is not a file; give a TOML file or a game's name")
    raise NoProfileError(find_cartridge(str(game), also))


def _build(data: dict[str, Any], text: str) -> Profile:
    """The profile that some parsed TOML describes. A ValueError begins with the key at fault."""
    _check_format(data.get("format"))
    file = convert(data, _File)
    specs = {cls: convert(t, ClassSpec, f"classes.{cls}") for cls, t in file.classes.items()}
    macros = {n: convert(m, tuple[Hold, ...], f"macros.{n}") for n, m in file.macros.items()}
    game = find_cartridge(file.game)
    _check_player(file.player, specs)
    heading = _heading(file.progress)
    if file.tick < 1 or file.frame_limit < 1:
        raise ValueError("tick and frame_limit count frames; make each at least 1")
    if file.discovery_frames < 0:
        raise ValueError("discovery_frames is negative; use 0 or more")
    _check_macros(macros, file.tick)
    meters = {name: convert(table, Meter, f"meters.{name}") for name, table in file.meters.items()}
    wait_for_landing = file.wait_for_landing
    if wait_for_landing is None:
        wait_for_landing = file.format == 1 and file.screen.rooms
    return Profile(
        game=game,
        player=file.player,
        tick=file.tick,
        frame_limit=file.frame_limit,
        heading=heading,
        macros=macros,
        appearance=Appearance(file.screen, specs, meters),
        text=text,
        discovery_frames=file.discovery_frames,
        wait_for_landing=wait_for_landing,
        relations=_relations(file.relations),
    )


def _relations(tables: dict[str, Any]) -> tuple[BoxRelation, ...]:
    """They are sorted, since a stored model numbers them and their order in a file may change."""
    relations = []
    for name, table in sorted(tables.items()):
        if not isinstance(table, dict):
            fix = "write a table of ranges, such as { dx = [-8, 8], dy = [-40, -8] }"
            raise ValueError(f"relations.{name}: has the wrong form; {fix}")
        if unknown := [key for key in table if key not in MEASURES]:
            raise ValueError(f"relations.{name}: {unknown_name('key', unknown[0], MEASURES)}")
        try:
            relations.append(BoxRelation(name, **table))
        except InputError as error:
            raise ValueError(f"relations.{error}") from None
    try:
        check_relations(relations)
    except InputError as error:
        raise ValueError(f"relations: {error}") from None
    return tuple(relations)


def _attributes(appearance: Appearance) -> tuple[Attribute, ...]:
    """Every attribute that perception may give an object, besides its place."""
    found = []
    for cls, spec in appearance.classes.items():
        names = {name for variant in spec.variants for name in variant.attrs}
        if spec.shapes or spec.unmatched:
            names |= {"colour", "pose"}
        found += [Attribute(cls, name) for name in sorted(names)]
    return tuple(found)


def _check_format(number: object) -> None:
    """This comes before any other check, since a later format may have keys that are unknown."""
    if isinstance(number, int) and not 1 <= number <= FORMAT:
        fix = "upgrade oomdp-atari" if number > FORMAT else f"write format = {FORMAT}"
        raise ValueError(f"format is {number}, and this version reads 1 to {FORMAT}; {fix}")


def _check_player(player: str, specs: dict[str, ClassSpec]) -> None:
    if not specs:
        raise ValueError("classes is empty; add a [classes.NAME] table for the player")
    if player not in specs:
        raise unknown_name("player", player, specs)
    for key in ("unmatched", "scenery"):
        if getattr(specs[player], key):
            raise ValueError(f"classes.{player}.{key}: cannot be so for the player; remove it")
    # Rules read each of the player's attributes in every state, so none may ever be missing.
    variants = specs[player].variants
    names = {name for variant in variants for name in variant.attrs}
    for i, variant in enumerate(variants):
        if lacking := sorted(names.difference(variant.attrs)):
            at = f"classes.{player}.variants[{i}].attrs"
            raise ValueError(f"{at}: lacks {lacking[0]!r}; give each variant the same attributes")


def _heading(progress: str | None) -> Vector | None:
    """The unit vector that the key `progress` names."""
    if progress is None:
        return None
    if progress.lower() not in _HEADINGS:
        raise unknown_name("progress", progress.lower(), _HEADINGS)
    return _HEADINGS[progress.lower()]


def _check_macros(macros: dict[str, tuple[Hold, ...]], tick: int) -> None:
    if not macros:
        raise ValueError("macros is empty; add at least one")
    for name, macro in macros.items():
        frames = sum(hold.frames for hold in macro)
        if not frames or frames % tick:
            fix = f"use a multiple of tick, which is {tick}"
            raise ValueError(f"macros.{name} lasts {frames} frames; {fix}")
        if frames > MAX_MACRO_FRAMES:
            raise ValueError(f"macros.{name} lasts {frames} frames; use at most {MAX_MACRO_FRAMES}")
