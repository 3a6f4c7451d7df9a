import pytest
import tensorflow as tf

from keras_textcls.serving.warmup import FILE_NAME


def test_warm_up_requests_parse_with_the_servers_definitions_and_run(dense_export, sample):
    logs = pytest.importorskip(
        "tensorflow_serving.apis.prediction_log_pb2",
        reason="needs: pip install --no-deps tensorflow-serving-api",
    )
    served, warmed = tf.saved_model.load(dense_export), set()
    path = dense_export / "assets.extra" / FILE_NAME
    for record in tf.data.TFRecordDataset(str(path)).as_numpy_iterator():
        log = logs.PredictionLog.FromString(record)
        log.DiscardUnknownFields()
        assert log.SerializeToString() == record
        request = getattr(log, log.WhichOneof("log_type")).request
        if log.HasField("predict_log"):
            inputs = {name: tf.make_ndarray(proto) for name, proto in request.inputs.items()}
        else:
            inputs = {
                "inputs": [x.SerializeToString() for x in request.input.example_list.examples]
            }
        name = request.model_spec.signature_name
        assert served.signatures[name](**inputs)["classes"].shape == (1, 5)
        warmed.add(name)
    assert warmed == set(served.signatures)
    assert not any(text.encode() in path.read_bytes() for text in sample[0] if len(text) > 12)
