import json

import numpy as np
import pytest
import tensorflow as tf

import keras_textcls as ktc
from keras_textcls.cli import main
from keras_textcls.models.relabelling import Relabelling


@pytest.fixture(scope="module")
def rows(sample):
    return [f"Hi, {text}" for text in sample[0][:100]], sample[1][:100]


def test_changes_apply_at_once_and_match_by_spelling():
    assert Relabelling.of(["a", "b", "c"], {"a": "b", "b": "a"}) == (["b", "a", "c"], [0, 1, 2])
    change = Relabelling.of([1, 2, 3], {"3": "1"})
    assert change == ([1, 2], [0, 1, 0])
    assert change.summed(np.array([[1.0, 2, 4]])).tolist() == [[5, 2]]


@pytest.mark.parametrize(
    ("mapping", "message"),
    [
        ({"d": "a"}, 'no class "d"'),
        ({"a": None}, "as off_topic"),
        ({"a": "B"}, "differ only in case"),
        ({"a": "c", "b": "c"}, "all the classes into one"),
        (["a", "b"], "give a dict"),
    ],
)
def test_mistakes(mapping, message):
    with pytest.raises(ValueError, match=message):
        Relabelling.of(["a", "b", "c"], mapping)


def test_renaming_changes_only_the_names(own_copy, rows):
    own_copy.calibrate([*rows[0], "penguins"], [*rows[1], "x"], precision=0.9, off_topic="x")
    renamed = own_copy.relabel({"shipping": "delivery"})
    assert renamed.class_names == [x.replace("shipping", "delivery") for x in own_copy.class_names]
    np.testing.assert_allclose(renamed.predict(rows[0]), own_copy.predict(rows[0]), atol=1e-6)
    assert renamed.metadata == own_copy.metadata | {"former_names": {"shipping": "delivery"}}
    assert renamed.threshold == own_copy.threshold
    assert not {*map(id, renamed.weights)} & {*map(id, own_copy.weights)}
    with pytest.raises(ValueError, match="label for off-topic texts"):
        own_copy.relabel({"shipping": "x"})


MERGE = {"returns": "orders", "shipping": "orders"}


@pytest.fixture(scope="module")
def merged(dense_model):
    return dense_model.relabel(MERGE)


def summed(model, texts):
    """The sample's classes are account, billing, returns, shipping and technical."""
    return np.add.reduceat(model.predict(texts), [0, 1, 2, 4], 1)


def test_merging_adds_up_the_probabilities_and_survives_saving(dense_model, merged, rows, tmp_path):
    texts = [*rows[0], "", "return my parcel", "hello"]
    merged.save(tmp_path / "merged.keras")
    loaded = ktc.load_model(tmp_path / "merged.keras")
    assert loaded.class_names == ["account", "billing", "orders", "technical"]
    assert "validation" not in loaded.metadata and loaded.file_name == "merged.keras"
    np.testing.assert_allclose(loaded.predict(texts), summed(dense_model, texts), atol=1e-5)
    again = loaded.relabel({"technical": "account"})
    expected = summed(dense_model, texts) @ [[1, 0, 0], [0, 1, 0], [0, 0, 1], [1, 0, 0]]
    np.testing.assert_allclose(again.predict(texts), expected, atol=1e-5)
    found = ktc.compare(dense_model, loaded, *rows, relabel=MERGE)
    assert (len(found.changed), found.warnings) == (0, [])


def test_a_merged_model_explains_calibrates_and_learns(merged, sample):
    model, labels = merged.relabel({}), [MERGE.get(label, label) for label in sample[1]]
    assert model.explain("Where is my parcel?").label == "orders"
    assert set(model.phrases(sample[0][:50], 1).table["label"]) == set(labels)
    assert model.calibrate([f"Hi, {text}" for text in sample[0]], labels).precision > 0.98
    assert model.fit(sample[0], labels, epochs=1, verbose=0).history["accuracy"][0] > 0.7
    logits, margins = model.parts(sample[0])
    for scores in (logits, margins):
        found = np.array(model.class_names)[model.decision.pooled(scores).argmax(1)]
        assert np.mean(found == labels) > 0.85


def test_a_merged_model_exports(dense_model, merged, rows, tmp_path):
    texts = [*rows[0][:20], "", "return my parcel"]
    merged.export(tmp_path / "served")
    loaded = tf.saved_model.load(tmp_path / "served")
    served = loaded.serve(tf.constant(texts))
    np.testing.assert_allclose(served["probabilities"], summed(dense_model, texts), atol=1e-4)


def test_a_merged_model_exports_to_onnx(dense_model, merged, rows, tmp_path):
    runtime = pytest.importorskip("onnxruntime")
    merged.export(tmp_path / "merged.onnx")
    session = runtime.InferenceSession(tmp_path / "merged.onnx")
    for texts in ([*rows[0][:20], "", "return my parcel"], []):
        raw = [text.encode() for text in texts]
        inputs = {
            "bytes": np.frombuffer(b"".join(raw), np.uint8),
            "lengths": np.array(list(map(len, raw)), np.int64),
        }
        (found,) = session.run(["probabilities"], inputs)
        np.testing.assert_allclose(found, summed(dense_model, texts), atol=1e-4)


def test_what_a_model_keeps_by_class_follows_the_classes(untrained):
    model = untrained(["x", "y", "z"], ["a", "b", "c"])
    model.metadata.update(
        learned_rows=[1, 2, 4],
        descriptions={"a": "ants", "b": "bees", "c": "cows"},
        shares={"a": 0.25, "b": 0.25, "c": 0.5},
        arguments={"class_weight": {"a": 1.0, "b": 3.0}},
    )
    found = model.relabel({"a": "bugs", "b": "bugs"}).metadata
    assert found["learned_rows"] == [3, 4] and found["shares"] == {"bugs": 0.5, "c": 0.5}
    assert found["descriptions"] == {"bugs": "ants; bees", "c": "cows"}
    assert found["arguments"] == {"class_weight": {"bugs": 2.0}}


def test_merging_ends_the_promise_and_adds_up_multi_label_odds(untrained, tiny):
    labels = [[label, text.split()[1]] for text, label in zip(*tiny, strict=True)]
    model = untrained(tiny[0], labels, multi_label=True)
    model.metadata["promise"] = {"precision": 0.9, "rows": 32}
    model.decision.class_thresholds.assign(np.linspace(0.1, 1, 10))
    with pytest.warns(UserWarning, match="Calibrate it again"):
        both = model.relabel({"film": "book"})
    assert "promise" not in both.metadata
    assert both.decision.class_thresholds.numpy()[:2] == pytest.approx([0.15, 0.3])
    before, now = (np.exp(x.predict_logits(tiny[0])) for x in (model, both))
    np.testing.assert_allclose(now[:, 0], before[:, :2].sum(1), rtol=1e-4)


def test_compare_warns_of_renames_and_takes_the_mapping(dense_model, rows):
    mapping = {"shipping": "delivery"}
    renamed = dense_model.relabel(mapping)
    del renamed.metadata["former_names"]  # As if it had been trained on renamed rows.
    with pytest.warns(UserWarning, match="only the old one has shipping.*delivery.*relabel"):
        assert ktc.compare(dense_model, renamed, *rows).verdict == "worse"
    for labels in (rows[1], [mapping.get(label, label) for label in rows[1]]):
        found = ktc.compare(dense_model, renamed, rows[0], labels, relabel=mapping)
        assert (len(found.changed), found.warnings) == (0, [])
        assert found.new_accuracy == ktc.evaluate(dense_model, *rows).accuracy


def test_compare_shows_a_model_that_hardly_answers(dense_model, own_copy, rows):
    confidence = own_copy.predict(rows[0]).max(1)
    own_copy.threshold = np.quantile(confidence, 0.8)
    found = ktc.compare(dense_model, own_copy, *rows)
    assert (found.old.coverage, found.new.coverage) == (
        1,
        np.mean(confidence >= own_copy.threshold),
    )
    assert found.new.coverage < 0.3 and found.verdict == "unclear"
    assert "The old model answers 100.0% of the texts" in repr(found)


def test_the_commands(dense_file, tmp_path, capsys):
    old, new = str(dense_file), str(tmp_path / "new.keras")
    assert main(["relabel", old, "shipping=delivery", "technical=tech", "-o", new]) == 0
    assert "returns, delivery, tech." in capsys.readouterr().err
    changes = ["--relabel", "shipping=delivery", "--relabel", "technical=tech"]
    assert main(["compare", old, new, "sample", *changes, "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["changed"] == []
    assert main(["relabel", old, "shipping", "-o", new]) == 1
    assert "is OLD=NEW" in capsys.readouterr().err
