"""A text's vector: the input of the network's last layer that has weights."""

from collections.abc import Callable

import keras
import tensorflow as tf

from keras_textcls.models.text_model import TextModel
from keras_textcls.text.encoder import pad


def embedder(model: TextModel) -> Callable[[tf.Tensor], tf.Tensor]:
    """A function from a vector of strings to `(texts, width)`."""
    features = (model.architecture.embedder or _up_to_last_layer)(model.network)

    def embed(texts: tf.Tensor) -> tf.Tensor:
        ids = {x: pad(rows) for x, rows in model.encoder.encode(texts, model.id_names)[0].items()}
        vectors = tf.cast(features(model.network_inputs(ids)), tf.float32)
        return tf.where(tf.math.is_nan(vectors), 0.0, vectors)  # a mean over an empty text

    return embed


def _up_to_last_layer(network: keras.Model) -> keras.Model:
    last = next((layer for layer in reversed(network.layers) if layer.weights), None)
    if last is None or isinstance(last, keras.Model) or len(getattr(last.input, "shape", ())) != 2:
        raise ValueError("embed needs a network that ends in a layer over one vector a text.")
    return keras.Model(network.input, last.input)
