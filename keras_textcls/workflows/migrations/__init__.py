"""Going on from the checkpoints and sweeps of the first two releases. Nothing here ever changes.

Those stored no recipe and no split, and were known by their resolved defaults. So this package
keeps a copy of those defaults, as editions 1 and 2.
"""
