"""Decide what files that are given together are: shards, classes, or one text each."""

from dataclasses import replace
from pathlib import Path

from keras_textcls.data.columns import are_dates
from keras_textcls.data.delimited import first_lines
from keras_textcls.data.documents import documents_table
from keras_textcls.data.formats import SUFFIXES, find_format, read_table
from keras_textcls.data.line_check import layout_of
from keras_textcls.data.mail import is_mail
from keras_textcls.data.messages import INBOX_HINT, listed, quoted
from keras_textcls.data.options import PLAIN_FORMATS, ReadOptions
from keras_textcls.data.remedies import no_columns_remedy
from keras_textcls.data.streams import content_name, first_characters, is_hidden, read_lines
from keras_textcls.data.table import Table, cell_text, first_rows
from keras_textcls.data.worksheets import open_worksheet

_LINES_OF_A_LIST = 30
"""A file with this many lines in a row, and no empty one, is more likely a list than a letter."""


def file_tables(files: list[Path], options: ReadOptions, labelled: bool) -> list[Table]:
    """Return the tables of these files, in order."""
    sheets = {file: open_worksheet(file, options) for file in files}
    others = _users_tables([file for file in files if not sheets[file]], options, labelled)
    tables = [sheets[file] or (others and others.pop(0)) for file in files]
    return [table for table in tables if table]  # Documents share one table.


def folder_tables(
    folder: Path, entries: list[Path], options: ReadOptions, labelled: bool
) -> tuple[list[Table], list[Path]]:
    """Return the tables of these entries of a folder, and the entries that were read."""
    folders = [entry for entry in entries if entry.is_dir()]
    beside = [entry for entry in entries if entry not in folders]
    inside = [file for entry in folders for file in sorted(entry.rglob("*"))]
    inside = [file for file in inside if file.is_file() and not is_hidden(file.relative_to(folder))]
    table = next((x for x in beside + inside if content_name(x).suffix.lower() in SUFFIXES), None)
    if not folders:
        if labelled or table or len(beside) == 1 or options.format or options.separator:
            return file_tables(beside, options, labelled), entries
        return _plain_folder(folder, beside, options), entries
    if table:
        raise ValueError(
            f"{folder} has subfolders, which are read with one text a file, but {table} is a "
            "table; give that file, or a glob of the tables."
        )
    if labelled and {"cur", "new"} <= {entry.name for entry in folders}:
        raise ValueError(f"{folder} is a Maildir, which holds texts without labels.{INBOX_HINT}")
    if not labelled and (len(folders) == 1 or any(map(is_mail, beside))):
        return [documents_table(folder, beside + inside, options, by_class=False)], entries
    table_of_classes = documents_table(folder, inside, options, by_class=True)
    filled = {file.relative_to(folder).parts[0] for file in inside}
    if labelled and (empty := [entry.name for entry in folders if entry.name not in filled]):
        table_of_classes.notes.append(f"{folder}: there are no files in {listed(empty)}.")
    return [table_of_classes], folders


def _plain_folder(folder: Path, files: list[Path], options: ReadOptions) -> list[Table]:
    """Read one text a file, unless the files are tables, or may be long lists of texts."""
    shapes = [_shape(file, options) for file in files[:20]]
    if set(shapes) == {"table"}:
        return file_tables(files, options, labelled=False)
    if 2 * shapes.count("list") < len(shapes):
        return [documents_table(folder, files, options, by_class=False)]
    tables = file_tables(files, options, labelled=False)
    tables[0].doubt = _lines_or_documents(f"{folder} has files of many lines and no paragraphs")
    return tables


def _shape(file: Path, options: ReadOptions) -> str:
    """Say whether the file is a "table", a long "list" of lines, or has "paragraphs"."""
    try:
        if (format := find_format(file, options)) != "lines":
            return "" if format == "mail" else "table"
    except ValueError:  # Such as an attachment, which is left out later.
        return ""
    lines = first_characters(file, options.encoding).strip().split("\n")
    if sum(not line.strip() for line in lines) > len(lines) / 20:
        return "paragraphs" if len(lines) < _LINES_OF_A_LIST else ""
    return "list" if len(lines) >= _LINES_OF_A_LIST else ""


def _are_letters(files: list[Path], options: ReadOptions) -> bool:
    shapes = [_shape(file, options) for file in files[:20]]
    return len(files) > 2 and shapes.count("paragraphs") > len(shapes) / 2


def _lines_or_documents(cause: str) -> str:
    return (
        f"{cause}. If each line is a text, pass --format lines; if each file is one text, pass "
        "--format documents."
    )


def _users_tables(files: list[Path], options: ReadOptions, labelled: bool) -> list[Table]:
    if labelled and len(files) == 1 and options.format in PLAIN_FORMATS:
        options = replace(options, format=None)  # It can only be meant for the inbox beside it.
    formats = [(file, find_format(file, options)) for file in files]
    plain = [file for file, format in formats if format in PLAIN_FORMATS]
    if plain and len(plain) < len(formats):
        raise ValueError(
            f"{plain[0]} is plain text, but the files given with it are tables; name only the "
            'files to read, or use a glob such as "*.csv".'
        )
    if any(format in ("documents", "mail") for _, format in formats):
        if labelled:
            raise ValueError(
                f"{plain[0]} holds texts without labels; give a folder with a subfolder of such "
                f"files for each class.{INBOX_HINT}"
            )
        return [documents_table(plain[0].parent, plain, options, by_class=False)]
    if not plain:
        tables = [read_table(file, format, options) for file, format in formats]
        if labelled and tables and tables[0].delimiter:
            _check_columns(files[0], tables[0], options)
        return tables
    if not labelled:
        return _files_of_lines(plain, options)
    if len(plain) > 1 and not (options.text_columns or options.label_column):
        if not options.format and (shards := _as_shards(plain, options)):
            return shards
        labels = _class_names(plain)
        tables = [read_table(f, "lines", options, n) for f, n in zip(plain, labels, strict=True)]
        if not options.format and _are_letters(plain, options):
            tables[0].notes.append(
                f"Each file was read as a class, but looks like one text.{INBOX_HINT}"
            )
        return tables
    # The labels can only be inside: a table under the suffix .txt, as spreadsheets export it.
    tables = [read_table(file, options.format or "tsv", options) for file in plain]
    _check_columns(plain[0], tables[0], options)
    return tables


def _files_of_lines(files: list[Path], options: ReadOptions) -> list[Table]:
    tables = [read_table(file, "lines", options) for file in files]
    if options.format:
        return tables
    for table in tables[:20]:
        if layout := layout_of(cells[0] for _, cells in table.rows()):
            table.doubt = (
                f"{table.name} does not seem to be one text a line: {layout}. Export its texts as "
                "CSV or JSON; or name its format, as in --format tsv; or, if each line is a text "
                "as it stands, pass --format lines."
            )
            return tables
    if _are_letters(files, options):
        tables[0].doubt = _lines_or_documents(f"{files[0]} and the other files have paragraphs")
    return tables


def _check_columns(file: Path, table: Table, options: ReadOptions) -> None:
    """Refuse labelled data that has a single column, or whose commas part no columns."""
    lines = first_lines(read_lines(file, options.encoding))
    commas = table.delimiter == "," and sum(", " in line for line in lines) > len(lines) / 2
    if commas and find_format(file, options) == "lines" and (layout := layout_of(lines)):
        raise ValueError(
            f"{file} does not seem to be a table: {layout}. Export its texts as CSV or JSON; or, "
            "if it is a table, pass --format csv."
        )
    if len(table.columns) == 1:
        raise ValueError(
            f"{file} parts into no columns, so it has no labels; it starts with "
            f"{quoted(lines[0].strip())}.{INBOX_HINT}{no_columns_remedy(lines)}"
        )


def _as_shards(files: list[Path], options: ReadOptions) -> list[Table]:
    """The files as tables, if all their lines start or end in a cell with one of a few values."""
    try:
        tables = [read_table(file, "tsv", replace(options, header=False)) for file in files]
        rows = [
            list(map(cell_text, x)) for table in tables for _, x in first_rows(table.rows(), 200)
        ]
    except ValueError:
        return []
    if len({len(table.columns) for table in tables}) > 1 or len(tables[0].columns) < 2:
        return []
    for cells in ([row[0] for row in rows], [row[-1] for row in rows]):
        short = sum(0 < len(cell.split()) <= 2 for cell in cells) >= 0.95 * len(cells)
        if short and 1 < len(set(cells)) <= len(cells) / 2 and not are_dates(cells):
            tables = [read_table(file, "tsv", options) for file in files]
            tables[0].notes.append(
                f"{files[0].parent}: the lines hold their own labels, so the files were read as "
                "one table; if each file is a class, pass --format lines."
            )
            return tables
    return []


def _class_names(files: list[Path]) -> list[str]:
    """`pos` from `pos.txt`, or from `reviews.pos` where the suffix is what differs."""
    names = [content_name(file) for file in files]
    if len({name.stem for name in names}) == 1 and all(name.suffix for name in names):
        return [name.suffix[1:] for name in names]
    return [name.stem for name in names]
