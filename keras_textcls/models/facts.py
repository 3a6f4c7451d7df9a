"""What a model remembers of its training, with a type for each entry."""

from collections.abc import Mapping, Sequence
from typing import Any, NotRequired, TypedDict


class OffTopic(TypedDict):
    """The labels that mean "none of these", and their share of the calibration rows."""

    labels: list[Any]
    share: float


class Promise(TypedDict):
    """The precision that some rows showed. `asked` is there if the user asked for more.

    With `agreement`, the rows' labels were a teacher's.
    """

    precision: float
    rows: int
    asked: NotRequired[float]
    agreement: NotRequired[bool]


class ClassPromise(TypedDict):
    """The `"recall"` or the `"precision"` of one class that some of its rows showed.

    `threshold` is a probability of the class, and `flagged` the share of all texts that get it.
    """

    label: Any
    measure: str
    asked: float
    shown: float
    rows: int
    threshold: float
    flagged: float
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
    precision: float | dict[str, float] | None
    recall: NotRequired[dict[str, float] | None]
    backbone_is_function: NotRequired[bool]


class Facts:
    """A typed view of a model's `metadata`, which stays a plain dict for users.

    Setting an attribute writes to that dict. An entry that is absent reads as its default here.

    Attributes:
        learned_rows: For each class, the most rows that one `fit` has given it.
        former_names: For each name that `relabel` replaced, today's.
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
    class_promises: Sequence[ClassPromise] = ()
    former_names: Mapping[str, Any] = {}
    warnings: Sequence[str] = ()

    def __init__(self, metadata: dict[str, Any]) -> None:
        self.__dict__ = metadata

    def forget(self, *names: str) -> None:
        for name in names:
            vars(self).pop(name, None)

    def thresholds_set(
        self,
        off_topic: Sequence[Any],
        share: float = 0.0,
        promise: Promise | None = None,
        class_promises: Sequence[ClassPromise] = (),
    ) -> None:
        """Replace what is known of the thresholds. `share` of their rows were off-topic."""
        self.forget("off_topic", "promise", "class_promises")
        if off_topic:
            self.off_topic = {"labels": list(off_topic), "share": share}
        if promise:
            self.promise = promise
        if class_promises:
            self.class_promises = list(class_promises)

    @property
    def off_topic_labels(self) -> tuple[Any, ...]:
        return tuple(self.off_topic["labels"]) if self.off_topic else ()

    @property
    def off_topic_share(self) -> float:
        """The share of off-topic texts that the threshold allows for."""
        return self.off_topic["share"] if self.off_topic else 0.0
