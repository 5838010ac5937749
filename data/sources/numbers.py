"""From cells to numbers: decimal marks, digit groups, signs, units and the ways to write "no value"."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from casebench.data.series import Floats
from casebench.data.sources.cells import Cells, Indices, Mask, distinct, filled, first, groups, joined, matches
from casebench.data.sources.limits import MAX_NUMBER
from casebench.data.sources.table import Table
from casebench.data.sources.units import FRACTION, unit_of
from casebench.data.terms import option, passing
from casebench.data.wording import listed, quoted

_ABSENT = r"|n/?a|n\.a\.?|<na>|nan|null|none|nil|missing|undefined|no data|\\n|[-–—.?]|--+|#n/a|#nv"
_BROKEN = r"[-+]?(inf|infinity|∞)|#(div/0!|value!|ref!|num!|name\?|null!)"
_PLAIN = r"-?\d+([.,]\d+)?(e[-+]?\d{1,3})?"
_GAP = "[ '’]"
_CURRENCIES = (*"$€£¥₹", "USD", "EUR", "GBP", "CHF")
# In place of \pL, which takes over 10 ms to compile for every column.
_LETTER = r"A-Za-zµºÀ-ÖØ-öø-\x{1fff}\x{2126}\x{3041}-\x{d7ff}"
_NUMBER = (
    rf"'?(?P<open>\()?(?P<sign>[-+−–])? ?(?P<currency>{'|'.join(map(re.escape, _CURRENCIES))})? ?(?P<late_sign>[-−])?"
    rf"(?P<digits>[.,]?\d(?:[\d.,]|{_GAP}\d)*)(?:[eE](?P<power>[-+]?\d{{1,3}}))?(?P<end_sign>-)?"
    rf" *(?P<unit>[{_LETTER}%‰°$€£¥₹][{_LETTER}/ ]{{0,11}})?(?P<close>\))?"
)
_SPELLINGS = {
    ".": rf"(\d*|[1-9]\d{{0,2}}((,|{_GAP})\d{{3}})+|[1-9]\d?(,\d\d)+,\d{{3}})(\.\d*)?",
    ",": rf"(\d*|[1-9]\d{{0,2}}((\.|{_GAP})\d{{3}})+)(,\d*)?",
}
# One mark before exactly three digits may be a decimal mark or a thousands separator.
_EITHER = r"[1-9]\d{0,2}[.,]\d{3}"
_MOSTLY = 0.5
_OTHER = {".": ",", ",": "."}
_REMEDY = "is not a number; correct it, or leave the cell blank"


def without_value(cells: Cells) -> Mask:
    """Blanks, the words and signs that stand for one, infinities, and a spreadsheet's errors."""
    return matches(cells, f"{_ABSENT}|{_BROKEN}")


def numeric_share(cells: Cells) -> float | None:
    """How many of the cells that hold something are numbers, from 0 to 1; None when all are without a value."""
    present = cells.filter(~without_value(cells))
    if not len(present):
        return None
    unusual = present.filter(~matches(present, _PLAIN))
    if not len(unusual):
        return 1.0
    digits = groups(unusual, _NUMBER)["digits"]
    readable = filled(digits) & matches(digits, "|".join(_SPELLINGS.values()))
    return 1 - int((~readable).sum()) / len(present)


def is_numeric(cells: Cells) -> bool:
    """Whether a column is one of numbers, if with mistakes in it."""
    return (numeric_share(cells) or 0) >= _MOSTLY


def read_numbers(table: Table, column: str, series: Indices | None = None, *, counts: bool = False) -> Floats:
    """A column as floats, with NaN for no value.

    Rows with the same entry in `series` must have units that fit together. `counts` are whole, so 1,234 is clear.
    """
    cells = table.columns[column]
    broken = matches(cells, _BROKEN)
    absent = broken | matches(cells, _ABSENT)
    if broken.any():
        table.note("warning", f"{quoted(column)} is infinite or an error in {table.row_list(broken)}: read as missing")
    typed = table.typed(column) & ~absent
    exact = np.zeros(len(table))
    exact[typed] = _floats(cells.filter(typed))
    cells = pc.if_else(absent | typed, "0", cells)
    if matches(cells, _PLAIN).all():
        mark = _decimal_mark(table, column, _mantissas(cells), counts)
        values = _floats(pc.replace_substring(pc.replace_substring(cells, _OTHER[mark], ""), mark, "."))
    else:
        values = _read_spelled(table, column, cells, exact, series, counts)
    values = np.where(typed, exact, values)
    table.refuse(column, np.abs(values) > MAX_NUMBER, "is too large; correct it, or leave the cell blank")
    return np.where(absent, np.nan, values)


def _mantissas(cells: Cells) -> Cells:
    """Plain numbers without sign and exponent."""
    digits = pc.utf8_ltrim(cells, "-")
    return pc.replace_substring_regex(digits, "[eE].*", "") if matches(digits, ".*e.*").any() else digits


def _floats(cells: Cells) -> Floats:
    return np.asarray(pc.cast(cells, pa.float64()), dtype=np.float64)


def _read_spelled(
    table: Table, column: str, cells: Cells, exact: Floats, series: Indices | None, counts: bool
) -> Floats:
    part = groups(cells, _NUMBER)
    bracketed = filled(part["open"])
    signs = joined(part["sign"], part["late_sign"], part["end_sign"])
    unclear = (bracketed != filled(part["close"])) | matches(joined(part["open"], signs), "..+")
    table.refuse(column, ~filled(part["digits"]) | unclear, _REMEDY)
    table.refuse(column, ~matches(part["digits"], "|".join(_SPELLINGS.values())), _REMEDY)
    mark = _decimal_mark(table, column, part["digits"], counts)
    digits = pc.replace_substring(pc.replace_substring_regex(part["digits"], rf"[^\d{mark}]", ""), mark, ".")

    found, which = distinct(pc.utf8_rtrim(joined(part["currency"], part["unit"]), " "))
    symbols = found.to_pylist()
    units = [unit_of(symbol) for symbol in symbols]
    written = _floats(pc.if_else(filled(part["power"]), part["power"], "0")).astype(np.int64)
    power = written + np.array([unit.power for unit in units], dtype=np.int64)[which]
    values = _floats(joined(digits, "e", pc.cast(pa.array(power), pa.string())))
    values = values * np.array([unit.factor for unit in units], dtype=np.float64)[which]

    if series is not None:
        _refuse_mixed_units(table, column, np.array([unit.base for unit in units])[which], values + exact, series)
    changes = [
        symbol if symbol == unit.base else f"{symbol} (converted to {unit.base or 'plain numbers'})"
        for symbol, unit in zip(symbols, units, strict=True)
        if symbol
    ]
    if changes:
        table.note("assumed", f"{quoted(column)} is in {listed(changes)}")
    values[bracketed | matches(signs, "[-−–]")] *= -1
    return values


def _refuse_mixed_units(table: Table, column: str, bases: NDArray[np.str_], values: Floats, series: Indices) -> None:
    # Zero is zero in every unit, and an amount of money may go without its sign.
    money = np.isin(series, series[np.isin(bases, _CURRENCIES)]) & (bases == "")
    rows = np.flatnonzero((values != 0) & ~money)
    # 0.8 beside 81% is the same kind of number; 80 beside 81% is not.
    for_percent = np.isin(series, series[bases == FRACTION]) & (bases == "") & (values <= 1)
    bases = np.where(for_percent, FRACTION, bases)[rows]
    _, leader, member = np.unique(series[rows], return_index=True, return_inverse=True)
    if (mixed := bases != bases[leader][member]).any():
        other = table.columns[column][rows[leader[member[first(mixed)]]]].as_py()
        problem = f"is not in the unit of {quoted(other)}; write a series in one unit"
        raise table.error(column, rows[first(mixed)], problem)


def _proof(digits: Cells) -> dict[str, Mask]:
    """Per decimal mark, the cells that can only be read with it."""
    point, comma = (matches(digits, _SPELLINGS[mark]) for mark in ".,")
    return {".": point & ~comma, ",": comma & ~point}


def _decimal_mark(table: Table, column: str, digits: Cells, counts: bool) -> str:
    proof = _proof(digits)
    if mark := table.options.decimal:
        problem = f"does not fit {option('decimal')} '{mark}'; correct it, or change the option"
        table.refuse(column, proof[_OTHER[mark]], problem)
        return mark
    if proof["."].any():
        example = quoted(table.columns[column][first(proof["."])].as_py())
        table.refuse(column, proof[","], f"has a decimal comma, but {example} has a point; use one decimal mark")
        return "."
    if proof[","].any():
        table.note("assumed", f"{quoted(column)} has decimal commas")
        return ","
    either = matches(digits, _EITHER)
    return _settle(table, column, digits, either, counts) if either.any() else "."


def _settle(table: Table, column: str, digits: Cells, either: Mask, counts: bool) -> str:
    """The decimal mark of a column that does not prove its own."""
    example = digits[first(either)].as_py()
    written = "," if "," in example else "."
    if counts and not matches(digits.filter(either), r".*\.000").all():
        return _OTHER[written]
    if not table.proven_marks:
        texts = pa.concat_arrays([cells[:1000].filter(~table.typed(n)[:1000]) for n, cells in table.columns.items()])
        proof = _proof(groups(texts.unique(), _NUMBER)["digits"])
        table.proven_marks.update({mark: bool(rows.any()) for mark, rows in proof.items()})
    proven = [mark for mark, found in table.proven_marks.items() if found]
    if len(proven) == 1:
        if written == "," or proven[0] == ",":
            table.note("assumed", f"the decimal mark in {quoted(column)} is '{proven[0]}', as in the other columns")
        return proven[0]
    # Points that group thousands come with semicolons between the cells.
    if written == "." and table.separator != ";":
        return "."
    whole, fraction = example.replace(written, ""), example.replace(written, ".")
    remedy = f"{passing('decimal', repr('.'))} or {option('decimal', repr(','))}"
    raise table.error(column, first(either), f"could be {fraction} or {whole}; {remedy}")
