"""The weights that a trial kept in the first two layouts of a sweep."""

import json
from pathlib import Path

import numpy as np

from keras_textcls.classifier import TextClassifier
from keras_textcls.classifier.snapshot import Snapshot
from keras_textcls.text import sketches
from keras_textcls.training.plan import Plan
from keras_textcls.training.recording import FIRST_ROUND, Round

WEIGHTS_FILE, HISTORY_FILE = "weights.npz", "history.json"


def first_round_in(folder: Path, model: TextClassifier, plan: Plan) -> Round:
    """The trial's first round. The model is its untrained one, and is changed."""
    with np.load(folder / WEIGHTS_FILE, allow_pickle=False) as archive:
        arrays = list(archive.values())
    model.seen = sketches.with_rows(model.seen, plan.training.labelled())
    if not (folder / HISTORY_FILE).exists():  # The first layout kept the weights alone.
        model.set_weights(arrays)
        return Round(Snapshot.of(model), done=True)
    Snapshot({str(place): array for place, array in enumerate(arrays)}, {}).restore(model)
    state = json.loads((folder / HISTORY_FILE).read_bytes())
    epochs, diverged = state["epochs"].get(FIRST_ROUND, 0), state["diverged"]
    return Round(Snapshot.of(model), epochs, diverged=diverged, done=True, history=state["history"])
