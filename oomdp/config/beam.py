"""The settings of the beam search. A *unit* of value is the game's smallest usual reward."""

from typing import Annotated

from oomdp.config.fields import Section, number, switch

MAX_HORIZON_TICKS = 44


class BeamConfig(Section, frozen=True, kw_only=True):
    """The beam search, which plans for a steered player."""

    life_cost: Annotated[
        float, number("The cost of losing a life.", "smallest usual rewards", ge=0, le=10**4)
    ] = 12.0
    discount: Annotated[
        float, number("The discount of a plan's rewards.", "factor a tick", ge=0.01, le=1)
    ] = 0.96
    width: Annotated[int, number("The plans kept at each depth.", "plans", ge=1, le=1024)] = 32
    horizon_1d: Annotated[
        int,
        number(
            "The horizon if the player moves along a line.", "ticks", ge=2, le=MAX_HORIZON_TICKS
        ),
    ] = 28
    horizon_2d: Annotated[
        int,
        number("The horizon if the player moves in a plane.", "ticks", ge=2, le=MAX_HORIZON_TICKS),
    ] = 20
    contact_bonus: Annotated[
        float,
        number("The bonus for trying a contact.", "smallest usual rewards", ge=0, le=100),
    ] = 0.7
    frontier_bonus: Annotated[
        float,
        number(
            "Until a reward is known, the bonus for going beyond the player's known range.",
            "smallest usual rewards",
            ge=0,
            le=100,
            training=True,
        ),
    ] = 0.5
    warmup_ticks: Annotated[
        int,
        number(
            "The random play that training starts with.", "ticks", ge=0, le=10**7, training=True
        ),
    ] = 400
    epsilon: Annotated[
        float,
        number("The chance of a safe random action.", "probability", ge=0, le=1, training=True),
    ] = 0.01
    margins: Annotated[
        bool, switch("Leave room for errors in the player's predicted position.")
    ] = True
    value_field: Annotated[
        bool, switch("Value the end of a plan by the discounted way to a lasting reward.")
    ] = True
    vary_rebounds: Annotated[
        bool, switch("Meet what rebounds at different offsets, in training and after a loss.")
    ] = True
    early_turns: Annotated[
        bool, switch("Press a gliding player's next turn early, while a wall still blocks it.")
    ] = True
    unstick: Annotated[
        bool, switch("Try random actions while the game seems to wait for a button.")
    ] = True
