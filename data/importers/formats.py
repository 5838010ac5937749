"""From a path or an upload to cells. A file format is one reader and one line in `FORMATS`."""

import re
from collections.abc import Callable
from pathlib import Path

from casebench.data.errors import InputError
from casebench.data.importers.cells import Grid
from casebench.data.importers.delimited import read_delimited
from casebench.data.importers.records import Source, Upload

Reader = Callable[[Upload], Grid]


def _refuse(kind: str) -> Reader:
    def reader(file: Upload) -> Grid:
        raise InputError(f"{file.name}: this is {kind}, not delimited text; save it as CSV")

    return reader


FORMATS: tuple[tuple[bytes, Reader], ...] = (
    (rb"PK\x03\x04|\xd0\xcf\x11\xe0", _refuse("a workbook or an archive")),
    (rb"\x1f\x8b", _refuse("a compressed file")),
    (rb"PAR1\x15", _refuse("a Parquet file")),
    (rb'\s*(\{\s*"|\[\s*[\[{])', _refuse("JSON")),
    (rb"", read_delimited),
)
"""A pattern for a file's first bytes, and the reader of such files. The first match wins."""


def load(source: Source) -> Upload:
    if isinstance(source, Upload):
        return source
    path = Path(source)
    try:
        return Upload(path.name, path.read_bytes())
    except FileNotFoundError:
        raise InputError(f"{source}: no such file; check the path") from None
    except IsADirectoryError:
        raise InputError(f"{source}: this is a folder; name the files in it, such as {path / '*.csv'}") from None
    except OSError as error:
        raise InputError(f"{source}: cannot be read ({error.strerror}); check the path and its permissions") from error


def read_grid(file: Upload) -> Grid:
    return next(reader for start, reader in FORMATS if re.match(start, file.content))(file)
