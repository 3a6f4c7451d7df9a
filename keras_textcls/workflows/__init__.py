"""The functions that users call for a whole job, such as `train`, `tune` and `evaluate`."""
