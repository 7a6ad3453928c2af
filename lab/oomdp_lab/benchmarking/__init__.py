"""Training and evaluating an agent over games and seeds, and comparing it with published ones."""
