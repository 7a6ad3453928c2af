"""Planning far ahead for a player under gravity: across a screen, and from room to room."""
