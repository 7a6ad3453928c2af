"""The value policy's advantages in words."""

import re

from oomdp.dynamics.rulebook import Advantage
from oomdp.dynamics.wording.phrases import displacement, listed, relation_words, signed_span, span
from oomdp.values.feature_tests import split_test

_LEFT_RIGHT = "left", "right"
_UP_DOWN = "up", "down"
_AMOUNTS = {
    "x": "the x of {player} is {span}",
    "y": "the y of {player} is {span}",
    "pose": "{player} is in pose {span}",
    "unseen": "{player} has been out of sight for {span} ticks",
    "unpaid": "{span} ticks have passed since a reward or death",
    "meter": "the bar is {span} px long",
    "held": "the joystick has been the same for {span} ticks",
    "stayed": "{player} has stood still for {span} ticks",
    "scroll": "the screen has just scrolled by {span} px",
}
_OBJECT_AMOUNTS = {
    "across": "{other} is {span} px to either side of {player}",
    "x": "the x of {other} is {span}",
    "pose": "{other} is in pose {span}",
}
_WHEN_PRESSED = {"last": "in the last tick", "earlier": "two ticks ago"}
_JOYSTICK = {"x": ("left", "", "right"), "y": ("up", "", "down"), "fire": ("", "", "fire")}


def advantage_line(advantage: Advantage, player: str) -> str:
    tests = listed([_test(text, player) for text in advantage.when])
    verdict = f"{'better' if advantage.value > 0 else 'worse'} by {abs(advantage.value):g}"
    subject = f"if {tests}" if tests else "always"
    return f"{subject}: {_press(advantage)} is {verdict} (true in {advantage.count:,} steps)"


def _press(advantage: Advantage) -> str:
    if not advantage.press:
        return "pressing no direction" if advantage.alone else "any action"
    buttons = f"pressing {' and '.join(advantage.press)}"
    return f"{buttons} with no other direction" if advantage.alone else buttons


def _test(text: str, player: str) -> str:
    name, low, high, is_colour = split_test(text)
    feature, _, argument = name.removesuffix(")").partition("(")
    colour = f"#{int(low):06X}" if is_colour else ""
    if feature in ("terrain", "been"):
        spot = f"{displacement(*map(int, re.findall(r'-?[0-9]+', argument)))} of {player}"
        if feature == "terrain":
            return f"the terrain {spot} is {colour}"
        return f"the place {spot} has {'' if low > 0 else 'not '}been visited"
    if argument:
        return _object_test(feature, argument, low, high, colour, player)
    return _player_test(feature, low, high, player)


def _player_test(feature: str, low: float, high: float, player: str) -> str:
    if feature == "held":  # It is 0 after the first tick of a press.
        low, high = low + 1, high + 1
    if feature in _AMOUNTS:
        words = _AMOUNTS[feature].format(player=player, span=span(low, high))
        return re.sub(r"(?<!to )\b1 ticks(?! have)", "1 tick", words)
    if feature == "facing":
        return f"{player} faces {'right' if low >= 0 else 'left'}"
    first, second = feature.split()
    if first == "step":
        directions = _LEFT_RIGHT if second == "x" else _UP_DOWN
        return f"{player} has just moved {signed_span(low, high, *directions)}"
    # The feature is -1, 0 or 1. If the test allows 0, it only rules buttons out.
    buttons = {value: name for value, name in zip((-1, 0, 1), _JOYSTICK[second]) if name}
    allowed = [name for value, name in buttons.items() if low <= value <= high]
    if len(allowed) == (len(buttons) if low <= 0 <= high else 0):
        return f"{feature} is {span(low, high)}"  # A test that always passes, or never.
    if low <= 0 <= high:
        ruled_out = listed([name for name in buttons.values() if name not in allowed], "or")
        return f"{ruled_out} was not pressed {_WHEN_PRESSED[first]}"
    return f"{listed(allowed, 'or')} was pressed {_WHEN_PRESSED[first]}"


def _object_test(feature: str, cls: str, low: float, high: float, colour: str, player: str) -> str:
    kind = "moving object" if cls == "nearest" else cls
    other = f"the nearest {kind}"
    if feature == "count":
        return f"the count of {kind} is {span(low, high)}"
    if feature == "colour":
        return f"{other} is {colour}"
    if feature in ("dx", "dy"):
        directions = ("left of", "right of") if feature == "dx" else ("above", "below")
        return f"{other} is {signed_span(low, high, *directions)} {player}"
    if feature in ("vx", "vy"):
        directions = _LEFT_RIGHT if feature == "vx" else _UP_DOWN
        return f"{other} has just moved {signed_span(low, high, *directions)}"
    if feature not in _OBJECT_AMOUNTS:
        if (low <= 0 <= high) == (low <= 1 <= high):  # A test that always passes, or never.
            return f"{feature}({player}, {kind}) is {span(low, high)}"
        return relation_words(feature, player, kind, holds=low > 0)
    return _OBJECT_AMOUNTS[feature].format(other=other, player=player, span=span(low, high))
