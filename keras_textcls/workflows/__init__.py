"""Whole jobs: train, tune, evaluate, load and publish."""
