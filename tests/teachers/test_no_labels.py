"""From class names and an inbox to a model, with figures that say what they are."""

import json

import numpy as np
import pytest

import keras_textcls as ktc
from keras_textcls.cli import main
from tools.mock_chat import MockChat

SHORT = {"epochs": 3, "augmented": 0, "depth": 1, "attention": False}


@pytest.mark.slow
def test_names_alone_give_a_model_that_claims_no_accuracy(world, capsys, tmp_path):
    inbox, fresh = world.texts(400, shares=[0.7, 0.2, 0.1]), world.rows(100)
    model = ktc.train(classes=world.classes, unlabelled=inbox, backbone=world.encode, **SHORT)
    said, last = capsys.readouterr().err.rstrip().rsplit("\n", 1)
    assert "accuracy is unknown" in last and "keras-textcls label" in last
    assert "Agreement with the teacher" in said and "accuracy" not in said.lower()
    assert sum(text in said for text in inbox) == 9
    assert not any(text in json.dumps(model.metadata) for text in inbox)
    assert model.metadata["validation"] is None and model.metadata["agreement"]["rows"] == 80
    assert list(model.metadata["shares"].values()) == pytest.approx([0.7, 0.2, 0.1], abs=0.06)
    assert ktc.evaluate(model, *fresh).accuracy > 0.95


@pytest.mark.parametrize(("count", "validated"), [(1, False), (60, True)])
def test_labels_validate_once_there_are_enough(count, validated, plan_of, world):
    texts = world.texts(count, seed=2, classes=["fruit", "sport"])  # one class has no example
    arguments = {"classes": world.classes, "unlabelled": world.texts(200), "backbone": world.encode}
    plan = plan_of(texts, list(map(world.label, texts)), **arguments)
    assert plan.by_agreement != validated and len(plan.folds) == (5 if validated else 1)
    assert plan.everything.natural().class_counts()["tool"] > 50


def test_names_alone_mark_the_strays_among_the_held_out_texts(plan_of, world):
    def encode(texts):
        """It knows that junk is about cooking, which is one of the everyday subjects."""
        return world.encode([text.replace("cooking", "junk") for text in texts])

    arguments = {"classes": [*world.classes, "other"], "off_topic": "other", "backbone": encode}
    for count in (0, 30):
        inbox = [*world.texts(200), *world.texts(count, seed=4, classes=["junk"])]
        held = plan_of(unlabelled=inbox, augmented=0, **arguments).validation
        strays = np.array(["junk" in text for text in held.each_text()])
        assert strays.any() == bool(count)
        assert ((held.targets(list(world.classes)) < 0) == strays).all()


def test_a_description_stands_in_for_a_name(plan_of, world):
    classes = dict(enumerate(world.classes))
    taught = plan_of(classes=classes, unlabelled=world.texts(200), backbone=world.encode).everything
    pairs = zip(taught.natural().each_text(), taught.natural().targets([0, 1, 2]), strict=True)
    assert np.mean([world.label(text) == classes[index] for text, index in pairs]) > 0.95


def test_labels_for_validation_alone_measure_accuracy(plan_of, world):
    arguments = {"classes": world.classes, "unlabelled": world.texts(200), "backbone": world.encode}
    plan = plan_of(validation=world.rows(30), **arguments)
    assert not plan.by_agreement and plan.facts["teacher"]["validation"]["accuracy"] > 0.9


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({}, "nothing to learn from"),
        ({"classes": ["a", "b"]}, "nothing to learn from"),
        ({"classes": ["a", "b"], "unlabelled": ["x"], "multi_label": True}, "not how many apply"),
    ],
)
def test_what_names_cannot_do_is_refused(arguments, message):
    with pytest.raises(ValueError, match=message):
        ktc.train(**arguments)


@pytest.mark.slow
def test_the_command_replaces_a_chat_model_by_degrees(
    world, backbone, tmp_path, monkeypatch, capsys
):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("OPENAI_API_KEY", "sk-secret")
    (tmp_path / "inbox.txt").write_text("\n".join(world.texts(200)))
    command = (
        "train -o m.keras --classes fruit,sport,tool --unlabelled inbox.txt --teacher chat:mock"
    )
    command += f" --precision 0.9 --backbone {backbone} --keep-teacher t.keras --epochs 2 --depth 1"
    with MockChat(world.label, key="sk-secret") as server:
        monkeypatch.setenv("OPENAI_BASE_URL", server.url)
        assert main(command.split()) == 0 and len(server.texts) == 200
        assert "saves" in capsys.readouterr().err
        assert len(ktc.read_examples("m.keras.answers.jsonl")[0]) == 200
        assert not any(b"sk-secret" in path.read_bytes() for path in tmp_path.iterdir())
        model, texts = ktc.load_model("m.keras"), world.texts(20, seed=3)
        model.threshold = float(np.median(model.predict(texts).max(1)))
        unsure = [x for x, label in zip(texts, model.classify(texts), strict=True) if label is None]
        answers = model.classify(texts, fallback=ktc.ChatTeacher("mock"))
        assert sorted(server.texts[200:]) == sorted(unsure) and 0 < len(unsure) < 20
        (tmp_path / "new.txt").write_text("\n".join(texts[:3]))
        assert main(["predict", "m.keras", "new.txt", "--threshold=1", "--fallback=chat:mock"]) == 0
        printed = [line.split(",")[0] for line in capsys.readouterr().out.splitlines()]
        assert printed[1:] == answers[:3]
        assert sorted(server.texts[200:]) == sorted({*unsure, *texts[:3]})
    assert answers == list(map(world.label, texts))
    assert None not in model.classify(texts, fallback=ktc.load_model("t.keras"))


def test_an_encoder_that_knows_nothing_overrules_no_paid_answer(plan_of, world, backbone):
    given = {"classes": world.classes, "unlabelled": world.texts(200), "backbone": backbone}
    rows = plan_of(None, None, teacher=lambda x: list(map(world.label, x)), **given).inbox
    labels = [rows.labels[index] for index in rows.label_ids[rows.rows]]
    assert labels == list(map(world.label, rows.each_text()))
