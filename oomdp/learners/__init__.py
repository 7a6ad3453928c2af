"""The learners of deterministic worlds: DOORmax, Occam and the tabular baselines."""
