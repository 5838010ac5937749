"""What people said of an audited dismissal, and which of it counts."""

from dataclasses import dataclass
from functools import cached_property

from casebench.core.domain.entries import BlindVerdict, Decision

Said = BlindVerdict | Decision


@dataclass(frozen=True)
class AuditedCase:
    """`said` has its blind verdicts and the decisions that settled it, oldest first. None of them is left open."""

    case_id: str
    said: tuple[Said, ...]

    @cached_property
    def counting(self) -> Said:
        """The first verdict, until a decision replaces it.

        The agent's reasons are persuasive, so a blind "anomaly" gives way only to a decision that has a note.
        """
        counting, *later = self.said
        for decision in (each for each in later if isinstance(each, Decision)):
            protected = isinstance(counting, BlindVerdict) and counting.anomaly
            if not protected or (not decision.anomaly and decision.ruling.note):
                counting = decision
        return counting

    @property
    def missed(self) -> bool:
        return bool(self.counting.anomaly)

    @property
    def decided(self) -> bool:
        return any(isinstance(each, Decision) for each in self.said)

    @property
    def contested(self) -> bool:
        return len({each.anomaly for each in self.said}) > 1

    @property
    def corrected(self) -> bool:
        return self.missed != self.said[0].anomaly
