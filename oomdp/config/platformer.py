"""The settings of the platformer engine, and of the planner that searches it."""

from typing import Annotated

from oomdp.config.fields import Section, number, switch


class PlatformerConfig(Section, frozen=True, kw_only=True):
    """The model of a player under gravity."""

    enabled: Annotated[
        bool, switch("In a game with rooms, change to this engine once the player is seen to jump.")
    ] = True


class AStarConfig(Section, frozen=True, kw_only=True):
    """The space-time A* that crosses one room."""

    life_cost: Annotated[float, number("The cost of losing a life.", "ticks", ge=0, le=1e6)] = (
        5000.0
    )


class RoutesConfig(Section, frozen=True, kw_only=True):
    """The choice of a route from room to room."""
