"""The model of a player under gravity, who walks, jumps, climbs and is carried.

    filter/      estimates the player's mode and room at each tick
    learner      turns each tick into counted `facts`, by the credit assignment of credit/
    evidence     holds the facts, and fits a rulebook to them with fitting/
    forecast     says where the objects of a room will be
    simulator/   runs the rulebook's laws in that forecast, for `rollout` and for the planner
    rooms        is the graph of rooms, which `mapping` adds to

Distances are in pixels, times are in ticks, and y grows downwards. The player's position is that
of the middle of its feet.
"""
