"""A chat model's answers as a fallback, kept so that a repeated command pays for none twice."""

import contextlib
import hashlib
import json
import sqlite3
from typing import Any

import diskcache
import numpy as np

from keras_textcls.data.atomic import private_folder
from keras_textcls.data.downloads import cache_folder
from keras_textcls.teachers.chat import ChatTeacher
from keras_textcls.teachers.forms import Classes

SECONDS_KEPT = 7 * 24 * 3600
"""The model behind a name can change, so a service must not repeat its old answers for ever."""


class FallbackCache:
    """It holds hashes and labels, and no text. A disk that fails never stops the answers.

    Other teachers are not cached, because a function can change in ways that cannot be seen.
    """

    def __init__(self, teacher: Any, classes: Classes) -> None:
        self._classes, self._cache = classes, None
        if isinstance(teacher, ChatTeacher):
            self._question = teacher.identity, classes.described(), classes.multi_label
            self._despite_faults = contextlib.suppress(OSError, sqlite3.Error, diskcache.Timeout)
            with self._despite_faults:
                self._cache = diskcache.Cache(private_folder(cache_folder() / "fallback"))

    def get(self, text: str) -> np.ndarray | None:
        if self._cache is not None:
            with self._despite_faults:
                label = self._cache.get(self._key(text))
                return label and self._classes.row(json.loads(label))
        return None

    def put(self, text: str, row: np.ndarray) -> None:
        if self._cache is not None and (label := self._classes.label(row)) is not None:
            with self._despite_faults:
                self._cache.set(self._key(text), json.dumps(label), SECONDS_KEPT)

    def close(self) -> None:
        if self._cache is not None:
            self._cache.close()

    def _key(self, text: str) -> bytes:
        return hashlib.sha256(json.dumps([self._question, text]).encode()).digest()
