"""Notice a file that is plainly not one text a line, whichever program wrote it.

In such a file many lines are not texts, but parts of a layout: time stamps, the names of fields,
code, cells, or the ends of wrapped sentences. Texts that people type hardly ever look like that.
"""

import re
from collections import Counter
from collections.abc import Iterable
from itertools import islice, pairwise

from keras_textcls.data.messages import quoted

# A date at the start, or a time after at most a few names. "Wake me at 7:30" is neither.
_STAMP = re.compile(
    r"\W{0,2}\d{1,4}[-/.] ?\d{1,2}[-/.] ?\d{2,4}(?!\d)"
    r"|(?:[^\sa-z]\S*\s+){0,5}(?:(?:Today|Yesterday) at )?\W?\d\d?:\d\d(?!\d|(?i: ?[ap]m)? [a-z]+ )"
)
_CODE = re.compile(
    r"""[\[\]{}(),; ]+$|[-=*_#~]{3,}$|</?[\w:]+[^<>]*>$|["'][\w -]+["']\s*:\s*[\d"'\[{]"""
    r"""|(?:[\w.$ ]+[=(]\s*)?(?:\[\s*)?\{\s*["']?\w+["']?\s*:|[\w.$ ]+=\s*[\[{]"""
)
_FIELD = re.compile(r"([A-Z][\w .-]{0,25}?)(?::|  - )")


def layout_of(lines: Iterable[str]) -> str:
    """Say what shows that these lines are not one text each, or return "" if nothing does."""
    sample = [line[:300].strip() for line in islice(lines, 1000)]
    filled = list(filter(None, sample))
    signs = {  # For each sign, the lines that show it, and the share of the lines that is too many.
        "start with a date or a time, as in a chat or a log": (filter(_STAMP.match, filled), 0.2),
        "are code or markup": (filter(_CODE.match, filled), 0.15),
        "start with the name of a field or a speaker": (_fields(filled), 0.45),
        "have tabs, as the rows of a table do": ((x for x in filled if "\t" in x), 0.9),
        "go on from the line before, as in paragraphs": (_wrapped(sample), 0.25),
    }
    for sign, (lines_with_it, share) in signs.items():
        found = list(lines_with_it)
        if found and len(found) >= max(share * len(filled), min(3, len(filled))):
            return f"many of its lines {sign}, such as {quoted(found[0])}"
    return ""


def _fields(lines: list[str]) -> list[str]:
    """The lines whose opening name recurs and takes turns with others, unlike a common "Re:"."""
    named = [(match[1], line) for line in lines if (match := _FIELD.match(line))]
    counts = Counter(name for name, _ in named)
    return [
        line for (name, line), (then, _) in pairwise(named) if name != then and counts[name] > 1
    ]


def _wrapped(lines: list[str]) -> list[str]:
    """The lines that start in lower case, if there are paragraphs and hardly any of those does."""
    pairs = [(before, line) for before, line in pairwise(["", *lines]) if line]
    openings = [line[0].islower() for before, line in pairs if not before]
    if len(openings) < max(3, len(pairs) / 20) or sum(openings) > len(openings) / 20:
        return []
    return [line for before, line in pairs if line[0].islower() and before[-1:] not in ".!?"]
