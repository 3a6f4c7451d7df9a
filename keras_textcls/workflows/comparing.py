"""Whether a new model is better than an old one, and where it is worse."""

import warnings
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from keras_textcls.classifier import TextClassifier
from keras_textcls.data import KnownColumns, is_source
from keras_textcls.data.messages import listed
from keras_textcls.data.overwriting import files_in
from keras_textcls.models import promise
from keras_textcls.models.balance import is_skewed
from keras_textcls.models.relabelling import Relabelling
from keras_textcls.reports.comparison import SHOWN, Comparison, Side
from keras_textcls.reports.diagnoses import trained_on, typical_rows
from keras_textcls.reports.listing import Listing
from keras_textcls.reports.scores import is_by_teacher
from keras_textcls.text.corpus import Corpus, Labels, is_among
from keras_textcls.text.reader import Reader
from keras_textcls.workflows.opening import Model, opened

NO_ANSWER = "(none)"


class _Answers(NamedTuple):
    """A model's classes before and after it abstains, as a truth value for each row and class."""

    chosen: np.ndarray
    given: np.ndarray

    def side(self, targets: np.ndarray, in_scope: np.ndarray) -> Side:
        return Side(
            accuracy=float((self.chosen == targets).all(1)[in_scope].mean()),
            coverage=float(self.given.any(1).mean()),
            precision=float(targets[self.given].mean()) if self.given.any() else None,
        )


def compare(
    old: Model,
    new: Model,
    texts: Any,
    labels: Any = None,
    *,
    relabel: Mapping[Any, Any] | None = None,
    off_topic: Labels | None = None,
    **options: Any,
) -> Comparison:
    """Score two models on the same rows, with a paired test. Their classes may differ.

    The test judges each model's class for every row, whether or not it would abstain: by accuracy,
    and on skewed classes by macro-F1 too. If some rows are off-topic, it is right to abstain on
    those, and wrong on the others. Copies of a row count once.

    Args:
        old: A classifier or its `.keras` file.
        new: Likewise.
        texts: As for `evaluate`. Each model reads the columns that it was trained on.
        labels: As for `evaluate`.
        relabel: From the old model's classes to their new names, as for `relabel`. The rows may
            have either. By default, the changes that the new model remembers from `relabel`.
        off_topic: As for `evaluate`. By default, the labels that either model remembers. A model
            that has such a label as a class abstains by giving it.
        **options: Those of `read_examples`.

    Example:
        >>> ktc.compare(model, model, ["Is my parcel lost?"], ["shipping"]).verdict
        'unclear'
    """
    models = [opened(old), opened(new)]
    if models[0].multi_label != models[1].multi_label:
        raise ValueError("One model is multi-label and the other is not, so they do not compare.")
    options.pop("multi_label", None)  # the models know
    if relabel is None:
        former = models[1].facts.former_names
        relabel = {x: former[str(x)] for x in models[0].class_names if str(x) in former}
    change = Relabelling.of(models[0].class_names, relabel)
    renamed = [[change.names[place] for place in change.places], models[1].class_names]
    if off_topic is None:
        off_topic = [label for model in models for label in model.facts.off_topic_labels]
    read = _read(models, texts, labels, options)
    typical, notes = typical_rows(read[1])
    corpora = _without_copies([each.take(typical.rows) for each in read])
    corpus = promise.marked(models[1], corpora[1], off_topic)
    own = [[str(x) for x in dict.fromkeys(y) if not is_among(x, corpus.off_topic)] for y in renamed]
    names = list(dict.fromkeys(own[0] + own[1]))
    targets = _targets(corpus, models, renamed[0], names)
    notes += _different_classes(*own)
    for which, model, rows in zip(("old", "new"), models, corpora, strict=True):
        notes += [x.replace("The model", f"The {which} model") for x in trained_on(model, rows)]
    for line in notes:
        warnings.warn(line, stacklevel=2)
    answers = [_answers(*each, names) for each in zip(models, renamed, corpora, strict=True)]
    in_scope = ~corpus.is_off_topic()
    judged = [each.chosen if in_scope.all() else each.given for each in answers]
    changed = _changed(corpus, names, targets, *judged)
    inputs = files_in(old, new, texts if labels is None else None)
    return Comparison(
        names,
        targets,
        judged,
        Listing(f"Texts whose answer changed: {len(changed):,}.", changed, SHOWN, inputs),
        old=answers[0].side(targets, in_scope),
        new=answers[1].side(targets, in_scope),
        skewed=is_skewed(targets.sum(0), len(targets), corpus.multi_label),
        off_topic_rows=int((~in_scope).sum()),
        copies=len(typical) - len(corpus),
        measure="agreement" if is_by_teacher(corpus) else "accuracy",
        warnings=notes,
    )


def _read(models: list[TextClassifier], texts: Any, labels: Any, options: Any) -> list[Corpus]:
    def read(model: TextClassifier) -> Corpus:
        return Reader.for_model(model, **options).corpus(texts, labels, role="test")

    columns = {KnownColumns.of(model.metadata).texts for model in models}
    if len(columns) == 1 or not (labels is None and is_source(texts)):
        return [read(models[1])] * 2
    corpora = list(map(read, models))
    if not np.array_equal(corpora[0].label_ids, corpora[1].label_ids):
        raise ValueError(
            "The models read different columns, and some rows are empty in one of them; fill or "
            "drop those rows, or give both the same --text-column."
        )
    return corpora


def _without_copies(corpora: list[Corpus]) -> list[Corpus]:
    """A row is a copy if its label, and the text that each model reads, are an earlier row's."""
    columns = [corpora[0].label_ids, *(each.groups for each in corpora)]
    copies = pd.DataFrame(dict(enumerate(columns))).iloc[corpora[0].rows].duplicated().to_numpy()
    return [each.take(each.rows[~copies]) for each in corpora]


def _targets(
    corpus: Corpus, models: list[TextClassifier], renamed: list[Any], names: list[str]
) -> np.ndarray:
    """A truth value for each row and name. A label is an old name only if it is no new one."""
    pairs = zip(models[0].class_names, renamed, strict=True)
    meanings = {str(old): (old, str(new)) for old, new in pairs}
    meanings |= {str(x): (x, str(x)) for x in (*renamed, *models[1].class_names)}
    known = [each for each in meanings.values() if not is_among(each[0], corpus.off_topic)]
    found = corpus.members([label for label, _ in known])
    return _as_columns(found, [meaning for _, meaning in known], names)


def _answers(model: TextClassifier, own: list[Any], rows: Corpus, names: list[str]) -> _Answers:
    answers = model.decision.answers(model.predict(rows.each_text()))
    chosen = _as_columns(model.targets.indicators(answers, len(own)), list(map(str, own)), names)
    return _Answers(chosen, chosen & np.asarray(answers["accepted"])[:, None])


def _as_columns(marks: np.ndarray, own: list[str], names: list[str]) -> np.ndarray:
    """From a column for each of `own` to one for each of `names`. Any other name drops out."""
    columns, places = np.zeros((len(marks), len(names)), bool), {x: i for i, x in enumerate(names)}
    for name, column in zip(own, marks.T, strict=True):
        if name in places:
            columns[:, places[name]] |= column
    return columns


def _different_classes(old: list[str], new: list[str]) -> list[str]:
    gone, added = [x for x in old if x not in new], [x for x in new if x not in old]
    if not (gone or added):
        return []
    sides = [("old", gone), ("new", added)]
    found = ", and ".join(f"only the {which} one has {listed(x, 5)}" for which, x in sides if x)
    line = f"The models' classes differ: {found}. A model misses every row of a class it lacks."
    hint = " If classes were renamed or merged, say so with relabel (--relabel OLD=NEW)."
    return [line + hint * bool(gone)]


def _changed(
    corpus: Corpus, names: list[str], targets: np.ndarray, old: np.ndarray, new: np.ndarray
) -> pd.DataFrame:
    gain = (new == targets).all(1).astype(int) - (old == targets).all(1)
    rows = np.flatnonzero((old != new).any(1))
    rows = rows[np.argsort(gain[rows], kind="stable")]

    def labels(indicators: np.ndarray) -> list[Any]:
        found = (corpus.kind.label(row, names) for row in indicators[rows])
        return [NO_ANSWER if label is None else label for label in found]

    table = {
        "row": corpus.row_numbers()[rows],
        "text": list(corpus.take(rows).each_text()),
        "label": labels(targets),
        "old": labels(old),
        "new": labels(new),
        "change": [("broken", "still wrong", "fixed")[gain[row] + 1] for row in rows],
    }
    return pd.DataFrame(table)
