import importlib.util
import json
import os
import signal
import socket
import subprocess
import sys
from pathlib import Path

import pytest

import keras_textcls as ktc

# Tests import ONNX Runtime themselves, and it would report that to its maker.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

ROOT = Path(__file__).parents[1]


TRAINED = {"dense_model", "wide_model", "start_python", "backbone"}


def pytest_collection_modifyitems(items):
    """A test is slow if it needs a trained model or a new process."""
    for item in items:
        if TRAINED.intersection(getattr(item, "fixturenames", ())):
            item.add_marker(pytest.mark.slow)


@pytest.fixture(scope="session", autouse=True)
def own_vector_cache(tmp_path_factory):
    """No test, nor any process that one starts, touches the user's cache of vectors."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("KERAS_TEXTCLS_CACHE", str(tmp_path_factory.mktemp("vector_cache")))
        yield


@pytest.fixture(scope="session")
def sample():
    rows = ktc.read_examples("sample")
    yield rows
    assert rows == ktc.read_examples("sample"), "A test changed the shared sample."


@pytest.fixture(scope="session")
def tiny():
    """Texts that any model can tell apart."""
    things = ["film", "book", "song", "meal", "game", "play", "show", "trip"]
    texts = [f"{word} {thing}" for thing in things for word in ("good", "great", "bad", "awful")]
    labels = ["pos", "pos", "neg", "neg"] * len(things)
    rows = list(texts), list(labels)
    yield rows
    assert rows == (texts, labels), "A test changed the shared texts."


@pytest.fixture
def quick():
    """Arguments for a training that traces in little time."""
    return {"depth": 1, "attention": False, "folds": 0, "verbose": False}


@pytest.fixture
def untrained(tiny):
    """Builds a small model, by default for `tiny`."""

    def build(*rows, **settings):
        settings = {"depth": 1, "attention": False} | settings
        return ktc.TextClassifier.from_examples(*rows or tiny, **settings)

    return build


@pytest.fixture(scope="session")
def dense_model(sample):
    """Shared between tests: to change it, take `own_copy`."""
    return ktc.train(*sample, epochs=6, verbose=False)


@pytest.fixture(scope="session")
def wide_model(sample):
    """Shared between tests: do not change it."""
    return ktc.train(*sample, architecture="wide", epochs=2, folds=0, verbose=False)


@pytest.fixture(autouse=True)
def shared_models_stay_as_they_are(request):
    names = [name for name in ("dense_model", "wide_model") if name in request.fixturenames]
    models = [request.getfixturevalue(name) for name in names]

    def contents():
        return [(repr(x.metadata), [w.tobytes() for w in x.get_weights()]) for x in models]

    before = contents()
    yield
    unchanged = contents() == before
    assert unchanged, "This test changed a model that others share."


@pytest.fixture
def own_copy(dense_file):
    return ktc.load_model(dense_file)


@pytest.fixture(scope="session")
def dense_file(dense_model, tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "dense.keras"
    dense_model.save(path)
    return path


@pytest.fixture(scope="session")
def backbone(sample, tmp_path_factory):
    """The folder of a tiny transformer. It is there only with the `pretrained` extra."""
    if importlib.util.find_spec("safetensors") is None:
        pytest.skip("needs the pretrained extra")
    from tools.tiny_backbone import write_backbone

    texts = [*sample[0], "good great bad awful film book song meal game play show trip"]
    return write_backbone(tmp_path_factory.mktemp("backbone"), texts)


@pytest.fixture
def start_python():
    """Starts Python in a new process, which ends with the test at the latest."""
    started = []

    def start(*arguments, cwd=None, **variables):
        path = os.pathsep.join(filter(None, [str(ROOT), os.environ.get("PYTHONPATH")]))
        environment = os.environ | {"PYTHONPATH": path} | variables
        pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
        process = subprocess.Popen(
            [sys.executable, *map(str, arguments)],
            env={name: value for name, value in environment.items() if value is not None},
            cwd=cwd,
            # A test run in the background would hand down its deafness to Ctrl-C.
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
            encoding="utf-8",
            **pipes,
        )
        started.append(process)
        return process

    yield start
    for process in started:
        with process:
            process.kill()


@pytest.fixture
def run_python(start_python):
    """Runs Python to a successful end, and returns its standard output."""

    def run(*arguments, **options):
        process = start_python(*arguments, **options)
        output, errors = process.communicate(timeout=900)
        assert process.returncode == 0, output + errors[-3000:]
        return output

    return run


@pytest.fixture
def free_port():
    def find():
        with socket.create_server(("127.0.0.1", 0)) as server:
            return server.getsockname()[1]

    return find


@pytest.fixture
def cluster(free_port):
    """Makes a `TF_CONFIG` for each of two workers on loopback."""

    def make():
        workers = {"worker": [f"127.0.0.1:{free_port()}" for _ in range(2)]}
        tasks = [{"type": "worker", "index": index} for index in range(2)]
        return [json.dumps({"cluster": workers, "task": task}) for task in tasks]

    return make
