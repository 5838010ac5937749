"""Which columns describe the records, and whether as numbers or as categories."""

import re
from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass

import pyarrow.compute as pc

from casebench.data.sources.cells import Cells, matches
from casebench.data.sources.predictions.files import LogColumn, LogFile
from casebench.data.sources.predictions.labels import read_labels
from casebench.data.sources.predictions.spelled import lettered, not_numbers
from casebench.data.sources.predictions.values import LogValues
from casebench.data.sources.records import Note
from casebench.data.wording import counted, listed, quoted

_CATEGORICAL = re.compile(r"VARCHAR|BOOLEAN|ENUM\(.*\)")
_NAMED_AS_ID = re.compile(r"(.*[_ ])?(id|index)|identifier|column(0+| 1)|unnamed: 0|__index_level_0__", re.IGNORECASE)
_MOSTLY_DISTINCT = 0.5
"""A column with more different values than this share of its rows names records, and does not describe them."""
_FEW_CODES, _FEW_STRAYS = 50, 0.1
"""Text among few different numbers, such as X or 1a, is one more code. Among many, up to this share of it is stray."""


@dataclass(frozen=True)
class Feature:
    name: str
    sql: str
    numeric: bool


def read_features(
    values: LogValues, main: LogFile, reference: LogFile, taken: Collection[LogColumn]
) -> dict[Feature, tuple[str, str]]:
    """Each feature's value in the log and in the reference. Every other column is named in a note."""
    features: dict[Feature, tuple[str, str]] = {}
    left_out = defaultdict(list)
    names = (column.name for column in (*main.columns, *reference.columns))
    for ours, theirs in dict.fromkeys((main.find(name), reference.find(name)) for name in names):
        if not (column := ours or theirs) or column in taken:
            continue
        if ours is None or theirs is None:
            left_out["in only one of the two files"].append(quoted(column.name))
        elif isinstance(read := _read(values, ours, theirs), str):
            left_out[read].append(quoted(column.name))
        else:
            features[Feature(column.name, f"feature_{len(features)}", read[0])] = read[1:]
    values.notes += [Note("warning", f"Left out as {why}: {listed(names, 20)}") for why, names in left_out.items()]
    kept = listed([quoted(feature.name) for feature in features], 20)
    values.notes.append(Note("read", counted(len(features), "feature") + (f": {kept}" if kept else "")))
    return features


def _read(values: LogValues, ours: LogColumn, theirs: LogColumn) -> tuple[bool, str, str] | str:
    """Whether it is numeric, and its value in each file; or why it is no feature."""
    now, before = values.sample(ours), values.sample(theirs)
    if not len(before):
        return f"empty in {theirs.table.file}"
    # A feed that has broken altogether is the last thing to leave out.
    filled = [theirs, ours] if len(now) else [theirs]
    if not all(column.numeric or _CATEGORICAL.fullmatch(column.type) for column in filled):
        return "neither numbers nor categories"
    were_numbers, are_numbers = _are_numbers(theirs, before), not len(now) or not not_numbers(now).all()
    numeric = were_numbers and are_numbers
    if (not numeric or _NAMED_AS_ID.fullmatch(ours.name)) and any(_names_records(values, each) for each in filled):
        return "identifiers or free text"
    if not len(now):
        values.notes.append(Note("warning", f"Empty in {ours.table.file}: {quoted(ours.name)}; check its feed"))
    if numeric:
        return True, values.numbers(ours), values.numbers(theirs)
    if values.are_flags(theirs) and values.are_flags(ours):
        return True, values.flags(ours)[0], values.flags(theirs)[0]
    if were_numbers or ours.numeric:
        values.notes.append(Note("warning", f"{quoted(ours.name)} is text in one file only; compared as text"))
    known, new = read_labels(values, [theirs, ours])
    return False, new, known


def _are_numbers(column: LogColumn, sample: Cells) -> bool:
    if column.numeric:
        return True
    # Only codes begin with zeros.
    if matches(sample, r"0\d+").any():
        return False
    strays, letters = not_numbers(sample), lettered(sample)
    if len(pc.unique(sample)) > _FEW_CODES:
        return bool(strays.mean() <= _FEW_STRAYS)
    return bool(not strays.any() and letters.all() == letters.any())


def _names_records(values: LogValues, column: LogColumn) -> bool:
    query = f"SELECT count({column.text}), approx_count_distinct({column.text}) FROM {column.table.sql}"
    [(filled, distinct)] = values.db.execute(query).fetchall()
    return bool(distinct > max(_MOSTLY_DISTINCT * filled, 20))
