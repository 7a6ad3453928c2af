"""The player under gravity: supported, in the air, climbing, carried, or not in control."""
