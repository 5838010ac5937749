"""What a kind of evidence declares. Checks, pages, charts and prompts read this, and guess nothing from a name."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from casebench.data.mechanisms import Mechanism
from casebench.data.wording import plain
from casebench.evidence.analysis.movement import MIN_POINTS
from casebench.evidence.analysis.view import CaseView
from casebench.evidence.items import UNAVAILABLE, Values
from casebench.evidence.kinds.topics import HISTORY, Topic

_Measured = Literal["amount", "sigma", "score", "share", "correlation", "ratio", "count", "periods"]
FieldUnit = _Measured | Literal["flag", "time", "word", "name", "series", "slice", "prose"]
"""A word is the code's own. A name, the name of a compared series or a slice, and prose are the user's."""
UNITS: dict[FieldUnit, str] = {
    "amount": "in the metric's own unit",
    "sigma": "in standard deviations of the usual noise: how large something is",
    "score": "in standard errors: how sure it is. A small, long move can have a large score",
    "share": "a fraction, where 1 is all",
    "correlation": "from -1 to 1",
    "ratio": "a multiple",
    "count": "a whole number",
    "periods": "a number of the series' own time steps",
}
Role = Literal["level", "change", "size"]
"""Where something stands; how far it went, with a sign that says which way; or a figure that has no direction."""
OWN_SERIES = "series:{model}/{metric}/{segment}"


class Field(NamedTuple):
    """One value, or a list of them. The checks read prose against it by all that follows `meaning`."""

    unit: FieldUnit
    label: str
    meaning: str
    topic: Topic | None = None
    """If None, it has its kind's."""
    adjusted: bool = False
    """For sample size: a value on fewer records than usual counts for less."""
    role: Role | None = None
    """If None, a sigma or a score is a change, and anything else a size."""
    against: tuple[str, ...] = ()
    """Fields that writers set it against, as a difference, a multiple or a percentage."""
    noise: tuple[str, ...] = ()
    """Fields by which such a difference may be divided."""
    called: str = ""
    """A pattern for its names, with # for a number. That number must then be this field, and no other it equals."""
    ranked: bool = False
    """The list begins with the largest."""

    @property
    def described(self) -> str:
        return f"{self.meaning}. Adjusted for sample size" if self.adjusted else self.meaning


class Chart(NamedTuple):
    """Bars, of which the one at `marked` stands out if there is one; or a line, if the labels are numbers."""

    labels: Sequence[str] | Sequence[int]
    values: Sequence[float]
    title: str
    marked: int | None = None


@dataclass(frozen=True)
class EvidenceKind:
    name: str
    title: str
    build: Callable[[CaseView], Values] | None
    """None for one that a run adds to the stored evidence."""
    fields: Mapping[str, Field]
    tool: str
    """The one that returns it."""
    source: str = OWN_SERIES
    """Kinds that are derived from the same data name the same source."""
    shows: tuple[Mechanism, ...] = ()
    topic: Topic = ()
    """Of a table of other series, what writers call them all together."""
    rows: str | None = None
    """If its lists run in parallel as a table, the field that leads each row."""
    legend: str = ""
    chart: Callable[[Mapping[str, Any]], Chart | None] = lambda _: None
    asked: bool = False
    """It answers a question, so it is made during a run, and a case can have any number."""

    @property
    def compares(self) -> str | None:
        """The field that names the series, if it is a table of other series."""
        return self.rows if self.rows and self.fields[self.rows].unit == "series" else None

    def field(self, name: str) -> Field:
        """An agent can quote a field that does not exist, and an old item can hold one that no longer does."""
        return self.fields.get(name) or (_UNAVAILABLE if name == UNAVAILABLE else undeclared(name))


POINTS = Field("periods", "Values in the history", "How many there are, up to the case", HISTORY)
_UNAVAILABLE = Field("word", "Unavailable", "Why it could not be computed")


def undeclared(name: str) -> Field:
    return Field("amount", plain(name), "")


def too_short(view: CaseView) -> Values:
    count = len(view.series)
    return {UNAVAILABLE: f"Too few values: {count}, where {MIN_POINTS} are needed.", "points": count}
