"""The terms that the value network is given. They are the same in every game."""

from oomdp.core.domain import Domain
from oomdp.dynamics.rulebook.network import Edges, Measure, Subject, Template


def _signed(*sizes: int) -> Edges:
    """Ranges that are alike on both sides of 0, and start at these sizes."""
    return *(1 - size for size in reversed(sizes)), *sizes


def _every(pixels: int) -> Edges:
    return tuple(range(pixels, 256, pixels))


def _template(subject: Subject, **ranges: Edges) -> Template:
    pairs: tuple[tuple[Measure, Edges], ...] = tuple(ranges.items())  # type: ignore[arg-type]
    return Template(subject=subject, ranges=pairs)


_EACH: Edges = ()
_SIGN = _signed(1)
_SPEED = _signed(1, 2, 4, 7)
_FINE = _signed(2, 5, 8, 12, 17, 23, 31, 42, 58, 80)
_MEDIUM = _signed(3, 9, 16, 26, 42, 70)
_COARSE = _signed(5, 16, 44)
_SIDE = _signed(5)
_COUNT = 1, 2, 3, 5, 8, 12, 18, 27, 40
_SIZE = 3, 10
_FINE_GRID, _GRID, _COARSE_GRID = _every(4), _every(9), _every(20)


def _of_nearest(subject: Subject, **which: Edges) -> tuple[Template, ...]:
    return (
        _template(subject, **which, dx=_FINE),
        _template(subject, **which, dy=_FINE),
        _template(subject, **which, dx=_SIDE, dy=_SIDE),
        _template(subject, **which, vx=_SPEED, vy=_SPEED),
        _template(subject, **which, width=_EACH, height=_every(2)),
    )


TEMPLATES = (
    _template("player", x=_FINE_GRID),
    _template("player", x=_COARSE_GRID),
    _template("player", y=_FINE_GRID),
    _template("player", y=_COARSE_GRID),
    _template("player", x=_GRID, y=_GRID),
    _template("player", x=_COARSE_GRID, y=_COARSE_GRID),
    _template("player", vx=_SPEED),
    _template("player", vy=_SPEED),
    _template("player", pose=_EACH),
    _template("player", colour=_EACH),
    _template("player", width=_EACH, height=_every(2)),
    _template("player", unseen=_COUNT),
    _template("player", unpaid=_COUNT),
    _template("player", stayed=_COUNT),
    _template("player", scroll=_SPEED),
    _template("player", facing=_EACH),
    _template("player", aim_x=_EACH, aim_y=_EACH),
    _template("player", last_x=_EACH),
    _template("player", last_y=_EACH),
    _template("player", last_fire=_EACH, earlier_fire=_EACH),
    _template("moving", dx=_FINE, dy=_FINE),
    _template("moving", cls=_EACH, dx=_MEDIUM, dy=_MEDIUM),
    _template("moving", colour=_EACH, dx=_COARSE, dy=_COARSE, vx=_SIGN, vy=_SIGN),
    _template("moving", width=_SIZE, height=_SIZE, dx=_COARSE, dy=_COARSE, vx=_SIGN, vy=_SIGN),
    _template("moving", cls=_EACH, x=_COARSE_GRID, y=_COARSE_GRID),
    _template("moving", dx_ahead=_MEDIUM, dy_ahead=_MEDIUM),
    _template("moving", dx=_COARSE, dy=_COARSE, aim_x=_EACH, aim_y=_EACH),
    *_of_nearest("nearest moving"),
    *_of_nearest("nearest moving of class", cls=_EACH),
    _template("nearest moving of class", cls=_EACH, count=_COUNT),
    _template("nearest moving of class", cls=_EACH, pose=_EACH),
    _template("nearest moving of class", cls=_EACH, colour=_EACH),
    _template("resting", cls=_EACH, dx=_COARSE, dy=_COARSE),
    _template("nearest resting of class", cls=_EACH, dx=_COARSE, dy=_COARSE),
    _template("target", dx=_MEDIUM, dy=_MEDIUM),
    _template("related", number=_EACH, cls=_EACH),
    _template("terrain", dx=_EACH, dy=_EACH, colour=_EACH),
    _template("meter", number=_EACH, width=_GRID),
)
# A user's relation may be all that tells two cases apart, and dropout would hide a lone term.
_FOR_OWN_RELATIONS = (
    _template("related", number=_EACH),
    _template("related", number=_EACH, dx=_SIDE),
    _template("related", number=_EACH, dy=_SIDE),
)


def templates_for(domain: Domain) -> tuple[Template, ...]:
    """`TEMPLATES`, with more about relations if the domain has any of its own."""
    return (*TEMPLATES, *_FOR_OWN_RELATIONS) if domain.relations else TEMPLATES
