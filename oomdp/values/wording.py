"""The value network's terms in words."""

from oomdp.core.domain import Domain
from oomdp.dynamics.relations import nameable
from oomdp.dynamics.rulebook.network import Measure, Subject
from oomdp.dynamics.wording.phrases import displacement, listed, signed_span, span
from oomdp.values.vocabulary import Vocabulary

_SUBJECTS: dict[Subject, str] = {
    "player": "{player}",
    "moving": "a moving {kind}",
    "nearest moving": "the nearest moving {kind}",
    "nearest moving of class": "the nearest moving {kind}",
    "resting": "a still {kind}",
    "nearest resting of class": "the nearest still {kind}",
    "target": "the object nearest to a shot",
    "meter": "bar {number}",
}
_AMOUNTS: dict[Measure, str] = {
    "pose": "is in pose {}",
    "count": "is of a class that has {} moving",
    "x": "has an x of {}",
    "y": "has a y of {}",
    "width": "is {} px wide",
    "height": "is {} px tall",
    "unseen": "has been out of sight for {} ticks",
    "unpaid": "has had no reward or death for {} ticks",
    "stayed": "has stood still for {} ticks",
}
# Each has its words for a negative and for a positive value.
_DIRECTED: dict[Measure, tuple[str, str, str]] = {
    "dx": ("is {} {origin}", "left of", "right of"),
    "dy": ("is {} {origin}", "above", "below"),
    "dx_ahead": ("will soon be {} {origin}", "left of", "right of"),
    "dy_ahead": ("will soon be {} {origin}", "above", "below"),
    "vx": ("goes {} a tick", "left", "right"),
    "vy": ("goes {} a tick", "up", "down"),
    "scroll": ("sees the view scroll {}", "back", "on"),
}
# Each has its words for -1, 0 and 1.
_PRESSES: dict[Measure, tuple[str, str, str, str]] = {
    "facing": ("the last push sideways was {}", "left", "", "right"),
    "last_x": ("{} pressed", "left was just", "neither left nor right was just", "right was just"),
    "last_y": ("{} pressed", "up was just", "neither up nor down was just", "down was just"),
    "last_fire": ("fire {} pressed", "", "was not just", "was just"),
    "earlier_fire": ("fire {} pressed a tick before", "", "was not", "was"),
}


def term_words(vocabulary: Vocabulary, number: int, domain: Domain) -> str:
    """Such as "a moving shark is 9 to 15 px left of diver and is 3 to 8 px above diver"."""
    subject, ranges = vocabulary.term(number)
    exact = {name: int(low) for name, (low, high) in ranges.items() if low == high}
    kind = _item(vocabulary.classes, exact.get("cls"), "object")
    player, colour = domain.player, f"#{exact.get('colour', 0):06X}"
    origin = player if domain.has_player else "the screen's middle"
    if subject == "target":
        origin = "the shot"
    if subject == "terrain":
        spot = displacement(exact.get("dx", 0), exact.get("dy", 0))
        return f"the terrain {spot} from {origin} is {colour}"
    claims, presses = [], []
    for name, (low, high) in ranges.items():
        if name == "colour":
            claims.append(f"is {colour}")
        elif name in _AMOUNTS:
            claims.append(_AMOUNTS[name].format(span(max(low, 0), high)))
        elif name in _DIRECTED:
            form, *directions = _DIRECTED[name]
            amount = _signed_amount(low, high, *directions)
            claims.append(form.format(amount, origin=origin))
        elif name in _PRESSES:
            form, *words = _PRESSES[name]
            presses.append(form.format(_item(words, exact.get(name, 0) + 1, "")))
    if subject == "related":
        names = [relation.name for relation in nameable(domain)]
        holds = f"{_item(names, exact.get('number'), 'a relation')}({player}, {kind}) holds"
        return f"{holds} of one that {listed(claims)}" if claims else holds
    if "aim_x" in exact:
        presses.append(_aim_words(exact["aim_x"], exact.get("aim_y", 0)))
    own = player if domain.has_player else "the agent"
    who = _SUBJECTS[subject].format(player=own, kind=kind, number=exact.get("number", 0) + 1)
    text = listed([f"{who} {listed(claims)}", *presses] if claims else presses)
    return text.replace("for 1 ticks", "for 1 tick")


def _aim_words(x: int, y: int) -> str:
    ways = _item(["up", "", "down"], y + 1, ""), _item(["left", "", "right"], x + 1, "")
    if not any(ways):
        return "the stick has not been pushed"
    return f"the last push was {'-'.join(filter(None, ways))}"


def _signed_amount(low: float, high: float, negative: str, positive: str) -> str:
    if low != -high:
        return signed_span(low, high, negative, positive)
    return f"{'at most ' if high else ''}{high:g} px {negative.removesuffix(' of')} or {positive}"


def _item(names: list[str], index: int | None, default: str) -> str:
    return names[index] if index is not None and 0 <= index < len(names) else default
