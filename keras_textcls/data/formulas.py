"""Keep users' text from acting: as a formula in a spreadsheet, or as a code in a terminal."""

import re

# An apostrophe that is already there gets one more, so that exactly one can be taken away again.
_START = r"""'*(?:[\t\r]|\s*[=+\-@＝＋－＠])"""
# Where a comma is the decimal mark, a spreadsheet starts a new cell after a semicolon.
_INNER = r"""'*[ "]*(?:=|[+\-@][\w.+\-]+[(|!])"""
_NEEDS_GUARD = re.compile(rf"^(?={_START})|(?<=;)(?={_INNER})")
_GUARD = re.compile(rf"^'(?={_START})|(?<=;)'(?={_INNER})")
_NUMBER = re.compile(r"[+-]?(\d+([.,]\d*)?|\.\d+)([eE][+-]?\d+)?")
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")
_DIRECTION = re.compile("[\u202a-\u202e\u2066-\u2069]")


def guarded(text: str) -> str:
    """The text with an apostrophe before any formula, which `unguarded` takes off again."""
    if (text[:1].isalnum() and ";" not in text) or _NUMBER.fullmatch(text):
        return text
    return _NEEDS_GUARD.sub("'", text)


def unguarded(text: str) -> str:
    return _GUARD.sub("", text)


def without_controls(value: object) -> str:
    """The value to show on a screen. Of the control characters, only tabs and line breaks stay."""
    return _CONTROL.sub("\ufffd", _DIRECTION.sub("", str(value).replace("\r\n", "\n")))
