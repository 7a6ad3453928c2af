"""The settings of the platformer engine, and of the planner that searches it."""

from typing import Annotated

from oomdp.config.fields import Section, number, switch


class PlatformerConfig(Section, frozen=True, kw_only=True):
    """The model of a player under gravity."""

    enabled: Annotated[
        bool,
        switch(
            "In a game with rooms, change to this engine once the player is seen to jump.",
            training=True,
        ),
    ] = True
    horizon: Annotated[
        int, number("How far ahead the objects of a room are forecast.", "ticks", ge=32, le=256)
    ] = 160
    cycles: Annotated[
        bool, switch("Watch objects for periodic motion, and forecast them by its phase.")
    ] = True
    trails: Annotated[
        bool, switch("Forecast what has no cycle by where its class has gone from each place.")
    ] = True
    slips: Annotated[
        bool, switch("Average each touch over the learned chances of being a pixel or two off.")
    ] = True
    pursuit: Annotated[
        bool, switch("Forecast the nearest pursuer to follow the player along each plan.")
    ] = True
    room_map: Annotated[
        bool, switch("Recognise rooms and map them. Without a map the player goes straight on.")
    ] = True
    retraction: Annotated[
        bool,
        switch(
            "When a death shows, retract what was learned since its likely cause.", training=True
        ),
    ] = True


class AStarConfig(Section, frozen=True, kw_only=True):
    """The space-time A* that crosses one room. A tick of a plan costs 1."""

    life_cost: Annotated[float, number("The cost of losing a life.", "ticks", ge=0, le=1e6)] = (
        5000.0
    )
    point_cost: Annotated[
        float, number("The cost of losing one point of score.", "ticks", ge=0, le=1e6)
    ] = 15.0
    prize_value: Annotated[
        float,
        number(
            "The value of any reward and, in training, of the first touch of a kind of object.",
            "ticks",
            ge=1,
            le=1e6,
        ),
    ] = 1300.0
    exit_value: Annotated[
        float, number("The value of leaving by the exit on the route.", "ticks", ge=1, le=1e6)
    ] = 1000.0
    novelty_bonus: Annotated[
        float,
        number(
            "In training, the value of an action that is untried at a place.",
            "ticks",
            ge=0,
            le=1e6,
            training=True,
        ),
    ] = 3.0
    exploration_bonus: Annotated[
        float,
        number(
            "What is added to novelty_bonus in a dead end, or in a room that keeps recurring.",
            "ticks",
            ge=0,
            le=1e6,
        ),
    ] = 500.0
    optimism: Annotated[
        float,
        number(
            "In training, a guessed chance p of death counts as (1 - optimism) * p * p; at 0, "
            "as p.",
            "share",
            ge=0,
            le=1,
            training=True,
        ),
    ] = 0.8
    patience: Annotated[
        int,
        number(
            "How long the player may go without progress before it takes more risk.",
            "ticks",
            ge=0,
            le=10**6,
        ),
    ] = 200
    urgency: Annotated[
        float,
        number(
            "How fast every goal's value grows once patience has run out, up to half a life.",
            "ticks a tick",
            ge=0,
            le=1000,
        ),
    ] = 4.0
    node_budget: Annotated[
        int, number("The most nodes that a search expands.", "nodes", ge=100, le=100_000)
    ] = 6_000
    guided_node_budget: Annotated[
        int, number("The most nodes that a guided search expands.", "nodes", ge=100, le=100_000)
    ] = 40_000
    heuristic_weight: Annotated[
        float,
        number(
            "The weight of the straight-line heuristic, as in weighted A*.", "factor", ge=0, le=10
        ),
    ] = 1.01
    guided_search: Annotated[
        bool, switch("If a search fails, search again by true distances with nothing moving.")
    ] = True
    safer_search: Annotated[
        bool, switch("If the best plan is risky, search again with a third of its danger allowed.")
    ] = True
    plan_reuse: Annotated[
        bool, switch("Follow a plan for as long as it holds, and do not search before each action.")
    ] = True
    repeat_penalty: Annotated[
        bool, switch("Charge for a choice that keeps recurring at a place, or going wrong there.")
    ] = True
    random_actions: Annotated[
        bool, switch("Take random actions once patience has run out, at first only safe ones.")
    ] = True


class RoutesConfig(Section, frozen=True, kw_only=True):
    """The choice of a route from room to room."""

    death_cost: Annotated[
        float, number("The cost of each death expected along a route.", "ticks", ge=0, le=100_000)
    ] = 5000.0
    tours: Annotated[
        bool, switch("Plan the order of all the rooms that pay, and do not just take the nearest.")
    ] = True
