"""A study's grid, read from TOML: named conditions, each a run's spec, and the one that the others are held against."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from math import prod
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from casebench.core.domain.spec import RunSpec
from casebench.core.support.names import checked_name
from casebench.core.support.toml_files import bundled_in, parse_toml, read_source
from casebench.data.errors import InputError

DEFAULT_GRID = "offline"
BASELINE = "baseline"
MOST_CONDITIONS = 500
"""Axes multiply, and a grid beyond this is more likely a slip than a plan."""
_Options = dict[str, Any]


@dataclass(frozen=True)
class Condition:
    name: str
    spec: RunSpec


@dataclass(frozen=True)
class StudyGrid:
    """The first condition is the baseline. `cases` and `seed` are for a dataset that has to be generated."""

    name: str
    conditions: tuple[Condition, ...]
    dataset: str | None
    cases: int
    seed: int


class _File(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)

    name: str | None = None
    dataset: str | None = None
    cases: int = Field(default=300, ge=1)
    seed: int = Field(default=0, ge=0)
    baseline: _Options = {}
    axes: dict[str, list[Any]] = {}
    conditions: dict[str, _Options] = {}


def load_grid(source: str | Path = DEFAULT_GRID) -> StudyGrid:
    """`source` is a bundled grid's name, or a file."""
    return parse_grid(read_source(source, "grid", bundled_in("casebench.core.lab", "grids")), str(source))


def parse_grid(content: bytes, place: str) -> StudyGrid:
    try:
        file = _File.model_validate(parse_toml(content, "grid", place))
    except ValidationError as error:
        raise _refusal(place, error, _File) from None
    if empty := [axis for axis, values in file.axes.items() if not values]:
        raise InputError(f"{place}: the axis {empty[0]} has no values. Give it some, or remove it.")
    if (size := prod(map(len, file.axes.values())) + len(file.conditions)) > MOST_CONDITIONS:
        raise InputError(f"{place} has {size:,} conditions, and the most is {MOST_CONDITIONS}. Split it.")

    names = {_spec(f"{place}, [baseline]", file.baseline): BASELINE}
    for name, options in file.conditions.items():
        spec = _spec(f'{place}, condition "{name}"', file.baseline | options)
        if spec in names:
            raise InputError(f'{place}: the condition "{name}" is the same as "{names[spec]}". Change or remove it.')
        names[spec] = checked_name("condition", name)
    for name, options in _crossed(file.axes):
        # A cell that is already there, as the baseline usually is, is run once.
        names.setdefault(_spec(f"{place}, [axes]", file.baseline | options), name)
    if len(names) < 2:
        raise InputError(f"{place} has nothing to compare with its baseline. Add [axes] or [conditions].")
    if len(set(names.values())) < len(names):
        raise InputError(f'{place}: two conditions have one name, or one is called "{BASELINE}". Rename it.')
    conditions = tuple(Condition(name, spec) for spec, name in names.items())
    study = checked_name("study", file.name or Path(place).stem)
    return StudyGrid(study, conditions, file.dataset, file.cases, file.seed)


def _crossed(axes: dict[str, list[Any]]) -> Iterator[tuple[str, _Options]]:
    for values in product(*axes.values()):
        options = dict(zip(axes, values, strict=True))
        yield ", ".join(f"{axis.replace('_', ' ')} {_spelled(value)}" for axis, value in options.items()), options


def _spelled(value: object) -> str:
    return "+".join(map(str, value)) or "nothing" if isinstance(value, list) else str(value)


def _spec(place: str, options: _Options) -> RunSpec:
    try:
        spec = RunSpec(**options)
    except ValidationError as error:
        raise _refusal(place, error, RunSpec) from None
    return spec.model_copy(update={"withheld": tuple(sorted(set(spec.withheld)))})


def _refusal(place: str, error: ValidationError, model: type[BaseModel]) -> InputError:
    problem = error.errors()[0]
    key = ".".join(part for part in problem["loc"] if isinstance(part, str)) or "the options"
    if problem["type"] == "extra_forbidden":
        return InputError(f'{place}: there is no key "{key}". The keys are: {", ".join(model.model_fields)}.')
    return InputError(f"{place}: {key} cannot be {problem['input']!r}: {problem['msg'].lower()}.")
