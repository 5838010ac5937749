"""A series split by dimensions: its finest cells, from which the total and every slice are derived."""

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from casebench.data.series import ALL, Flags, Floats, Series, SeriesKey, Times

Codes = NDArray[np.int32]
Slice = Mapping[str, str]
"""A value for each of some dimensions. The empty one is the total."""
BLANK = "(blank)"


@dataclass(frozen=True, eq=False)
class Cube:
    """One row for each cell and time that was reported, in order of time."""

    key: SeriesKey
    labels: Mapping[str, tuple[str, ...]]
    """Each dimension's values."""
    codes: Codes
    """For each dimension and cell, the place of the cell's value among `labels`."""
    times: Times
    cells: Codes
    values: Floats
    sample_sizes: Floats | None = None
    watched: tuple[Slice, ...] = ()
    """The slices that alerts have named, each of which is a series of its own."""
    missing_rates: Floats | None = None

    def __len__(self) -> int:
        return len(self.times)

    @property
    def dimensions(self) -> tuple[str, ...]:
        return tuple(self.labels)

    @property
    def size(self) -> int:
        return int(self.codes.shape[1])

    @cached_property
    def periods(self) -> Times:
        return self.times[np.flatnonzero(np.diff(self.times, prepend=self.times[:1] - 1))]

    @cached_property
    def weights(self) -> Floats:
        """0 for a row without a value. One without a sample size counts as one record."""
        return _weights(self.values, self.sample_sizes)

    def between(self, start: int | None, end: int) -> "Cube":
        """Both are included."""
        first = 0 if start is None else self.times.searchsorted(start)
        return self.take(slice(first, self.times.searchsorted(end, side="right")))

    def known_at(self, as_of: int) -> "Cube":
        """Without later rows, and with no trace of the cells and values that only they have."""
        return self.between(None, as_of).pruned()

    def pruned(self) -> "Cube":
        """Without the cells and values that have no row."""
        present = np.bincount(self.cells, minlength=self.size) > 0
        if present.all():
            return self
        used = [np.unique(codes[present], return_inverse=True) for codes in self.codes]
        labels = {
            name: tuple(values[code] for code in kept)
            for (name, values), (kept, _) in zip(self.labels.items(), used, strict=True)
        }
        cells = (np.cumsum(present) - 1).astype(np.int32)[self.cells]
        return replace(self, labels=labels, codes=np.array([codes for _, codes in used], np.int32), cells=cells)

    def rows_in_order(self) -> NDArray[np.int64]:
        """A number that ascends with the rows, and that those of one cell and time share."""
        return self.periods.searchsorted(self.times) * self.size + self.cells

    def pooled(self) -> "Cube":
        """With one row for each cell and time."""
        _, first, row = np.unique(self.rows_in_order(), return_index=True, return_inverse=True)
        if len(first) == len(self):
            return self
        values, sizes, missing = _means(row, len(first), self)
        return replace(self.take(first), values=values, sample_sizes=sizes, missing_rates=missing)

    def take(self, rows: slice | Flags | NDArray[np.intp]) -> "Cube":
        return replace(
            self,
            times=self.times[rows],
            cells=self.cells[rows],
            values=self.values[rows],
            sample_sizes=None if self.sample_sizes is None else self.sample_sizes[rows],
            missing_rates=None if self.missing_rates is None else self.missing_rates[rows],
        )

    def members(self, where: Slice) -> Flags:
        """Which cells lie in a slice."""
        inside = np.ones(self.size, np.bool_)
        for name, labels, codes in self._by_dimension():
            if name in where:
                inside &= codes == (labels.index(where[name]) if where[name] in labels else -1)
        return inside & (where.keys() <= self.labels.keys())

    def within(self, where: Slice, without: Iterable[Slice] = ()) -> "Cube":
        inside = self.members(where)
        for other in without:
            inside &= ~self.members(other)
        return self if inside.all() else self.take(inside[self.cells])

    def total(self, key: SeriesKey | None = None) -> Series:
        """The mean of the cells, weighted by their sample sizes if they have any."""
        return Series(
            key or self.key, self.periods, *_means(self.periods.searchsorted(self.times), len(self.periods), self)
        )

    def key_of(self, where: Slice) -> SeriesKey:
        where = {name: where[name] for name in self.dimensions if name in where}
        own = [] if self.key.segment == ALL else [self.key.segment]
        return self.key._replace(segment=", ".join([*own, slice_name(where)])) if where else self.key

    def named_cells(self) -> dict[str, NDArray[np.object_]]:
        return {name: np.array(labels, object)[codes] for name, labels, codes in self._by_dimension()}

    def _by_dimension(self) -> Iterable[tuple[str, tuple[str, ...], Codes]]:
        return zip(self.labels, self.labels.values(), self.codes, strict=True)


def make_cube(
    key: SeriesKey,
    named: Mapping[str, NDArray[np.object_]],
    times: Times,
    cells: Codes,
    values: Floats,
    sample_sizes: Floats | None,
    missing_rates: Floats | None = None,
) -> Cube:
    """`cells` are places in the arrays of `named`, which may name a cell twice. Nothing depends on their order."""
    labels, codes = {}, []
    place = np.zeros(len(next(iter(named.values()))), np.int64)
    for name, column in named.items():
        labels[name] = tuple(sorted(set(column)))
        numbers = {label: number for number, label in enumerate(labels[name])}
        codes.append(np.fromiter(map(numbers.__getitem__, column), np.int32, len(column)))
        place = np.unique(place * len(numbers) + codes[-1], return_inverse=True)[1]
    leaders = np.unique(place, return_index=True)[1]
    rows = times, place[cells].astype(np.int32), values, sample_sizes
    cube = Cube(key, labels, np.array(codes)[:, leaders], *rows, missing_rates=missing_rates)
    in_order = (np.diff(times) > 0) | ((np.diff(times) == 0) & (np.diff(cube.cells) >= 0))
    return cube if in_order.all() else cube.take(np.lexsort((cube.cells, times)))


def joined(cubes: Sequence[Cube]) -> Cube:
    """Cubes with the same dimensions. Where several have a row for one cell and time, they stay in the order given."""
    first, named = cubes[0], [cube.named_cells() for cube in cubes]
    offsets = np.cumsum([0, *(cube.size for cube in cubes)])

    def optional(columns: Sequence[Floats | None]) -> Floats | None:
        if all(column is None for column in columns):
            return None
        pairs = zip(cubes, columns, strict=True)
        return np.concatenate([np.full(len(cube), np.nan) if column is None else column for cube, column in pairs])

    return make_cube(
        first.key,
        {name: np.concatenate([each[name] for each in named]) for name in first.dimensions},
        np.concatenate([cube.times for cube in cubes]),
        np.concatenate([cube.cells + offset for cube, offset in zip(cubes, offsets, strict=False)]),
        np.concatenate([cube.values for cube in cubes]),
        optional([cube.sample_sizes for cube in cubes]),
        optional([cube.missing_rates for cube in cubes]),
    )


def slice_name(where: Slice) -> str:
    return ", ".join(f"{dimension}={value}" for dimension, value in where.items())


def _means(group: NDArray[np.intp], groups: int, cube: Cube) -> tuple[Floats, Floats | None, Floats | None]:
    """The value, sample size and missing rate of each group of rows. It has no size if none of its rows has."""

    def mean(numbers: Floats, weights: Floats) -> tuple[Floats, Floats]:
        weight = np.bincount(group, weights, groups).astype(np.float64)
        with np.errstate(invalid="ignore"):
            return np.bincount(group, weights * np.nan_to_num(numbers), groups) / weight, weight

    values, weight = mean(cube.values, cube.weights)
    sizes = missing = None
    if cube.sample_sizes is not None:
        unsized = np.isnan(cube.sample_sizes)
        sizes = np.where(np.bincount(group, ~unsized, groups) > 0, weight, np.nan) if unsized.any() else weight
    if cube.missing_rates is not None:
        missing = mean(cube.missing_rates, _weights(cube.missing_rates, cube.sample_sizes))[0]
    return values, sizes, missing


def _weights(numbers: Floats, sizes: Floats | None) -> Floats:
    return np.where(np.isnan(numbers), 0.0, 1.0 if sizes is None else np.nan_to_num(sizes, nan=1.0))


def location_text(slices: Iterable[Slice]) -> str:
    """The same for any order of the slices and their dimensions."""
    return json.dumps(sorted((dict(sorted(where.items())) for where in slices), key=str), ensure_ascii=False)


def parse_slice(name: str, dimensions: Iterable[str]) -> Slice:
    """From `slice_name`, given the dimensions in their order. A value may itself hold a comma or an equals sign."""
    names = list(dimensions)
    pattern = "".join(rf"(?:(?:^|, ){re.escape(each)}=(.*?))?" for each in names)
    found = re.fullmatch(pattern, name, re.DOTALL)
    return (
        {each: value for each, value in zip(names, found.groups(), strict=True) if value is not None} if found else {}
    )
