"""Model-predictive control of a steered player: a beam search that plans afresh at every action."""
