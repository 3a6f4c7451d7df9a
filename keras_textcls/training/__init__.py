"""The stages from examples to a finished model, and the checkpoint that lets them resume."""
