"""Pure functions from counted facts to the entries of a rulebook."""
