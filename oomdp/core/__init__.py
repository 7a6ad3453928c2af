"""States, terms, conditions, effects, and the protocols of a model."""
