"""What all live sources have in common."""

import re
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, StringConstraints

from casebench.data import clock
from casebench.data.sources.reading import read_files
from casebench.data.sources.records import Data, ImportOptions, Reading

_UNITS = {"s": clock.SECOND, "m": clock.MINUTE, "h": clock.HOUR, "d": clock.DAY, "w": clock.WEEK}
_LONGEST = 50 * clock.YEAR


def _span(written: object) -> int:
    found = re.fullmatch(r"(\d{1,9}) ?([smhdw])", written.strip()) if isinstance(written, str) else None
    if not found or not 0 < (span := int(found[1]) * _UNITS[found[2]]) <= _LONGEST:
        raise ValueError('write a length of time in quotes, such as "30s", "15m", "6h", "2d" or "1w"')
    return span


TimeLength = Annotated[int, BeforeValidator(_span)]
Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]


@dataclass(frozen=True)
class FetchContext:
    """`memory` is what the source's last fetch left, and `newest` the last stored time of the series it gave."""

    dataset: str
    folder: Path
    """Paths are relative to it."""
    memory: Mapping[str, Any]
    newest: int | None
    dimensions: Sequence[str] = ()
    apart: Sequence[str] = ()

    def read(self, source: Data, options: ImportOptions) -> Reading:
        """Split as the dataset's earlier data was."""
        return read_files([source], options=options, usual_dimensions=self.dimensions, usual_apart=self.apart)


@dataclass(frozen=True)
class Fetched:
    """Of `readings` that give a value for one time, the last counts. `problems` name the parts that were left out."""

    readings: Sequence[Reading] = ()
    memory: Mapping[str, Any] = field(default_factory=dict)
    problems: Sequence[str] = ()


class LiveSource(BaseModel, ABC):
    model_config = ConfigDict(frozen=True, extra="forbid")

    name: Text | None = None
    silent_after: TimeLength | None = None
    timeout: TimeLength = 5 * clock.MINUTE
    reading: ImportOptions = ImportOptions()

    @property
    @abstractmethod
    def question(self) -> tuple[str, ...]:
        """What it asks of whom, with no secret. What it remembers holds only while this stays the same."""

    @property
    @abstractmethod
    def description(self) -> str:
        """Stands in for a name."""

    @abstractmethod
    def fetch(self, context: FetchContext) -> Fetched: ...

    def addresses(self) -> list[str]:
        """The URLs and tokens that no message may repeat."""
        return []

    def read_answer(self, answer: Data, context: FetchContext) -> Reading:
        """An answer has no file's name, so the source's or the dataset's stands in for a model that it lacks."""
        reading = context.read(answer, self.reading)
        if not reading.stems:
            return reading
        named = replace(self.reading, monitored=self.name or context.dataset)
        return context.read(answer, named)
