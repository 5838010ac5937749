"""A column's different spellings, in the form that the readers of metrics files take."""

from dataclasses import dataclass, field

import numpy as np
import pyarrow.compute as pc

from casebench.data.errors import InputError
from casebench.data.sources.cells import Cells, Mask, first, matches
from casebench.data.sources.numbers import numeric_share, without_value
from casebench.data.sources.predictions.files import LogColumn
from casebench.data.sources.table import Table


@dataclass(frozen=True)
class SpellingTable(Table):
    """One row for each spelling, in the order in which they first occur. `rows` holds those positions."""

    column: LogColumn = field(kw_only=True)
    written: Cells = field(kw_only=True)
    """As DuckDB holds them, where `cells` are tidied."""

    @property
    def cells(self) -> Cells:
        return self.columns[self.column.name]

    def error(self, column: str, index: int, problem: str) -> InputError:
        return self.column.error(int(self.rows[index]), self.columns[column][index].as_py(), problem)

    def row_list(self, mask: Mask) -> str:
        return f"record {self.rows[first(mask)] + 1:,} and any like it"


def lettered(cells: Cells) -> Mask:
    """The values with a letter that is no exponent."""
    return matches(cells, r".*\pL.*") & ~matches(cells, r"[^\pL]*\de[-+]?\d+") & ~without_value(cells)


def not_numbers(cells: Cells) -> Mask:
    """The cells that hold something else. Letters are a unit only if all agree, so that 1A and 1B stay apart."""
    wrong, letters = _unreadable(cells), lettered(cells)
    units = pc.unique(pc.replace_substring_regex(cells.filter(letters & ~wrong), r"[^\pL]", ""))
    return wrong | letters if len(units) > 1 else wrong


def _unreadable(cells: Cells) -> Mask:
    share = numeric_share(cells)
    if share is None or share == 1:
        return np.zeros(len(cells), dtype=np.bool_)
    if share == 0:
        return ~without_value(cells)
    half = len(cells) // 2
    return np.concatenate([_unreadable(cells[:half]), _unreadable(cells[half:])])
