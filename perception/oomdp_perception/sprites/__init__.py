"""Finding objects by segmenting a frame into sprites, and knowing them by shape and colour."""
