"""Planning a short way ahead at every tick, for games in which things shoot back."""
