"""A frozen encoder as the teacher. Only its head learns, so each fold can afford its own."""

import functools
import itertools
from collections.abc import Callable, Mapping, Sequence

import numpy as np

from keras_textcls.classifier import TextClassifier
from keras_textcls.data import Example
from keras_textcls.models.assembly import assemble
from keras_textcls.models.pretrained import PRETRAINED
from keras_textcls.models.recipe import choose_recipe
from keras_textcls.teachers import matching
from keras_textcls.teachers.answers_file import Entry
from keras_textcls.teachers.labellers import Labeller, SoftLabels
from keras_textcls.teachers.learner import Features, Learned, Learner
from keras_textcls.teachers.request import Teaching
from keras_textcls.text import sketches
from keras_textcls.text.corpus import Corpus
from keras_textcls.training.job import Job
from keras_textcls.training.plan import Fold
from keras_textcls.training.progress import Progress
from keras_textcls.training.state import Texts
from keras_textcls.transformer.head import fit_head, sample_for_head, set_head
from keras_textcls.transformer.regression import Head
from keras_textcls.transformer.word_table import WordTable

CHUNK = 5000
Embed = Callable[..., np.ndarray]
"""From texts, and a `Track`, to their vectors."""


class FrozenLabeller(Labeller):
    """Learns from the labels, the classes' names, and any paid answers.

    Named classes with labels get the `Learner` of the labelling loop. Names alone and paid answers,
    which may be wrong, are matched. Labels without names get a logistic regression.
    """

    def __init__(
        self,
        name: str,
        embed: Embed,
        word_table: WordTable,
        job: Job,
        teaching: Teaching,
        texts: Texts,
        progress: Progress,
    ) -> None:
        self.name, self.word_table, self.texts = name, word_table, texts
        self._embed, self._job, self._progress = embed, job, progress
        self._classes = classes = teaching.classes
        self._uses_names = (teaching.named or bool(teaching.answers)) and not classes.multi_label
        self._fitted: dict[tuple[bytes, tuple[int, ...]], matching.Matched] = {}
        self._last_head: Head | None = None
        self._learns = teaching.named and not teaching.answers and len(job.corpus) > 0

    def validated(self, folds: Sequence[Fold]) -> list[tuple[Fold, np.ndarray]]:
        found = []
        for fold in folds:
            texts = list(fold.held.each_text())
            vectors = self._vectors_of(texts, "validation")
            if self._learns:
                features = self._learner.features(texts, vectors)
                found.append((fold, self._learn(fold.training).predict(features)))
            else:
                found.append((fold, self._probabilities(self.fit(fold.training, {}).head, vectors)))
        return found

    def soft_labels(self, folds: Sequence[Fold]) -> SoftLabels:
        *of_folds, last = (self.label(x, {}) for x in [*(x.training for x in folds), None])
        held = np.arange(self.texts.reserved)
        return SoftLabels(self.texts, of_folds, last, held, last[held])

    def label(self, labelled: Corpus | None, answers: Mapping[int, Entry]) -> np.ndarray:
        """Probabilities for the real and the made-up texts. By default it knows all the labels."""
        labelled = self._job.corpus if labelled is None else labelled
        if self._learns:
            real, predict = self._learn(labelled)
            made_up = [predict(features) for features in self._made_up_features]
        else:
            real, self._last_head = self.fit(labelled, answers)
            vectors = self._vectors_of(self.texts.made_up, "made-up")
            made_up = [self._probabilities(self._last_head, vectors)]
        return np.concatenate([real[len(self._job.corpus) :], *made_up])

    def fit(self, labelled: Corpus, answers: Mapping[int, Entry]) -> matching.Matched:
        """For `vectors`. `answers` go by each text's place among the real ones."""
        key = labelled.rows.tobytes(), tuple(answers)
        if key not in self._fitted:
            usable = labelled.take(labelled.rows[labelled.weights[labelled.rows] > 0])
            own = self._job.corpus.take(usable.rows)  # Class weights are for the student alone.
            self._fitted[key] = (self._match if self._uses_names else self._regress)(own, answers)
        return self._fitted[key]

    @functools.cached_property
    def vectors(self) -> np.ndarray:
        """Of the job's rows, and then of the real texts."""
        return self._vectors_of([*self._job.corpus.each_text(), *self.texts.real], "real")

    def classifier(self) -> TextClassifier:
        job, head = self._job, self._last_head or self.fit(self._job.corpus, {}).head
        count = len(self._classes.names)
        pieces = getattr(self._embed, "max_words", None)
        settings = {"backbone": self.name, "tuned_layers": 0, "max_words": pieces}
        recipe = choose_recipe("auto", PRETRAINED.name, settings)
        texts = itertools.chain(job.corpus.each_text(), self.texts.real)
        rows = Corpus((Example(x, (), 1.0) for x in texts), self._classes.multi_label)
        rows.columns, rows.declared = job.corpus.columns, self._classes.names
        older = job.defaults.format_2_backbone
        parts = assemble(rows, PRETRAINED.name, recipe, None, job.seed, format_2_backbone=older)
        model = TextClassifier(**parts)
        set_head(model, head._replace(kernel=head.kernel[:, :count], bias=head.bias[:count]))
        model.facts.learned_rows = [1] * count  # So that `fit` goes on from this head.
        model.seen = sketches.with_rows("", job.corpus)
        model.compile_from_recipe()
        return model

    def _learn(self, labelled: Corpus) -> Learned:
        usable = labelled.take(labelled.rows[labelled.weights[labelled.rows] > 0])
        targets = np.c_[usable.members(self._classes.names), usable.is_off_topic()]
        return self._learner(usable.rows, targets[:, : len(self._classes.columns)])

    @functools.cached_property
    def _learner(self) -> Learner:
        texts = [*self._job.corpus.each_text(), *self.texts.real]
        return Learner(texts, self._matcher, self._classes.multi_label)

    @functools.cached_property
    def _made_up_features(self) -> list[Features]:
        texts, vectors = self.texts.made_up, self._vectors_of(self.texts.made_up, "made-up")
        parts = [slice(start, start + CHUNK) for start in range(0, len(texts), CHUNK)]
        return [self._learner.features(texts[part], vectors[part]) for part in parts]

    def _match(self, labelled: Corpus, answers: Mapping[int, Entry]) -> matching.Matched:
        known, trusted = np.full(len(self.vectors), -1), np.zeros(len(self.vectors), bool)
        # The target of an off-topic row is -1, and its column is the last.
        known[labelled.rows] = labelled.targets(self._classes.names) % len(self._classes.columns)
        trusted[labelled.rows] = True
        for place, entry in answers.items():
            row = len(self._job.corpus) + place
            known[row], trusted[row] = entry.row.argmax(), entry.checked
        return self._matcher(known, trusted, self._job.seed)

    def _regress(self, labelled: Corpus, answers: Mapping[int, Entry]) -> matching.Matched:
        names, rows = self._classes.names, labelled.rows
        places = len(self._job.corpus) + np.array(list(answers), int)
        if answers:  # Their texts play no part in the regression.
            own = [
                Example("", labelled.classes_in(labelled.labels[x]), 1.0)
                for x in labelled.label_ids[rows]
            ]
            given = [Example("", tuple(self._classes.label(x.row)), 1.0) for x in answers.values()]
            labelled, rows = Corpus([*own, *given], True), np.concatenate([rows, places])
        else:
            rows = np.arange(len(labelled.label_ids))
        sample = sample_for_head(labelled, len(names), self._job.seed)
        head = fit_head(self.vectors[rows[sample.rows]], sample, names)
        probabilities = self._probabilities(head, self.vectors)
        for place, entry in zip(places, answers.values(), strict=True):
            probabilities[place] = entry.row
        return matching.Matched(probabilities, head)

    @functools.cached_property
    def _matcher(self) -> matching.Matcher:
        classes = self._classes
        described = {name: classes.descriptions.get(name, "") for name in map(str, classes.names)}
        off_topic = len(classes.columns) > len(classes.names)
        return matching.matcher_for(
            self.vectors, lambda x: self._embed(x, None), described, off_topic
        )

    def _probabilities(self, head: Head, vectors: np.ndarray) -> np.ndarray:
        found = self._classes.kind.probabilities(head.logits(vectors))
        return np.pad(found, [(0, 0), (0, len(self._classes.columns) - found.shape[1])])

    def _vectors_of(self, texts: list[str], kind: str) -> np.ndarray:
        title = f"Reading {len(texts):,} {kind} texts with {self.name}"
        return self._embed(texts, functools.partial(self._progress.track, title=title))
