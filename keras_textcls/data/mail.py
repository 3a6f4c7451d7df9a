"""Mail, as one message a file or as a mailbox. A message's text is its subject and its body."""

import re
from collections.abc import Iterator
from contextlib import suppress
from html.parser import HTMLParser
from pathlib import Path
from typing import Any

from keras_textcls.data.streams import STRAY_BYTES, content_name, first_characters, read_lines

_SEPARATOR = re.compile(r"From \S.* \d\d?:\d\d\b.* \d{4}\b")
"""The line that starts each message of a mailbox, with a sender and a date."""
_HEADERS = re.compile(r"(?:[\w-]+:.*\n(?:[ \t].*\n)*)+")
_BLOCKS = {"br", "p", "div", "li", "tr", "td", "th", "blockquote", *(f"h{n}" for n in range(1, 7))}
_SUPERSETS = {"iso-8859-1": "cp1252", "gb2312": "gb18030"}
"""Mail programs name the first of each pair, and write the second."""
_UNSEEN = {"style", "script", "title"}


def is_mail(path: Path, encoding: str | None = None) -> bool:
    """Whether the file is a message or a mailbox, by its suffix or by how it starts."""
    if content_name(path).suffix.lower() in (".eml", ".mbox"):
        return True
    start = first_characters(path, encoding)
    if _SEPARATOR.match(start):
        return bool(_HEADERS.match(start.partition("\n")[2]))
    headers = found[0].lower() if (found := _HEADERS.match(start)) else ""
    names = set(re.findall(r"(?m)^([\w-]+):", headers))
    if names & {"received", "mime-version", "message-id"}:
        return True
    # Messages that were pasted together cannot be told from a thread that one of them quotes.
    pasted = len(re.findall(r"\n\nFrom: .*\n[\w-]+:", start)) > 1
    return {"from", "subject"} <= names and start.startswith("\n", len(headers)) and not pasted


def read_mail(path: Path, encoding: str | None) -> Iterator[str]:
    """Yield the text of each message. `encoding` is for the bodies that do not name their own."""
    lines: list[str] = []
    is_mailbox = False
    for line in read_lines(path, errors="surrogateescape"):
        if (is_mailbox or not lines) and _SEPARATOR.match(line):
            if lines:
                yield _text("".join(lines), encoding)
            lines, is_mailbox = [], True
        elif lines or line.strip():
            lines.append(line[1:] if is_mailbox and re.match(">+From ", line) else line)
    if lines:
        yield _text("".join(lines), encoding)


def _text(raw: str, encoding: str | None) -> str:
    import email.policy  # Slow to import.

    # The default, older policy is faster, and does not raise on a damaged header.
    message = email.message_from_bytes(raw.encode(errors="surrogateescape"))
    subject = next((x for name, x in message.raw_items() if name.lower() == "subject"), "")
    subject = _decoded(subject.encode(errors="surrogateescape"), encoding)
    subject = " ".join(email.policy.default.header_fetch_parse("subject", subject).split())
    for kind in ("plain", "html"):  # Some senders leave the plain body empty.
        for part in _bodies(message, f"text/{kind}"):
            body = _decoded(part.get_payload(decode=True), part.get_content_charset() or encoding)
            if body := (html_text(body) if kind == "html" else body).strip():
                return f"{subject}\n{body}".strip().replace("\r\n", "\n")
    return subject


def _bodies(part: Any, content_type: str) -> Iterator[Any]:
    """Yield the parts of that type that are not attachments, nor inside one."""
    if part.get_content_disposition() == "attachment":
        return
    if part.is_multipart():
        for inner in part.get_payload():
            yield from _bodies(inner, content_type)
    elif part.get_content_type() == content_type:
        yield part


def _decoded(content: bytes, encoding: str | None) -> str:
    """Senders often name a character set that does not exist, or that the bytes are not in."""
    with suppress(LookupError, ValueError):
        return content.decode(_SUPERSETS.get(encoding or "", encoding) or "utf-8")
    return content.decode("utf-8", STRAY_BYTES)


def html_text(html: str) -> str:
    """Return what a reader sees of a page, with a line for each paragraph."""
    parser = _Visible()
    # Python's parser raises on some of the marked sections that Outlook writes.
    parser.feed(re.sub(r"<!\[[^>]*>?", "", html))
    parser.close()
    lines = (" ".join(line.split()) for line in "".join(parser.pieces).split("\n"))
    return "\n".join(filter(None, lines))


class _Visible(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.pieces: list[str] = []
        self._unseen = False

    def handle_starttag(self, tag: str, attrs: Any) -> None:
        self.handle_endtag(tag)
        self._unseen = tag in _UNSEEN

    def handle_endtag(self, tag: str) -> None:
        self._unseen = False
        if tag in _BLOCKS:
            self.pieces.append("\n")

    def handle_data(self, data: str) -> None:
        if not self._unseen:
            self.pieces.append(data.replace("\n", " "))
