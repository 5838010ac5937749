"""Delimited text, with any common separator."""

import csv
import io
import re
from collections import Counter
from itertools import islice, zip_longest

import pyarrow as pa

from casebench.data.errors import InputError
from casebench.data.sources.cells import CONTROL, CellGrid, Cells
from casebench.data.sources.limits import MAX_CELL_LENGTH, check_shape

# Of separators that fit equally well the first wins: commas also occur inside numbers, dates and sentences.
_SEPARATORS = "\t;|,"
# A tenth of random bytes are control bytes; damaged text has a few.
_BINARY_SHARE, _FEW = 0.03, 3
_DECLARED_SEPARATOR = re.compile(r'"?sep=(.)"?[,;\t]*(?=[\r\n])', re.IGNORECASE)
_SAMPLE = 65_536
_SAMPLE_ROWS = 200
# Rows become Arrow arrays in small batches, so Python's own strings never hold a whole file.
_BATCH = 500
_OPENING = 80


def read_delimited(name: str, text: str) -> CellGrid:
    text = text.rstrip("\0")
    if len(re.findall(CONTROL, sample := text[:_SAMPLE])) > _FEW + _BINARY_SHARE * len(sample):
        raise InputError(f"{name}: this is a binary file, not a table; save it as CSV")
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
            problem = f'is badly quoted ({error}); close its quotes, and write a quote inside it as ""'
            if "field limit" in str(error):
                problem = f"has more than {MAX_CELL_LENGTH:,} characters; shorten it, or close its quotes"
            raise InputError(f"{name}, row {done + len(rows) + 1}: a cell {problem}") from error
        if not rows:
            return tuple(pa.concat_arrays(parts) for parts in columns)
        # One overlong row widens every other.
        check_shape(name, done + len(rows), max(len(columns), *map(len, rows)))
        batch = [pa.array(cells, pa.string()) for cells in zip_longest(*rows, fillvalue="")]
        columns.extend([pa.repeat("", done)] for _ in range(len(batch) - len(columns)))
        for parts, cells in zip_longest(columns, batch, fillvalue=pa.repeat("", len(rows))):
            parts.append(cells)
        done += len(rows)
