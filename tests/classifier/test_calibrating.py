"""`calibrate` keeps what it is not told to change, and the exports decide as the model does."""

import numpy as np
import pytest

import keras_textcls as ktc
from keras_textcls.serving.runners import OnnxRunner, SavedModelRunner
from keras_textcls.workflows.request import Request


@pytest.fixture(scope="module")
def fresh(sample):
    """Three words of each text, so that the model makes mistakes."""
    return [" ".join(text.split()[1:4]) or "hello" for text in sample[0]], sample[1]


def test_with_no_promise_given_the_model_abstains_as_before(own_copy, fresh, sample):
    own_copy.calibrate(*fresh, precision=0.8, recall={"returns": 0.2})
    threshold, easy = own_copy.threshold, ([f"Hi, {text}" for text in sample[0]], sample[1])
    found = own_copy.calibrate(*easy)
    assert own_copy.threshold >= threshold > 0
    assert (found.promise["precision"], found.class_promises[0]["asked"]) == (0.8, 0.2)
    asked = Request.of({"like": own_copy})
    assert (asked.precision, asked.recall) == (0.8, {"returns": 0.2})
    own_copy.threshold = 0.75
    assert own_copy.calibrate(*easy).threshold == 0.75 and "promise" not in own_copy.metadata
    assert own_copy.calibrate(*easy, precision={}, recall={}).threshold == 0
    assert "class_promises" not in own_copy.metadata


def test_rows_that_were_trained_on_show_nothing(own_copy, fresh, sample):
    with pytest.raises(ValueError, match="was trained on these rows"):
        own_copy.calibrate(*sample, precision=0.9)
    assert "promise" not in own_copy.metadata
    found = own_copy.calibrate(sample[0] + fresh[0], sample[1] + fresh[1], precision=0.9)
    assert (found.left_out, found.promise["rows"]) == (500, 500)
    assert found.threshold == pytest.approx(own_copy.calibrate(*fresh, precision=0.9).threshold)


def test_a_second_fit_ends_the_promise_and_keeps_the_threshold(own_copy, fresh, sample):
    threshold = own_copy.calibrate(*fresh, precision=0.9).threshold
    with pytest.warns(UserWarning, match="its promises end"):
        own_copy.fit(*sample, epochs=0, verbose=0)
    assert own_copy.threshold == threshold and "promise" not in own_copy.metadata


def test_both_exports_and_a_relabelled_model_decide_by_class(own_copy, fresh, tmp_path):
    texts, plain = fresh[0], own_copy.classify(fresh[0])
    own_copy.calibrate(*fresh, recall={"returns": 0.9, "billing": 0.5}, precision={"account": 0.8})
    own_copy.decision.favour.assign([1, 1, 1, 1, 1.5])
    own_copy.decision.class_offsets.assign([0, 0.1, 0, -0.1, 0])
    own_copy.save(tmp_path / "m.keras")
    model = ktc.load_model(tmp_path / "m.keras")
    labels = model.classify(texts)
    assert labels == own_copy.classify(texts) and labels.count("returns") > plain.count("returns")
    model.export(tmp_path / "m.onnx")
    model.export(tmp_path / "served")
    runners = OnnxRunner(tmp_path / "m.onnx"), SavedModelRunner(tmp_path / "served")
    for threshold in (None, 0.8):
        model.threshold = threshold or model.threshold
        for runner in runners:
            runner.threshold = threshold
            probabilities, found = runner.answer(texts)
            assert found == model.classify(texts)
            np.testing.assert_allclose(probabilities, model.predict(texts), atol=1e-4)
    with pytest.warns(UserWarning, match="Calibrate it again"):
        merged = own_copy.relabel({"billing": "account", "returns": "refunds"})
    assert [each["label"] for each in merged.metadata["class_promises"]] == ["refunds"]
    pairs = zip(labels, merged.classify(texts), strict=True)
    assert np.mean([now == "refunds" for before, now in pairs if before == "returns"]) > 0.98
