"""Finding a game's objects, and the one that the joystick controls, in recorded random play.

The steps, which `findings.study` runs in order:

1. `film` holds the frames and the buttons.
2. `sightings` cuts each tick into sprites.
3. `tracklets` links sprites from tick to tick.
4. `layout` finds the field of play, scrolling and meters.
5. `families` groups tracklets into candidate classes.
6. `control` finds the family that responds to the joystick.
7. `roles` decides what each family is, and `describing` writes it as a profile's class.
"""
