"""Finds the class in a chat model's reply. In doubt it finds none, since a wrong label is worse."""

import json
import re
import unicodedata
from typing import Any

Answer = str | list[str] | None

FIELDS = ("class", "classes", "label", "labels", "category", "categories", "answer")
DECORATION = " \t\r\n\"'`*_.!“”‘’«»「」。"
NEGATION = re.compile(
    r"n['’]t\b|\b(no|not|non|none|nothing|never|neither|nor|cannot|unable|unrelated|unlikely"
    r"|unsure|unclear|wrong|incorrect|without|except|instead of|(rather|other) than|anything but)\b"
)
SENTENCE_END = re.compile(r"[.!]\s|\n")
CLAUSE_END = re.compile(r"[.!,;:(\n]|\s[-–—]\s|\b(because|since|as)\b")
LONGEST_PROSE = 1000
"""In more characters than these, a name is more likely a passing mention than an answer."""
NAME = "\0"
"""Stands for a class name in prose, so that the words of a name are not read as negation."""


class ReplyReader:
    """Reads a name that stands alone, in JSON, or as the only one in prose.

    Example:
        >>> reader = ReplyReader(["card", "card_arrival"])
        >>> reader.read("This one is about **Card arrival**.")
        'card_arrival'
        >>> reader.read("This one is not about a card.") is None
        True
    """

    def __init__(self, names: list[str], multi_label: bool = False) -> None:
        self.names, self.multi_label = names, multi_label
        self._spellings: dict[str, list[str]] = {}
        for name in names:
            self._spellings.setdefault(_fold(name).rstrip("?") or name, []).append(name)
        longest_first = sorted(self._spellings, key=len, reverse=True)
        choices = "|".join(map(_pattern, longest_first))
        self._mention = re.compile(rf"(?<![\w-])(?<!\d\.)(?:{choices})(?![\w+#]|\.\d)")

    def read(self, reply: str, text: str = "") -> Answer:
        """The class, or with `multi_label` the classes, that `reply` gives to `text`."""
        found = self._names_in(reply.rpartition("</think>")[2].partition("<think>")[0], text)
        if found is None or None in found:
            return None
        names = [name for name in self.names if name in found]
        if self.multi_label:
            return names
        return names[0] if len(names) == 1 else None

    def _names_in(self, reply: str, text: str) -> list[str | None] | None:
        if name := self._name(reply):
            return [name]
        if _fold(reply) == "none":
            return []
        # A model that repeats the text has not chosen a class that the text happens to name.
        reply = re.sub(r"<text>.*?(</text>|$)", " ", reply, flags=re.DOTALL)
        if len(text.split()) > 2 and not any(_fold(text) in name for name in self._spellings):
            reply = re.sub(re.escape(text.strip()), " ", reply, flags=re.IGNORECASE)
        if (values := _json_values(reply)) is not None:
            return [self._name(x if isinstance(x, str) else json.dumps(x)) for x in values]
        return self._names_in_prose(reply) if len(reply) <= LONGEST_PROSE else None

    def _name(self, spelling: str) -> str | None:
        for exact in (spelling, spelling.strip(), spelling.strip(DECORATION)):
            if exact in self.names:
                return exact
        return self._folded_name(_fold(spelling))

    def _folded_name(self, spelling: str) -> str | None:
        names = self._spellings.get(spelling, [])
        return names[0] if len(names) == 1 else None

    def _names_in_prose(self, reply: str) -> list[str | None] | None:
        prose = _fold(reply.replace(NAME, " "))
        names: list[str | None] = []
        for mention in self._mention.finditer(prose):
            before = self._mention.sub(_mask, prose[: mention.start()])
            after = self._mention.sub(_mask, prose[mention.end() :])
            sentence, clause = SENTENCE_END.split(before)[-1], CLAUSE_END.split(after)[0]
            if NEGATION.search(f"{sentence} {clause}"):
                return None
            name = self._folded_name(mention[0])
            if "?" in clause and "?" not in (name or ""):
                return None
            names.append(name)
        return names or None


def _fold(words: str) -> str:
    """Lower case, with spaces between words in place of underscores and hyphens."""
    words = unicodedata.normalize("NFKC", words).casefold()
    return re.sub(r"(?:[^\S\n]|_|(?<=\w)-(?=\w))+", " ", words).strip(DECORATION)


def _pattern(spelling: str) -> str:
    """A name such as "a", "no" or "other" is a common word too, unless it ends a phrase."""
    common = len(spelling) <= 2 or spelling in ("yes", "none", "other")
    return re.escape(spelling) + (r"(?! \w|['’]\w)" if common else "")


def _mask(mention: re.Match[str]) -> str:
    """Hides a name, unless it is a negation and nothing else."""
    return mention[0] if NEGATION.fullmatch(mention[0]) else NAME


def _json_values(reply: str) -> list[Any] | None:
    """The answers in the JSON that a reply holds, or None if it holds none."""
    span = re.search(r"\{.*\}|\[.*\]", reply, re.DOTALL)
    if not span or NEGATION.search(SENTENCE_END.split(reply[: span.start()].lower())[-1]):
        return None
    try:
        found = json.loads(span[0])
    except (ValueError, RecursionError):
        return None
    if isinstance(found, dict):
        values = [x for key, x in found.items() if key.lower() in FIELDS or len(found) == 1]
        found = values[0] if len(values) == 1 else values or None
    return found if isinstance(found, list) else [found]
