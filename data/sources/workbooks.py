"""Excel workbooks: measure them, choose a sheet, and read its typed cells."""

import io
import re
import zipfile
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from python_calamine import CalamineSheet, CalamineWorkbook, MergedCellsNotSupported, SheetTypeEnum, SheetVisibleEnum

from casebench.data.errors import InputError
from casebench.data.sources.cells import CellGrid
from casebench.data.sources.limits import MAX_SHEET_CELLS, check_shape, check_size, check_unpacked
from casebench.data.sources.records import Note, Upload
from casebench.data.sources.typed import grid_of_rows
from casebench.data.terms import option
from casebench.data.wording import listed, quoted

_TOP_ROWS = 50
# A cell that only has a format closes its own tag, and takes no room.
_FILLED_CELL = re.compile(rb"""[<:]c\s(?:[^<>]*?\s)?r\s*=\s*["']([A-Za-z]{1,7})(\d{1,10})["'][^<>]*(?<!/)>""")
_SHARED_CELL = re.compile(rb"""\st=["']s["'][^<>]*>\s*<(?:\w+:)?v>(\d{1,10})<""")


@dataclass(frozen=True)
class SheetChoice:
    """The sheet called `name`; else the one called `kind`; else the first with a known column name."""

    name: str | None = None
    kind: str = ""
    count_roles: Callable[[list[str]], int] = len


def read_workbook(file: Upload, choice: SheetChoice) -> CellGrid:
    damaged = f"{file.name}: this workbook is damaged or has a password; save it again as .xlsx or CSV"
    try:
        if file.content.startswith(b"PK"):
            _measure(file)
        with CalamineWorkbook.from_filelike(io.BytesIO(file.content)) as book:
            sheet, others = _choose(file.name, book, choice)
            rows = _rows(file.name, sheet)
    except InputError:
        raise
    except Exception as error:  # Calamine and zipfile have no common kind of error.
        raise InputError(damaged) from error
    note = Note("read", f"sheet {quoted(sheet.name)}")
    if others and not choice.name:
        remedy = option("sheet", "NAME") if choice.kind == "metrics" else f"naming a sheet {quoted(choice.kind)}"
        note = Note("assumed", f"read {note.text}, not {listed([quoted(n) for n in others])}; {remedy} changes that")
    return replace(grid_of_rows(file.name, rows), notes=(note,), workbook=True)


def _measure(file: Upload) -> None:
    """Calamine sets aside memory for a sheet's whole rectangle, so the far corner is found first."""
    with zipfile.ZipFile(io.BytesIO(file.content)) as archive:
        members = archive.infolist()
        check_unpacked(file.name, len(file.content), sum(member.file_size for member in members))
        if "xl/workbook.xml" not in archive.namelist():
            raise InputError(f"{file.name}: this archive is not an .xlsx workbook; unpack it, or save it as .xlsx")
        shared = b"".join(archive.read(m) for m in members if m.filename.casefold() == "xl/sharedstrings.xml")
        lengths = [len(text) for text in re.split(rb"<(?:\w+:)?si\b", shared)[1:]]
        for member in members:
            # Reading stops at the size that the archive states, and fails if that was false.
            with archive.open(member) as stream:
                content = stream.read(member.file_size + 1)
            if b"sheetData" in content:
                _measure_sheet(file.name, content, lengths)


def _measure_sheet(file: str, content: bytes, shared_lengths: list[int]) -> None:
    letters, height = set(), 0
    for cell in _FILLED_CELL.finditer(content):
        letters.add(cell[1].upper())
        height = max(height, int(cell[2]))
    width = max((sum((c - 64) * 26**n for n, c in enumerate(reversed(name))) for name in letters), default=0)
    check_shape(file, height, width, MAX_SHEET_CELLS)
    check_size(file, sum(shared_lengths[int(cell[1])] for cell in _SHARED_CELL.finditer(content)))


def _choose(file: str, book: CalamineWorkbook, choice: SheetChoice) -> tuple[CalamineSheet, list[str]]:
    """The sheet to read, and the names of the others."""
    sheets = [about for about in book.sheets_metadata if about.typ == SheetTypeEnum.WorkSheet]
    sheets.sort(key=lambda about: about.visible != SheetVisibleEnum.Visible)
    names = [about.name for about in sheets]
    wanted = (choice.name or choice.kind).strip().casefold()
    name = next((name for name in names if name.strip().casefold() == wanted), None)
    if name is None and choice.name:
        remedy = f"give {option('sheet')} one of {listed(names, most=12)}"
        raise InputError(f"{file}: no sheet {quoted(choice.name)}; {remedy}")
    if name is None:
        name = names[0] if len(names) == 1 else _first_table(book, names, choice)
    return _with_merged_cells(book, name), [other for other in names if other != name]


def _with_merged_cells(book: CalamineWorkbook, name: str) -> CalamineSheet:
    try:
        return book.get_sheet_by_name(name, load_merged_cells=True)
    except MergedCellsNotSupported:
        return book.get_sheet_by_name(name, load_merged_cells=False)


def _first_table(book: CalamineWorkbook, names: list[str], choice: SheetChoice) -> str:
    heights = {}
    for name in names:
        sheet = book.get_sheet_by_name(name, load_merged_cells=False)
        heights[name] = sheet.height
        above_data = sheet.to_python(nrows=_TOP_ROWS)[:-1]
        # A header has several cells, and all are text.
        headers = [row for row in above_data if all(isinstance(cell, str) for cell in row) and sum(map(bool, row)) > 1]
        if any(choice.count_roles([str(cell) for cell in row if cell]) for row in headers):
            return name
    return max(names, key=heights.__getitem__)


def _rows(file: str, sheet: CalamineSheet) -> list[list[Any]]:
    """From the sheet's first row on, so that messages give its row numbers."""
    last_row, last_column = sheet.end or (0, 0)
    check_shape(file, last_row + 1, last_column + 1, MAX_SHEET_CELLS)
    rows: list[list[Any]] = sheet.to_python(skip_empty_area=False)
    # A name merged down several rows holds for each of them.
    for (top, left), (bottom, _) in sheet.merged_cell_ranges or ():
        if top < len(rows) and left < len(rows[top]):
            for row in rows[top + 1 : bottom + 1]:
                row[left] = rows[top][left] if any(cell != "" for cell in row) else ""
    return rows
