"""Comparing runs and benchmarks: their final scores, their settings, and their curves."""

from oomdp_lab.comparing.comparison import as_text, compare

__all__ = ["as_text", "compare"]
