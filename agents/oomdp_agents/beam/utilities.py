"""What each contact is worth to the search. The unit is the game's smallest usual reward.

The model says what a contact does. Here that is weighed against a life, made more cautious, and
given the bonuses of exploration.
"""

from typing import NamedTuple

import numpy as np

from oomdp.config.beam import BeamConfig
from oomdp.core.jit import Array
from oomdp.dynamics.rulebook import Rulebook
from oomdp.dynamics.rulebook.common import UNTRIED
from oomdp.dynamics.scene import Scene
from oomdp.dynamics.steered.forecast import Forecast
from oomdp.dynamics.steered.tables import HIT, TOUCH
from oomdp.dynamics.steered.terms import GEOMETRIES, HEAD_ON

# The unit of value is at least the largest reward over this.
_WIDEST_REWARD_RATIO = 16
# A touch whose chance of death is under this is survived.
SURVIVABLE = 0.3
# What rebounds is met in each of these geometries in turn, for so long each. Most are outer ones.
_GEOMETRIES_TO_TRY = 1, 6, 2, 5, 1, 6, 3, 6, 1, 4
_TRY_TICKS = 50
# In evaluation, those turns begin after this long with no reward.
_RESTLESS_TICKS = 150


class Utilities(NamedTuple):
    """By object and geometry, and for a shot by object alone.

    Attributes:
        touch: The value of a touch, leaving death aside.
        kills: The chance of death that the search assumes for it.
        stuns: The ticks that the player loses by it.
        hit: The value of hitting the object with a shot.
    """

    touch: Array
    kills: Array
    stuns: Array
    hit: Array


class RewardScale:
    """Turns one rulebook's points into value.

    `touches_may_pay` is false where touching things has killed more than once, and never paid.
    """

    def __init__(self, book: Rulebook) -> None:
        self.book = book
        rules = [rule for rule in book.rules if rule.of != UNTRIED]
        sizes = [abs(rule.reward) for rule in rules if rule.reward and rule.count > 2]
        sizes = sizes or [abs(place.reward) for place in book.places if place.reward] or [1.0]
        self._unit = max(min(sizes), max(sizes) / _WIDEST_REWARD_RATIO)
        touches = [rule for rule in rules if rule.on == "touch"]
        pays = any(
            (rule.reward > 0 and rule.kills < SURVIVABLE) or rule.rebounds for rule in touches
        )
        self.touches_may_pay = pays or len({rule.of for rule in touches if rule.kills > 0.5}) < 2

    def value(self, points: Array) -> Array:
        """Above one unit it is a square root, so that a rare jackpot cannot outweigh a life."""
        units = np.abs(points) / self._unit
        return np.asarray(np.sign(points) * np.minimum(units, np.sqrt(units)))


def utilities(
    forecast: Forecast, scale: RewardScale, config: BeamConfig, exploring: bool
) -> Utilities:
    effects = forecast.effects
    values = scale.value(effects["reward"] + effects["later"])
    # Of a volley, only the first shot gets the credit for a death, so a modest chance is too low.
    kills = np.sqrt(effects["kills"][TOUCH])
    found = Utilities(values[TOUCH], kills, effects["stuns"][TOUCH], values[HIT, :, HEAD_ON])
    if (losses := departure_losses(forecast, scale, config)).any():
        found = _with_interceptions(found, forecast, losses)
    if config.vary_rebounds and (geometry := _geometry_to_try(forecast.scene, exploring)):
        in_each_case = slice(geometry, None, GEOMETRIES)
        bonus = np.abs(found.touch[:, in_each_case]) / 2 + config.contact_bonus
        found.touch[:, in_each_case] += effects["rebounds"][TOUCH, :, in_each_case] * bonus
    novelty = forecast.tables.novelty[:, forecast.tracks["cls"]]
    hit_bonus = config.contact_bonus * novelty[HIT]
    if exploring:
        found = _with_touch_bonus(found, novelty[TOUCH, :, None], scale, config)
    else:  # What is new and moves is more often a target than not.
        hit_bonus = np.where(forecast.tracks["ticks_at_rest"] == 0, hit_bonus / 2, 0)
    return found._replace(hit=np.maximum(found.hit, hit_bonus))


def departure_losses(forecast: Forecast, scale: RewardScale, config: BeamConfig) -> Array:
    """By object: what it will cost by leaving, if nothing stops it."""
    rules = forecast.departures["rule"]
    if rules.max(initial=-1) < 0:
        return np.zeros(len(rules))
    kills, rewards = (forecast.tables.effects[name][rules] for name in ("kills", "reward"))
    losses = config.life_cost * kills - 2 * scale.value(rewards)
    return np.where(rules >= 0, np.maximum(losses, 0), 0)


def _with_interceptions(found: Utilities, forecast: Forecast, losses: Array) -> Utilities:
    """Stopping an object is worth what its leaving would cost, as with a ball before a goal."""
    rules, effects, loss = forecast.departures["rule"], forecast.effects, losses[:, None]
    # A touch that fails to stop it gets the credit for the loss, but is no worse than no touch.
    kills_anyway = np.where(rules >= 0, forecast.tables.effects["kills"][rules], 0)
    kills = np.maximum(found.kills - np.sqrt(kills_anyway)[:, None], 0)
    touch = np.maximum(found.touch, np.minimum(found.touch + loss, 0))
    touch = touch + loss * np.maximum(effects["rebounds"][TOUCH], effects["vanishes"][TOUCH])
    hit = found.hit + losses * effects["vanishes"][HIT, :, HEAD_ON]
    return found._replace(touch=touch, kills=kills, hit=hit)


def _with_touch_bonus(
    found: Utilities, novelty: Array, scale: RewardScale, config: BeamConfig
) -> Utilities:
    """Optimism: a touch that has hardly been tried gets a bonus, and is taken to be safe."""
    untried = (novelty > 0.5) & (found.kills < 1) & scale.touches_may_pay
    touch = np.where(untried, found.touch + config.contact_bonus, found.touch)
    kills = np.where(untried, 0, found.kills)
    # A loss may have been credited wrongly, and only another try can show that.
    touch = np.where((novelty > 0) & (kills == 0), np.maximum(touch, 0), touch)
    return found._replace(touch=touch, kills=kills)


def _geometry_to_try(scene: Scene, exploring: bool) -> int | None:
    """Win-stay, lose-shift: a game with no chance in it repeats whatever the agent repeats.

    So in evaluation the turns go by the time since the last reward, and a loss shifts their order.
    """
    if exploring:
        turn = scene.tick // _TRY_TICKS
        is_trying = turn % 3 != 0
    else:
        turn = scene.ticks_since_reward // _TRY_TICKS + 3 * scene.losses
        is_trying = scene.lost_last or scene.ticks_since_reward > _RESTLESS_TICKS
    return _GEOMETRIES_TO_TRY[turn % len(_GEOMETRIES_TO_TRY)] if is_trying else None
