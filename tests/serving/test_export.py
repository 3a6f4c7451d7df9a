import json
import shutil
from pathlib import Path

import keras
import numpy as np
import pytest
import tensorflow as tf

import keras_textcls as ktc
from keras_textcls.serving import checks
from keras_textcls.serving.warmup import as_example


def listed_ops(name):
    lines = Path(__file__).with_name(name).read_text().splitlines()
    return {op for line in lines if not line.startswith("#") for op in line.split()}


ALLOWED_OPS = listed_ops("allowed_ops.txt")
pytestmark = pytest.mark.slow
each_architecture = pytest.mark.parametrize("name", ["dense", "wide"])


def size_of(folder):
    return sum(path.stat().st_size for path in folder.rglob("*"))


@each_architecture
def test_signatures_give_the_models_answers(name, request, sample):
    model, folder = (request.getfixturevalue(f"{name}_{part}") for part in ("model", "export"))
    texts = [*(text.encode() for text in sample[0][:70]), b"", b"caf\xe9 \xff", b"ab " * 3_400_000]
    expected, names = model.predict(texts), np.array(model.class_names, "S")
    served = tf.saved_model.load(folder)
    answers = served.signatures["serving_default"](text=tf.constant(texts))
    assert set(answers) == {"label", "confidence", "probabilities", "classes", "accepted"}
    np.testing.assert_allclose(answers["probabilities"], expected, atol=1e-5)
    np.testing.assert_allclose(answers["confidence"], expected.max(1), atol=1e-5)
    assert answers["label"].numpy().tolist() == names[expected.argmax(1)].tolist()
    assert answers["classes"].numpy().tolist() == [names.tolist()] * len(texts)
    top = served.signatures["top_k"](text=tf.constant(texts))
    classified = served.signatures["classify"](inputs=tf.constant(list(map(as_example, texts))))
    assert set(classified) == {"classes", "scores"}
    for ranked in (top, classified):
        np.testing.assert_array_equal(ranked["classes"][:, 0], answers["label"])
    column = served.signatures["serving_default"](text=tf.constant(texts)[:, None])
    np.testing.assert_array_equal(column["probabilities"], answers["probabilities"])
    np.testing.assert_allclose(served.serve(texts[:1])["probabilities"], expected[:1], atol=1e-5)
    with pytest.raises(tf.errors.InvalidArgumentError):
        served.serve([["two", "columns"]])
    for output in served.signatures["top_k"](text=tf.constant([], tf.string)).values():
        assert output.shape[0] == 0


@each_architecture
def test_only_ops_that_the_server_links_and_no_optimiser_state(name, request):
    folder = request.getfixturevalue(f"{name}_export")
    assert checks.check_ops(folder) - ALLOWED_OPS == set()
    saved = tf.train.list_variables(str(folder / "variables" / "variables"))
    assert len(saved) <= len(request.getfixturevalue(f"{name}_model").variables)
    signatures = checks.read_graph(folder).meta_graphs[0].signature_def
    assert signatures["classify"].method_name == "tensorflow/serving/classify"


def test_a_transformer_is_held_to_a_list_of_ops_and_has_no_onnx_file(backbone, tiny, tmp_path):
    model = ktc.TextClassifier.from_examples(*tiny, architecture="pretrained", backbone=backbone)
    folder = ktc.publish(model, tmp_path)
    assert checks.check_ops(folder) - ALLOWED_OPS - listed_ops("transformer_ops.txt") == set()
    with pytest.raises(ValueError, match="cannot hold a pretrained transformer"):
        model.export(tmp_path / "model.onnx")


def test_a_moved_export_loads_without_this_package(wide_export, wide_model, run_python, tmp_path):
    shutil.copytree(wide_export, tmp_path / "moved")
    code = (
        "import sys; sys.modules['keras_textcls'] = sys.modules['tensorflow_text'] = None\n"
        "import tensorflow as tf\n"
        "served = tf.saved_model.load('moved')\n"
        "print(served.serve(['Where is my parcel?'])['label'].numpy()[0].decode())"
    )
    assert run_python("-c", code, cwd=tmp_path).split() == wide_model.classify(
        ["Where is my parcel?"]
    )
    assert not list((wide_export / "assets").glob("*"))


def test_the_description(dense_export, dense_model):
    description = json.loads((dense_export / "assets.extra" / "description.json").read_text())
    assert description["classes"] == dense_model.class_names
    assert description["validation"]["accuracy"] == dense_model.metadata["validation"]["accuracy"]
    assert description["settings"]["depth"] == dense_model.recipe.depth
    assert (description["image"], description["early_exit"]) == ("tensorflow/serving:2.20.0", True)
    assert description["versions"]["tensorflow"] == tf.__version__


@pytest.mark.parametrize("architecture", ["dense_cnn", "wide"])
def test_a_papers_model_in_mixed_precision_exports_as_float32(architecture, tiny, tmp_path):
    settings = {"recipe": "paper", "mixed_precision": True, "min_count": 1}
    model = ktc.TextClassifier.from_examples(*tiny, architecture=architecture, **settings)
    assert model.network.get_layer("hidden").compute_dtype != "float32"
    assert np.isfinite(model.fit(*tiny, epochs=2, verbose=0).history["loss"]).all()
    model.threshold = 0.999
    model.export(tmp_path / "1")
    assert checks.check_ops(tmp_path / "1") - ALLOWED_OPS == set()
    assert not any("16" in each.dtype.name for each in tf.saved_model.load(tmp_path / "1").weights)
    served = tf.saved_model.load(tmp_path / "1")
    assert served.serve(["good"])["accepted"].numpy().tolist() == [False]
    assert model.classify(["good"]) == [None]


def test_eight_bits_are_under_half_the_size_with_vectors(tiny, tmp_path):
    words = ["good", "bad", "film", "book", "song", *(f"w{n}" for n in range(30_000))]
    vectors = np.random.default_rng(0).normal(size=(len(words), 20)).round(2).astype(str)
    lines = (f"{word} {' '.join(row)}\n" for word, row in zip(words, vectors, strict=True))
    (tmp_path / "vectors.txt").write_text("".join(lines))
    with pytest.warns(UserWarning, match="vectors cover 43.8% of the text"):
        model = ktc.TextClassifier.from_examples(*tiny, vectors=tmp_path / "vectors.txt")
    model.fit(*tiny, epochs=1, verbose=0)
    full, small = (ktc.publish(model, tmp_path / "m", quantize=flag) for flag in (False, True))
    assert size_of(full) > 2 * size_of(small)
    assert checks.check_ops(small) - ALLOWED_OPS == set()
    served = tf.saved_model.load(small)
    np.testing.assert_allclose(
        served.serve(tiny[0])["probabilities"], model.predict(tiny[0]), atol=0.01
    )


def test_a_network_that_needs_xla_is_refused(tiny, tmp_path):
    def grouped(encoder, num_classes):
        ids = keras.Input((8,), dtype="int32")
        vectors = keras.layers.Embedding(encoder.vocabulary_size, 4)(ids)
        features = keras.layers.Flatten()(keras.layers.Conv1D(4, 1, groups=2)(vectors))
        return keras.Model(ids, keras.layers.Dense(num_classes)(features))

    model = ktc.TextClassifier.from_examples(*tiny, architecture=grouped, linear_branch=False)
    with pytest.raises(ValueError, match="XLA"):
        ktc.publish(model, tmp_path)
    assert not list(tmp_path.iterdir())
