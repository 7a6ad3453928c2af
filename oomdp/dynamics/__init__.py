"""The default model: how the player moves, how other objects move, and what contacts do.

`model.Dynamics` is the way in. It delegates to one of two engines, `steered` and `platformer`.
What both need is here: the rulebook, the tracks of objects and their laws of motion.
"""
