"""A dataset, and its cases as they are stored."""

from dataclasses import asdict, dataclass, field
from typing import Any, Literal

from casebench.core.support.versions import pin
from casebench.data.cases import Case
from casebench.evidence.analysis.rule_baseline import RuleBaseline

DatasetSource = Literal["synthetic", "imported"]
KEY_BITS = 32
"""An evidence key is a revision, followed by this many bits of a case's position."""


@dataclass(frozen=True)
class RememberedLog:
    """`file` is the name of a model's last log, without its date, and `reference` that of the reference."""

    file: str
    options: dict[str, Any]
    reference: str = ""


@dataclass(frozen=True)
class Remembered:
    """How a dataset's files were last read."""

    options: dict[str, Any] = field(default_factory=dict)
    """Those of its last import of metrics files."""
    models: dict[str, str] = field(default_factory=dict)
    """By a file's name without its date, the model that was named for it."""
    logs: dict[str, RememberedLog] = field(default_factory=dict)
    """By model, the one that was imported last at the end."""
    files: list[str] = field(default_factory=list)
    """The names of its latest metrics files, without their dates."""

    def as_details(self) -> dict[str, Any]:
        return {name: value for name, value in asdict(self).items() if value}


@dataclass(frozen=True)
class Dataset:
    """`details` is what the source wants remembered, such as a generator's seed."""

    name: str
    source: DatasetSource
    details: dict[str, Any]
    cases: int
    labelled: int
    created_at: int
    updated_at: int
    uses: int
    """How many runs were ever started on it."""

    @property
    def current_evidence_from(self) -> int | None:
        """The first revision whose evidence today's version built. None if there is none."""
        return self.details.get("evidence_from", 0) if self.details.get("evidence") == pin("evidence") else None

    @property
    def recorded(self) -> bool:
        """It was opened from a file of saved runs, which holds only part of its data."""
        return "recorded" in self.details

    @property
    def grows(self) -> bool:
        """An import can add to it."""
        return self.source == "imported" and not self.recorded

    @property
    def dimensions(self) -> list[str]:
        """The columns that split any of its series."""
        return list(self.details.get("dimensions", ()))

    @property
    def apart(self) -> list[str]:
        """The columns that named segments unasked. They do so again in a file that holds only one."""
        return list(self.details.get("apart", ()))

    @property
    def remembered(self) -> Remembered:
        held = self.details.get("remembered", {})
        logs = {model: RememberedLog(**log) for model, log in held.get("logs", {}).items()}
        return Remembered(held.get("options", {}), held.get("models", {}), logs, held.get("files", []))

    @property
    def reuse_note(self) -> str | None:
        """For a final exam, how far it is still one."""
        if not self.details.get("fresh") or not self.uses:
            return None
        if self.uses == 1:
            return "This is the first use of this final exam."
        return f"This final exam has been used {self.uses} times, so it no longer tests what was chosen by it."


@dataclass(frozen=True)
class Undoing:
    """What undoing an import takes away. `restored_cases` get their earlier evidence back."""

    dataset: str
    imported_at: int
    removes_dataset: bool
    removed_cases: int
    restored_cases: int
    removed_results: int
    paid_results: int
    """Those of `removed_results` that a live agent gave."""


@dataclass(frozen=True)
class PreparedCase:
    """A case with all that is worked out once, when it is stored."""

    case: Case
    owner: str
    evidence: str
    baseline: RuleBaseline
    sparkline: list[float]


@dataclass(frozen=True)
class StoredCase:
    """A case with one version of its evidence: the current one, or the one that a run pinned."""

    dataset: str
    case: Case
    owner: str
    baseline: RuleBaseline
    position: int
    evidence_key: int
    evidence_version: str

    @property
    def revision(self) -> int:
        """The one of its dataset for which this evidence was built."""
        return self.evidence_key >> KEY_BITS
