"""Who may talk to the page's server, and the command that starts it."""

import signal
import socket

import pytest
import requests

from keras_textcls.cli import main

pytest.importorskip("flask")

ANSWER = {"text": "a text", "labels": ["tool"]}


@pytest.fixture
def client(start):
    from keras_textcls.labelling.server import page_app

    return page_app(start(), "token").test_client()


@pytest.mark.parametrize(
    ("path", "headers"),
    [
        ("/answer", {}),
        ("/wrong/answer", {}),
        ("/tökén/answer", {}),
        ("/token/answer", {"Host": "example.test"}),
        ("/token/answer", {"Origin": "http://example.test"}),
        ("/token/answer", {"Origin": "http://localhost:1"}),
        ("/token/answer", {"Origin": "null"}),
    ],
)
def test_strangers_are_refused(client, path, headers, tmp_path):
    assert client.post(path, json=ANSWER, headers=headers).status_code in (400, 403)
    assert client.get(path.replace("answer", "state"), headers=headers).status_code in (400, 403)
    assert not (tmp_path / "labels.csv").exists()


@pytest.mark.parametrize("body", [[], {}, {"text": 3, "labels": None}, ANSWER | {"labels": ["x"]}])
def test_bad_requests_get_a_reason(client, body):
    reply = client.post("/token/answer", json=body)
    assert reply.status_code == 400 and reply.json["error"]


def test_another_tabs_answer_stays(client, saved):
    assert client.post("/token/answer", json=ANSWER).json["answered"] == 1
    assert client.post("/token/answer", json=ANSWER).status_code == 200
    other = ANSWER | {"labels": ["fruit"]}
    assert "answered elsewhere" in client.post("/token/answer", json=other).json["error"]
    assert list(saved().label) == ["tool"]


def test_a_port_in_use_gets_one_line(capsys):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert main(["label", "sample", "--port", str(taken.getsockname()[1])]) == 1
    assert capsys.readouterr().err.startswith("Error: Cannot listen on port")


def test_the_command(start_python, backbone, saved, tmp_path):
    arguments = "label", "sample", "--classes", "billing,shipping", "--backbone", backbone
    process = start_python("-m", "keras_textcls", *arguments, cwd=tmp_path)
    address = process.stdout.readline().strip()
    assert address.startswith("http://127.0.0.1:"), process.stderr.read()
    with requests.Session() as session:
        session.trust_env = False
        assert "default-src 'none'" in session.get(address).headers["Content-Security-Policy"]
        session.post(
            f"{address}answer", json={"text": "a", "labels": ["billing"]}
        ).raise_for_status()
    process.send_signal(signal.SIGINT)
    output, errors = process.communicate(timeout=120)
    assert process.returncode == 0 and output == "" and list(saved().label) == ["billing"]
    assert len(errors.splitlines()) == 3 and address.split("/")[3] not in errors
