"""The actions that are not searched for: out of control, as experiments, and when stuck."""

from random import Random

from oomdp.core.jit import Record
from oomdp.dynamics.platformer.fitting.gravity import LEAST_STEERING_TICKS
from oomdp.dynamics.platformer.forecast import RoomForecast
from oomdp.dynamics.platformer.simulator.body import (
    CLIMBING,
    FLYING,
    SUPPORTED,
    UNCONTROLLED,
    clear_effects,
)
from oomdp.dynamics.platformer.simulator.step import run_tick
from oomdp_agents.planner import Plan, Step
from oomdp_agents.platformer.view import PlatformerView

_LOST_TICKS = 40  # After this long out of control, the game may be waiting for a button.
_PRESS_EVERY_TICKS = 4  # A button must be let go between presses.
_DESPERATE_TICKS = 1500  # This long after patience has run out, any risk is taken.
_AIMLESS_RANDOM_CHANCE = 0.3  # This is the least chance of a random action, if no plan has a goal.
_MAX_RANDOM_CHANCE = 0.8  # Some actions must still follow the plan.
_BEARABLE_RISK = 0.15  # A random action may always be this risky.
_LOOKAHEAD_TICKS = 32  # Its risk is that of then doing nothing for this long.


class Reflexes:
    """Follows one episode, and acts where the laws give a search nothing to go by."""

    def __init__(self) -> None:
        self._last_controlled_tick = 0
        self._last_climb: int | None = None

    def note_choice(self, view: PlatformerView, action: int) -> None:
        """Remember a planned action, if it climbs."""
        if view.belief.body["mode"] == CLIMBING and view.laws.actions["stick_y"][action]:
            self._last_climb = action

    def choose(self, view: PlatformerView, exploring: bool, rng: Random) -> Plan | None:
        """Return a plan of one action, or None if the search should choose."""
        belief, domain = view.belief, view.laws.domain
        mode, tick, actions = belief.body["mode"], belief.scene.tick, range(len(domain.actions))
        if mode != UNCONTROLLED and not belief.control_unconfirmed:
            self._last_controlled_tick = tick
        lost = tick - self._last_controlled_tick > _LOST_TICKS
        if lost and tick % _PRESS_EVERY_TICKS == 0:
            reason = "it chose at random, because the game may be waiting for a button"
            return _reflex(rng.choice(actions), reason)
        if mode == UNCONTROLLED:
            return _reflex(view.laws.idle_action, "the player is not under the joystick's control")
        if mode == SUPPORTED and (belief.slipped or belief.body["last_dx"]):
            climb, self._last_climb = self._last_climb, None
            if climb is not None and not belief.scene.moved:
                return _reflex(climb, "the player is level with a floor, but still on the ladder")
        steering_unknown = mode == FLYING and view.steering_ticks < LEAST_STEERING_TICKS
        if not (exploring and (belief.control_unconfirmed or steering_unknown)):
            return None
        pushes = [{"left"}, {"right"}]
        if mode == CLIMBING:
            pushes += [{"up"}, {"down"}]
        action = rng.choice([each for each in actions if domain.pressed(each) in pushes] or actions)
        return _reflex(action, "it pushed the stick one way, to see whether that moves the player")


def _reflex(action: int, reason: str) -> Plan:
    return Plan((Step(action),), reason=reason)


def random_action(
    forecast: RoomForecast, node: Record, ticks_overdue: int, has_goal: bool, rng: Random
) -> int | None:
    """Perhaps return a random action from a node, since the laws may be wrong about what is shut.

    The longer the player has been out of patience, the likelier that is, and the riskier it may be.
    While the plan has a goal, it takes three times as long until any risk is taken.
    """
    desperation = ticks_overdue / _DESPERATE_TICKS
    chance = min(desperation**2, _MAX_RANDOM_CHANCE)
    if not has_goal:
        chance = max(chance, _AIMLESS_RANDOM_CHANCE)
    if ticks_overdue <= 0 or rng.random() >= chance:
        return None
    action = rng.randrange(len(forecast.laws.actions))
    body, start = node["body"].copy(), int(node["tick"])
    clear_effects(body)
    run_tick(forecast.world, body, action, True, start)
    for tick in range(start + 1, start + _LOOKAHEAD_TICKS):
        run_tick(forecast.world, body, forecast.laws.idle_action, False, tick)
    bearable = max(_BEARABLE_RISK, desperation - 2 if has_goal else desperation)
    return action if body["known_risk"] + body["guessed_risk"] < bearable else None
