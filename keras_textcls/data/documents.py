"""Files that each hold one text, or one or more mails."""

from collections.abc import Iterator
from pathlib import Path

from keras_textcls.data import limits
from keras_textcls.data.mail import html_text, is_mail, read_mail
from keras_textcls.data.options import ReadOptions
from keras_textcls.data.streams import NOT_UTF_8, first_characters, read_lines, stray_byte_line
from keras_textcls.data.table import Row, Table


def documents_table(folder: Path, files: list[Path], options: ReadOptions, by_class: bool) -> Table:
    """Return a row for each text. With `by_class`, its label is the subfolder that it lies in."""
    encoding, as_written = options.encoding, options.format == "lines"

    def texts(file: Path, place: str) -> Iterator[str]:
        start = first_characters(file, encoding)
        if not as_written and (options.format == "mail" or is_mail(file, encoding)):
            yield from read_mail(file, encoding)
        elif start.startswith(("%PDF-", r"{\rtf")) or "\0" in start[:20] or start.count("\0") > 20:
            table.tallies["left out {} whose file is not plain text"].add(place)
        else:
            text, cut = _document(file, encoding)
            if cut:
                table.tallies["dropped half a character from the end of {}"].add(place)
            elif not encoding and not text.isascii() and stray_byte_line(file):
                table.tallies[f"the text of {{}} has {NOT_UTF_8}"].add(place)
            is_page = file.suffix.lower() in (".html", ".htm") and not as_written
            yield html_text(text) if is_page else text

    def rows() -> Iterator[Row]:
        for file in files:
            place = file.relative_to(folder) if file.is_relative_to(folder) else file
            for text in texts(file, str(place)):
                yield str(place), [text, *place.parts[:by_class], str(place)]

    columns = ["text", "label", "file"] if by_class else ["text", "file"]
    format = "a folder a class" if by_class else "documents"
    name = str(files[0] if len(files) == 1 and not by_class else folder)
    table = Table(name, format, columns, rows, encoding, unit="file", text_columns=("text",))
    return table


def _document(path: Path, encoding: str | None) -> tuple[str, bool]:
    """Return the text, and whether it was cut off within its last character."""
    lines, size = [], 0
    for line in read_lines(path, encoding, errors="replace"):
        lines.append(line)
        size += len(line)
        if size > limits.RECORD_CHARACTERS:
            raise ValueError(
                f"{path} is longer than the limit of {limits.RECORD_CHARACTERS:,} characters for "
                "one text; shorten or remove it."
            )
    text = "".join(lines)
    if "\ufffd" not in text:
        return text, False
    whole = text.rstrip().rstrip("\ufffd")
    if "\ufffd" in whole or (whole.isascii() and not encoding):  # As in Windows-1252's "café".
        return "".join(read_lines(path, encoding)), False
    return whole, True
