"""A text's vector: the input of the network's last layer that has weights."""

from collections.abc import Callable

import keras
import tensorflow as tf

from keras_textcls.models.text_model import TextModel
from keras_textcls.text.encoder import pad
from keras_textcls.transformer.network import FROZEN, is_transformer, pooler


def embedder(model: TextModel) -> Callable[[tf.Tensor], tf.Tensor]:
    """A function from a vector of strings to `(texts, width)`."""
    network = model.network
    if is_transformer(network):
        frozen, pool = network.get_layer(FROZEN), pooler(network)

        def features(ids: tf.Tensor) -> tf.Tensor:
            return pool(frozen(ids))

    else:
        last = next((layer for layer in reversed(network.layers) if layer.weights), None)
        if (
            last is None
            or isinstance(last, keras.Model)
            or len(getattr(last.input, "shape", ())) != 2
        ):
            raise ValueError("embed needs a network that ends in a layer over one vector a text.")
        features = keras.Model(network.input, last.input)

    def embed(texts: tf.Tensor) -> tf.Tensor:
        ids = {x: pad(rows) for x, rows in model.encoder.encode(texts, model.id_names)[0].items()}
        vectors = tf.cast(features(model.network_inputs(ids)), tf.float32)
        return tf.where(tf.math.is_nan(vectors), 0.0, vectors)  # a mean over an empty text

    return embed
