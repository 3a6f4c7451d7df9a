"""The requests that TF Serving replays before it takes traffic.

They are `PredictionLog` messages, written field by field: the package that defines them,
`tensorflow-serving-api`, pins an older TensorFlow. The tests parse them with its definitions.
"""

from pathlib import Path

import tensorflow as tf

from keras_textcls.serving.signatures import TEXT_FEATURE

FILE_NAME = "tf_serving_warmup_requests"

_TEXT = b"This text only warms the server up. "  # never the user's: exports get shared


def as_example(text: bytes) -> bytes:
    """A serialised `tf.Example`, as the classify API takes."""
    example = tf.train.Example()
    example.features.feature[TEXT_FEATURE].bytes_list.value.append(text)
    return example.SerializeToString()


def write_warmup(folder: Path) -> None:
    # One text a request, since a server that batches refuses a request above its batch size.
    with tf.io.TFRecordWriter(str(folder / FILE_NAME)) as writer:
        for text in (_TEXT, _TEXT * 30):
            writer.write(_predict_log("serving_default", text))
            writer.write(_predict_log("top_k", text))
            writer.write(_classify_log(text))


def _predict_log(signature: str, text: bytes) -> bytes:
    tensor = tf.make_tensor_proto([text], tf.string).SerializeToString()
    inputs = _field(1, b"text") + _field(2, tensor)  # a map entry: key, value
    return _field(6, _request(signature, inputs))  # PredictionLog.predict_log


def _classify_log(text: bytes) -> bytes:
    inputs = _field(1, _field(1, as_example(text)))  # Input.example_list.examples
    return _field(2, _request("classify", inputs))  # PredictionLog.classify_log


def _request(signature: str, inputs: bytes) -> bytes:
    model_spec = _field(3, signature.encode())  # ModelSpec.signature_name
    return _field(1, _field(1, model_spec) + _field(2, inputs))


def _field(number: int, payload: bytes) -> bytes:
    """A length-delimited field: protobuf encodes `BytesList.value` so, and the tag is one byte."""
    return bytes([number << 3 | 2]) + tf.train.BytesList(value=[payload]).SerializeToString()[1:]
