"""Writing a table as CSV, JSON Lines or Parquet, a page at a time."""

import csv
import io
import json
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any, Literal

import pyarrow as pa

from casebench.core.support.atomic import write_whole
from casebench.data import clock
from casebench.data.errors import InputError
from casebench.data.terms import option

if TYPE_CHECKING:
    import pandas as pd

Format = Literal["csv", "jsonl", "parquet"]
ColumnType = Literal["text", "integer", "number", "flag", "time", "nested"]
Page = Sequence[Mapping[str, Any]]
_Converters = Mapping[ColumnType, Callable[[Any], Any]]

_FORMULA = re.compile(r"[\t\r\n]|\s*[=+\-@＝＋－＠]")
_ENDINGS: dict[str, Format] = {".jsonl": "jsonl", ".ndjson": "jsonl", ".parquet": "parquet"}
_OTHER_ENDINGS = (".json", ".xlsx", ".xls", ".ods", ".tsv", ".gz", ".zip")
"""A program that opens such a file expects something that no format here is."""
_ARROW_TYPES = {
    "text": pa.string(),
    "integer": pa.int64(),
    "number": pa.float64(),
    "flag": pa.bool_(),
    "time": pa.timestamp("us", "UTC"),
    "nested": pa.string(),
}
_iso = lru_cache(maxsize=1 << 16)(clock.to_iso)


@dataclass
class PagedRows:
    """`pages` can be read once. Times are microseconds, and nested cells are JSON values."""

    columns: Mapping[str, ColumnType]
    pages: Iterable[Page]
    rows_read: int = 0

    def read(self, converters: _Converters) -> Iterator[list[list[Any]]]:
        """Each page as a list of columns, with the cells that are not None converted by their type."""
        for page in filter(None, self.pages):
            self.rows_read += len(page)
            yield [_column(page, name, converters.get(kind)) for name, kind in self.columns.items()]


def write(table: PagedRows, file_format: Format, sink: IO[bytes]) -> int:
    """Returns the number of rows."""
    if file_format == "parquet":
        _write_parquet(table, sink)
    else:
        sink.writelines(chunk.encode() for chunk in text_chunks(table, file_format))
    return table.rows_read


def save(table: PagedRows, file_format: Format, path: Path) -> int:
    return write_whole(path, lambda sink: write(table, file_format, sink))


def format_of(path: Path) -> Format:
    if path.suffix.lower() in _OTHER_ENDINGS:
        raise InputError(
            f"Cannot write {path}: there is no {path.suffix} format. End {option('output')} in .csv, .jsonl or "
            f".parquet, or keep the name and give {option('format')}."
        )
    return _ENDINGS.get(path.suffix.lower(), "csv")


def text_chunks(table: PagedRows, file_format: Literal["csv", "jsonl"]) -> Iterator[str]:
    if file_format == "jsonl":
        for rows in json_pages(table):
            yield "".join(json.dumps(row) + "\n" for row in rows)
        return
    yield _csv_lines([table.columns])
    for page in table.read({"time": _iso, "text": formula_safe, "nested": _json_text, "flag": json.dumps}):
        yield _csv_lines(zip(*page, strict=True))


def json_pages(table: PagedRows) -> Iterator[list[dict[str, Any]]]:
    for page in table.read({"time": _iso}):
        yield [dict(zip(table.columns, row, strict=True)) for row in zip(*page, strict=True)]


def to_frame(table: PagedRows) -> "pd.DataFrame":
    """Nested cells stay lists and dicts."""
    import pandas as pd

    types = {"text": "str", "integer": "Int64", "number": "float64", "flag": "boolean", "nested": "object"}
    pages = list(table.read({}))
    columns = {}
    for index, (name, kind) in enumerate(table.columns.items()):
        cells = [cell for page in pages for cell in page[index]]
        if kind == "time":
            columns[name] = pd.to_datetime(pd.Series(cells, dtype="Int64"), unit="us", utc=True)
        else:
            columns[name] = pd.Series(cells, dtype=types[kind])
    return pd.DataFrame(columns)


def formula_safe(text: str) -> str:
    """With a leading apostrophe, if a spreadsheet would otherwise run it."""
    return f"'{text}" if _FORMULA.match(text) else text


def _column(page: Page, name: str, convert: Callable[[Any], Any] | None) -> list[Any]:
    cells = [row[name] for row in page]
    return cells if convert is None else [None if cell is None else convert(cell) for cell in cells]


def _json_text(value: object) -> str:
    # A model can send half a surrogate pair, which UTF-8 cannot hold but JSON can spell.
    return json.dumps(value, ensure_ascii=False).encode(errors="backslashreplace").decode()


def _csv_lines(rows: Iterable[Iterable[object]]) -> str:
    text = io.StringIO()
    csv.writer(text).writerows(rows)
    return text.getvalue()


def _write_parquet(table: PagedRows, sink: IO[bytes]) -> None:
    from pyarrow.parquet import ParquetWriter

    schema = pa.schema({name: _ARROW_TYPES[kind] for name, kind in table.columns.items()})
    with ParquetWriter(sink, schema) as writer:
        for page in table.read({"nested": _json_text}):
            writer.write_table(pa.table(page, schema=schema))
