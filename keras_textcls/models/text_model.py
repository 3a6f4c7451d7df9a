"""The whole model's forward pass: raw text, ids, network and linear branch, probabilities."""

import dataclasses
from collections.abc import Callable, Sequence
from typing import Any, Self

import keras
import numpy as np
import tensorflow as tf

from keras_textcls.models.architecture import Architecture
from keras_textcls.models.architectures import OWN, architecture_of
from keras_textcls.models.decision import Decision
from keras_textcls.models.endings import as_logits, find_ending, named_ending
from keras_textcls.models.facts import Facts
from keras_textcls.models.linear_branch import LinearBranch
from keras_textcls.models.recipe import Recipe
from keras_textcls.models.targets import Targets
from keras_textcls.text.encoder import ID_NAMES, TextEncoder, pad
from keras_textcls.text.tokenizing import FIRST_UNICODE
from keras_textcls.transformer.network import TUNED
from keras_textcls.transformer.pieces import PieceEncoder

FORMAT_VERSION = 4
"""The format of `.keras` files. It includes the attribute names that weights are stored under."""

_NEWER_DEFAULTS = {
    "input_axes": None,
    "output_axes": None,
    "renorm": False,
    "renorm_clipping": None,
    "renorm_momentum": 0.99,
}


class TextModel(keras.Model):
    """The part of `TextClassifier` that is saved and exported. It knows nothing of training.

    Attributes:
        seen: A sketch of the texts that it was trained on; see `text.sketches`.
    """

    def __init__(
        self,
        encoder: TextEncoder,
        network: keras.Model,
        class_names: Sequence[Any],
        recipe: Recipe | None = None,
        multi_label: bool = False,
        linear: LinearBranch | None = None,
        metadata: dict[str, Any] | None = None,
        ending: str | None = None,
        seen: str = "",
        merged: Sequence[int] | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(**{"dtype": network.dtype_policy, "name": "text_classifier"} | kwargs)
        self.autocast = False
        _check_network(network, len(merged or class_names))
        self.encoder = encoder
        self.network = network
        self.linear = linear
        self.recipe = recipe or Recipe(linear_branch=linear is not None)
        can_exit = linear is not None and self.recipe.early_exit is not None and not multi_label
        share = self.recipe.linear_share
        self.decision = Decision(
            len(class_names), multi_label, share, can_exit, merged, name="decision"
        )
        self.decision.may_bend &= self.recipe.linear_penalty is not None
        if can_exit:
            self.decision.exit_on.assign(float(bool(self.recipe.early_exit)))
        self.seen = seen
        self.multi_label = multi_label
        self.num_classes = len(class_names)
        # Keras wraps any list or dict that is set on a layer; these must stay plain.
        self._plain = _Plain(list(class_names), dict(metadata or {}), _input_names(network))
        self.built = True
        if ending is None and self.architecture.name == OWN:
            ending = find_ending(self._some_outputs, self.recipe.ending)
        self.ending = ending or named_ending(network)

    @property
    def architecture(self) -> Architecture:
        return architecture_of(self.network)

    @property
    def targets(self) -> Targets:
        return self.decision.targets

    @property
    def class_names(self) -> list[Any]:
        """The labels as the user gave them, in the order of the probabilities."""
        return list(self._plain.class_names)

    @property
    def metadata(self) -> dict[str, Any]:
        """Plain facts that are saved with the model, such as its validation scores."""
        return self._plain.metadata

    @property
    def facts(self) -> Facts:
        """`metadata`, with a type and a default for each entry."""
        return Facts(self.metadata)

    @property
    def id_names(self) -> list[str]:
        """Which of the encoder's outputs the network reads."""
        return self._plain.id_names

    def call(self, inputs: Any, training: bool = False) -> tf.Tensor:
        """Probabilities, from a vector of raw strings or from `features` of them."""
        features = inputs if isinstance(inputs, dict) else self.features(inputs)
        return self.decision.probabilities(self.logits(features, training))

    def features(self, texts: Any) -> dict[str, tf.Tensor]:
        """The padded ids that the network reads, and the `features_of_words`."""
        ids, words = self.encoder.encode(texts, self.id_names)
        return {name: pad(rows) for name, rows in ids.items()} | self.features_of_words(words)

    def features_of_words(self, words: tf.RaggedTensor) -> dict[str, tf.Tensor]:
        """The linear branch's `margins` and the network's `share_read`, if the model uses them."""
        features = {} if self.linear is None else {"margins": self.linear.margins(words)}
        return features | ({"share_read": self.share_read(words)} if self.discounts else {})

    @property
    def discounts(self) -> bool:
        """Whether the network's logits count only by the share of a text that it has read.

        Otherwise its opinion of a long greeting could outvote the linear branch, which reads on.
        Multi-label logits are left alone, since to shrink them would make every label likelier.
        """
        reads_on = self.linear is not None and self.encoder.max_bytes > self.encoder.network_bytes
        return reads_on and not self.multi_label

    def share_read(self, words: tf.RaggedTensor) -> tf.Tensor:
        """The share of each text's words that the network reads, as a column."""
        most = float(self.encoder.max_words)
        return most / tf.maximum(tf.cast(words.row_lengths(), tf.float32), most)[:, None]

    def both_scores(self, texts: tf.Tensor, may_exit: tf.Tensor) -> tf.Tensor:
        """The network's logits, and beside them the linear branch's margins if there is one.

        With `may_exit`, the network does not run on a text that exits early, and gives it zeros.
        """
        features = self.features(texts)
        if (margins := features.pop("margins", None)) is None:
            return self.network_logits(features)
        if not self.decision.can_exit:
            return tf.concat([self.network_logits(features), margins], 1)

        def run(rows: tf.Tensor) -> tf.Tensor:
            return self.network_logits({x: tf.gather(ids, rows) for x, ids in features.items()})

        unsure = ~(self.decision.exits(margins) & may_exit)
        return tf.concat([only_where(unsure, run, margins), margins], 1)

    def logits(self, features: dict[str, tf.Tensor], training: bool = False) -> tf.Tensor:
        return self.decision(self.network_logits(features, training), features.get("margins"))

    def network_inputs(self, features: dict[str, tf.Tensor]) -> Any:
        """The ids, in the structure that the network was built with and at any fixed length."""
        inputs = []
        for name, tensor in zip(self.id_names, self.network.inputs, strict=True):
            ids, length = features[name], tensor.shape[1]
            if length is not None:
                ids = tf.ensure_shape(
                    tf.pad(ids, [[0, 0], [0, length]])[:, :length], [None, length]
                )
            inputs.append(ids)
        return keras.tree.pack_sequence_as(self.network.input, inputs)

    def network_logits(self, features: dict[str, tf.Tensor], training: bool = False) -> tf.Tensor:
        """The network's output as logits, also where it ends in a softmax or a sigmoid."""
        logits = as_logits(self._outputs(features, training), self.ending)
        if "share_read" in features:
            logits *= features["share_read"]
        if self.architecture.reads_empty_texts:
            return logits
        # A user's network may average over no words. It then has no opinion on that text.
        empty = tf.reduce_any([features[name][:, :1] == 0 for name in self.id_names], 0)
        return tf.where(empty & (logits - logits != 0), 0.0, logits)

    def check_finite(self) -> None:
        """Raise if training has left weights that no answer can come from."""
        if not all(np.isfinite(weight.numpy()).all() for weight in self.network.weights):
            raise ValueError(
                "The network's weights are not finite, so it answers nothing and was not written; "
                "train it again with a lower learning_rate."
            )

    def _outputs(self, features: dict[str, tf.Tensor], training: bool = False) -> tf.Tensor:
        if "states" in features:  # a transformer's frozen part has been run beforehand
            scores = self.network.get_layer(TUNED)(features["states"], training=training)
        else:
            scores = self.network(self.network_inputs(features), training=training)
        return tf.cast(keras.tree.flatten(scores)[0], tf.float32)

    def _some_outputs(self) -> tf.Tensor:
        sizes = {
            "word_ids": self.encoder.vocabulary_size,
            "char_ids": self.encoder.alphabet_size + 2,
        }
        draw = np.random.default_rng(0).integers
        return self._outputs({x: tf.constant(draw(1, sizes[x], (16, 32), "int32")) for x in sizes})

    def compute_output_spec(self, inputs: Any, training: bool = False) -> keras.KerasTensor:
        return keras.KerasTensor((keras.tree.flatten(inputs)[0].shape[0], self.num_classes))

    def get_config(self) -> dict[str, Any]:
        return {
            "format_version": FORMAT_VERSION,
            "name": self.name,
            "encoder": self.encoder.settings(),
            "network": keras.saving.serialize_keras_object(self.network),
            "linear": None if self.linear is None else self.linear.get_config(),
            "class_names": self.class_names,
            "recipe": dataclasses.asdict(self.recipe),
            "multi_label": self.multi_label,
            "metadata": dict(self.metadata),
            "ending": self.ending,
            "seen": self.seen,
            **({"merged": self.decision.merged} if self.decision.merged else {}),
            "dtype": self.dtype_policy.name,
        }

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> Self:
        config = dict(config)
        check_format(version := config.pop("format_version"))
        config["network"] = _for_any_keras(config["network"])
        config = keras.saving.deserialize_keras_object(config)
        if version == 1:
            config = _from_format_1(config)
        kind = PieceEncoder if "pieces" in config["encoder"] else TextEncoder
        config["encoder"] = kind.from_config(config["encoder"])
        config["recipe"] = Recipe(**config["recipe"])
        config["linear"] = config["linear"] and LinearBranch.from_config(config["linear"])
        return cls(**config)


def only_where(
    wanted: tf.Tensor, run: Callable[[tf.Tensor], tf.Tensor], like: tf.Tensor
) -> tf.Tensor:
    """Call `run` with the numbers of the wanted rows, and give the other rows zeros."""
    rows = tf.cast(tf.where(wanted), tf.int32)
    return tf.cond(
        tf.size(rows) > 0,
        lambda: tf.scatter_nd(rows, run(rows[:, 0]), tf.shape(like)),
        lambda: tf.zeros_like(like),
    )


def _for_any_keras(node: Any) -> Any:
    """Remove from a config the defaults that a newer Keras writes and an older one refuses."""
    if isinstance(node, list):
        return list(map(_for_any_keras, node))
    if not isinstance(node, dict):
        return node
    kept = (key for key in node if node[key] != _NEWER_DEFAULTS.get(key, ...))
    return {key: _for_any_keras(node[key]) for key in kept}


def _from_format_1(config: dict[str, Any]) -> dict[str, Any]:
    for name in ("encoder", "recipe"):
        if config[name]["tokenizer"] == "unicode":
            config[name] = config[name] | {"tokenizer": FIRST_UNICODE}
    linear = config["linear"] and config["linear"] | {"by_word": False}
    return config | {"linear": linear, "ending": named_ending(config["network"])}


def check_format(version: int) -> None:
    if version > FORMAT_VERSION:
        raise ValueError(
            f"The model has format {version}, and this keras-textcls reads up to "
            f"{FORMAT_VERSION}; upgrade it."
        )


@dataclasses.dataclass
class _Plain:
    class_names: list[Any]
    metadata: dict[str, Any]
    id_names: list[str]


def _check_network(network: Any, num_classes: int) -> None:
    if not isinstance(network, keras.Model) or not getattr(network, "inputs", None):
        raise ValueError(f"The network is {network!r}; it must be a functional Keras model.")
    shapes = [tuple(output.shape) for output in network.outputs]
    if shapes != [(None, num_classes)]:
        raise ValueError(
            f"The network's outputs are {shapes}; it needs one, of shape (None, {num_classes})."
        )


def _input_names(network: keras.Model) -> list[str]:
    by_key = isinstance(network.input, dict)
    names = sorted(network.input) if by_key else [tensor.name for tensor in network.inputs]
    if len(names) == 1 and names[0] not in ID_NAMES:
        return ["word_ids"]
    if not set(names) <= set(ID_NAMES):
        raise ValueError(f"The network's inputs are {names}; name them word_ids and char_ids.")
    return names
