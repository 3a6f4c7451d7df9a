"""`like=`: the arguments that train a new model as an old one was trained."""

import warnings
from pathlib import Path
from typing import Any

from keras_textcls.classifier import TextClassifier
from keras_textcls.data import read_model_config
from keras_textcls.models.architectures import OWN
from keras_textcls.models.facts import Facts
from keras_textcls.models.promise import last_asked
from keras_textcls.models.recipe import Recipe
from keras_textcls.workflows import migrations

_OF_A_TEACHER = ("augmented", "max_unlabelled", "tuned_layers", "backbone")


def arguments_like(given: dict[str, Any]) -> tuple[Facts, dict[str, Any]]:
    """The facts of the model that `like` names, and the keywords with the rest filled in from it.

    Sizes that were picked from the old data are left out, so they are picked again from the new.
    """
    if (like := given.get("like")) is None:
        return Facts({}), dict(given)
    config = (
        like.get_config() if isinstance(like, TextClassifier) else read_model_config(Path(like))
    )
    old, names = migrations.facts_of(config), config["class_names"]
    assert old.arguments is not None
    stored, weights = old.arguments, old.arguments["class_weight"]
    _check_given_again(old, given)
    if isinstance(weights, dict):
        weights = {name: weights[str(name)] for name in names if str(name) in weights}
    promised = last_asked(old)  # `calibrate` may have set other promises after the training.
    arguments = {
        "architecture": stored["architecture"],
        "recipe": Recipe(**recipe) if isinstance(recipe := stored["recipe"], dict) else recipe,
        "vectors": stored["vectors"],
        "multi_label": config["multi_label"],
        "off_topic": list(old.off_topic_labels) or None,
        "class_weight": weights,
        "precision": promised["precision"] or stored["precision"],
        "recall": promised["recall"] or stored.get("recall"),
        "seed": old.seed,
        **stored["settings"],
    }
    if "validation" in given:
        arguments.pop("validation_split", None)
    if old.teaching and given.get("teacher", "auto") is None:
        arguments = {name: x for name, x in arguments.items() if name not in _OF_A_TEACHER}
    elif old.teaching:
        arguments |= _teaching(old, names, given)
    return old, arguments | given


def _check_given_again(old: Facts, given: dict[str, Any]) -> None:
    assert old.arguments is not None
    lost = {
        "architecture": old.arguments["architecture"] == OWN,
        "backbone": old.arguments.get("backbone_is_function"),
        "teacher": old.teaching and not old.teaching["auto"],
        "vectors": old.arguments["vectors"] is ...,
    }
    for name in (name for name in lost if lost[name] and name not in given):
        raise ValueError(
            f"The old model had a {name.rstrip('s')} of your own, which its file cannot hold; give "
            f"{name} again"
            + (", or None (--teacher none) for no teacher." if name == "teacher" else ".")
        )


def _teaching(old: Facts, names: list[Any], given: dict[str, Any]) -> dict[str, Any]:
    assert old.teaching is not None
    arguments: dict[str, Any] = {"teacher": "auto"}
    if given.get("teacher", "auto") != "auto" and given.get("unlabelled") is not None:
        arguments["budget"] = old.teaching.get("budget")
    if old.teaching["classes"]:
        arguments["classes"] = {name: old.descriptions.get(str(name), "") for name in names}
    if (count := old.teaching["unlabelled"]) and given.get("unlabelled") is None:
        warnings.warn(
            f"The old model also learned from {count:,} unlabelled texts, and the new one may be "
            "worse without them; give unlabelled again.",
            stacklevel=5,
        )
    return arguments
