"""Exports for TF Serving: signatures, warm-up requests, checks and version folders."""
