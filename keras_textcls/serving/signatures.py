"""What a served model takes and gives. Every output has a batch dimension, and none is float16."""

from typing import Any

import tensorflow as tf

from keras_textcls.models.text_model import TextModel

TOP_K = 5
GROUP_SIZE = 32
TEXT_FEATURE = "text"


def servable(model: TextModel) -> tuple[tf.Module, dict[str, Any]]:
    """An object that holds only the weights and lookup tables, and its signatures."""
    names = tf.constant([str(name) for name in model.class_names])
    text_spec = tf.TensorSpec([None], tf.string, "text")

    @tf.function(input_signature=[text_spec], autograph=False)
    def probabilities_of(text: tf.Tensor) -> tf.Tensor:
        return _in_groups_of_like_length(model, text)

    def serving_default(text: tf.Tensor) -> dict[str, tf.Tensor]:
        probabilities = probabilities_of(text)
        answers = model.decision.answers(probabilities)
        label = tf.gather(names, answers.pop("index"))
        classes = tf.tile(names[None], [tf.shape(text)[0], 1])
        return answers | {"label": label, "probabilities": probabilities, "classes": classes}

    def top_k(text: tf.Tensor) -> dict[str, tf.Tensor]:
        probabilities = probabilities_of(text)
        best = tf.math.top_k(probabilities, min(TOP_K, model.num_classes))
        return {
            "classes": tf.gather(names, best.indices),
            "probabilities": best.values,
            "accepted": model.decision.answers(probabilities)["accepted"],
        }

    def classify(inputs: tf.Tensor) -> dict[str, tf.Tensor]:
        feature = {TEXT_FEATURE: tf.io.FixedLenFeature([], tf.string)}
        probabilities = probabilities_of(tf.io.parse_example(inputs, feature)[TEXT_FEATURE])
        ranked = tf.math.top_k(probabilities, model.num_classes)
        return {"classes": tf.gather(names, ranked.indices), "scores": ranked.values}

    specs = {
        serving_default: text_spec,
        top_k: text_spec,
        classify: tf.TensorSpec([None], tf.string, "inputs"),
    }
    signatures = {f.__name__: tf.function(f, [spec], autograph=False) for f, spec in specs.items()}
    module = tf.Module()
    module.weights = [variable.value for variable in model.variables]
    module.tables = list(model.encoder.tables)
    module.serve = signatures["serving_default"]  # the name that Keras's own exports use
    return module, signatures


def _in_groups_of_like_length(model: TextModel, texts: tf.Tensor) -> tf.Tensor:
    """A server's batch mixes lengths. Sorted groups spare the padding, and run side by side."""
    count = tf.shape(texts)[0]
    texts = tf.strings.substr(texts, 0, model.encoder.max_bytes)
    texts = tf.concat([texts, tf.fill([tf.maximum(1 - count, 0)], "")], 0)  # for an empty batch
    order = tf.argsort(tf.strings.length(texts))
    groups = (tf.size(texts) + GROUP_SIZE - 1) // GROUP_SIZE

    def run(group: tf.Tensor, results: tf.TensorArray) -> tuple[tf.Tensor, tf.TensorArray]:
        rows = order[group * GROUP_SIZE : (group + 1) * GROUP_SIZE]
        return group + 1, results.write(group, model(tf.gather(texts, rows), training=False))

    shape = [None, model.num_classes]
    results = tf.TensorArray(tf.float32, groups, element_shape=shape, infer_shape=False)
    _, results = tf.while_loop(lambda group, _: group < groups, run, [0, results])
    probabilities = tf.gather(results.concat(), tf.math.invert_permutation(order))
    return tf.ensure_shape(probabilities[:count], shape)
