"""The composite model of a whole game: free paths, each class's motion, and contact rules."""
