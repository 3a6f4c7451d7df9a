"""Settings for the tests and the docstrings' examples alike."""

import os

os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
# The models are tiny and the tests run side by side, so more threads would only spin.
for name in ("TF_NUM_INTRAOP_THREADS", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"):
    os.environ.setdefault(name, "1")
