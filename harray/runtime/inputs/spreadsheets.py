"""Small tables of text, as spreadsheets save them."""

import csv
import io
import re
import warnings
import zipfile
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from harray.errors import InputError

MAX_TABLE_BYTES = 256 << 20

_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")
_NUMBER = re.compile(r"[-+]?\d+(\.\d+)?")


def as_text(content: bytes) -> str:
    try:
        if b"\0" not in content:
            return content.decode("utf-8-sig")
    except UnicodeDecodeError:
        pass
    raise InputError("it is not text in UTF-8; save it as CSV UTF-8")


def readings(content: bytes) -> list[list[list[str]]]:
    """A workbook's sheets, or the rows of a text under each delimiter that it holds."""
    if content.startswith(b"PK\3\4"):
        return _sheets(content)
    text = as_text(content)
    try:
        return [
            [[cell.strip() for cell in row] for row in _rows(text, delimiter)]
            for delimiter in ",;\t|"
            if delimiter in text
        ]
    except csv.Error as error:
        raise InputError(f"it is no table ({error})") from error


def _rows(text: str, delimiter: str) -> Iterable[list[str]]:
    return csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True)


def _sheets(content: bytes) -> list[list[list[str]]]:
    import openpyxl

    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_TABLE_BYTES:
                raise ValueError(f"beyond the limit of {MAX_TABLE_BYTES >> 20} MiB")
        with warnings.catch_warnings(action="ignore"):
            book = openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True)
            return [
                [
                    ["" if cell is None else str(cell).strip() for cell in row]
                    for row in sheet.values
                ]
                for sheet in book.worksheets
            ]
    except (zipfile.BadZipFile, KeyError, OSError, SyntaxError, ValueError) as error:
        raise InputError(f"it is no .xlsx workbook ({error}); save it as CSV UTF-8") from error


def inert(cell: Any) -> Any:
    """Text that a spreadsheet would take for a formula gets an apostrophe before it."""
    is_formula = isinstance(cell, str) and _FORMULA.match(cell) and not _NUMBER.fullmatch(cell)
    return f"'{cell}" if is_formula else cell


def csv_bytes(rows: Iterable[Mapping[str, Any]], columns: Sequence[str] = ("name",)) -> bytes:
    """With `columns`, and the others that the rows have."""
    listed = list(rows)
    header = list(dict.fromkeys([*columns, *(key for row in listed for key in row)]))
    sink = io.StringIO()
    csv.writer(sink).writerows(
        map(inert, row) for row in (header, *(map(own.get, header) for own in listed))
    )
    return sink.getvalue().encode(errors="backslashreplace")
