"""To which series each row of a metrics file belongs."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from casebench.data.cubes import BLANK
from casebench.data.series import ALL, SeriesKey
from casebench.data.sources.cells import CONTROL, Cells, Indices, combined, distinct, filled, matches
from casebench.data.sources.dates import looks_like_dates
from casebench.data.sources.names import names_identifier, names_subject
from casebench.data.sources.numbers import is_numeric
from casebench.data.sources.spellings import without_zero_fraction
from casebench.data.sources.table import Table
from casebench.data.wording import quoted


def series_keys(
    table: Table, roles: Mapping[str, str], defaults: Mapping[str, str], apart: Sequence[str]
) -> tuple[list[SeriesKey], Indices]:
    """The file's series, and each row's position among them. The columns `apart` join the segment."""
    parts = []
    for role, default in defaults.items():
        cells = _names(table, roles[role]) if role in roles else pa.repeat(default, len(table))
        blank = matches(cells, f"|{ALL}") if role == "segment" else ~filled(cells)
        if role != "segment" and blank.any():
            table.note("warning", f"no {role} is given in {table.row_list(blank)}: read as {quoted(default)}")
        parts.append(pc.if_else(blank, default, cells))
    parts += [_names(table, column) for column in apart]
    series = np.zeros(len(table), dtype=np.int64)
    for cells in parts:
        series = combined(series, distinct(cells)[1])
    leaders = np.unique(series, return_index=True)[1]
    keys = [
        SeriesKey(model, metric, segment_name(segment, dict(zip(apart, labels, strict=True)), "segment" in roles))
        for model, metric, segment, *labels in zip(*(part.take(leaders).to_pylist() for part in parts), strict=True)
    ]
    return keys, series


def segment_name(segment: str, labels: Mapping[str, str], segmented: bool) -> str:
    """One column alone names segments as if it had that role. Beside others, each value comes with its column."""
    if len(labels) == 1 and not segmented:
        [label] = labels.values()
        return ALL if label.casefold() in ("", ALL) else without_zero_fraction(label)
    pairs = [f"{column}={without_zero_fraction(label) or BLANK}" for column, label in sorted(labels.items())]
    return ", ".join(pairs if pairs and segment == ALL else [segment, *pairs])


def constant_labels(table: Table, columns: Iterable[str]) -> dict[str, str]:
    found = {}
    for name in columns:
        values, named = table.columns[name].unique(), names_subject(name) or names_identifier(name)
        if len(values) == 1 and not looks_like_dates(values) and (named or not is_numeric(values)):
            found[name] = values[0].as_py()
    return found


def _names(table: Table, column: str) -> Cells:
    cells = table.columns[column]
    if table.separator and matches(cells.unique(), damaged := f".*{CONTROL}.*").any():
        table.refuse(column, matches(cells, damaged), "has a control byte in it; type the name again")
    return cells
