"""Telling one function from another, and finding the models inside it, without calling it."""

import functools
import hashlib
import inspect
import types
from collections.abc import Iterator
from typing import Any

from keras_textcls.models.text_model import TextModel

DEPTH = 3


def fingerprint(teacher: Any) -> str:
    """Changes with a function's code, and with the strings, decimals and models that it refers to.

    Prompts and model names are strings. Whole numbers, lists and dicts are left out, because
    counters and logs are of those kinds, and change while the teacher stays the same.
    """
    found = hashlib.sha256()
    for part in _parts(teacher, DEPTH):
        if isinstance(part, TextModel):
            for weight in part.weights:
                found.update(weight.numpy().tobytes())
        elif is_estimator(part):
            import joblib  # it comes with scikit-learn

            found.update(joblib.hash(part).encode())
        elif isinstance(part, types.CodeType):
            found.update(ascii(part.co_names).encode())
        elif isinstance(part, str | float):
            found.update(ascii(part).encode())
    return found.hexdigest()


def models_in(teacher: Any) -> list[TextModel]:
    """The classifiers that it is, is a method of, or refers to."""
    return [part for part in _parts(teacher, DEPTH) if isinstance(part, TextModel)]


def is_estimator(value: Any) -> bool:
    return hasattr(value, "get_params") and hasattr(value, "predict") and not inspect.isclass(value)


def _parts(value: Any, depth: int) -> Iterator[Any]:
    yield value
    inner: list[Any] = []
    if isinstance(value, TextModel) or is_estimator(value):
        yield from filter(None, [getattr(value, "model_", None)])
    elif isinstance(value, types.CodeType):
        for constant in value.co_consts:
            yield from _parts(constant, depth)
    elif isinstance(value, tuple):
        inner = list(value)
    elif isinstance(value, functools.partial):
        inner = [value.func, *value.args, *value.keywords.values()]
    elif inspect.ismethod(value):
        known = isinstance(value.__self__, TextModel) or is_estimator(value.__self__)
        inner = [value.__self__] if known else [value.__func__, *_attributes(value.__self__)]
    elif inspect.isfunction(value):
        yield from _parts(value.__code__, depth)
        inner = [*(value.__defaults__ or ()), *_referred_to(value)]
    elif callable(value) and not inspect.isclass(value):
        inner = [type(value).__call__, *_attributes(value)]
    for part in inner if depth else ():
        yield from _parts(part, depth - 1)


def _attributes(value: Any) -> list[Any]:
    return list(getattr(value, "__dict__", {}).values())


def _referred_to(function: types.FunctionType) -> Iterator[Any]:
    """Its variables from outside, but for a library's functions, which upgrades change."""
    codes = [x for x in _parts(function.__code__, 0) if isinstance(x, types.CodeType)]
    values = [function.__globals__.get(name) for code in codes for name in code.co_names]
    for cell in function.__closure__ or ():
        try:
            values.append(cell.cell_contents)
        except ValueError:  # the variable has no value yet
            continue
    for value in values:
        if not inspect.isfunction(value) or value.__module__ == function.__module__:
            yield value
