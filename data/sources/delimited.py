"""Delimited text, in any common encoding and with any common separator."""

import codecs
import csv
import io
import re
from collections import Counter
from itertools import islice, zip_longest

import pyarrow as pa
from charset_normalizer import from_bytes

from casebench.data.errors import InputError
from casebench.data.sources.cells import CellGrid, Cells
from casebench.data.sources.limits import check_shape
from casebench.data.sources.records import Upload

# Of separators that fit equally well the first wins: commas also occur inside numbers, dates and sentences.
_SEPARATORS = "\t;|,"
_CONTROL = re.compile("[\x00-\x08\x0e-\x19\x1c-\x1f]")
_DECLARED_SEPARATOR = re.compile(r'"?sep=(.)"?[,;\t]*(?=[\r\n])', re.IGNORECASE)
_SAMPLE = 65_536
_SAMPLE_ROWS = 200
# Rows become Arrow arrays in small batches, so Python's own strings never hold a whole file.
_BATCH = 500
_OPENING = 80


def read_delimited(name: str, text: str) -> CellGrid:
    if declared := _DECLARED_SEPARATOR.match(text):
        separator, text = declared[1], text[declared.end() :]
    else:
        separator = max(_SEPARATORS, key=lambda candidate: _fit(text[:_SAMPLE], candidate))
    try:
        columns = _split(name, text, separator)
    except InputError:
        # Columns aligned by hand have spaces after the closing quote, which strict parsing refuses.
        columns = _split(name, re.sub(f'" +(?=[{re.escape(separator)}\r\n]|$)', '"', text), separator)
    return CellGrid(columns, separator, opening=text[:_OPENING])


def decode(file: Upload) -> tuple[str, tuple[str, ...]]:
    remarks: tuple[str, ...] = ()
    try:
        text = file.content.decode(_unicode_encoding(file.content))
    except UnicodeDecodeError:
        encoding = _legacy_encoding(file.content)
        text = file.content.decode(encoding, errors="replace")
        remarks = (f"not UTF-8, so read as {encoding}; if names look wrong, save the file as UTF-8",)
    if _CONTROL.search(text, 0, _SAMPLE) or "\0" in text:
        raise InputError(f"{file.name}: this is a binary file, or text with control bytes in it; save it as CSV")
    return text.lstrip("\ufeff"), remarks


def _unicode_encoding(content: bytes) -> str:
    if content.startswith((codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE)):
        return "utf-32"
    if content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return "utf-16"
    # Without a mark, UTF-16 shows in the zero byte beside each ASCII character.
    start = content[:_SAMPLE]
    for offset, encoding in ((1, "utf-16-le"), (0, "utf-16-be")):
        if start[offset::2].count(0) > len(start) / 4:
            return encoding
    return "utf-8"


def _legacy_encoding(content: bytes) -> str:
    """Windows-1252, unless whole words lie outside ASCII: a few accents are too little for a detector to go on."""
    start = content[:_SAMPLE]
    if re.search(rb"[\x80-\xff]{4}", start) and (best := from_bytes(start).best()):
        return best.encoding
    return "cp1252"


def _fit(sample: str, separator: str) -> float:
    """The share of rows that the separator cuts into the same number of cells, more than one."""
    reader = csv.reader(io.StringIO(sample, newline=""), delimiter=separator, skipinitialspace=True)
    widths = [len(row) for row in islice(reader, _SAMPLE_ROWS) if row]
    usual = Counter(width for width in widths if width > 1).most_common(1)
    if not usual:
        # A file of one column is best cut at commas, of which it has none.
        return 0.0 if separator == "," else -1.0
    return usual[0][1] / len(widths)


def _split(name: str, text: str, separator: str) -> tuple[Cells, ...]:
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True, strict=True)
    columns: list[list[Cells]] = []
    done = 0
    while True:
        rows: list[list[str]] = []
        try:
            rows.extend(islice(reader, _BATCH))
        except csv.Error as error:
            raise InputError(
                f"{name}, row {done + len(rows) + 1}: a cell is badly quoted or too long ({error}); "
                'close its quotes, and write a quote inside it as ""'
            ) from error
        if not rows:
            return tuple(pa.concat_arrays(parts) for parts in columns)
        # One overlong row widens every other.
        check_shape(name, done + len(rows), max(len(columns), *map(len, rows)))
        batch = [pa.array(cells, pa.string()) for cells in zip_longest(*rows, fillvalue="")]
        columns.extend([pa.repeat("", done)] for _ in range(len(batch) - len(columns)))
        for parts, cells in zip_longest(columns, batch, fillvalue=pa.repeat("", len(rows))):
            parts.append(cells)
        done += len(rows)
