"""From the arguments of `train` and `tune`, and any stored run, to the plan for a model."""
