"""Every private part of Keras and KerasTuner that this package uses, and what for.

`setup.cfg` allows only the versions that these were checked against. A test holds this list to the
source, and checks that each part still exists.
"""

PRIVATE_PARTS = {
    "_maybe_symbolic_build": "TextClassifier replaces it, since Keras's fails on several workers.",
    "_use_cached_eval_dataset": "Tells evaluate that fit calls it, with batches already made.",
    "_get_variable_index": "How an optimiser finds a weight's slots, as Keras's own all do.",
    "_initial_epoch": "BackupAndRestore sets it for one fit, and a run clears it for the next.",
    "_project_dir": "The folder of a sweep's oracle.",
    "_save_trial": "The oracle replaces it, so that a full disk cannot cut a trial's file short.",
    "_record_values": "Marks a point of the search space as tried, when a sweep resumes.",
    "_retry_queue": "The trials that an interruption cut off.",
}
