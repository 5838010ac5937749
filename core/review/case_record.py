"""What the record holds about one case, for one reviewer."""

from dataclasses import dataclass

from casebench.core.review import blind, reveals, settings
from casebench.core.review.decisions import DECISION, Decision, decision_from
from casebench.core.review.dossier import Dossier
from casebench.core.store.record import read_record
from casebench.core.store.workspace import Store
from casebench.core.support.names import person

_SERIES_DECISIONS = 10


@dataclass(frozen=True)
class CaseRecord:
    """Decisions are oldest first. `on_series` has the latest ones on the series' other cases."""

    decisions: list[Decision]
    on_series: list[Decision]
    revealed: bool
    blind_verdict: blind.BlindVerdict | None
    blind_required: bool
    second_person: bool

    @property
    def seen(self) -> int:
        """What to pass to `decide`."""
        return self.decisions[-1].seq if self.decisions else 0


def read_case_record(store: Store, dossier: Dossier, reviewer: str) -> CaseRecord:
    case = dossier.case.case
    series = {"dataset": dossier.case.dataset, **case.key._asdict()}
    with read_record(store) as record:
        others = record.latest_with_basis(DECISION, series, case.case_id, _SERIES_DECISIONS)
        return CaseRecord(
            [decision_from(entry) for entry in record.entries(DECISION, case.case_id)],
            [decision_from(entry) for entry in others],
            case.case_id in reveals.revealed_cases(record.entries(reveals.REVEAL, person(reviewer))),
            blind.verdict_among(record.entries(blind.BLIND_VERDICT, case.case_id), reviewer),
            blind.blind_required(record, case.case_id),
            settings.is_on(record.entries(settings.SETTING, settings.SECOND_PERSON)),
        )
