"""Turning what the first two releases stored into today's form, as it is opened.

Their checkpoints and sweeps held no recipe and no split, and were known by their resolved defaults.
So this package keeps a copy of those defaults, as editions 1 and 2. Nothing else knows of them.
"""

from keras_textcls.workflows.migrations.models import facts_of
from keras_textcls.workflows.migrations.runs import open_checkpoint
from keras_textcls.workflows.migrations.sweeps import find_sweep, open_trial

__all__ = ["facts_of", "find_sweep", "open_checkpoint", "open_trial"]
