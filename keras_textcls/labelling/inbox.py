"""The texts to label, in a random order that does not depend on the file's."""

import itertools
import time
from collections.abc import Iterator
from typing import Any

from keras_textcls.data import is_source
from keras_textcls.text.corpus import group_of
from keras_textcls.text.reader import Reader
from keras_textcls.text.sampling import Sample

MOST_TEXTS = 100_000
"""Of a larger inbox, a sample of this size is offered and searched."""
FIRST_SECONDS = 5
"""What is not read in this time is read in the background."""
CHUNK = 2000
RANDOM_EVERY = 3


def is_reserved(key: bytes) -> bool:
    """Whether a text belongs to the third of the inbox that is offered only at random.

    If hard texts were picked from that part too, those left to be drawn would be too easy.
    """
    return int.from_bytes(key) % RANDOM_EVERY == 0


class Inbox:
    """Reads a source, for a few seconds at first and the rest on request.

    Attributes:
        texts: The distinct texts by their `group_of`. Any first part of them is a fair sample.
        complete: Whether `texts` comes from the whole source, and not just from its beginning.
    """

    def __init__(self, source: Any, reader: Reader) -> None:
        self._source = source if is_source(source) else list(reader.unlabelled(source))
        self._reader, self._sample = reader, Sample(MOST_TEXTS, 0, distinct=True)
        self._unread, self.complete = enumerate(self), False
        self.read_more(FIRST_SECONDS)
        if not self.complete:
            self._publish()
        if not self.texts:
            raise ValueError("The inbox holds no texts; give a file or a list with some.")

    def __iter__(self) -> Iterator[str]:
        """Every row's text, without the characters that a CSV file cannot hold."""
        for text in self._reader.unlabelled(self._source):
            yield text.encode(errors="replace").decode().replace("\0", " ").strip()

    def read_more(self, seconds: float = 1.0) -> bool:
        """Read rows for about so long, and say whether there was anything to do."""
        if self.complete:
            return False
        end = time.monotonic() + seconds
        while rows := list(itertools.islice(self._unread, CHUNK)):
            self._sample.add(rows)
            if time.monotonic() >= end:
                return True
        self._publish()
        self.complete = True
        return True

    def _publish(self) -> None:
        self.texts = {group_of(text): text for _, text in self._sample.rows()}
