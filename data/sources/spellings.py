"""One value of a dimension, however programs save it: 500 and 500.0, or true, True and TRUE."""

import re
from collections.abc import Iterable, Sequence

from casebench.data.cubes import Cube, Slice

_WHOLE = re.compile(r"(-?(?:0|[1-9]\d*))\.0+")


def unified(labels: Sequence[str], known: Iterable[str] = ()) -> list[str]:
    """Each label as `known` spells it, else in the shortest of its spellings among `labels`."""
    spellings: dict[str, str] = {}
    for label in (*known, *sorted(set(labels), key=lambda label: (len(label), label))):
        spellings.setdefault(_meaning(label), label)
    return [spellings[_meaning(label)] for label in labels]


def slice_in(cube: Cube, where: Slice) -> Slice:
    """A slice that a person named, in the cube's spelling. Letter case counts only where it tells values apart."""
    return {name: _label(value, cube.labels.get(name, ())) for name, value in where.items()}


def without_zero_fraction(label: str) -> str:
    return whole[1] if (whole := _WHOLE.fullmatch(label)) else label


def _label(value: str, labels: Sequence[str]) -> str:
    if value in labels:
        return value
    alike = [label for label in labels if _meaning(label).casefold() == _meaning(value).casefold()]
    return alike[0] if len(alike) == 1 else value


def _meaning(label: str) -> str:
    return label.lower() if label.lower() in ("true", "false") else without_zero_fraction(label)
