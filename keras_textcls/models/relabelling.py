"""Renaming and merging a model's classes, with no training."""

import copy
import statistics
import warnings
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np

from keras_textcls.data import check_classes
from keras_textcls.data.messages import listed, quoted
from keras_textcls.models.copying import Model, plain_copy
from keras_textcls.models.facts import Facts
from keras_textcls.models.text_model import TextModel
from keras_textcls.text.corpus import is_among


class Relabelling(NamedTuple):
    """The new class `names`, and for each old class its place among them."""

    names: list[Any]
    places: list[int]

    @classmethod
    def of(cls, old_names: list[Any], mapping: Mapping[Any, Any]) -> "Relabelling":
        """All the changes apply at once, so two classes can swap. Names match by spelling too."""
        if not hasattr(mapping, "items"):
            raise ValueError(
                f'The mapping is {mapping!r:.60}; give a dict such as {{"tech": "technical"}}.'
            )
        spelled = {str(name): name for name in old_names}
        changes = {}
        for old, new in mapping.items():
            new = new.item() if isinstance(new, np.generic) else new
            if str(old) not in spelled:
                raise ValueError(
                    f"The model has no class {quoted(old)}. Its classes are {listed(old_names)}."
                )
            if not isinstance(new, str | int | float) or not str(new).strip() or new != new:
                raise ValueError(
                    f"The new name of {quoted(old)} is {new!r:.40}; give a string or a number. To "
                    "drop a class, train again with it as off_topic."
                )
            changes[str(old)] = spelled.get(str(new), new)
        renamed = [changes.get(str(name), name) for name in old_names]
        names = list(dict.fromkeys(renamed))
        if len(names) == 1:
            raise ValueError("That merges all the classes into one, and a classifier needs two.")
        check_classes(Counter(2 * names), 2 * len(names))  # for names that differ only in case
        return cls(names, list(map(names.index, renamed)))

    @property
    def merges(self) -> bool:
        return len(self.names) < len(self.places)

    def summed(self, values: np.ndarray) -> np.ndarray:
        """Along the last axis, from a value for each old class to a total for each new one."""
        totals = np.zeros((*values.shape[:-1], len(self.names)), np.result_type(values, np.int8))
        np.add.at(totals.T, self.places, values.T)
        return totals


def relabel(model: Model, mapping: Mapping[Any, Any]) -> Model:
    """A plain copy of the model with the new classes."""
    change = Relabelling.of(model.class_names, mapping)
    if taken := [x for x in change.names if is_among(x, model.facts.off_topic_labels)]:
        raise ValueError(
            f"{quoted(taken[0])} is the model's label for off-topic texts, and cannot be a class "
            "too. To make a class off-topic, train again with it in off_topic."
        )
    if change.merges and (model.decision.bars().any() or model.facts.class_promises):
        warnings.warn(
            "The model keeps its threshold, but merged classes add up their probabilities, so it "
            "may answer more texts, with another precision. Calibrate it again on labelled rows.",
            stacklevel=5,
        )
    source, merged = plain_copy(model), None
    columns = model.decision.merged or range(model.num_classes)
    if len(columns) > len(change.names):
        merged = [change.places[index] for index in columns]
    kept = ("encoder", "network", "recipe", "multi_label", "linear", "ending", "seen")
    parts = {name: getattr(source, name) for name in kept}
    metadata = _metadata(model, change)
    new = type(model)(class_names=change.names, metadata=metadata, merged=merged, **parts)
    _carry_decision(model, new, change)
    return new


def _carry_decision(old: TextModel, new: TextModel, change: Relabelling) -> None:
    """A merged class gets the mean of its parts' thresholds and favour, and no promise."""
    sizes = np.bincount(change.places)
    for weight, before in zip(new.decision.weights, old.decision.weights, strict=True):
        if weight.name in ("class_thresholds", "favour"):
            weight.assign(change.summed(before.numpy()) / sizes)
        elif weight.name in ("flag_from", "floors"):
            weight.assign(np.where(sizes == 1, change.summed(before.numpy()), weight.numpy()))
        else:
            weight.assign(before.numpy())


def _metadata(model: TextModel, change: Relabelling) -> dict[str, Any]:
    """With what is kept by class under the new names. A merge drops the scores and the promise."""
    facts = Facts(copy.deepcopy(model.metadata))
    pairs = zip(model.class_names, change.places, strict=True)
    new_names = {str(old): change.names[place] for old, place in pairs}
    former = {old: new_names[str(name)] for old, name in facts.former_names.items()} | new_names
    facts.forget("former_names")
    if replaced := {old: new for old, new in former.items() if not is_among(old, change.names)}:
        facts.former_names = replaced

    def renamed(by_class: Mapping[str, Any], join: Callable[[list[Any]], Any]) -> dict[str, Any]:
        parts = defaultdict(list)
        for name, value in by_class.items():
            parts[str(new_names.get(name, name))].append(value)
        return {name: join(values) for name, values in parts.items()}

    if facts.descriptions:
        facts.descriptions = renamed(facts.descriptions, "; ".join)
    if facts.shares:
        facts.shares = renamed(facts.shares, sum)
    if facts.arguments and isinstance(weights := facts.arguments["class_weight"], dict):
        facts.arguments["class_weight"] = renamed(weights, statistics.fmean)
    if facts.learned_rows:
        facts.learned_rows = change.summed(np.array(facts.learned_rows)).tolist()
    for each in facts.class_promises:
        each["label"] = new_names[str(each["label"])]
    if facts.class_promises:
        alone = [name for name, count in Counter(new_names.values()).items() if count == 1]
        facts.class_promises = [each for each in facts.class_promises if each["label"] in alone]
    if change.merges:
        facts.forget("promise", "validation", "agreement")
    return vars(facts)
