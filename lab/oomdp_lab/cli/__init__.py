"""The `oomdp` command."""

from oomdp_lab.cli.app import main

__all__ = ["main"]
