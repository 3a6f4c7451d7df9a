"""The arguments that `train` and `tune` share. This is the one place that declares them."""

import dataclasses
import inspect
import os
from collections.abc import Callable
from typing import Any, Self, TypeVar

from keras_textcls.classifier import TextClassifier
from keras_textcls.classifier.strategies import Strategy
from keras_textcls.data import ReadOptions
from keras_textcls.models.architectures import ArchitectureLike
from keras_textcls.models.facts import Facts
from keras_textcls.models.lexicon import Vectors
from keras_textcls.models.promise import ByClass
from keras_textcls.models.recipe import Recipe
from keras_textcls.teachers.teacher import TeacherLike
from keras_textcls.text.corpus import ClassWeight
from keras_textcls.workflows.like import arguments_like

File = str | os.PathLike[str]
Function = TypeVar("Function", bound=Callable[..., Any])


@dataclasses.dataclass
class Request:
    """The docstring of `train` describes each argument.

    Attributes:
        settings: The other keywords, which are fields of `Recipe` or options of `read_examples`.
        old: What the model that `like` names remembers. It is empty without one.
    """

    classes: Any = None
    off_topic: Any = None
    like: TextClassifier | File | None = None
    architecture: ArchitectureLike = "dense_cnn"
    recipe: str | Recipe = "auto"
    vectors: Vectors = None
    teacher: TeacherLike | None = None
    unlabelled: Any = None
    budget: int | None = None
    answers: File | None = None
    validation: Any = None
    multi_label: bool = False
    class_weight: ClassWeight = None
    sample_weight: Any = None
    precision: float | ByClass | None = None
    recall: ByClass | None = None
    seed: int = 0
    strategy: Strategy = "auto"
    settings: dict[str, Any] = dataclasses.field(default_factory=dict, init=False)
    old: Facts = dataclasses.field(default_factory=lambda: Facts({}), init=False)

    @classmethod
    def of(cls, given: dict[str, Any]) -> Self:
        """From a caller's keywords. Those left out are as in the model that `like` names."""
        old, arguments = arguments_like(given)
        own = {name: arguments.pop(name) for name in _keywords(cls) if name in arguments}
        request = cls(**own)
        request.settings, request.old = arguments, old
        return request

    def keywords(self) -> dict[str, Any]:
        """What gives the same request again."""
        return {name: getattr(self, name) for name in _keywords(type(self))} | self.settings


def takes_a_request(function: Function) -> Function:
    """List all that `**arguments` takes in the signature, for `help` and a notebook's Tab key."""
    signature = inspect.signature(function)
    *own, rest = signature.parameters.values()
    more = _keywords(Request) | _keywords(Recipe) | _keywords(ReadOptions) | _keywords(Request)
    named = [each.replace(kind=each.KEYWORD_ONLY) for each in more.values()]
    function.__signature__ = signature.replace(parameters=[*own, *named, rest])  # type: ignore[attr-defined]
    return function


def _keywords(kind: type) -> dict[str, inspect.Parameter]:
    return dict(inspect.signature(kind).parameters)
