"""Telling the user how a training is going."""

import sys
import time
from collections.abc import Iterable, Iterator
from typing import Any, TypeVar

import keras
import numpy as np
import rich.progress
from rich.console import Console

from keras_textcls.data.messages import example_line
from keras_textcls.reports.display import plain
from keras_textcls.text.corpus import Corpus

QUIET_SECONDS = 45
FIRST_ESTIMATE_SECONDS = 5
"""After this long, the rate so far says how long the rest will take. It is reported if long."""
EXAMPLES = 3
Item = TypeVar("Item")


class Progress(keras.callbacks.Callback):
    """A line for each epoch, and in a terminal a bar. On standard error, except in a notebook."""

    def __init__(self, verbose: bool = True) -> None:
        super().__init__()
        self.console = Console(
            file=sys.stdout if Console().is_jupyter else sys.stderr,
            force_jupyter=False,
            quiet=not verbose,
            soft_wrap=True,
        )
        shown = bool(verbose) and self.console.file.isatty()
        self.bar = rich.progress.Progress(console=self.console, transient=True, disable=not shown)

    def say(self, line: str) -> None:
        self.console.print(plain(line))

    def show_examples(self, corpus: Corpus) -> None:
        """The first row of each of the first few labels."""
        if not len(corpus):
            return
        rows = np.sort(np.unique(corpus.label_ids, return_index=True)[1])[:EXAMPLES]
        self.say(f"Read {len(corpus):,} rows, such as these.")
        for text, row in zip(corpus.take(rows).each_text(), rows, strict=True):
            self.say(f"  {example_line(text, corpus.labels[corpus.label_ids[row]])}")

    def track(self, items: Iterable[Item], total: int, title: str) -> Iterator[Item]:
        """Go through the items with a bar, or where there is no terminal a line now and then."""
        self.say(f"{title}.")
        self._begin(title, total)
        try:
            for done, item in enumerate(items, 1):
                yield item
                self._advance(done, total)
        finally:
            self._end()

    def on_epoch_begin(self, epoch: int, logs: Any = None) -> None:
        self._begin(f"Epoch {epoch + 1}/{self.params['epochs']}", self.params["steps"])

    def on_train_batch_end(self, batch: int, logs: Any = None) -> None:
        self._advance(batch + 1, self.params["steps"])

    def on_epoch_end(self, epoch: int, logs: Any = None) -> None:
        self._end()
        names = sorted(logs, key=lambda name: name.startswith("val_"))
        figures = ", ".join(f"{name} {float(logs[name]):.4f}" for name in names)
        self.say(f"{self.title}: {figures} ({time.monotonic() - self.started:.1f} s)")

    def _begin(self, title: str, total: int) -> None:
        self.started = time.monotonic()
        self.first: tuple[float, int] | None = None
        self.title = title
        self.task = self.bar.add_task(title, total=total)
        self.bar.start()

    def _advance(self, done: int, total: int) -> None:
        """The rate counts from the first item: tracing precedes it, and its whole batch too."""
        self.bar.advance(self.task)
        now = time.monotonic()
        if self.first is None:
            self.first, self.next_report = (now, done), now + FIRST_ESTIMATE_SECONDS
        elif self.bar.disable and done < total and now > self.next_report:
            self.next_report = now + QUIET_SECONDS
            left = (total - done) * (now - self.first[0]) / (done - self.first[1])
            if left > QUIET_SECONDS / 2:
                wait = f"{left / 60:.0f} minutes" if left > 100 else f"{left:.0f} s"
                self.say(f"  {done / total:.0%} done, with about {wait} to go.")

    def _end(self) -> None:
        self.close()
        self.bar.remove_task(self.task)

    def close(self) -> None:
        """Give the terminal its cursor back."""
        if not self.bar.disable:
            self.bar.stop()
