"""A learned model of a small world, in PDDL (Diuk, section 7.2.2)."""
