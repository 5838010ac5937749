"""The manifest: the versions and hashes of everything that shaped a run, so that two runs can be told apart."""

from collections.abc import Iterable
from dataclasses import dataclass, field, fields

from casebench.data.hashing import fingerprint


@dataclass(frozen=True)
class Pins:
    """Stored as JSON, so a new field needs a default. `policy` covers the checks and the thresholds."""

    code_version: str = field(compare=False)
    """For the reader only: a release that behaves the same ends nothing."""
    offline_analyst: str
    prompts: str
    tools: str
    policy: str
    scorer: str
    evidence: str = "1"

    def changed_from(self, other: "Pins") -> list[str]:
        return [pin.name for pin in fields(self) if pin.compare and getattr(self, pin.name) != getattr(other, pin.name)]


@dataclass(frozen=True)
class Manifest:
    """`later_pins` are those under which further cases were added, where they differ."""

    data: str
    pins: Pins
    later_pins: tuple[Pins, ...] = ()
    memory: int | None = None
    """The last entry on the record that the run has learned from. None if it has not learned."""


def data_hash(evidence_versions: Iterable[str]) -> str:
    return fingerprint(sorted(evidence_versions))
