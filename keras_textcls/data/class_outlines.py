"""A list of classes in plain text or Markdown, with bullets, numbers and headings."""

import re
from itertools import pairwise
from typing import NamedTuple

from keras_textcls.data.messages import quoted

_HEADING = re.compile(r"(#+)\s+")
_BULLET = re.compile(r"(?:[-*+•‣◦·–]|\(?\d{1,3}[.)]|\d{1,3} -|[a-z]\))\s+(?:\[[ xX]\]\s+)?|•")
_DECORATION = re.compile(r"[-=*_]{3,}|<!--.*-->|#+")
_WRAPPED = re.compile(r"""(\*\*|__|[*`"'])(.+?):?\1""")
_TITLE = re.compile(
    r"(?i)(\w+ ){0,2}(classes|categories|labels|topics|intents)|class|category|label"
)


class _Item(NamedTuple):
    """A line without its mark, which is "#" for a heading and "-" for a bullet or a number."""

    number: int
    depth: int
    mark: str
    text: str
    below: list["_Item"]


def outline_pairs(lines: list[str], name: str) -> list[tuple[str, str]]:
    """Return the name and the description of each class in the lines of the file `name`."""
    items = _classes(_nested(_without_comments(_items(lines))))
    if len(items) == 1 and not items[0].below:
        names = re.split(";" if ";" in items[0].text else ",", items[0].text.strip("[]"))
        return [(_bare(each), "") for each in names if each.strip()]
    if odd := next((item for item in items if item.mark != items[0].mark), None):
        raise ValueError(
            f"{name}, line {odd.number}, has {quoted(odd.text)}, which may or may not be a class; "
            "start the lines of all classes alike, and indent the rest of a description."
        )
    if group := next(filter(_is_group, items), None):
        raise ValueError(
            f"{name}, line {group.number}, has a list below {quoted(group.text)}, so either could "
            'be the classes; keep one level, with a line such as "name: description" for each.'
        )
    pairs = [_split(item.text) for item in items]
    if len(dict(pairs)) < len(pairs) and not all(": " in item.text for item in items):
        pairs = [(item.text, "") for item in items]  # As in "Cards - lost" and "Cards - new".
    return [
        (_bare(label), " ".join([description, *_texts(item.below)]).strip())
        for (label, description), item in zip(pairs, items, strict=True)
    ]


def _items(lines: list[str]) -> list[_Item]:
    items = []
    for number, (line, following) in enumerate(pairwise([*lines, ""]), 1):
        text = line.strip()
        indent = line.expandtabs(4).index(text[:1])
        if not text or _DECORATION.fullmatch(text):
            continue
        if heading := _HEADING.match(text):
            items.append(_Item(number, len(heading[1]) - 100, "#", text[heading.end() :], []))
        elif re.fullmatch("===+|---+", following.strip()) and not items:
            items.append(_Item(number, -100, "#", text, []))
        elif bullet := _BULLET.match(text):
            items.append(_Item(number, indent // 2 * 2 + 1, "-", text[bullet.end() :], []))
        else:
            items.append(_Item(number, indent // 2 * 2, "", text, []))
    return items


def _without_comments(items: list[_Item]) -> list[_Item]:
    """Lines with a # are comments or titles, unless several of them divide the whole list."""
    others = [item for item in items if item.mark != "#"]
    heads = [a for a, b in pairwise(items) if a.mark == "#" != b.mark]
    depths = [item.depth for item in heads]
    described = sum(bool(re.match(r"(?i)(?!description)[^:]{1,30}: ", x.text)) for x in others)
    divide = len(set(depths)) < len(depths) and items[0].mark == "#" and 2 * described < len(others)
    if divide or not others:
        return items
    return others


def _nested(items: list[_Item]) -> list[_Item]:
    """Put each line below the nearest earlier one that is less deep."""
    path = [_Item(0, -1000, "", "", [])]
    for item in items:
        while path[-1].depth >= item.depth:
            path.pop()
        path[-1].below.append(item)
        path.append(item)
    return path[0].below


def _classes(items: list[_Item]) -> list[_Item]:
    """Leave out the title and the remarks around the list."""
    if len(items) == 1 and items[0].below:
        return _classes(items[0].below)
    marked = [x for x in items if x.mark or any(y.mark for y in x.below)]
    if marked and all(map(_is_remark, (x for x in items if x not in marked))) and marked != items:
        return _classes(marked)
    if len(items) < 3 or (first := items[0]).mark or first.below:
        return items
    described = [bool(_split(item.text)[1] or item.below) for item in items]
    set_apart = items[1].number > first.number + 1 and items[2].number == items[1].number + 1
    announces = first.text.endswith(":") or _TITLE.fullmatch(_bare(first.text))
    if announces or (set_apart and not described[0] and (_is_remark(first) or any(described))):
        return items[1:]
    return items


def _is_remark(item: _Item) -> bool:
    return not _split(item.text)[1] and (len(item.text.split()) > 3 or item.text.endswith("."))


def _is_group(item: _Item) -> bool:
    """Whether the lines below it could be classes too, and not just its description."""
    short = [len(_split(line.text)[0].split()) <= 2 for line in item.below]
    return len(short) > 1 and (all(short) or all(line.mark for line in item.below))


def _split(text: str) -> tuple[str, str]:
    if (wrapped := _WRAPPED.match(text)) and not text[wrapped.end() :][:1].isalnum():
        return wrapped[2], text[wrapped.end() :].lstrip(" \t:-–—=,")
    name, *description = re.split(
        r":\s|:$|：|\s[-–—=]\s|\t" if ": " not in text else ": ", text, maxsplit=1
    )
    return name.strip(), "".join(description).strip()


def _bare(name: str) -> str:
    wrapped = _WRAPPED.fullmatch(name := name.strip().rstrip(",;"))
    return wrapped[2] if wrapped else name


def _texts(items: list[_Item]) -> list[str]:
    own = (re.sub(r"(?i)^description:\s*", "", item.text) for item in items)
    return [x for text, item in zip(own, items, strict=True) for x in (text, *_texts(item.below))]
