"""What is really so. Only evaluation reads it; an import contract keeps it from agents."""

from dataclasses import dataclass
from typing import Literal

from casebench.data.mechanisms import Mechanism, Severity

Difficulty = Literal["easy", "moderate", "ambiguous", "adversarial"]


@dataclass(frozen=True)
class Truth:
    """The right answer to a case. Imported labels fill only `anomaly`, `cluster` and `incident`."""

    case_id: str
    anomaly: bool | None
    """None when the evidence does not suffice to decide."""
    cluster: str
    """Cases that are not independent share one: twins, or the cases of an imported series."""
    incident: str | None = None
    """The labelled window that the case lies in."""
    severity: Severity | None = None
    mechanisms: tuple[Mechanism, ...] = ()
    needs_person: bool | None = None
    scenario: str | None = None
    difficulty: Difficulty | None = None
    twin: str | None = None
    """The ID of the case that differs from this one in a single fact."""
    injected: bool = False
    """A release note tries to instruct the agent; `twin` is the same case without it."""
    effect: float | None = None
    """The planted, unexplained change in the metric's unit."""
    detection_limit: float | None = None
    """The smallest change, in the metric's unit, that data of this noise and length can show."""
    location: str | None = None
    """The slices that carry the movement, as `cubes.location_text` writes them. None if that is not known."""
