"""What a model remembers of its training, with a type for each entry."""

from collections.abc import Mapping, Sequence
from typing import Any, NotRequired, TypedDict


class OffTopic(TypedDict):
    """The labels that mean "none of these", and their share of the calibration rows."""

    labels: list[Any]
    share: float


class Promise(TypedDict):
    """What the threshold was set for. With `agreement`, the rows' labels were a teacher's."""

    precision: float
    rows: int
    agreement: NotRequired[bool]


class Taught(TypedDict):
    """How a student was taught: by which kind of teacher, and from how many texts."""

    auto: bool
    classes: bool
    unlabelled: int
    budget: NotRequired[int | None]


class Arguments(TypedDict):
    """The arguments of `train` that `like` repeats. `settings` holds only those that were given."""

    architecture: str
    recipe: str | dict[str, Any]
    settings: dict[str, Any]
    vectors: Any
    class_weight: str | dict[str, float] | None
    precision: float | None
    backbone_is_function: NotRequired[bool]


class Facts:
    """A typed view of a model's `metadata`, which stays a plain dict for users.

    Setting an attribute writes to that dict. An entry that is absent reads as its default here.

    Attributes:
        learned_rows: For each class, the most rows that one `fit` has given it.
        validation: The scores on held-out rows.
        agreement: The scores against a teacher's answers, where there were too few labels.
        shares: Each class's share of the unlabelled texts.
        teacher: The teacher's name and scores, and how many texts it labelled.

    >>> metadata = {}
    >>> Facts(metadata).seed = 7
    >>> metadata, Facts(metadata).validation
    ({'seed': 7}, None)
    """

    seed: int = 0
    text_columns: Sequence[str] = ()
    label_column: str | Sequence[str] | None = None
    backbone_commit: str | None = None
    vector_coverage: dict[str, Any] | None = None
    arguments: Arguments | None = None
    descriptions: Mapping[str, str] = {}
    teaching: Taught | None = None
    teacher: dict[str, Any] | None = None
    learned_rows: list[int] | None = None
    history: dict[str, list[float]] | None = None
    validation: dict[str, Any] | None = None
    agreement: dict[str, Any] | None = None
    shares: dict[str, float] | None = None
    off_topic: OffTopic | None = None
    promise: Promise | None = None
    warnings: Sequence[str] = ()

    def __init__(self, metadata: dict[str, Any]) -> None:
        self.__dict__ = metadata

    def forget(self, *names: str) -> None:
        for name in names:
            vars(self).pop(name, None)

    @property
    def off_topic_labels(self) -> tuple[Any, ...]:
        return tuple(self.off_topic["labels"]) if self.off_topic else ()

    @property
    def off_topic_share(self) -> float:
        """The share of off-topic texts that the threshold allows for."""
        return self.off_topic["share"] if self.off_topic else 0.0
