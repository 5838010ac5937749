"""A first look at a file, to see which of the remembered options suit it."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TypeVar

import pyarrow.compute as pc

from casebench.data.errors import InputError
from casebench.data.sources import Data, ImportOptions, LooksLikeLog, Upload
from casebench.data.sources.formats import load, read_grid
from casebench.data.sources.logs import refuse_log
from casebench.data.sources.roles import SCHEMAS, find_column, open_table
from casebench.data.sources.table import Table, read_table
from casebench.data.sources.workbooks import SheetChoice

_Data = TypeVar("_Data", bound=Data)


@dataclass(frozen=True)
class FirstLook:
    table: Table = field(repr=False)

    def has(self, column: str) -> bool:
        return find_column(self.table, column) is not None

    @property
    def is_log(self) -> bool:
        """By its columns, whatever was said of them."""
        try:
            refuse_log(replace(self.table, options=ImportOptions()))
        except LooksLikeLog:
            return True
        return False

    @property
    def needs_encoding(self) -> bool:
        """It is text in no form of Unicode, so its bytes do not say how they are meant."""
        return not (self.table.encoding or "utf").startswith("utf")

    @property
    def needs_unicode(self) -> bool:
        """Any other encoding would garble it."""
        if self.table.encoding != "utf-8":
            return bool(self.table.encoding) and not self.needs_encoding
        plain = (pc.all(pc.string_is_ascii(cells)).as_py() is not False for cells in self.table.columns.values())
        return not ("".join(self.table.columns).isascii() and all(plain))


def look_at(source: Data, options: ImportOptions, kind: str = "metrics") -> FirstLook | None:
    """None for a file with no table; reading it says why. `kind` is "predictions", or a key of `SCHEMAS`."""
    try:
        if kind in SCHEMAS:
            return FirstLook(open_table(source, SCHEMAS[kind], options))
        return FirstLook(read_table(source, options, lambda row: 0, kind))
    except InputError:
        return None


def has_sheet(source: Data, name: str) -> bool:
    try:
        return isinstance(source, str | Path | Upload) and read_grid(load(source), SheetChoice(name)).workbook
    except InputError:
        return False


def rereadable(source: _Data) -> _Data | Upload:
    """A pipe can be read only once."""
    return load(source) if isinstance(source, str | Path) and Path(source).is_fifo() else source
