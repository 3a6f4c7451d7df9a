"""What `fit` needs: examples on disk, splits, batches, strategies and calibration."""
