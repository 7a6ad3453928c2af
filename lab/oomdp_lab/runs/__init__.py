"""Run folders: training into them, playing from them, and what they hold."""
