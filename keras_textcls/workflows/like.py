"""`like=`: the arguments that train a new model as an old one was trained."""

import dataclasses
import functools
import math
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

from keras_textcls.classifier import TextClassifier
from keras_textcls.data import read_model_config
from keras_textcls.models.architectures import ARCHITECTURES, OWN, find_architecture
from keras_textcls.models.intervals import wilson
from keras_textcls.models.recipe import Recipe
from keras_textcls.workflows.migrations import editions

Function = TypeVar("Function", bound=Callable[..., Any])
_OF_A_TEACHER = ("augmented", "max_unlabelled", "tuned_layers", "backbone")


def accepts_like(function: Function) -> Function:
    """Fill in, from the model that `like` names, every argument that the caller left out."""

    @functools.wraps(function)
    def call(*positional: Any, **given: Any) -> Any:
        if (like := given.get("like")) is None:
            return function(*positional, **given)
        old = (
            like.get_config() if isinstance(like, TextClassifier) else read_model_config(Path(like))
        )
        arguments = _arguments_of(old, given) | given | {"like": old["metadata"]}
        return function(*positional, **arguments)

    return call  # type: ignore[return-value]


def _arguments_of(old: dict[str, Any], given: dict[str, Any]) -> dict[str, Any]:
    """Sizes that were picked from the old data are picked again, from the new."""
    metadata = old["metadata"]
    stored = metadata.get("arguments") or _inferred(old)
    teaching = metadata.get("teaching") or stored.get("teaching") or {}
    settings, recipe = dict(stored["settings"]), stored["recipe"]
    arguments = {name: stored[name] for name in ("architecture", "vectors", "precision")}
    arguments |= {
        "recipe": recipe if isinstance(recipe, str) else Recipe(**recipe),
        "seed": metadata.get("seed", 0),
        "multi_label": old["multi_label"],
        "off_topic": metadata.get("off_topic", {}).get("labels"),
        "class_weight": stored["class_weight"],
    }
    if promised := metadata.get("promise"):  # `calibrate` may have set it later.
        arguments["precision"] = promised["precision"]
    if isinstance(weights := stored["class_weight"], dict):
        kept = [name for name in old["class_names"] if str(name) in weights]
        arguments["class_weight"] = {name: weights[str(name)] for name in kept}
    lost = {
        "architecture": stored["architecture"] == OWN,
        "backbone": stored.get("backbone_is_function"),
        "teacher": teaching and not teaching["auto"],
        "vectors": stored["vectors"] is ...,
    }
    for name in (name for name in lost if lost[name] and name not in given):
        raise ValueError(
            f"The old model had a {name.rstrip('s')} of your own, which its file cannot hold; give "
            f"{name} again"
            + (", or None (--teacher none) for no teacher." if name == "teacher" else ".")
        )
    if teaching and given.get("teacher", "auto") is not None:
        arguments["teacher"] = "auto"
        if given.get("teacher", "auto") != "auto" and given.get("unlabelled") is not None:
            arguments["budget"] = teaching.get("budget")
        if teaching["classes"]:
            described = metadata.get("descriptions", {})
            arguments["classes"] = {x: described.get(str(x), "") for x in old["class_names"]}
        if teaching["unlabelled"] and given.get("unlabelled") is None:
            warnings.warn(
                f"The old model also learned from {teaching['unlabelled']:,} unlabelled texts, and "
                "the new one may be worse without them; give unlabelled again.",
                stacklevel=3,
            )
    elif teaching:
        settings = {name: x for name, x in settings.items() if name not in _OF_A_TEACHER}
    if "validation" in given:
        settings.pop("validation_split", None)
    return arguments | settings


def _inferred(old: dict[str, Any]) -> dict[str, Any]:
    """A model of formats 1 and 2 kept only its whole recipe, so the user's part is worked out."""
    metadata, network = old["metadata"], old["network"]["config"]["name"]
    whole = dataclasses.asdict(Recipe(**_with_tuples(old["recipe"])))
    architecture = network if network in [each.name for each in ARCHITECTURES] else OWN
    name = (
        "paper"
        if whole["tokenizer"] in ("punctuation", "spaces") and architecture != OWN
        else "auto"
    )
    teacher = metadata.get("teacher")
    usual = editions.named_recipe(architecture, name)
    usual |= editions.STUDENT if teacher and teacher["used"] and name == "auto" else {}
    foreign = {x for each in ARCHITECTURES for x in each.settings}
    foreign -= set(find_architecture(architecture).settings if architecture != OWN else ())
    settings = {x: whole[x] for x in usual if usual[x] not in (None, whole[x]) and x not in foreign}
    settings |= {
        x: whole[x] for x in ("augmented", "max_unlabelled", "backbone") if whole[x] is not None
    }
    auto = bool(teacher) and ("/" in teacher["name"] or teacher["name"] == whole["backbone"])
    if auto and teacher:
        settings["backbone"] = teacher["name"]
    vectors: Any = None
    if "vector_coverage" in metadata and not auto:
        vectors = "pretrained" if whole["backbone"] else None if teacher else ...
    unlabelled = teacher and teacher.get("unlabelled", 0)
    return {
        "architecture": architecture,
        "recipe": name,
        "settings": {x: y for x, y in settings.items() if y is not None},
        "vectors": vectors,
        "class_weight": None,
        "precision": _promised(metadata.get("validation"), old["multi_label"]),
        "teaching": teacher and {"auto": auto, "classes": False, "unlabelled": unlabelled},
    }


def _with_tuples(recipe: dict[str, Any]) -> dict[str, Any]:
    """Keras writes a tuple as a dict."""
    return {name: x["config"]["value"] if isinstance(x, dict) else x for name, x in recipe.items()}


def _promised(validation: dict[str, Any] | None, multi_label: bool) -> float | None:
    """The precision that a model's threshold was set for: the bound that its answers cleared."""
    if multi_label or not validation or validation["coverage"] in (0, 1):
        return None
    answered = validation["rows"] * validation["coverage"]
    bound = wilson(validation["answered_accuracy"], answered, 0.9)[0]
    precision = math.floor(100 * bound + 1e-6) / 100
    warnings.warn(
        f"The old model abstains, and did not store its precision; its scores suggest "
        f"{precision:g}, which is used unless you give one.",
        stacklevel=5,
    )
    return precision or None
