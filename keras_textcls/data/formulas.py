"""Keep a spreadsheet from running a text as a formula, in a way that can be undone."""

import re

# An apostrophe that is already there gets one more, so that exactly one can be taken away again.
_START = r"""'*(?:[\t\r]|\s*[=+\-@＝＋－＠])"""
# Where a comma is the decimal mark, a spreadsheet starts a new cell after a semicolon.
_INNER = r"""'*[ "]*(?:=|[+\-@][\w.+\-]+[(|!])"""
_NEEDS_GUARD = re.compile(rf"^(?={_START})|(?<=;)(?={_INNER})")
_GUARD = re.compile(rf"^'(?={_START})|(?<=;)'(?={_INNER})")
_NUMBER = re.compile(r"[+-]?(\d+([.,]\d*)?|\.\d+)([eE][+-]?\d+)?")


def guarded(text: str) -> str:
    """The text with an apostrophe before any formula. Numbers stay numbers."""
    if (text[:1].isalnum() and ";" not in text and "\r" not in text) or _NUMBER.fullmatch(text):
        return text
    # Python's writer does not quote a bare carriage return, which would start a new row.
    return re.sub("\r\n?", "\n", _NEEDS_GUARD.sub("'", text))


def unguarded(text: str) -> str:
    return _GUARD.sub("", text)
