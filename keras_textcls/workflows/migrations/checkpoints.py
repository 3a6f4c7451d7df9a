"""Checkpoints of formats 1 and 2, and what a run was known by in those days."""

import hashlib
import re
from typing import Any

import numpy as np

from keras_textcls.classifier import TextClassifier
from keras_textcls.models.architectures import OWN
from keras_textcls.models.decision import BY_CLASS
from keras_textcls.text.tokenizing import FIRST_UNICODE
from keras_textcls.training.identity import LAYERS, Identity, digest, layers_of
from keras_textcls.training.plan import Plan
from keras_textcls.training.state import State
from keras_textcls.workflows.migrations.editions import LATER, RECIPE

EDITION, FIRST_ROUND, LAST_ROUND = "edition", "first_round", "last_round"
VECTORS = "word vectors' data"


def migrated(state: dict[str, Any], arrays: dict[str, np.ndarray]) -> State:
    """An older checkpoint's rounds and calibration."""
    if state["format_version"] == 1:
        name = LAST_ROUND if state["stage"] else FIRST_ROUND
        epochs = {FIRST_ROUND: len(state["history"]["loss"]), name: state["epoch"]}
        state = state | {"epochs": epochs, "stopped": [name] if state["stopped"] else []}
    results: dict[str, Any] = {EDITION: state.get(EDITION, 1)}
    now = {name[4:]: value for name, value in arrays.items() if name.startswith("now_")}
    for name, count in state["epochs"].items():
        done = name == FIRST_ROUND and LAST_ROUND in state["epochs"]
        snapshot = {"values": {} if done else now, "facts": {}}
        results[name] = {"snapshot": snapshot, "epochs": count, "done": done}
        results[name] |= {"stopped": name in state["stopped"], "history": state["history"]}
    if LAST_ROUND in results:
        facts = {"validation": state["validation"]}
        results["calibrated"] = [state["decision"], facts, state.get("warnings", [])]
    elif best := [arrays[f"best_{n}"] for n in range(len(arrays) - len(now))]:
        results[FIRST_ROUND]["stopping"] = state["stopping"] | {"best_weights": best}
    return State.from_stored(results)


def old_identity(model: TextClassifier, plan: Plan, edition: int) -> Identity:
    """From the untrained, untaught model. A sweep's folder is named by its hash, order and all."""
    frozen, coverage = hashlib.sha256(), model.facts.vector_coverage
    if coverage or model.architecture.has_backbone:
        frozen.update(ascii([model.encoder.vocabulary, coverage]).encode())
        for weight in model.network.non_trainable_weights:
            frozen.update(weight.numpy().tobytes())
    settings = {name: getattr(model.recipe, name) for name in (*RECIPE, *LATER)}
    if edition == 1 and settings["tokenizer"] == FIRST_UNICODE:
        settings["tokenizer"] = "unicode"
    later = sum(getattr(model.decision, name).numpy().size for name in BY_CLASS)
    identity = {
        "training data": plan.everything.fingerprint(),
        "architecture": stable_name(model.network.name),
        "seed": model.facts.seed,
        **{name: x for name, x in settings.items() if name in RECIPE or x is not None},
        "validation data": plan.validation and plan.validation.fingerprint(),
        VECTORS: frozen.hexdigest(),
        "number of parameters": model.count_params() - later,
    }
    if model.architecture.name == OWN:
        identity[LAYERS] = digest(layers_of(model.network))
    return identity | ({EDITION: edition} if edition > 1 else {})


def stable_name(name: str) -> str:
    """Keras numbers the models that have no name in the order that a process builds them."""
    return re.sub(r"^(functional|sequential)_\d+$", r"\1", name)
