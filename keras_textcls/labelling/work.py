"""The labelling loop: offer a text, keep the answer, and learn from it."""

import contextlib
import itertools
import os
import re
import threading
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from keras_textcls.classifier import TextClassifier
from keras_textcls.classifier.loading import load_model
from keras_textcls.data import Example, KnownColumns, check_output, read_classes
from keras_textcls.data.label_cells import as_list
from keras_textcls.data.messages import listed, quoted
from keras_textcls.data.overwriting import files_in
from keras_textcls.labelling.estimating import Estimate
from keras_textcls.labelling.inbox import RANDOM_EVERY, Inbox, is_reserved
from keras_textcls.labelling.learning import Learning, answers_in
from keras_textcls.labelling.pool import Fit, Pool, unknown
from keras_textcls.labelling.sheet import CHOSEN, RANDOM, Answer, Contents, Labels, Sheet
from keras_textcls.teachers.choice import FROZEN_ROWS
from keras_textcls.teachers.neighbours import unit
from keras_textcls.text.corpus import Corpus, as_labels, chunked, group_of
from keras_textcls.text.reader import Reader, pop_read_options
from keras_textcls.transformer.embedder import embedder_for
from keras_textcls.workflows.training import train

PATIENCE = 0.08
"""The seconds that `next` gives the model to learn from the last answer."""
MOST_AHEAD, TEXTS_AN_ANSWER = 25, 6
"""A program waits if it is so many answers ahead of the model, or has fewer texts to pick from."""


class Labelling:
    """Offers an inbox's texts for labelling, and learns from each answer in the background.

    Two texts in three are chosen because they teach the most. The third is drawn at random, and
    only those measure the accuracy. Every answer is on disk when `answer` returns.

    Args:
        inbox: Texts, files or a table.
        classes: Names, a dict from names to descriptions, or a file. They may be left out if
            `output` or `model` has them.
        output: The CSV file of answers. If it exists, the work goes on from it.
        model: A classifier or its file, whose guesses are the start in place of the names.
        off_topic: The label, or a list of those, that means "none of these". By default it is
            those very words.
        multi_label: Whether a text has any number of labels.
        backbone: The frozen encoder: a hub name, a folder, or a function from texts to vectors.
        **options: How to read the inbox, as for `read_examples`.

    Example:
        >>> truth = dict(zip(*ktc.read_examples("sample")))
        >>> def count_letters(texts):
        ...     return [[text.count(letter) for letter in "aeinorst"] for text in texts]
        >>> classes = sorted(set(truth.values()))
        >>> work = ktc.Labelling(list(truth), classes=classes, backbone=count_letters)
        >>> for text in work.next(60):
        ...     work.answer(text, truth[text])
        >>> work.estimate.rows
        20
    """

    def __init__(
        self,
        inbox: Any,
        *,
        classes: Any = None,
        output: str | os.PathLike[str] = "labels.csv",
        model: TextClassifier | str | os.PathLike[str] | None = None,
        off_topic: Any = None,
        multi_label: bool = False,
        backbone: Any = None,
        **options: Any,
    ) -> None:
        reading = pop_read_options(options)
        if options:
            raise TypeError(f"Labelling has no argument {listed(options)}.")
        check_output(output, *files_in(inbox), classes)
        self._model = load_model(model) if isinstance(model, str | os.PathLike) else model
        described = {} if classes is None else read_classes(classes)
        known, strays = KnownColumns(), as_labels(off_topic)
        if (start := self._model) is not None:
            known, multi_label = KnownColumns.of(start.metadata), multi_label or start.multi_label
            own = {x: start.facts.descriptions.get(str(x), "") for x in start.class_names}
            described = described or own
            if not strays and start.facts.off_topic:
                strays = as_labels(start.facts.off_topic["labels"])
        given = {str(name): text for name, text in described.items()}
        self.sheet = Sheet(Path(output), given, [*map(str, strays)], multi_label)
        if len(self.sheet.contents.classes) < 2:
            raise ValueError(
                "Labelling needs two classes or more; give classes (--classes), a model (--model), "
                "or an output that holds labels."
            )
        self.inbox, self._backbone = Inbox(inbox, Reader(False, reading, known)), backbone
        some = itertools.islice(self.inbox.texts.values(), FROZEN_ROWS)
        embedder = embedder_for(backbone, Corpus(Example(text, 0, 1.0) for text in some))
        self.learning = Learning(self.inbox, Pool(embedder, self._model), self.sheet.contents)
        self._offered: dict[bytes, Answer] = {}
        self._changes: list[tuple[Answer, Answer | None]] = []
        self._lock = threading.RLock()

    def next(self, count: int = 1, *, wait: bool = True) -> list[str]:
        """The texts to answer next. They stay the same until they are answered or skipped.

        Args:
            count: How many. There are fewer only when the inbox runs out.
            wait: Whether to wait for the model if it has fallen far behind, as it does when a
                program answers.
        """
        learning = self.learning
        self.refresh()
        if wait:
            learning.wait(self._keeps_up)
            self._raise_any_error()
        learning.wait(lambda: learning.is_current(learning.fit), PATIENCE)
        with self._lock:
            answers, texts = self.sheet.contents.answers, self.inbox.texts
            offered = self._offered = {k: x for k, x in self._offered.items() if k not in answers}
            picks = [(group_of(x), x) for x in learning.fit.picks] if learning.fit else []
            others = ((key, text) for key, text in texts.items() if not is_reserved(key))
            chosen = ((*x, CHOSEN) for x in itertools.chain(picks, others))
            mark = RANDOM if self.inbox.complete else CHOSEN
            random = ((key, text, mark) for key, text in texts.items() if is_reserved(key))
            while len(offered) < count:
                due = self.inbox.complete and (len(answers) + len(offered) + 1) % RANDOM_EVERY == 0
                both = itertools.chain(random, chosen) if due else itertools.chain(chosen, random)
                found = next((x for x in both if x[0] not in answers and x[0] not in offered), None)
                if found is None:
                    break
                offered[found[0]] = Answer(found[1], None, found[2])
            return [each.text for each in offered.values()][: max(count, 0)]

    def answer(self, text: str, label: Any) -> None:
        """Keep a text's label, or correct it. `None` skips the text.

        With `multi_label`, the label is a list of classes, which may be empty.
        """
        if not isinstance(text, str) or not text.strip():
            raise ValueError(f"The text to answer is {text!r:.60}; give one that next offered.")
        with self._changing() as contents:
            key, labels = group_of(text), _checked(label, contents)
            before = contents.answers.get(key)
            first = before or self._offered.get(key) or Answer(text.strip(), None, CHOSEN)
            self.sheet.write_answer(first.text, first._replace(labels=labels))
            self._changes.append((first, before))

    def undo(self) -> str | None:
        """Take back this object's last answer, and return its text, or `None` if there is none."""
        with self._changing():
            if not self._changes:
                return None
            answer, before = self._changes[-1]
            self.sheet.write_answer(answer.text, before)
            self._changes.pop()
            if before is None:
                self._offered = {group_of(answer.text): answer} | self._offered
            return answer.text

    @property
    def classes(self) -> dict[str, str]:
        """Each class's name and description, as they are after any changes."""
        return dict(self.refresh().classes)

    def add_class(self, name: str, description: str = "") -> None:
        """Add a class, or describe one anew."""
        with self._changing() as contents:
            name = _checked_name(name)
            if (known := contents.spelled(name)) in contents.off_topic and known == name:
                raise ValueError(f'{quoted(name)} is the label for "none of these".')
            name = known if known.casefold() == name.casefold() else name
            renamed = {x: y for x, y in contents.renamed.items() if x.casefold() != name.casefold()}
            self.sheet.write_classes(contents.classes | {name: description.strip()}, renamed)

    def rename(self, old: str, new: str) -> None:
        """Rename a class, in the answers too. If `new` exists, the two are merged."""
        with self._changing() as contents:
            (old,), new = _checked([old], contents) or ("",), _checked_name(new)
            if old not in contents.classes:
                raise ValueError('"None of these" is no class, and keeps its name.')
            others = [*(name for name in contents.classes if name != old), *contents.off_topic]
            new = next((name for name in others if name.casefold() == new.casefold()), new)
            classes = {new if name == old else name: x for name, x in contents.classes.items()}
            classes[new] = contents.classes.get(new) or contents.classes[old]
            if len(classes.keys() - {*contents.off_topic}) < 2:
                raise ValueError("That would leave one class; add another first.")
            renamed = {x: new if y == old else y for x, y in contents.renamed.items()} | {old: new}
            self.sheet.write_classes(classes, {x: y for x, y in renamed.items() if x != new})

    def search(self, query: str, count: int = 20) -> list[str]:
        """Unanswered texts that hold all the words of the query, and then those of like meaning."""
        words = [re.compile(re.escape(word), re.IGNORECASE) for word in query.split()]
        answers, fit = self.refresh().answers, self.learning.fit
        texts = (text for key, text in self.inbox.texts.items() if key not in answers)
        found = list(itertools.islice((x for x in texts if all(w.search(x) for w in words)), count))
        if fit and len(found) < count:
            inbox = fit.basis.learner.matcher.inbox
            likeness = inbox.points @ (unit(self.learning.pool.embed([query]))[0] - inbox.mean)
            keys = list(fit.basis.places)
            found += [fit.basis.texts[x] for x in np.argsort(-likeness) if keys[x] not in answers]
        return list(dict.fromkeys(found))[:count]

    @property
    def estimate(self) -> Estimate | None:
        """Has `accuracy`, `interval` and `rows`. It is `None` below 20 random answers."""
        self._catch_up()
        return self.learning.estimate

    @property
    def guesses(self) -> pd.DataFrame:
        """The `text`, `label` and `confidence` of each row of the inbox. Answers are kept.

        The encoder first reads any texts that it has not read yet.
        """
        fit, rows = self._catch_up(), []
        names, many = np.array(list(fit.basis.columns), object), fit.contents.multi_label
        for texts in chunked(self.inbox, 1000):
            probabilities = self.learning.pool.probabilities(fit, texts)
            marks = fit.basis.learner.kind.marks(probabilities)
            sure = np.where(marks, probabilities, 1 - probabilities if many else 1).min(1)
            for text, marked, confidence in zip(texts, marks, sure, strict=True):
                given = fit.contents.answers.get(group_of(text), Answer(text, None, "")).labels
                labels = list(names[marked] if given is None else given)
                row = labels if many else labels[0], float(confidence) if given is None else 1.0
                rows.append((text, *row) if text else (text, None, 0.0))
        return pd.DataFrame(rows, columns=["text", "label", "confidence"])

    def train(self, **arguments: Any) -> TextClassifier:
        """Call `ktc.train` with the answers, the classes, the inbox and these arguments."""
        contents = self.refresh()
        labelled = any(answer.labels is not None for answer in contents.answers.values())
        usual: dict[str, Any] = {
            "classes": contents.classes,
            "unlabelled": list(self.inbox.texts.values()),
            "off_topic": contents.strays or None,
            "multi_label": contents.multi_label,
        }
        if self._model is not None:
            usual["teacher"] = self._teacher()
        elif self._backbone is not None:
            usual["backbone"] = self._backbone
        return train(self.sheet.path if labelled else None, **usual | arguments)

    def wait(self) -> None:
        """Wait until the encoder has read its sample of the inbox, and the model is up to date."""
        self.refresh()
        self.learning.wait()
        self._raise_any_error()

    def close(self) -> None:
        """Stop the work in the background. No answer depends on this."""
        self.learning.close()

    def refresh(self) -> Contents:
        """Take in what a spreadsheet or another process has written. Every method does this."""
        with self._lock:
            self.learning.update(self.sheet.refresh())
            return self.sheet.contents

    @contextlib.contextmanager
    def _changing(self) -> Iterator[Contents]:
        with self._lock, self.sheet.locked() as contents:
            yield contents
            self.learning.update(self.sheet.contents)

    def _keeps_up(self) -> bool:
        fit = self.learning.fit
        if fit is None or len(fit.basis.texts) < TEXTS_AN_ANSWER * len(self._changes):
            return False
        return len(self.learning.contents.answers) - len(fit.contents.answers) < MOST_AHEAD

    def _catch_up(self) -> Fit:
        """The model that knows every answer."""
        learning = self.learning

        def done() -> bool:
            fit = learning.measured
            return bool(fit and learning.is_current(fit) and not unknown(fit.basis, fit.contents))

        self.refresh()
        learning.wait(done)
        self._raise_any_error()
        if learning.fit is None:
            raise ValueError("The work was closed before it had a model; open it again.")
        return learning.fit

    def _raise_any_error(self) -> None:
        if self.learning.error:
            raise self.learning.error

    def _teacher(self) -> Any:
        """Carries the earlier model over. It learns no random answers, since those validate."""
        fit = self._catch_up()
        rows, targets, picked = answers_in(fit.basis, fit.contents)
        learned = fit.basis.learner(rows[picked == CHOSEN], targets[picked == CHOSEN])

        def labelling(texts: list[str]) -> pd.DataFrame:
            probabilities = self.learning.pool.probabilities(fit._replace(learned=learned), texts)
            return pd.DataFrame(probabilities, columns=list(fit.basis.columns))

        return labelling


def _checked(label: Any, contents: Contents) -> Labels:
    if label is None:
        return None
    several = isinstance(label, list | tuple | set | np.ndarray)
    names = dict.fromkeys(contents.spelled(str(x).strip()) for x in (label if several else [label]))
    if strange := [x for x in names if x not in contents.classes and x not in contents.off_topic]:
        raise ValueError(
            f"There is no class {quoted(strange[0])}. The classes are {listed(contents.classes)}; "
            "add one with add_class."
        )
    if len(names) != 1 and not contents.multi_label:
        raise ValueError(f"A text has one label, not {len(names)}, unless multi_label is true.")
    return tuple(names)


def _checked_name(name: Any) -> str:
    name = " ".join(str(name).split())
    if not name or re.search("[\x00-\x1f\ud800-\udfff]", name) or as_list(name) is not None:
        raise ValueError("A class needs a name that is no list and has no control characters.")
    return name
