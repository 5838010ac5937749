"""A column that has one value in each file can still tell the files' series apart: one file for each host."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from casebench.data.sources.joining import Rows
from casebench.data.sources.keys import segment_name
from casebench.data.sources.metrics import MetricsFile
from casebench.data.sources.names import column_list, names_subject
from casebench.data.sources.records import Note


def told_apart(files: Sequence[MetricsFile]) -> list[MetricsFile]:
    """Also where only some of the files hold several hosts, so that all name their segments alike."""
    columns = {column for file in files for column in file.layout.apart}
    by_key = defaultdict(list)
    for file in files:
        for rows in file.rows if file.constants else ():
            by_key[rows.key].append((rows, file.constants))
    for parts in by_key.values():
        parts.sort(key=lambda part: part[0].times.min())
        for (one, ours), (other, theirs) in pairwise(parts):
            differing = [name for name in ours if theirs.get(name, ours[name]) != ours[name]]
            if differing and columns.isdisjoint(differing) and _rivals(one, other):
                columns.add(max(differing, key=names_subject))
    return [_renamed(file, {name: file.constants[name] for name in columns & {*file.constants}}) for file in files]


def _rivals(one: Rows, other: Rows) -> bool:
    """Whether they cover mostly the same time with other values. A later export repeats the values, or goes on."""
    during = (other.times >= one.times.min()) & (other.times <= one.times.max())
    _, ours, theirs = np.intersect1d(one.times, other.times, return_indices=True)
    same = int((one.values[ours] == other.values[theirs]).sum())
    return bool(2 * (during.sum() - same) > min(len(one.times), len(other.times)))


def _renamed(file: MetricsFile, labels: dict[str, str]) -> MetricsFile:
    if not labels:
        return file
    segmented = "segment" in file.layout.roles or bool(file.layout.apart)
    rows = [
        replace(each, key=each.key._replace(segment=segment_name(each.key.segment, labels, segmented)))
        for each in file.rows
    ]
    note = Note(
        "assumed", f"{file.layout.file}: the files differ in {column_list(sorted(labels))}, so each is a segment"
    )
    layout = replace(file.layout, apart=tuple(sorted([*file.layout.apart, *labels])))
    return replace(file, rows=rows, layout=layout, notes=[*file.notes, note])
