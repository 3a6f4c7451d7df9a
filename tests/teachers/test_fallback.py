"""A fallback that fails halfway loses neither its own answers nor the student's."""

import types

import pytest

from keras_textcls.teachers.chat import ChatTeacher
from keras_textcls.teachers.teacher import PAID_BATCH, with_fallback
from tools.mock_chat import MockChat, failure


@pytest.fixture
def classify(world):
    """A student that answers the first five texts, and abstains on the others."""
    facts = types.SimpleNamespace(descriptions={}, off_topic_labels=[])
    model = types.SimpleNamespace(class_names=list(world.classes), multi_label=False, facts=facts)
    return lambda given: with_fallback(model, world.texts(40), ["own"] * 5 + [None] * 35, given)


def test_a_function_that_fails_keeps_its_earlier_answers(classify, world, llm):
    llm.crash_at = 1
    with pytest.warns(UserWarning, match="19 texts stay without a label.*The mock is down"):
        labels = classify(llm)
    assert labels == ["own"] * 5 + list(map(world.label, llm.asked[:PAID_BATCH])) + [None] * 19


def test_a_chat_model_is_not_paid_twice_and_no_text_is_kept(
    classify, world, home, chat_environment
):
    texts, credit = world.texts(40), [10]

    def reply(text):
        return world.label(text) if len(server.texts) <= credit[0] else failure(402)

    with MockChat(reply) as server:
        teacher = ChatTeacher("mock", server.url, concurrency=1)
        with pytest.warns(UserWarning, match="25 texts stay without a label.*402"):
            first = classify(teacher)
        credit[0] = 100
        second = classify(teacher)
        assert len(server.texts) == 35 + 1
        classify(ChatTeacher("mock", server.url, "Be strict."))
        assert len(server.texts) == 2 * 35 + 1
    assert second == ["own"] * 5 + list(map(world.label, texts[5:]))
    assert first == second[:15] + [None] * 25
    assert not any(texts[5].encode() in x.read_bytes() for x in home.rglob("*") if x.is_file())


def test_a_cache_that_cannot_be_written_stops_no_answer(
    classify, world, home, monkeypatch, chat_environment
):
    (home / "file").touch()
    monkeypatch.setenv("KERAS_TEXTCLS_HOME", str(home / "file"))
    with MockChat(world.label) as server:
        assert None not in classify(ChatTeacher("mock", server.url))
