"""Training and evaluating runs, and the folders in which they are saved."""
