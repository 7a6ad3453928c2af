"""Revising a profile's classes in the light of play: new ones, split ones, and the player's."""
