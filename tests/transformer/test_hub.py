"""Downloads by the real client, from a mock hub on loopback."""

import hashlib
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

import keras_textcls as ktc
from keras_textcls.transformer.loading import load_backbone
from tools.reference_vectors import write_variant

client = pytest.importorskip("huggingface_hub")
constants = pytest.importorskip("huggingface_hub.constants")
downloads = pytest.importorskip("huggingface_hub.file_download")

OLD, NEW = "a" * 40, "b" * 40
NAME = "someone/encoder"


class MockHub(BaseHTTPRequestHandler):
    def do_HEAD(self):
        hub = self.server
        revision, _, file = self.path.removeprefix(f"/{NAME}/resolve/").partition("/")
        hub.asked.append(file)
        commit = hub.branches.get(revision, revision)
        status, headers, body = 200, {"X-Repo-Commit": commit}, b""
        if fault := hub.fault(file):
            status, headers = fault
        elif commit not in hub.commits:
            status, headers = 404, {"X-Error-Code": "RevisionNotFound"}
        elif (path := hub.commits[commit] / file).is_file():
            body = path.read_bytes()
            headers["ETag"] = hashlib.sha256(body).hexdigest()
        else:
            status, headers = 404, headers | hub.when_missing
        self.send_response(status)
        for name, value in (headers | {"Content-Length": len(body)}).items():
            self.send_header(name, value)
        self.end_headers()
        return body

    def do_GET(self):
        self.wfile.write(self.do_HEAD())

    def log_message(self, *_):
        pass


@pytest.fixture
def hub(tmp_path, monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), MockHub) as server:
        server.commits = {
            OLD: write_variant(tmp_path / "old", "maximum"),
            NEW: write_variant(tmp_path / "new", "first piece"),
        }
        server.branches, server.asked = {"main": OLD, "next": NEW}, []
        server.fault, server.when_missing = lambda file: None, {"X-Error-Code": "EntryNotFound"}
        address = f"http://127.0.0.1:{server.server_port}"
        settings = {
            "ENDPOINT": address,
            "HUGGINGFACE_CO_URL_TEMPLATE": address + "/{repo_id}/resolve/{revision}/{filename}",
            "HF_HUB_CACHE": str(tmp_path / "cache"),
            "HF_HUB_OFFLINE": False,
            "HF_HUB_DISABLE_IMPLICIT_TOKEN": True,
        }
        for name, value in settings.items():
            monkeypatch.setattr(constants, name, value)
            monkeypatch.setattr(downloads, name, value, raising=False)  # older clients keep copies
        monkeypatch.setattr("time.sleep", lambda seconds: None)
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


def test_a_second_load_asks_the_hub_nothing(hub):
    said = []
    assert load_backbone(NAME, said.append).commit == OLD
    hub.asked.clear()
    assert load_backbone(NAME, said.append).pooling == "signed_max" and not hub.asked
    assert said == [f"Downloading {NAME} (0 MB) from the Hugging Face hub."]


def test_all_files_come_from_one_commit_though_the_branch_moves(hub):
    hub.fault = lambda file: hub.branches.update(main=NEW) if file != "config.json" else None
    backbone = load_backbone(NAME, print)
    assert (backbone.commit, backbone.pooling) == (OLD, "signed_max")


@pytest.mark.parametrize("revision", ["next", NEW])
def test_a_revision_is_taken_and_recorded(revision, hub, tiny):
    hub.when_missing = {}  # as some mirrors answer
    name = f"{NAME}@{revision}"
    model = ktc.TextClassifier.from_examples(*tiny, architecture="pretrained", backbone=name)
    assert (model.recipe.backbone, model.metadata["backbone_commit"]) == (name, NEW)


@pytest.mark.parametrize("status", [429, 503])
def test_a_passing_fault_at_the_size_probe_does_not_end_the_run(status, hub):
    faults, said = [(status, {})], []
    hub.fault = lambda file: faults.pop() if faults and file == "model.safetensors" else None
    assert load_backbone(NAME, said.append).commit == OLD
    assert not faults and len(said) == 1


@pytest.mark.parametrize(
    ("status", "headers", "message"),
    [
        (401, {"X-Error-Code": "GatedRepo"}, "is gated; accept its terms"),
        (403, {"X-Error-Code": "GatedRepo"}, "is gated; accept its terms"),
        (401, {"X-Error-Message": "Invalid credentials in Authorization header"}, "your token"),
        (401, {"X-Error-Message": "Invalid username or password."}, "no such model"),
        (404, {"X-Error-Code": "RepoNotFound"}, "no such model"),
        (404, {}, "no such model"),
        (404, {"X-Error-Code": "RevisionNotFound"}, "has no revision v2"),
        (403, {}, "is forbidden"),
        (503, {}, "the hub answered 503"),
    ],
)
def test_a_refusal_names_its_cause(status, headers, message, hub):
    hub.fault = lambda file: (status, headers)
    with pytest.raises(OSError, match=message) as caught:
        load_backbone(f"{NAME}@v2", print)
    assert "\n" not in str(caught.value)


def test_an_unsupported_model_is_refused_before_its_weights_are_fetched(hub):
    (hub.commits[OLD] / "config.json").write_text('{"model_type": "roberta"}')
    with pytest.raises(ValueError, match="model type is roberta"):
        load_backbone(NAME, print)
    assert "model.safetensors" not in hub.asked


def test_offline_mode_is_named_and_a_cache_of_the_main_files_still_serves(hub, monkeypatch):
    for file in ("config.json", "tokenizer.json", "model.safetensors"):
        client.hf_hub_download(NAME, file)
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    hub.fault = lambda file: (503, {})  # older clients read the setting only once
    with pytest.raises(ConnectionError, match="HF_HUB_OFFLINE"):
        load_backbone(f"{NAME}@next", print)
    with pytest.warns(UserWarning, match="Run once with the network"):
        assert load_backbone(NAME, print).pooling == "mean"
