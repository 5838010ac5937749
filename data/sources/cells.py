"""Columns of text, and the few vectorised operations that every stage needs."""

import re
import string
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from casebench.data.sources.records import Note

Cells: TypeAlias = Any
"""An Arrow array of strings without nulls. Arrow ships no type information."""
Mask = NDArray[np.bool_]
Indices = NDArray[np.int64]

CONTROL = r"[\x00-\x08\x0e-\x19\x1c-\x1f]"
"""A pattern for the characters that no text holds on purpose."""
_PADDING = " \t\r\n\x1a\0"
_COLOUR_CODE = re.compile(r"\x1b\[[\d;]*m")
_LOOKALIKES = {
    **{ord(c) + 0xFEE0: c for c in string.ascii_letters + string.digits + "+-./%_"},  # Full-width forms.
    **dict.fromkeys(map(ord, "\xa0\u2009\u202f\u3000"), " "),
    **dict.fromkeys(map(ord, "\u200b\ufeff"), ""),
}


@dataclass(frozen=True)
class CellGrid:
    """A file's cells, column by column, before anything is known about its header."""

    columns: tuple[Cells, ...]
    separator: str | None = None
    encoding: str | None = None
    notes: tuple[Note, ...] = ()
    opening: str = ""
    """How a text file begins, with its quotes."""
    exact: tuple[Mask, ...] = ()
    """In a typed format, the cells of each column that were numbers, so that no decimal mark is in doubt."""
    headed: bool = False
    """Whether the first row holds names that the format keeps apart from its rows."""
    workbook: bool = False
    roles: Mapping[str, str] = field(default_factory=dict)
    """The roles that the exporting tool implies, as in `ImportOptions.columns`."""
    spare: frozenset[str] = frozenset()
    """Columns that are no metrics, and whose being unused is no news."""


def tidied(cells: Cells) -> Cells:
    """Without padding or invisible differences, so that names which look the same are the same."""
    unusual = matches(cells, r".*[^\x00-\x1a\x20-\x7f].*")
    if unusual.any():
        texts, which = distinct(cells.filter(unusual))
        plain = [
            unicodedata.normalize("NFC", _COLOUR_CODE.sub("", t).translate(_LOOKALIKES)) for t in texts.to_pylist()
        ]
        cells = pc.replace_with_mask(cells, unusual, pa.array(plain, pa.string()).take(which))
    return pc.utf8_trim(cells, _PADDING)


def to_mask(flags: Any) -> Mask:
    return np.array(flags.to_numpy(zero_copy_only=False), dtype=np.bool_)


def matches(cells: Cells, pattern: str) -> Mask:
    """Which cells match as a whole, in any letter case."""
    return to_mask(pc.match_substring_regex(cells, f"(?is)^(?:{pattern})$"))


def filled(cells: Cells) -> Mask:
    return to_mask(pc.not_equal(cells, ""))


def distinct(cells: Cells) -> tuple[Cells, Indices]:
    """The different cells, and each row's position among them."""
    encoded = pc.dictionary_encode(cells)
    return encoded.dictionary, np.asarray(encoded.indices, dtype=np.int64)


def combined(first: Indices, second: Indices) -> Indices:
    """A number for each different pair."""
    codes, values = pd.factorize(second)
    return pd.factorize(first * len(values) + codes)[0].astype(np.int64)


def groups(cells: Cells, pattern: str) -> dict[str, Cells]:
    """The named groups of a pattern; all are blank in a cell that does not match."""
    found = pc.extract_regex(cells, f"(?s)^(?:{pattern})$")
    return {group.name: part.fill_null("") for group, part in zip(found.type, found.flatten(), strict=True)}


def integers(cells: Cells) -> Indices:
    """Cells of digits as numbers; a blank is 0."""
    return np.asarray(pc.cast(pc.utf8_lpad(cells, 1, "0"), pa.int64()), dtype=np.int64)


def joined(*parts: Cells | str) -> Cells:
    return pc.binary_join_element_wise(*parts, "")


def first(mask: Mask) -> int:
    return int(mask.argmax())
