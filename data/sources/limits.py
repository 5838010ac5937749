"""How large an input may be. Each limit is far above real use, and is checked before the memory is spent."""

from casebench.data.errors import InputError

MAX_BYTES = 10**9
MAX_COLUMNS = 5_000
MAX_CELLS = 200_000_000
# A sheet is held as a full rectangle, however few of its cells are filled.
MAX_SHEET_CELLS = 20_000_000
# The csv module's own limit, so that every format has the same one.
MAX_CELL_LENGTH = 131_072
MAX_NESTING = 32
# Squares of larger numbers soon overflow, and such a number is a placeholder in any case.
MAX_NUMBER = 1e100
# Tables pack to a tenth or a fiftieth; a file made to exhaust memory packs to a thousandth.
MAX_PACKING = 200
_HARMLESS_BYTES = 20 * 10**6


def check_size(file: str, size: int) -> None:
    if size > MAX_BYTES:
        raise InputError(f"{file}: more than {MAX_BYTES // 10**6:,} MB of data; split it, and import the parts in turn")


def check_unpacked(file: str, packed: int, unpacked: int) -> None:
    check_size(file, unpacked)
    if unpacked > max(_HARMLESS_BYTES, MAX_PACKING * packed):
        raise InputError(f"{file}: unpacks to more than {MAX_PACKING} times its size; save the table as plain CSV")


def check_shape(file: str, rows: int, columns: int, most_cells: int = MAX_CELLS) -> None:
    if columns > MAX_COLUMNS:
        raise InputError(f"{file}: more than {MAX_COLUMNS:,} columns; save it with one row per observation")
    if rows * columns > most_cells:
        raise InputError(
            f"{file}: {rows:,} rows of {columns:,} columns are more than {most_cells:,} cells; "
            "delete stray cells far from the table, or split the file"
        )


def check_cell_length(place: str, length: int) -> None:
    if length > MAX_CELL_LENGTH:
        raise InputError(f"{place}: a cell has more than {MAX_CELL_LENGTH:,} characters; shorten or remove it")


def check_nesting(file: str, depth: int) -> None:
    if depth > MAX_NESTING:
        raise InputError(f"{file}: nested more than {MAX_NESTING} levels deep; save it as a list of flat records")
