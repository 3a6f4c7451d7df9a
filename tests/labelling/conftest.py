"""An inbox whose true labels are known, with an encoder that needs no download."""

import functools
import zlib

import numpy as np
import pytest

import keras_textcls as ktc


@functools.cache
def vector(word):
    return np.random.default_rng(zlib.crc32(word.encode())).normal(size=24)


class Town:
    """A text has two words of its class, and four that say nothing."""

    classes = ("fruit", "sport", "tool")

    def texts(self, count, seed=0, shares=None, classes=None):
        random, found = np.random.default_rng(seed), []
        for name in random.choice(classes or self.classes, count, p=shares):
            words = [f"{name}{n}" for n in random.integers(12, size=2)]
            found.append(" ".join([*words, *(f"w{n}" for n in random.integers(300, size=4))]))
        return found

    def labels(self, text):
        return [name for name in self.classes if name in text]

    def label(self, text):
        return next(iter(self.labels(text)), "none of these")

    def encode(self, texts):
        def meaning(word):
            stem = word.strip(".?").rstrip("0123456789")
            return vector(word) + 2 * vector(stem) * (stem in (*self.classes, "junk"))

        return [sum(map(meaning, text.split()[:50]), np.zeros(24)) for text in texts]

    def answer(self, work, count, label=None):
        """Answers in rounds of ten, each with an up-to-date model. Returns the texts."""
        asked = []
        while len(asked) < count:
            work.wait()
            for text in work.next(min(10, count - len(asked))):
                work.answer(text, (label or self.label)(text))
                asked.append(text)
        return asked


@pytest.fixture
def town():
    return Town()


@pytest.fixture
def start(town, tmp_path):
    """Opens a `Labelling`, by default on 300 texts. All of a test's share one file."""
    opened = []

    def open_work(inbox=None, **arguments):
        usual = {
            "classes": town.classes,
            "backbone": town.encode,
            "output": tmp_path / "labels.csv",
        }
        opened.append(
            ktc.Labelling(town.texts(300) if inbox is None else inbox, **usual | arguments)
        )
        return opened[-1]

    yield open_work
    for work in opened:
        work.close()


@pytest.fixture
def saved(tmp_path):
    """Reads the file of answers as any other program would."""
    import pandas as pd

    return lambda: pd.read_csv(tmp_path / "labels.csv", keep_default_na=False, dtype=str)
