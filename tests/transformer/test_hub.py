"""Downloads by the real client, from a mock hub on loopback."""

import hashlib
import json
import re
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
ADDRESS = re.compile(rf"(?:/api/models)?/{NAME}(?:/(revision|tree|resolve)/([^/]+)/?(.*))?")


class MockHub(BaseHTTPRequestHandler):
    def do_HEAD(self):
        hub = self.server
        kind, revision, file = ADDRESS.fullmatch(self.path.partition("?")[0]).groups("")
        hub.asked.append(file)
        commit = hub.branches.get(revision or "main", revision)
        status, headers, body = 200, {"X-Repo-Commit": commit}, b""
        if fault := hub.fault(file):
            status, headers = fault
        elif commit not in hub.commits:
            status, headers = 404, {"X-Error-Code": "RevisionNotFound"}
        elif kind == "resolve":
            body = (hub.commits[commit] / file).read_bytes()
            headers["ETag"] = hashlib.sha256(body).hexdigest()
        else:
            files = listing(hub.commits[commit])
            about = {"id": NAME, "sha": commit}
            about["siblings"] = [{"rfilename": each["path"]} for each in files]
            body = json.dumps(files if kind == "tree" else about).encode()
        self.send_response(status)
        for name, value in (headers | {"Content-Length": len(body)}).items():
            self.send_header(name, value)
        self.end_headers()
        return body

    def do_GET(self):
        self.wfile.write(self.do_HEAD())

    def log_message(self, *_):
        pass


def listing(folder):
    return [
        {"type": "file", "path": str(x.relative_to(folder)), "size": x.stat().st_size, "oid": OLD}
        for x in folder.rglob("*")
        if x.is_file()
    ]


@pytest.fixture
def hub(tmp_path, monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), MockHub) as server:
        server.commits = {
            OLD: write_variant(tmp_path / "old", "maximum"),
            NEW: write_variant(tmp_path / "new", "first piece"),
        }
        server.branches, server.asked = {"main": OLD, "next": NEW}, []
        server.fault = lambda file: None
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


def test_a_second_load_is_silent_and_stays_at_the_cached_commit(hub, capsys):
    said = []
    assert load_backbone(NAME, said.append).commit == OLD
    hub.asked, hub.branches["main"] = [], NEW
    capsys.readouterr()
    assert load_backbone(NAME, said.append).pooling == "signed_max" and not any(hub.asked)
    assert said == [f"Downloading {NAME} from the Hugging Face hub."]
    assert not capsys.readouterr().err


def test_all_files_come_from_one_commit_though_the_branch_moves(hub):
    hub.fault = lambda file: hub.branches.update(main=NEW)
    backbone = load_backbone(NAME, print)
    assert (backbone.commit, backbone.pooling) == (OLD, "signed_max")


@pytest.mark.parametrize("revision", ["next", NEW])
def test_a_revision_is_taken_and_recorded(revision, hub, tiny):
    name = f"{NAME}@{revision}"
    model = ktc.TextClassifier.from_examples(*tiny, architecture="pretrained", backbone=name)
    assert (model.recipe.backbone, model.metadata["backbone_commit"]) == (name, NEW)


@pytest.mark.parametrize("status", [429, 503])
def test_a_passing_fault_in_the_download_does_not_end_the_run(status, hub):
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


def test_only_the_files_that_are_read_are_fetched(hub):
    for name in ("pytorch_model.bin", "modeling.py", "other.safetensors"):
        (hub.commits[OLD] / name).write_text("unwanted")
    load_backbone(NAME, print)
    assert {file for file in hub.asked if not file.endswith(".json")} == {"", "model.safetensors"}


def test_a_cache_that_another_library_began_is_completed(hub):
    for file in ("config.json", "tokenizer.json", "model.safetensors"):
        client.hf_hub_download(NAME, file)
    assert load_backbone(NAME, print).pooling == "signed_max"


def test_offline_mode_is_named_and_a_cached_model_still_serves(hub, monkeypatch):
    load_backbone(NAME, print)
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    hub.fault = lambda file: (503, {})  # older clients read the setting only once
    with pytest.raises(ConnectionError, match="HF_HUB_OFFLINE"):
        load_backbone(f"{NAME}@next", print)
    assert load_backbone(NAME, print).pooling == "signed_max"
