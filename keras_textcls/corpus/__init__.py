"""Labelled texts: whatever the user gave, read once, kept on disk, split and batched."""
