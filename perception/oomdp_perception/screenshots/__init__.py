"""Turning an image as people save it back into the frame that the emulator drew."""
