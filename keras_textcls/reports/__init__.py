"""Scores, explanations and phrases, and how they show in a terminal, a notebook or a page."""
