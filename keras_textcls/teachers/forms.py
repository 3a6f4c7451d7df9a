"""The forms that a teacher's answers come in, all turned into rows of probabilities."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from keras_textcls.data.messages import listed
from keras_textcls.text.label_kinds import LabelKind, kind_of

NONE_OF_THESE = "none of these"
_NONES = ("none", NONE_OF_THESE, "none of the above")


@dataclass(frozen=True)
class Classes:
    """The answers that a teacher may give.

    Attributes:
        names: The student's classes, in its order.
        descriptions: For some of them, by their names as strings.
        off_topic: The labels that mean "none of these". They share one more column, the last.
        as_given: The user's `classes`, in the order in which they were given.
    """

    names: list[Any]
    multi_label: bool
    descriptions: Mapping[str, str]
    off_topic: Sequence[Any] = ()
    as_given: Sequence[Any] = ()

    @property
    def kind(self) -> LabelKind:
        return kind_of(self.multi_label)

    @property
    def columns(self) -> list[Any]:
        return [*self.names, *([] if self.multi_label else self.off_topic[:1])]

    def described(self) -> dict[str, str]:
        """What a large language model is told."""
        usual = dict.fromkeys(map(str, self.off_topic), "none of the other classes fits")
        return {x: self.descriptions.get(x) or usual.get(x, "") for x in map(str, self.columns)}

    def label(self, row: np.ndarray) -> Any:
        """The label that a row stands for, or `None` for a row of NaN."""
        return None if np.isnan(row).any() else self.kind.label(self.kind.marks(row), self.columns)

    def row(self, answer: Any) -> np.ndarray:
        """From a name, a list of names or a dict of probabilities. NaN if it is of no use."""
        if isinstance(answer, Mapping) and "label" in answer and "label" not in self._places:
            answer = answer["label"]
        if not isinstance(answer, Mapping):
            several = isinstance(answer, list | tuple | set | np.ndarray)
            if several and self.multi_label and not len(answer):
                return np.zeros(len(self.columns), np.float32)
            usable = answer is not None and (self.multi_label or not several or len(answer) == 1)
            answer = dict.fromkeys(map(str, answer if several else [answer]), 1) if usable else {}
        row = np.zeros(len(self.names) + 1, np.float32)
        known = {x: self._places[_plain(x)] for x in answer if _plain(x) in self._places}
        for name, place in known.items():
            row[place] += answer[name]
        row = row[: len(self.columns)]
        _check_range(row)
        if self.multi_label:
            return row if known else row * np.nan
        return row / row.sum() if row.sum() > 0 else row * np.nan

    def rows(self, answers: Any, texts: list[str], order: Sequence[Any] | None) -> np.ndarray:
        """From whatever a function gave. A `ValueError` says what that was, if it is of no form.

        Args:
            order: The teacher's own order of the classes, if it has one.
        """
        if isinstance(answers, pd.DataFrame) and not isinstance(answers.columns, pd.RangeIndex):
            order = list(answers.columns)
        if not self.is_table(answers):
            if isinstance(answers, str | Mapping) or not hasattr(answers, "__len__"):
                raise ValueError(f"{answers!r:.60}, which is no list of answers")
            if len(answers) != len(texts):
                raise ValueError(f"{len(answers):,} answers for {len(texts):,} texts")
            return np.array([self.row(answer) for answer in answers])
        values, wanted = np.asarray(answers, np.float32), (len(texts), len(self.names))
        if values.shape not in (wanted, (len(texts), len(order or self.columns))):
            raise ValueError(f"the shape {values.shape} for {len(texts)} texts, not {wanted}")
        if not (finite := np.isfinite(values).all(1)).all():
            raise ValueError(f"NaN or infinity for the text {texts[int(finite.argmin())]!r:.60}")
        _check_range(values)
        if not self.multi_label:
            if not np.allclose(sums := values.sum(1, keepdims=True), 1, atol=0.05):
                raise ValueError("rows that do not add up to 1")
            values = values / sums
        if order is None and not self._has_one_order(values.shape[1]):
            raise ValueError("columns without names, which may be sorted or may follow classes")
        rows = np.zeros((len(texts), len(self.names) + 1), np.float32)
        places = range(values.shape[1]) if order is None else self.places_of(order)
        np.add.at(rows.T, list(places), values.T)
        return rows[:, : len(self.columns)].clip(0, 1)

    def _has_one_order(self, width: int) -> bool:
        """Whether so many columns mean the same in sorted order as in the order of `classes`."""
        places = [self._places.get(_plain(name), width) for name in self.as_given]
        places = [place for place in places if place < width]
        return places == sorted(places)

    def is_table(self, answers: Any) -> bool:
        """Whether the answers are rows of numbers, and not names or dicts."""
        try:
            values = np.asarray(answers)
            if values.dtype == object:
                values = np.array(values.tolist())
        except ValueError:
            return False
        if values.ndim < 2 or values.dtype.kind not in "biuf":
            return False
        # Equally long lists of classes that are numbers look like a table too.
        return values.shape[1] >= len(self.names) or (values.size > 0 and values.dtype.kind == "f")

    def is_complete(self, answers: Any) -> bool:
        """Whether they give a probability for every class, as a local model's do."""
        names = set(map(_plain, self.names))
        return self.is_table(answers) or all(
            isinstance(answer, Mapping) and names <= set(map(_plain, answer)) for answer in answers
        )

    def places_of(self, theirs: Sequence[Any]) -> list[int]:
        """The column of each of a teacher's own classes, which must be ours."""
        spelled = list(map(_plain, theirs))
        lacking = [name for name in self.names if _plain(name) not in spelled]
        strange = [name for name in theirs if _plain(name) not in self._places]
        if lacking or strange:
            pairs = [("lacks", lacking), ("has", strange)]
            how = " and ".join(f"{verb} {listed(names, 4)}" for verb, names in pairs if names)
            raise ValueError(f"other classes than the labels: it {how}")
        return [self._places[name] for name in spelled]

    @cached_property
    def _places(self) -> dict[str, int]:
        others = [*self.off_topic, *_NONES] if self.off_topic or self.multi_label else []
        places = dict.fromkeys(map(_plain, others), len(self.names))
        return places | {_plain(name): place for place, name in enumerate(self.names)}


def _plain(name: Any) -> str:
    """Classes match by spelling, since files hold numbers as text and models change the case."""
    return " ".join(str(name).casefold().split())


def _check_range(values: np.ndarray) -> None:
    if (values < -1e-4).any() or (values > 1 + 1e-4).any():
        raise ValueError("numbers outside 0 to 1, as logits are")
