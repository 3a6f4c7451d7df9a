"""Benchmarks. Run each from the repository's root, as in `python -m tools.speed --help`."""
