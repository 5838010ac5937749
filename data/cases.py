"""A case is one question: is this series anomalous at `as_of`?"""

from dataclasses import dataclass

from casebench.data.hashing import fingerprint
from casebench.data.series import SeriesKey


@dataclass(frozen=True)
class Case:
    """`origin` says in plain words what opened the case. People see it; agents do not."""

    case_id: str
    world: str
    key: SeriesKey
    as_of: int
    origin: str


def open_case(dataset: str, world: str, key: SeriesKey, as_of: int, origin: str) -> Case:
    """The ID depends on the question alone, so asking it again finds the same case and its decisions."""
    return Case(fingerprint([dataset, world, *key, int(as_of)]), world, key, int(as_of), origin)
