"""The settings of the model's learners, other than the platformer's. They act in training."""

from typing import Annotated

from oomdp.config.fields import Section, number, switch


class ModelConfig(Section, frozen=True, kw_only=True):
    """Fitting the model, with either engine."""

    refit_ticks: Annotated[
        int, number("The longest time between two fits of the rulebook.", "ticks", ge=1, le=10**6)
    ] = 400
    time_rewards: Annotated[
        bool, switch("Learn a reward that every tick brings, and credit no contact with it.")
    ] = True


class MotionConfig(Section, frozen=True, kw_only=True):
    """The laws that a class's motion may have, besides going straight and wandering."""

    pursuit: Annotated[bool, switch("A class may head for the player.")] = True
    bounces: Annotated[bool, switch("A class may turn back at a fixed line.")] = True
    corridors: Annotated[bool, switch("A class may follow the corridors of a maze.")] = True


class SteeredConfig(Section, frozen=True, kw_only=True):
    """The model of a player whom the joystick pushes about."""

    max_delay: Annotated[
        int, number("How long after its cause a reward or death may show.", "ticks", ge=1, le=1000)
    ] = 80
    min_credit: Annotated[
        float,
        number("The least score of a cause that is given credit.", "probability", ge=0.01, le=1),
    ] = 0.15
    inertia: Annotated[
        bool, switch("A step may depend on the last step and on the last action.")
    ] = True
    gliding: Annotated[bool, switch("The player may keep going when it is not pushed.")] = True
    four_way: Annotated[bool, switch("The player may move along one axis at a time.")] = True
    solids: Annotated[bool, switch("A colour of terrain may be a wall wherever it is.")] = True
    mazes: Annotated[
        bool, switch("Among many walls, take a way that was never tried to be shut.")
    ] = True
    shots: Annotated[bool, switch("An action may fire a shot.")] = True
    meters: Annotated[bool, switch("A bar may run down, refill, and cost a life.")] = True
    places: Annotated[
        bool, switch("Credit a place with the rewards and deaths that nothing else explains.")
    ] = True
    conditions: Annotated[bool, switch("A contact's effects may depend on its terms.")] = True
    pooling: Annotated[
        bool, switch("Guess an untried class's effects from those of all the others.")
    ] = True
