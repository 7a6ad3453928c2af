"""What is wanted. The unit of worth is the game's smallest usual reward."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from oomdp.core.jit import Array
from oomdp.dynamics import tables as t
from oomdp.dynamics import tracks as tr
from oomdp.dynamics.belief import Scene
from oomdp.dynamics.forecast import Forecast
from oomdp.dynamics.rulebook import UNTRIED, Rulebook
from oomdp.dynamics.terms import GEOMETRIES

# It tries meeting what rebounds at each band of offsets in turn, the outer ones most.
_TURN_TICKS, _RESTLESS_TICKS = 50, 150
_BANDS = 1, 6, 2, 5, 1, 6, 3, 6, 1, 4


class Stakes(NamedTuple):
    """By object and geometry: the `gains` of a touch, its chance that it `kills`, and the ticks
    that it `stuns`. By object: the `bounty` for a shot, and the chances that it `stops` the shot,
    and `rebounds` from the player.
    """

    gains: Array
    kills: Array
    stuns: Array
    bounty: Array
    stops: Array
    rebounds: Array


@dataclass(frozen=True)
class Wants:
    """The worth of a `life`, and of trying a `contact`, a `way` further, or a maze's `opening`.

    A tick's delay multiplies worth by `discount`.
    """

    life: float = 12.0
    contact: float = 0.7
    way: float = 0.5
    opening: float = 0.2
    discount: float = 0.96

    def worth(self, rewards: Array, book: Rulebook) -> Array:
        """The square root keeps a rare jackpot from outweighing a life."""
        sizes = [abs(r.reward) for r in book.rules if r.reward and r.of != UNTRIED and r.count > 2]
        sizes += [abs(place.reward) for place in book.places if place.reward] * (not sizes)
        unit = max(min(sizes, default=1.0), max(sizes, default=1.0) / 16)
        shares = np.abs(rewards) / unit
        return np.asarray(np.sign(rewards) * np.minimum(shares, np.sqrt(shares)))

    def stakes(self, forecast: Forecast, optimistic: bool) -> Stakes:
        book, (touch, shot) = forecast.tables.book, forecast.effects
        worths = self.worth(forecast.effects[..., t.REWARD] + forecast.effects[..., t.LATER], book)
        # Of a volley only the first shot is blamed, so a modest chance of death is too low.
        gains, kills = worths[t.TOUCH], np.sqrt(touch[..., t.KILLS])
        bounty = worths[t.HIT, :, GEOMETRIES // 2]
        if (loss := self.losses(forecast)).any():
            # What would cost something by leaving is worth stopping.
            rule = forecast.fates[:, 0]
            fate = forecast.tables.rules[rule]
            # A touch that fails to stop it gets the blame, but is no worse than none.
            kills = np.maximum(kills - np.sqrt((rule >= 0) * fate[:, t.KILLS])[:, None], 0)
            gains = np.maximum(gains, np.minimum(gains + loss[:, None], 0))
            gains = gains + loss[:, None] * np.maximum(
                touch[..., t.REBOUNDS], touch[..., t.VANISHES]
            )
            bounty = bounty + loss * shot[:, GEOMETRIES // 2, t.VANISHES]
        if band := _band_to_try(forecast.scene, optimistic):
            gains[:, band] += touch[:, band, t.REBOUNDS] * (
                np.abs(gains[:, band]) / 2 + self.contact
            )
        if optimistic:
            untried = touch[..., t.DOUBT] * (kills < 1) * self._may_pay(book) > 0.5
            gains, kills = gains + self.contact * untried, kills * ~untried
            # A loss may have been blamed wrongly, and only another try can show that.
            gains = np.where((touch[..., t.DOUBT] > 0) & (kills == 0), np.maximum(gains, 0), gains)
            bounty = np.maximum(bounty, self.contact * shot[:, 0, t.DOUBT])
        else:
            # What is new and moves is more often a target than not.
            moving = forecast.tracks[:, tr.RESTED] == 0
            bounty = np.maximum(bounty, self.contact * shot[:, 0, t.DOUBT] * moving / 2)
        middle = shot[:, GEOMETRIES // 2]
        return Stakes(
            gains,
            kills,
            np.ascontiguousarray(touch[..., t.STUNS]),
            bounty,
            middle[:, t.STOPS],
            touch[:, GEOMETRIES // 2, t.REBOUNDS],
        )

    def losses(self, forecast: Forecast) -> Array:
        """By object: what it will cost by leaving, if nothing stops it."""
        rule = forecast.fates[:, 0]
        if rule.max(initial=-1) < 0:
            return np.zeros(len(rule))
        fate, book = forecast.tables.rules[rule], forecast.tables.book
        loss = self.life * fate[:, t.KILLS] - 2 * self.worth(fate[:, t.REWARD], book)
        return np.asarray(np.maximum(loss, 0) * (rule >= 0))

    def _may_pay(self, book: Rulebook) -> bool:
        """Whether touching new things is worth the risk: not where it has only ever killed."""
        rules = [r for r in book.rules if r.on == "touch" and r.of != UNTRIED]
        paying = {r.of for r in rules if (r.reward > 0 and r.kills < 0.3) or r.rebounds}
        return bool(paying) or len({r.of for r in rules if r.kills > 0.5}) < 2


def _band_to_try(scene: Scene, optimistic: bool) -> int | None:
    """Win-stay, lose-shift: a game with no chance in it repeats whatever the agent repeats.

    So the turns go by the time since the last reward, and only a loss changes their order.
    """
    if optimistic:
        turn = scene.tick // _TURN_TICKS
        return _BANDS[turn % len(_BANDS)] if turn % 3 else None
    turn = scene.dry // _TURN_TICKS + 3 * scene.losses
    return _BANDS[turn % len(_BANDS)] if scene.lost or scene.dry > _RESTLESS_TICKS else None
