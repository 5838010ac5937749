"""Columns of text, and the few vectorised operations that every stage needs."""

from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

Cells: TypeAlias = Any
"""An Arrow array of strings without nulls. Arrow ships no type information."""
Mask = NDArray[np.bool_]
Indices = NDArray[np.int64]


@dataclass(frozen=True)
class Grid:
    """A file's cells, column by column, before anything is known about its header."""

    columns: tuple[Cells, ...]
    separator: str | None = None
    remarks: tuple[str, ...] = ()
    """What had to be assumed to get this far."""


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


def groups(cells: Cells, pattern: str) -> dict[str, Cells]:
    """The named groups of a pattern; all are blank in a cell that does not match."""
    found = pc.extract_regex(cells, f"(?s)^(?:{pattern})$")
    return {field.name: part.fill_null("") for field, part in zip(found.type, found.flatten(), strict=True)}


def integers(cells: Cells) -> Indices:
    """Cells of digits as numbers; a blank is 0."""
    return np.asarray(pc.cast(pc.utf8_lpad(cells, 1, "0"), pa.int64()), dtype=np.int64)


def joined(*parts: Cells | str) -> Cells:
    return pc.binary_join_element_wise(*parts, "")


def first(mask: Mask) -> int:
    return int(mask.argmax())
