"""A small world whose true labels are known, and the stages up to the plan, which train nothing."""

import os
import types
import zlib

import numpy as np
import pytest

from keras_textcls.teachers import chat_queue
from keras_textcls.teachers.folder import TeachingFolder
from keras_textcls.training.checkpoint import Checkpoint
from keras_textcls.training.progress import Progress
from keras_textcls.workflows.arguments import read_arguments
from keras_textcls.workflows.plans import make_plan
from keras_textcls.workflows.request import Request
from keras_textcls.workflows.resuming import resume


class World:
    """A text has three words of its class, and three that say nothing."""

    classes = ("fruit", "sport", "tool")

    def texts(self, count, seed=0, shares=None, classes=None):
        random = np.random.default_rng(seed)
        found = []
        for name in random.choice(classes or self.classes, count, p=shares):
            words = [f"{name}{n}" for n in random.integers(12, size=3)]
            found.append(" ".join([*words, *(f"w{n}" for n in random.integers(300, size=3))]))
        return found

    def label(self, text):
        counts = [text.lower().count(name) for name in self.classes]
        return self.classes[np.argmax(counts)] if any(counts) else "other"

    def rows(self, count, seed=1):
        texts = self.texts(count, seed)
        return texts, list(map(self.label, texts))

    def encode(self, texts):
        """An encoder that knows which words belong together."""

        def vector(word):
            return np.random.default_rng(zlib.crc32(word.encode())).normal(size=24)

        def meaning(word):
            stem = word.strip(".?").rstrip("0123456789")
            return vector(word) + 3 * vector(stem) * (stem in (*self.classes, "junk"))

        return [sum(map(meaning, text.split()), np.zeros(24)) for text in texts]


class Llm:
    """A mock of a paid teacher, which answers with names and notes what it is asked."""

    def __init__(self, answer):
        self.answer, self.asked, self.crash_at = [answer], [], None

    def __call__(self, texts):
        if self.crash_at is not None and len(self.asked) >= self.crash_at:
            raise ConnectionError("The mock is down.")
        self.asked += texts
        return [self.answer[0](text) for text in texts]


@pytest.fixture
def chat_environment(monkeypatch):
    """No variable of the developer's reaches a mock. Returns the waits, which take no time."""
    pytest.importorskip("openai")
    for name in [name for name in os.environ if name.startswith("OPENAI_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    waits = []
    monkeypatch.setattr(chat_queue, "time", types.SimpleNamespace(sleep=waits.append))
    return waits


@pytest.fixture
def world():
    return World()


@pytest.fixture
def llm(world):
    return Llm(world.label)


@pytest.fixture
def plan_of():
    def plan(texts=None, labels=None, **arguments):
        kept = arguments.pop("keep_teacher", None)
        job, teaching = read_arguments(texts, labels, Request.of(arguments), None, kept)
        state = Checkpoint(), TeachingFolder(), Progress()
        return make_plan(*resume(job, teaching, *state), *state)

    return plan
