"""The engine for a player whom the joystick pushes about, among walls, shots and meters."""
