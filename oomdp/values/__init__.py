"""Fitted Q-iteration, with an action's value as a sum of readable rules.

It is model-free: it says what to do, and not what will happen. It serves the games whose rewards
the model's pushes and contacts do not explain.
"""
