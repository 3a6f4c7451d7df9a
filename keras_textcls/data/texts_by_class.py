"""JSON objects in which each list of texts stands under the name of its class."""

from typing import Any

from keras_textcls.data.columns import simplified
from keras_textcls.data.header import known_roles
from keras_textcls.data.nested_texts import are_texts
from keras_textcls.data.options import ReadOptions
from keras_textcls.data.parts import find_parts


def as_records(document: Any, options: ReadOptions) -> Any:
    """The document with such an object, or one for each of its parts, as a list of records."""
    if not isinstance(document, dict):
        return document
    if lists := _lists_by_class(document, options):
        return [{"text": text, "label": name} for name, texts in lists.items() for text in texts]
    inner = {key: as_records(value, options) for key, value in document.items()}
    changed = [key for key in document if inner[key] is not document[key]]
    # Many objects that each hold lists are records under their own names.
    return inner if len(changed) == 1 or (changed and _are_parts(changed)) else document


def _lists_by_class(document: dict[str, Any], options: ReadOptions) -> dict[str, list[Any]]:
    """The object's lists, unless they are the parts of a data set or the columns of a table."""
    if len(document) < 2 or not all(isinstance(value, list) for value in document.values()):
        return {}
    lists = {name: list(map(_unwrapped, items)) for name, items in document.items()}
    names, roles = list(lists), known_roles(list(lists), options)
    asked = {simplified(name) for name in ("text", *options.text_columns)}
    if (
        _are_parts(names)
        or asked.intersection(map(simplified, names))
        or not are_texts([text for texts in lists.values() for text in texts])
    ):
        return {}
    if len(set(map(len, lists.values()))) > 1:
        return lists
    if options.role == "unlabelled":
        return {} if roles or not all(map(are_texts, lists.values())) else lists
    has_labels = roles == 2 or any(len(set(x)) <= 0.8 * len(x) for x in lists.values())
    return {} if has_labels else lists


def _unwrapped(item: Any) -> Any:
    """A record that holds nothing but its text is that text."""
    return next(iter(item.values())) if isinstance(item, dict) and len(item) == 1 else item


def _are_parts(names: list[str]) -> bool:
    return bool(find_parts({name: name for name in names}, whole=lambda name: True).get("train"))
