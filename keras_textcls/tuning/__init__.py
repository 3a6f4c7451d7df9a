"""Sweeps with KerasTuner: the search space, the order of the trials, and their files."""
