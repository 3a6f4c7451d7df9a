"""Run by test_strategies.py in a new process, where the CPU can still be split in two."""

import sys
import warnings

import keras
import numpy as np
import tensorflow as tf

import keras_textcls as ktc

(cpu,) = tf.config.list_physical_devices("CPU")
tf.config.set_visible_devices([], "GPU")
tf.config.set_logical_device_configuration(cpu, [tf.config.LogicalDeviceConfiguration()] * 2)
warnings.filterwarnings("error", "Your input ran out of data")
architecture, folder = sys.argv[1:]
texts, labels = ktc.read_examples("sample")
mirrored = tf.distribute.MirroredStrategy(["CPU:0", "CPU:1"])
NO_DROPOUT = {"dropout": 0, "embedding_dropout": 0, "word_dropout": 0}


def after_one_step(strategy):
    rows = texts[:33], labels[:33]  # an odd number, so one replica gets a filler
    with strategy.scope():
        model = ktc.TextClassifier.from_examples(*rows, architecture=architecture, **NO_DROPOUT)
        for layer in model.network.layers:
            layer.trainable = not isinstance(layer, ktc.layers.DenseConvBlock)
        model.compile(keras.optimizers.SGD(0.5), "sparse_categorical_crossentropy", metrics=["acc"])
        before = model.network.get_weights()
        history = model.fit(*rows, batch_size=33, epochs=1, verbose=0).history
        scores = model.evaluate(texts[33:98], labels[33:98], batch_size=32, verbose=0)
    changes = [now - was for now, was in zip(model.network.get_weights(), before, strict=True)]
    return np.concatenate(changes, axis=None), [*history["loss"], *scores], model


one, one_scores, _ = after_one_step(tf.distribute.get_strategy())
two, two_scores, model = after_one_step(mirrored)
assert np.abs(one).max() > 1e-3
np.testing.assert_allclose(two, one, atol=1e-5)
np.testing.assert_allclose(two_scores, one_scores, atol=1e-4)
with mirrored.scope():
    model.save(f"{folder}/model.keras")
    model.export(f"{folder}/export")
loaded = ktc.load_model(f"{folder}/model.keras")
np.testing.assert_allclose(loaded.predict(texts[:9]), model.predict(texts[:9]), atol=1e-6)

# 425 training rows in batches of 53 leave a last batch of one row, for two replicas.
trained = ktc.train(
    texts,
    labels,
    architecture=architecture,
    strategy="mirrored",
    epochs=3,
    batch_size=53,
    folds=0,
    patience=1,
)
assert np.isfinite(list(trained.metadata["history"].values())).all()
print(trained.metadata["validation"]["accuracy"])
