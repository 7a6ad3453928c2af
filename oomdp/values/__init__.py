"""Action values over `pred(s)`, which a small network learns by Q(λ).

It is model-free: it says what to do, and not what will happen. It serves the games whose rewards
the model's pushes and contacts do not explain.
"""
