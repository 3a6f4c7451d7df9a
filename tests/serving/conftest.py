import pytest

import keras_textcls as ktc


@pytest.fixture(scope="session")
def dense_export(dense_model, tmp_path_factory):
    return ktc.publish(dense_model, tmp_path_factory.mktemp("serving") / "dense")


@pytest.fixture(scope="session")
def wide_export(wide_model, tmp_path_factory):
    return ktc.publish(wide_model, tmp_path_factory.mktemp("serving") / "wide")
