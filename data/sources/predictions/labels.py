"""Columns that name things: categories, classes, segments and IDs. One name is one value in every file."""

import re
from collections import defaultdict
from collections.abc import Sequence

import pyarrow as pa

from casebench.data.sources.cells import Cells, matches
from casebench.data.sources.numbers import without_value
from casebench.data.sources.predictions.files import LogColumn
from casebench.data.sources.predictions.spelled import SpellingTable
from casebench.data.sources.predictions.values import LogValues
from casebench.data.sources.records import Note
from casebench.data.sources.spellings import unified, without_zero_fraction
from casebench.data.wording import listed, quoted

# A comma before three digits may group thousands.
_DECIMAL = re.compile(r"(-?\d+)(?:\.|,(?!\d{3}$))(\d+)")
_FLAGS = {"true": True, "1": True, "false": False, "0": False}
_ALSO_NAMES = "na|none|nil|missing|undefined|inf"
"""Among numbers these are no value. Among names they may be North America, or the class of harmless things."""


def read_labels(values: LogValues, columns: Sequence[LogColumn], *, verbatim: bool = False) -> list[str]:
    """Each column as text, with null for no value. Of several spellings, that of the first column is kept.

    Unless `verbatim`, whole numbers lose a fraction of zero even where no file spells them without.
    """
    tables = [values.spellings(column) for column in columns]
    names = [_names(table) for table in tables]
    if any(column.numeric for column in columns):
        # A file with types cannot tell 2.50 from 2.5.
        names = [[_as_typed(name) for name in own] for own in names]
    if not verbatim:
        names = [[without_zero_fraction(name) for name in own] for own in names]
    names = _one_kind_of_flag(names)
    every = list(dict.fromkeys(name for own in names for name in own))
    spelling = dict(zip(every, unified(every, unified(names[0])), strict=True))
    _note_doubts(values.notes, columns[0].name, [name for name in dict.fromkeys(spelling.values()) if name])
    read = []
    for table, own in zip(tables, names, strict=True):
        meant = [spelling[name] for name in own]
        if meant == table.written.to_pylist():
            read.append(table.column.text)
        else:
            read.append(values.respelled(table, pa.array([name or None for name in meant], pa.string())))
    return read


def id_sql(column: LogColumn, other: LogColumn) -> str:
    """An ID in the form in which it is compared with those of `other`. They are too many to read one by one."""
    if column.numeric and other.numeric:
        return column.sql
    zeros = "0*" if column.numeric or other.numeric else ""
    return rf"regexp_replace({column.text}, '^{zeros}(\d+?)(\.0+)?$', '\1')"


def _names(table: SpellingTable) -> list[str]:
    cells: Cells = table.cells
    absent = without_value(cells) & ~matches(cells, _ALSO_NAMES)
    return ["" if gone else name for name, gone in zip(cells.to_pylist(), absent, strict=True)]


def _one_kind_of_flag(names: list[list[str]]) -> list[list[str]]:
    """Where there is nothing but true and false or 1 and 0, each is spelled as it first occurs."""
    spelling: dict[bool, str] = {}
    respelled = {"": ""}
    for name in (name for own in names for name in own if name):
        if (flag := _FLAGS.get(without_zero_fraction(name).lower())) is None:
            return names
        respelled[name] = spelling.setdefault(flag, name)
    return [[respelled[name] for name in own] for own in names]


def _as_typed(name: str) -> str:
    found = _DECIMAL.fullmatch(name)
    return f"{found[1]}.{found[2].rstrip('0') or 0}" if found else name


def _note_doubts(notes: list[Note], column: str, names: Sequence[str]) -> None:
    doubtful = matches(pa.array(names, pa.string()), _ALSO_NAMES)
    said = [
        Note("assumed", f"{quoted(name)} is a category in {quoted(column)}; leave a cell blank if it is missing")
        for name, doubt in zip(names, doubtful, strict=True)
        if doubt
    ]
    alike = defaultdict(list)
    for name in names:
        alike[" ".join(name.casefold().rstrip(".").split())].append(quoted(name))
    if pairs := [" and ".join(spellings) for spellings in alike.values() if len(spellings) > 1]:
        kept = f"{listed(pairs)} are kept as different values of {quoted(column)}"
        said.append(Note("warning", f"{kept}; spell them alike to join them"))
    notes += [note for note in said if note not in notes]
