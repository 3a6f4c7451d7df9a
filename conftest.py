"""Settings for the tests and the docstrings' examples alike."""

import functools
import os

import pytest

os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
# The models are tiny and the tests run side by side, so more threads would only spin.
for name in ("TF_NUM_INTRAOP_THREADS", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"):
    os.environ.setdefault(name, "1")


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    """The user's cache folder. The mock teachers look alike, so each test has its own."""
    folder = tmp_path_factory.mktemp("home")
    monkeypatch.setenv("KERAS_TEXTCLS_HOME", str(folder))
    return folder


@functools.cache
def sample_model():
    import keras_textcls as ktc

    return ktc.train("sample", epochs=3, folds=0, verbose=False)


@pytest.fixture(autouse=True)
def names_for_docstrings(request):
    """Their examples run in an empty folder, with `ktc` and a `model` trained on the sample."""
    if isinstance(request.node, pytest.DoctestItem):
        import keras_textcls as ktc

        request.getfixturevalue("monkeypatch").chdir(request.getfixturevalue("tmp_path"))
        names = request.getfixturevalue("doctest_namespace")
        names["ktc"] = ktc
        if needs_a_model(request.node):
            from keras_textcls.models.copying import plain_copy

            names["model"] = plain_copy(sample_model())
            names["model"].compile_from_recipe()


def needs_a_model(item):
    source = "".join(example.source for example in item.dtest.examples)
    return "model" in source.replace("models", "") and "model = " not in source


def pytest_collection_modifyitems(items):
    for item in items:
        if isinstance(item, pytest.DoctestItem) and "layers" not in item.name:
            item.add_marker(pytest.mark.slow)
