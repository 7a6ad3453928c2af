"""Following objects, and the scrolling view, from one observation to the next."""
