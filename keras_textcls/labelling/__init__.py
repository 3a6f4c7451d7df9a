"""Labelling an inbox with a model that learns from each answer, and a page to do that on."""
