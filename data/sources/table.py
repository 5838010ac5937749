"""From cells to a table: find the header, and set aside the rows that hold no data."""

import re
from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from itertools import pairwise
from pathlib import Path
from typing import Literal

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from casebench.data.errors import InputError
from casebench.data.sources.cells import CellGrid, Cells, Indices, Mask, filled, first, matches, tidied, to_mask
from casebench.data.sources.dates import looks_like_dates, names_period
from casebench.data.sources.exports import recognised
from casebench.data.sources.formats import load, read_grid
from casebench.data.sources.records import Data, ImportOptions, Note, Upload
from casebench.data.sources.typed import read_frame
from casebench.data.sources.workbooks import SheetChoice
from casebench.data.terms import option, passing
from casebench.data.wording import counted, listed, quoted

# Titles and export details take a few rows, never this many.
_HEADER_SEARCH = 50
_DATUM = re.compile(r"[-+$€]?[.,]?\d[\d\W]*([a-z]{0,3}[\d\W]*){0,2}|[a-z]{1,9}[-. ]*\d[\d\W]{2,}", re.IGNORECASE)
_SUMMARY = r"(grand )?totals?:?|sum:?|summe:?|gesamt:?|average:?|mean:?"
_UNIT = re.compile(r"[(\[]\D*[)\]]|[-%$€£]?|m?s|kg|units?|count|USD|EUR|UTC")
_UNNAMED = re.compile(r"(Unnamed: \d+)?")


@dataclass(frozen=True)
class Table:
    """Named columns of text. `rows` holds each row's number as a spreadsheet shows it; `notes` grows as it is read."""

    file: str
    columns: dict[str, Cells]
    rows: Indices
    options: ImportOptions
    separator: str | None = None
    unnamed: frozenset[str] = frozenset()
    """Columns that have no name in the file, and are called `column 1` and so on."""
    notes: list[Note] = field(default_factory=list)
    exact: Mapping[str, Mask] = field(default_factory=dict)
    """This and the following are as in `CellGrid`."""
    roles: Mapping[str, str] = field(default_factory=dict)
    spare: frozenset[str] = frozenset()
    workbook: bool = False
    encoding: str | None = None
    headings: Mapping[str, Cells] = field(default_factory=dict)
    """For a column that was gathered from several, the one in which each cell stood."""
    proven_marks: dict[str, bool] = field(default_factory=dict)
    """Whether any column can only be read with a decimal point, or with a comma. Found when first needed."""

    def __len__(self) -> int:
        return len(self.rows)

    def note(self, level: Literal["read", "assumed", "warning"], text: str) -> None:
        if (note := Note(level, f"{self.file}: {text}")) not in self.notes:
            self.notes.append(note)

    def error(self, column: str, index: int, problem: str) -> InputError:
        """An error about one cell. `problem` continues a sentence that begins with the cell."""
        cell = self.columns[column][index].as_py()
        subject = f"{quoted(cell)} in column" if cell else "the blank in column"
        heading = self.headings[column][index].as_py() if column in self.headings else column
        return InputError(f"{self.file}, row {self.rows[index]}: {subject} {quoted(heading)} {problem}")

    def refuse(self, column: str, wrong: Mask, problem: str) -> None:
        """Raise an error about the first wrong cell, if there is one."""
        if wrong.any():
            raise self.error(column, first(wrong), problem)

    def typed(self, column: str) -> Mask:
        """The cells that were numbers in the file, not text."""
        return self.exact[column] if column in self.exact else np.zeros(len(self), dtype=np.bool_)

    def unused(self, used: set[str]) -> list[str]:
        return [name for name in self.columns if name not in used and name not in self.spare]

    def note_read(self, what: str, level: Literal["read", "warning"] = "read") -> None:
        self.note(level, f"{what} ({self.encoding})" if self.encoding else what)

    def row_list(self, mask: Mask) -> str:
        return _row_list(np.unique(self.rows[mask]))


def read_table(
    source: Data, options: ImportOptions, count_roles: Callable[[list[str]], int], kind: str = "metrics"
) -> Table:
    """`count_roles` says how many known column names a row holds, which tells the header from a title."""
    file, grid = _open(source, SheetChoice(options.sheet if kind == "metrics" else None, kind, count_roles), options)
    grid = replace(grid, columns=tuple(map(tidied, grid.columns)))
    if kind == "metrics":
        grid = recognised(file, grid)
    used = [n for n, cells in enumerate(grid.columns) if filled(cells).any()]
    columns = [grid.columns[n] for n in used]
    if not columns:
        raise InputError(f"{file}: the file is empty; it needs a header row and rows of data")
    widths = np.sum([filled(cells) for cells in columns], axis=0)
    top = {int(row): [cells[row].as_py() for cells in columns] for row in np.flatnonzero(widths)[:_HEADER_SEARCH]}
    start = 0 if grid.headed else _header_row(file, top, count_roles, kind == "metrics")
    header = [cells[start].as_py() for cells in columns]
    # Where the names are no row, the first record is row 1.
    first_row = 0 if grid.headed else 1
    body = (widths > 0) & (np.arange(len(widths)) > start)
    asides = _asides(columns, header, widths, body)
    kept = body & ~np.any(list(asides.values()), axis=0)

    names = [f"column {n}" if _UNNAMED.fullmatch(name) else " ".join(name.split()) for n, name in enumerate(header, 1)]
    if twice := [name for name, count in Counter(names).items() if count > 1]:
        raise InputError(f"{file}, row {start + 1}: two columns are called {quoted(twice[0])}; rename one")
    table = Table(
        file,
        {name: cells.filter(kept) for name, cells in zip(names, columns, strict=True)},
        np.flatnonzero(kept) + first_row,
        options,
        grid.separator,
        frozenset(name for name, given in zip(names, header, strict=True) if _UNNAMED.fullmatch(given)),
        exact={name: grid.exact[n][kept] for name, n in zip(names, used, strict=True) if grid.exact},
        roles=grid.roles,
        spare=grid.spare,
        workbook=grid.workbook,
        encoding=grid.encoding,
    )
    if grid.separator:
        _refuse_overflow(table)
    for note in grid.notes:
        table.note(note.level, note.text)
    if options.sheet and kind == "metrics" and not grid.workbook:
        table.note("warning", f"this is no workbook, so {option('sheet')} does not apply")
    if grid.encoding and not (options.encoding or grid.encoding.startswith("utf")):
        table.note("assumed", f"the encoding is {grid.encoding}; if names look wrong, {passing('encoding', 'NAME')}")
    if above := [row + 1 for row in top if row < start]:
        table.note("assumed", f"the header is row {start + 1}; skipped {counted(len(above), 'row')} above it")
    for what, mask in asides.items():
        if mask.any():
            table.note("warning", f"skipped {what} in {_row_list(np.flatnonzero(mask) + first_row)}")
    return table


def _open(source: Data, sheet: SheetChoice, options: ImportOptions) -> tuple[str, CellGrid]:
    if isinstance(source, pd.DataFrame):
        name = "DataFrame" if sheet.kind == "metrics" else f"DataFrame of {sheet.kind}"
        return name, read_frame(name, source)
    if not isinstance(source, str | Path | Upload):
        raise InputError(f"The {sheet.kind} must be a path or a DataFrame, not a {type(source).__name__}")
    file = load(source)
    return file.name, read_grid(file, sheet, options.encoding)


def _is_datum(cell: str) -> bool:
    """Whether a cell begins like a number or a date."""
    return bool(_DATUM.fullmatch(cell[:40]))


def _header_row(file: str, top: dict[int, list[str]], count_roles: Callable[[list[str]], int], across: bool) -> int:
    """The first row with the most known names, the fewest numbers and dates, and data right under it.

    If periods may run `across`, they count as one known name.
    """
    cells = {row: [cell for cell in whole if cell] for row, whole in top.items()}
    known = {row: count_roles(cells[row]) for row in top}
    data = {row: sum(map(_is_datum, cells[row])) for row in top}
    above_data = {row for row, following in pairwise(top) if data[following]}
    for row, following in pairwise(top) if across else ():
        if _heads_periods(top[row], top[following]):
            known[row], data[row] = known[row] + 1, 0
            break
    best = max(top, key=lambda row: (known[row], -data[row], row in above_data, len(cells[row])))
    if data[best] and not known[best]:
        raise InputError(f"{file}: no header row was found; add a first row that names the columns")
    return best


def _heads_periods(row: list[str], under: list[str]) -> bool:
    """Whether all that looks like data in a row are periods, with numbers under them."""
    dated = [(cell, below) for cell, below in zip(row, under, strict=True) if _is_datum(cell) or names_period(cell)]
    if len(dated) < 2 or not all(names_period(cell) for cell, _ in dated):
        return False
    years = sorted(int(cell) for cell, _ in dated if len(cell) == 4 and cell.isdecimal())
    numbers = [below for _, below in dated if _is_datum(below)]
    dates = [below for below in numbers if names_period(below) and not below.isdecimal()]
    return bool(numbers) and not dates and all(b - a == 1 for a, b in pairwise(years)) and len(years) in (0, len(dated))


def _asides(columns: list[Cells], header: list[str], widths: Indices, body: Mask) -> dict[str, Mask]:
    """Rows under the header that are not data, by what they are."""
    lead = columns[0]
    repeats = np.all([to_mask(pc.equal(cells, name)) for cells, name in zip(columns, header, strict=True)], axis=0)
    comments = matches(lead, "# .*|#(group|datatype|default)") | (matches(lead, "(#|```).*") & (widths == 1))
    # A model may be called "total", but then its row has every cell that the others have.
    timed = any(_is_datum(cell) for cell in lead.filter(body)[:1].to_pylist())
    totals = matches(lead, _SUMMARY) & (timed or widths < widths[body].max(initial=0))
    # A name, a date and a value are data, though the name be "mean" or "# loans".
    if not timed and (doubtful := body & (comments | totals) & (widths > 2)).any():
        for cells in columns[1:]:
            if looks_like_dates(cells.filter(dated := doubtful & filled(cells))):
                comments, totals = comments & ~dated, totals & ~dated
    footer = np.zeros_like(body)
    for row in np.flatnonzero(body)[:0:-1]:
        text = lead[row].as_py()
        if len(columns) == 1 or widths[row] > 1 or not text or _is_datum(text):
            break
        footer[row] = " " in text and not comments[row]
    units = np.zeros_like(body)
    if body.any():
        under = [cells[first(body)].as_py() for cells in columns]
        units[first(body)] = all(_UNIT.fullmatch(cell) for cell in under)
    return {
        "the units": units,
        "a repeat of the header": body & repeats,
        "a comment": body & comments,
        "a total": body & totals,
        "a footnote": footer & ~totals,
    }


def _refuse_overflow(table: Table) -> None:
    """A cell beyond the header means that a separator stood inside a value, so the row's cells have slipped."""
    for name in reversed(table.columns):
        if name not in table.unnamed:
            return
        if (used := filled(table.columns[name])).any():
            raise InputError(
                f"{table.file}, row {table.rows[first(used)]}: more cells than the header has names; "
                f"name every column, and put quotes around values that contain {table.separator!r}"
            )


def _row_list(rows: Indices) -> str:
    return f"{'row' if len(rows) == 1 else 'rows'} {listed(rows[:5].tolist(), total=len(rows))}"
