"""A teacher that costs money: asked within a budget, about the texts that teach the most."""

import contextlib
import math
from collections.abc import Callable, Sequence

import numpy as np

from keras_textcls.classifier import TextClassifier
from keras_textcls.teachers.answers_file import Entry
from keras_textcls.teachers.choosing import choose
from keras_textcls.teachers.frozen import FrozenLabeller
from keras_textcls.teachers.labellers import Labeller, SoftLabels
from keras_textcls.teachers.neighbours import unit
from keras_textcls.teachers.request import Teaching
from keras_textcls.teachers.texts import MOST_RESERVED, NO_FOLD, held_share, unseen
from keras_textcls.teachers.watch import Watch
from keras_textcls.text.corpus import Corpus, group_of
from keras_textcls.text.label_kinds import ONE
from keras_textcls.training.identity import digest
from keras_textcls.training.job import Job
from keras_textcls.training.plan import Fold, Plan
from keras_textcls.training.progress import Progress
from keras_textcls.training.state import Texts

DEFAULT_BUDGET = 1000
ROUNDS = 5
RANDOM_SHARE = 0.2
"""Spend at least this share of the budget on random texts, and at most on checking the teacher."""
MOST_JUDGED = 200
CANDIDATES_PER_CHOICE, CANDIDATES = 15, (1000, 4000)


class PaidLabeller(Labeller):
    """Every answer goes into the answers file at once, and no text is asked about twice.

    Args:
        local: Makes the frozen encoder that carries the answers to the other texts, if any.
    """

    def __init__(
        self,
        job: Job,
        plan: Plan,
        teaching: Teaching,
        texts: Texts,
        local: Callable[[Texts], FrozenLabeller] | None,
        progress: Progress,
    ) -> None:
        assert teaching.teacher is not None and teaching.answers is not None
        self._teacher, self._file = teaching.teacher, teaching.answers
        self._budget = teaching.budget or DEFAULT_BUDGET
        self._job, self._progress, self._watch = job, progress, Watch(teaching.teacher)
        self._by_agreement = teaching.by_agreement(job)
        self._held_share = held_share(job, plan, teaching)
        self._unanswered: set[bytes] = set()
        self._asks_made_up = bool(job.settings.get("augmented"))
        self._judged = self._rows_to_judge(plan)
        self._file.recall([*self._judged.each_text(), *texts.real, *texts.made_up])
        self.name, self.texts = self._teacher.name, self._with_earlier_answers(texts, bool(local))
        self._local = local and local(self.texts)
        self.word_table = self._local.word_table if self._local else None
        self._announce()

    def validated(self, folds: Sequence[Fold]) -> list[tuple[Fold, np.ndarray]]:
        found = []
        self._ask(list(self._judged.each_text()), "Validating the teacher", False)
        for training, held in folds:
            held = held.take(held.rows[np.isin(held.rows, self._judged.rows)])
            rows = self._rows(list(held.each_text()))
            asked = np.array([self._file.get(x) is not None for x in held.each_text()], bool)
            if asked.any():
                found.append((Fold(training, held.take(held.rows[asked])), rows[asked]))
        return found

    def soft_labels(self, folds: Sequence[Fold]) -> SoftLabels:
        self._buy()
        real, made_up = self.texts.real, self.texts.made_up
        rows, answers = self._rows([*real, *made_up]), self._answers()
        if not answers and self._by_agreement:
            raise ValueError(f"The teacher {self.name} gave no usable answer, so nothing is known.")
        held, kept = self._divided(answers)
        *of_folds, last = [rows] * (len(folds) + 1)
        if self._local:
            of_folds = [self._local.label(fold.training, kept) for fold in folds]
            last = self._local.label(None, answers)
            for each in (*of_folds, last):  # Where the user had made-up texts asked about.
                asked = len(real) + np.flatnonzero(~np.isnan(rows[len(real) :, 0]))
                each[asked] = rows[asked]
        facts = self._summary()
        version = digest([[place, int(entry.row.argmax())] for place, entry in answers.items()])
        return SoftLabels(self.texts, of_folds, last, held, rows[held], version, facts)

    def classifier(self) -> TextClassifier | None:
        return self._local.classifier() if self._local else None

    def _buy(self) -> None:
        """First about random texts, and then in rounds about those that teach the most."""
        real, budget = self.texts.real, self._budget
        if len(self._new(real)) <= self._left() or not self._local or self._job.corpus.multi_label:
            self._ask(real, f"Asking {self.name}", True)
            if self._asks_made_up:
                self._ask(self.texts.made_up, f"Asking {self.name} about made-up texts", False)
            return
        drawn = sum(entry.random for entry in self._file.entries.values())
        wanted = max(self._held_count(), math.ceil(RANDOM_SHARE * budget))
        first = self._new(real)[: max(wanted - drawn, 0)]
        self._ask(first, f"Asking {self.name} about random texts", True)
        while self._left() and self._new(real):
            count = min(math.ceil((budget - wanted) / ROUNDS) or 1, self._left())
            title = f"Asking {self.name} about the most useful texts"
            self._ask(self._most_useful(self._local, count), title, False)

    def _most_useful(self, local: FrozenLabeller, count: int) -> list[str]:
        """The held-out answers play no part, since the student that they judge must do without."""
        real, labelled = self.texts.real, len(self._job.corpus)
        new, (held, kept) = set(self._new(real)), self._divided(self._answers())
        matched = local.fit(self._job.corpus, kept)
        rows = np.delete(np.arange(labelled + len(real)), labelled + held)
        asked = np.array([True] * labelled + [text not in new for text in real])[rows]
        points, doubt = unit(local.vectors[rows]), ONE.doubt(matched.probabilities[rows])
        draw = np.random.default_rng(self._job.seed + self._left()).permutation
        pool = int(np.clip(CANDIDATES_PER_CHOICE * count, *CANDIDATES))
        points, unasked = unit(points - points.mean(0)), draw(np.flatnonzero(~asked))
        chosen = choose(points, doubt, asked, unasked, count, pool)
        return [real[row - labelled] for row in rows[chosen]]

    def _divided(self, answers: dict[int, Entry]) -> tuple[np.ndarray, dict[int, Entry]]:
        """The places of the random texts that measure agreement, and the other answers."""
        held = [place for place, entry in answers.items() if entry.random][: self._held_count()]
        kept = {place: answers[place] for place in sorted(set(answers).difference(held))}
        return np.array(held, int), kept

    def _ask(self, texts: list[str], title: str, random: bool) -> None:
        with self._file.opened():
            if not (texts := self._new(texts)[: self._left()]):
                return
            self._unanswered.update(map(group_of, texts))  # These count too, if no reply comes.
            try:
                with contextlib.closing(self._watch.answers(texts)) as answers:
                    for answer in self._progress.track(answers, len(texts), title):
                        self._file.append(answer, random)
            except Exception as error:
                if self._file.paid_for:
                    path = self._file.path
                    error.add_note(f"The answers so far are kept in {path}, which you can edit.")
                raise

    def _new(self, texts: Sequence[str]) -> list[str]:
        """The distinct texts that nobody has answered, or been asked about."""
        done = self._file.paid_for | self._unanswered
        done |= {group for group, entry in self._file.entries.items() if entry.usable}
        return [
            text for group, text in {group_of(x): x for x in texts}.items() if group not in done
        ]

    def _left(self) -> int:
        """The budget counts the answers of earlier runs, so the same command spends no more."""
        return max(self._budget - len(self._file.paid_for | self._unanswered), 0)

    def _answers(self) -> dict[int, Entry]:
        entries = enumerate(map(self._file.get, self.texts.real))
        return {place: entry for place, entry in entries if entry and entry.usable}

    def _rows(self, texts: list[str]) -> np.ndarray:
        blank = np.full(width := len(self._teacher.classes.columns), np.nan, np.float32)
        rows = [blank if entry is None else entry.row for entry in map(self._file.get, texts)]
        return np.array(rows, np.float32).reshape(-1, width)

    def _held_count(self) -> int:
        asked = min(max(self._budget, len(self._file.paid_for)), len(self.texts.real))
        return min(MOST_RESERVED, int(self._held_share * asked)) if self._by_agreement else 0

    def _rows_to_judge(self, plan: Plan) -> Corpus:
        """A sample of the labelled rows, on which the teacher is compared with the labels."""
        store = self._job.validation or self._job.corpus
        rows = np.concatenate([fold.held.rows for fold in plan.folds] or [store.rows])
        count = 0 if self._by_agreement else min(int(RANDOM_SHARE * self._budget), MOST_JUDGED)
        return store.take(np.random.default_rng(self._job.seed).permutation(rows)[:count])

    def _with_earlier_answers(self, texts: Texts, carried: bool) -> Texts:
        """Add the answered texts that have left the inbox. Drop made-up ones that nobody labels."""
        present = set(map(group_of, [*texts.real, *texts.made_up]))
        entries = self._file.entries.items()
        earlier = unseen(self._job, [x.text for y, x in entries if x.usable and y not in present])
        made_up = texts.made_up if carried or self._asks_made_up else []
        count = len(texts.real)
        barred = [*texts.barred[:count], *[NO_FOLD] * len(earlier), *texts.barred[count:]]
        real = [*texts.real, *earlier]
        return Texts(real, made_up, barred[: len(real) + len(made_up)], texts.reserved)

    def _announce(self) -> None:
        more = self.texts.made_up if self._asks_made_up else []
        new = len(self._new([*self._judged.each_text(), *self.texts.real, *more]))
        line = f"{self.name} will be asked about {min(new, self._left()):,} texts"
        line += f", with a budget of {self._budget:,}"
        if known := len(self._file.paid_for):
            line += f", toward which its {known:,} earlier answers count"
        self._progress.say(f"{line}. The answers are kept in {self._file.path}.")

    def _summary(self) -> dict[str, int]:
        entries = self._file.entries
        facts = {
            "answers": len(self._file.paid_for),
            "unusable": sum(not entries[group].usable for group in self._file.paid_for),
            "corrected": sum(entry.checked for entry in entries.values()),
        }
        self._progress.say(
            f"{self.name} has answered {facts['answers']:,} texts. {facts['unusable']:,} answers "
            f"named no class and are skipped, and {facts['corrected']:,} labels are your own."
        )
        return facts
