"""Settings for the tests and the docstrings' examples alike."""

import os

os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
