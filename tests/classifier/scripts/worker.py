"""Run by test_strategies.py as one of two workers. It prints what it ended with."""

import hashlib
import json
import sys

import keras_textcls as ktc
from keras_textcls.text.batches import Batches

seen = []
make_batch = Batches.batch


def recording(self, rows, replica=0, replicas=1, epoch=0):
    if replicas > 1 and self.seed is not None and len(self.corpus) < 500:
        seen.append(rows[replica::replicas].tolist())
    return make_batch(self, rows, replica, replicas, epoch)


Batches.batch = recording
architecture, output = sys.argv[1:]
settings = {
    "epochs": 3,
    "patience": 1,
    "batch_size": 53,
    "folds": 2 if architecture == "dense_cnn" else 0,
}
model = ktc.train("sample", architecture=architecture, output=output, **settings)
weights = hashlib.sha256(b"".join(weight.tobytes() for weight in model.get_weights()))
result = {"weights": weights.hexdigest(), "vocabulary": model.encoder.vocabulary}
first_epoch = [row for rows in seen[: 5 if settings["folds"] else 9] for row in rows]
print(json.dumps(result | {"rows": first_epoch, "validation": model.metadata["validation"]}))
