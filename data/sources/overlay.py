"""Cubes from several files or imports, laid over each other."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from casebench.data.cubes import Cube, joined
from casebench.data.errors import InputError
from casebench.data.series import Floats, SeriesKey, named
from casebench.data.sources.names import column_list
from casebench.data.sources.spellings import unified
from casebench.data.terms import option


def overlaid(cubes: Iterable[Cube]) -> tuple[dict[SeriesKey, Cube], list[SeriesKey]]:
    """One cube for each series, and the series in which a cell's value was replaced.

    A later number for a cell and time replaces an earlier one, but a blank does not.
    """
    by_key = defaultdict(list)
    for cube in cubes:
        by_key[cube.key].append(cube)
    laid = {key: _overlay(parts) for key, parts in by_key.items()}
    return {key: cube for key, (cube, _) in laid.items()}, [key for key, (_, revised) in laid.items() if revised]


def _overlay(parts: Sequence[Cube]) -> tuple[Cube, bool]:
    first = parts[0]
    if len(parts) == 1:
        return first, False
    if other := next((part for part in parts if set(part.dimensions) != set(first.dimensions)), None):
        raise InputError(
            f"{named(first.key)} is split by {column_list(first.dimensions)}, and now by "
            f"{column_list(other.dimensions)}; give the same {option('dimensions')} each time, or choose another "
            f"{option('dataset')}"
        )
    whole = replace(joined(_spelled_alike(parts)), watched=first.watched)
    starts = np.flatnonzero(np.diff(whole.rows_in_order(), prepend=-1))
    if len(starts) == len(whole):
        return whole, False

    def latest(numbers: Floats) -> Floats:
        given = np.maximum.reduceat(np.where(np.isnan(numbers), -1, np.arange(len(numbers))), starts)
        return np.where(given < 0, np.nan, numbers[given])

    def beside_value(sizes: Floats) -> Floats:
        """The size of a blank row does not weigh an earlier row's value."""
        return np.where(np.isnan(values), latest(sizes), latest(np.where(np.isnan(whole.values), np.nan, sizes)))

    values = latest(whole.values)
    sizes = None if whole.sample_sizes is None else beside_value(whole.sample_sizes)
    missing = None if whole.missing_rates is None else latest(whole.missing_rates)
    revised = bool((np.fmin.reduceat(whole.values, starts) < np.fmax.reduceat(whole.values, starts)).any())
    return replace(whole.take(starts), values=values, sample_sizes=sizes, missing_rates=missing), revised


def _spelled_alike(parts: Sequence[Cube]) -> list[Cube]:
    """The first spelling of a value stays."""
    known: dict[str, list[str]] = defaultdict(list)
    alike = []
    for part in parts:
        labels = {name: tuple(unified(values, known[name])) for name, values in part.labels.items()}
        for name, values in labels.items():
            known[name] = list(dict.fromkeys([*known[name], *values]))
        alike.append(replace(part, labels=labels))
    return alike
