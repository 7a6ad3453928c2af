"""State estimation: each tick is predicted by the laws, and then corrected by what is seen."""
