"""What the record holds about one case, for one reviewer."""

from dataclasses import dataclass

from casebench.core.domain.audits import AuditedCase
from casebench.core.domain.decisions import Settlement
from casebench.core.domain.entries import Assignment, BlindRequired, BlindVerdict, Decision
from casebench.core.review.blind import blind_verdict_of
from casebench.core.review.dossier import Dossier
from casebench.core.runs.audits import audit_of_case
from casebench.core.store.record import read_record
from casebench.core.store.workspace import Store

_SERIES_DECISIONS = 10


@dataclass(frozen=True)
class CaseRecord:
    """Decisions are oldest first. `on_series` has the latest ones on the series' other cases."""

    decisions: list[Decision]
    settlement: Settlement | None
    on_series: list[Decision]
    blind_verdict: BlindVerdict | None
    blind_required: bool
    second_person: bool
    audited: AuditedCase | None
    assignee: str | None

    @property
    def seen(self) -> int:
        """What to pass to `decide`."""
        return self.decisions[-1].seq if self.decisions else 0


def read_case_record(store: Store, dossier: Dossier, reviewer: str) -> CaseRecord:
    case = dossier.case.case
    with read_record(store) as record:
        blind_required = record.last(BlindRequired, case.case_id) is not None
        assigned = record.last(Assignment, case.case_id)
        return CaseRecord(
            record.entries(Decision, case.case_id),
            record.settlement_of(case.case_id),
            record.latest_on_series(dossier.case.dataset, case.key, case.case_id, _SERIES_DECISIONS),
            blind_verdict_of(record, reviewer, case.case_id),
            blind_required,
            record.is_on("second_person"),
            audit_of_case(record, case.case_id) if blind_required else None,
            assigned.assignee if assigned else None,
        )
