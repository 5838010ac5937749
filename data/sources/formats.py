"""From a path or an upload to cells. A file format is one reader and one line in `FORMATS`."""

import gzip
import io
import re
import zlib
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from casebench.data.errors import InputError
from casebench.data.sources.cells import CellGrid
from casebench.data.sources.decoding import decode
from casebench.data.sources.delimited import read_delimited
from casebench.data.sources.documents import LOOKS_LIKE_JSON, read_json
from casebench.data.sources.limits import MAX_BYTES, check_size, check_unpacked
from casebench.data.sources.parquet import read_parquet
from casebench.data.sources.records import Source, Upload
from casebench.data.sources.workbooks import SheetChoice, read_workbook

_GZIP = b"\x1f\x8b"
_BLOCK = 2**20
_ANY_SHEET = SheetChoice()


def _read_text(file: Upload, encoding: str | None) -> CellGrid:
    text, encoding = decode(file.content, encoding, file.name)
    reader = read_json if LOOKS_LIKE_JSON.match(text) else read_delimited
    return replace(reader(file.name, text), encoding=encoding)


FORMATS: tuple[tuple[bytes, Callable[[Upload, SheetChoice], CellGrid]], ...] = (
    (rb"PK\x03\x04|\xd0\xcf\x11\xe0", read_workbook),
    (rb"PAR1[\x00-\x1f]", lambda file, _: read_parquet(file)),
)
"""A pattern for a file's first bytes, and the reader of such files. Any other file is text."""


def load(source: Source) -> Upload:
    if isinstance(source, Upload):
        return source
    path = Path(source)
    try:
        check_size(path.name, path.stat().st_size)
        with path.open("rb") as stream:
            # A pipe has no size until it is read.
            return Upload(path.name, stream.read(-1 if path.is_file() else MAX_BYTES + 1))
    except FileNotFoundError:
        raise InputError(f"{source}: no such file; check the path") from None
    except IsADirectoryError:
        raise InputError(f"{source}: this is a folder; name the files in it, such as {path / '*.csv'}") from None
    except OSError as error:
        raise InputError(f"{source}: cannot be read ({error.strerror}); check the path and its permissions") from error


def read_grid(file: Upload, sheet: SheetChoice = _ANY_SHEET, encoding: str | None = None) -> CellGrid:
    check_size(file.name, len(file.content))
    if file.content.startswith(_GZIP):
        file = _unpacked(file)
    reader = next((reader for start, reader in FORMATS if re.match(start, file.content)), None)
    return reader(file, sheet) if reader else _read_text(file, encoding)


def _unpacked(file: Upload) -> Upload:
    """Block by block, because the size that a gzip file states may be false."""
    packed, content = io.BytesIO(file.content), io.BytesIO()
    try:
        with gzip.open(packed) as stream:
            while block := stream.read(_BLOCK):
                content.write(block)
                check_unpacked(file.name, packed.tell(), content.tell())
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"{file.name}: this gzip file is damaged or cut short; copy or export it again") from error
    return Upload(file.name, content.getvalue())
