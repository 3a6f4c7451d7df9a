"""What is there for GPUs, as far as a CPU can show it."""

from pathlib import Path

import keras
import numpy as np
import pytest
import tensorflow as tf

from keras_textcls.classifier import devices, feeding
from keras_textcls.layers import cpu_kernels
from keras_textcls.text.batches import rounded_length
from keras_textcls.text.reader import Reader


@pytest.fixture
def float16():
    keras.config.set_dtype_policy("mixed_float16")
    yield
    keras.config.set_dtype_policy("float32")


def test_an_overflow_in_the_word_tables_gradient_alone_skips_the_step(float16, untrained):
    model = untrained(linear_branch=False)
    table = model.network.get_layer("embedding").tables["learned"]
    before = table.numpy()
    values = tf.fill([1, table.shape[1]], np.inf)
    model.optimizer.apply([tf.IndexedSlices(values, tf.constant([2]), tf.shape(before))], [table])
    np.testing.assert_array_equal(table.numpy(), before)
    assert model.optimizer.dynamic_scale.numpy() == model.optimizer.initial_scale / 2


def test_an_overflow_on_another_replica_skips_the_step(run_python):
    lines = run_python(Path(__file__).parent / "scripts" / "overflow.py").splitlines()
    assert lines == ["1.0 1.0 4.0", "0.0 0.5 4.0"]


def test_batches_on_a_gpu_have_a_few_lengths(untrained):
    assert sorted({rounded_length(n) for n in range(1, 129)}) == [16, 24, 32, 48, 64, 96, 128]
    corpus = Reader().corpus(["good " * n for n in range(1, 61)], ["pos"] * 60)
    with cpu_kernels.forced(False):
        batches = feeding.training_batches(untrained(max_words=50), corpus, 4, 0)
    shapes = {batches.batch(rows)[0]["word_ids"].shape[1] for rows in batches.plan(0)}
    assert shapes == {16, 24, 32, 48, 50}


def test_a_gpu_that_tensorflow_cannot_use_is_reported(tmp_path, monkeypatch, recwarn):
    monkeypatch.setattr(tf.config, "list_physical_devices", lambda kind: [])
    monkeypatch.setattr(devices, "DRIVER_FOLDER", tmp_path / "absent")
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    devices.warn_of_unused_gpu()
    (tmp_path / "nvidia-smi").write_text("#!/bin/sh\necho GPU 0\n")
    (tmp_path / "nvidia-smi").chmod(0o755)
    with monkeypatch.context() as hidden:
        hidden.setenv("CUDA_VISIBLE_DEVICES", "")
        devices.warn_of_unused_gpu()
    assert not recwarn
    with pytest.warns(UserWarning, match='NVIDIA GPU .* "gpu" extra'):
        devices.warn_of_unused_gpu()


def test_the_gpu_check_runs_on_logical_cpus(run_python, backbone, tiny, tmp_path):
    rows = "".join(f"{text},{label}\n" for text, label in zip(*tiny, strict=True))
    (tmp_path / "a.csv").write_text("text,label\n" + rows)
    flags = ["--logical-cpus", 2, "--backbone", backbone, "--batch-size", 4, "--epochs", 2]
    flags += ["--only", "(dense_cnn|pretrained).mirrored.*16|wide.single.*32"]
    output = run_python("-m", "tools.gpu_check", tmp_path / "a.csv", *flags)
    assert output.count("| ok |") == 3 and output.count("| 2 | float16 |") == 2
