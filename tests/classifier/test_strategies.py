import json
from pathlib import Path
from unittest import mock

import pytest
import tensorflow as tf

from keras_textcls.classifier.strategies import noticing_lost_workers, resolve_strategy
from keras_textcls.training import rescue

SCRIPTS = Path(__file__).parent / "scripts"
each_architecture = pytest.mark.parametrize("architecture", ["dense_cnn", "wide"])


@each_architecture
def test_two_replicas_train_and_evaluate_as_one(architecture, run_python, tmp_path):
    assert float(run_python(SCRIPTS / "replica_checks.py", architecture, tmp_path)) > 0.8


@each_architecture
def test_two_workers(architecture, start_python, cluster, tmp_path):
    workers = [
        start_python(SCRIPTS / "worker.py", architecture, tmp_path / f"{n}.keras", TF_CONFIG=config)
        for n, config in enumerate(cluster())
    ]
    results = []
    for worker in workers:
        output, errors = worker.communicate(timeout=400)
        assert worker.returncode == 0, errors[-3000:]
        results.append(json.loads(output))
    rows = results[0].pop("rows") + results[1].pop("rows")
    assert len(rows) == len(set(rows)) == {"dense_cnn": 250, "wide": 425}[architecture]
    assert results[0] == results[1]
    assert results[0]["validation"]["accuracy"] > 0.8
    assert [path.name for path in tmp_path.iterdir()] == ["0.keras"]


def test_a_broken_link_means_a_lost_worker_only_in_a_cluster():
    cluster = mock.Mock(tf.distribute.MultiWorkerMirroredStrategy)
    broken = tf.errors.UnavailableError(None, None, "Collective ops is aborted")
    with pytest.raises(ConnectionError, match="Another worker"), noticing_lost_workers(cluster):
        raise broken
    with pytest.raises(tf.errors.UnavailableError), noticing_lost_workers(resolve_strategy("auto")):
        raise broken


def test_a_worker_does_not_claim_to_hold_the_only_copy(monkeypatch):
    monkeypatch.setattr(rescue, "is_chief", lambda strategy: False)
    keeping = rescue.keeping_the_model(mock.Mock(), mock.Mock(), mock.Mock(is_current=False))
    with pytest.raises(ConnectionError) as caught, keeping:
        raise ConnectionError
    assert caught.value.__notes__ == ["Only the chief stores the training."]


def test_auto_is_one_device_here_or_the_scope_that_we_are_in():
    assert resolve_strategy("auto").num_replicas_in_sync == 1
    own = tf.distribute.OneDeviceStrategy("CPU:0")
    with own.scope():
        assert resolve_strategy("auto") is own


@pytest.mark.parametrize(
    ("name", "config", "message"),
    [
        ("tpu", "", "choose one of auto, single"),
        ("multi-worker", "", "needs TF_CONFIG"),
        ("auto", "{oops", "TF_CONFIG is not a JSON object"),
    ],
)
def test_mistakes_are_named(name, config, message, monkeypatch):
    monkeypatch.setenv("TF_CONFIG", config)
    with pytest.raises(ValueError, match=message):
        resolve_strategy(name)
