"""Reads the class in a chat model's reply, if the reply is a class and nothing else.

Prose is never read: a refusal or a denial mentions classes too, in any language.
"""

import json
import re
import unicodedata
from typing import Any

Answer = str | list[str] | None

FIELDS = ("class", "classes", "label", "labels", "category", "categories", "answer")
DECORATION = " \t\r\n\"'`*_.!“”‘’«»「」。"
FIELD = re.compile(rf"^\W*({'|'.join(FIELDS)})\W*?:", re.IGNORECASE)
FENCE = re.compile(r"^```\w*\n|\n?```$")


def read_reply(reply: str, names: list[str], multi_label: bool = False) -> Answer:
    """The class, or with `multi_label` the classes, that stand alone or in JSON.

    Example:
        >>> read_reply("**Card arrival**", ["card", "card_arrival"])
        'card_arrival'
        >>> read_reply("This one is not about a card.", ["card", "card_arrival"]) is None
        True
    """
    reply = FENCE.sub("", reply.rpartition("</think>")[2].strip())
    if name := _name(reply, names) or _name(FIELD.sub("", reply), names):
        return [name] if multi_label else name
    found = {_name(x if isinstance(x, str) else json.dumps(x), names) for x in _items(reply)}
    if None in found:
        return None
    if multi_label:
        return [name for name in names if name in found]
    return found.pop() if len(found) == 1 else None


def _items(reply: str) -> list[Any]:
    """The values in a JSON reply, or else the parts of a list that has commas or bullets."""
    try:
        found = json.loads(reply if '"' in reply else reply.replace("'", '"'))
    except (ValueError, RecursionError):
        reply = FIELD.sub("", reply).strip()
        parts = re.split(r"[,\n]", re.sub(r"(?m)^[-*•] ", "", reply))
        return [] if _fold(reply) == "none" else parts
    if isinstance(found, dict):
        values = [value for key, value in found.items() if key.lower() in FIELDS]
        found = values[0] if len(values) == 1 else values or None
    return found if isinstance(found, list) else [found]


def _name(spelling: str, names: list[str]) -> str | None:
    for exact in (spelling, spelling.strip(), spelling.strip(DECORATION)):
        if exact in names:
            return exact
    folded = _fold(spelling)
    alike = [name for name in names if folded and _fold(name) in (folded, f"{folded}?")]
    return alike[0] if len(alike) == 1 else None


def _fold(words: str) -> str:
    """Lower case, with spaces between words in place of underscores and hyphens."""
    words = unicodedata.normalize("NFKC", words).casefold()
    return re.sub(r"(?:[^\S\n]|_|(?<=\w)-(?=\w))+", " ", words).strip(DECORATION)
