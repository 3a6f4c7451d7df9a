"""How a model of formats 1 and 2 was trained, worked out from what its file holds."""

import dataclasses
import math
import warnings
from typing import Any

from keras_textcls.models.architectures import ARCHITECTURES, OWN, find_architecture
from keras_textcls.models.facts import Facts
from keras_textcls.models.intervals import wilson
from keras_textcls.models.recipe import Recipe
from keras_textcls.workflows.migrations import editions


def facts_of(config: dict[str, Any]) -> Facts:
    """A model's facts, with `arguments` also where its file has none."""
    metadata = config["metadata"]
    return Facts(dict(metadata) if metadata.get("arguments") else _inferred(config) | metadata)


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
    arguments = {
        "architecture": architecture,
        "recipe": name,
        "settings": {x: y for x, y in settings.items() if y is not None},
        "vectors": vectors,
        "class_weight": None,
        "precision": _promised(metadata.get("validation"), old["multi_label"]),
    }
    teaching = teacher and {"auto": auto, "classes": False, "unlabelled": unlabelled}
    return {"arguments": arguments, "teaching": teaching}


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
        stacklevel=7,
    )
    return precision or None
