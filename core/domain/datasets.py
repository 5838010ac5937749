"""A dataset, and its cases as they are stored."""

from dataclasses import dataclass
from typing import Any, Literal

from casebench.data.cases import Case
from casebench.evidence.analysis.rule_baseline import RuleBaseline

DatasetSource = Literal["synthetic", "imported"]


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
    def evidence_pin(self) -> str:
        """The version of the code that built its evidence."""
        return str(self.details.get("evidence", 1))

    @property
    def reuse_note(self) -> str | None:
        """For a final exam, how far it is still one."""
        if not self.details.get("fresh") or not self.uses:
            return None
        if self.uses == 1:
            return "This is the first use of this final exam."
        return f"This final exam has been used {self.uses} times, so it no longer tests what was chosen by it."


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
