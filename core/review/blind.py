"""Blind review: a reviewer's own verdict, put on the record before the agent's is shown."""

from casebench.core.domain.entries import BlindVerdict
from casebench.core.review.dossier import Dossier
from casebench.core.runs.audits import apply_audits
from casebench.core.store.record import RecordReader, write_record
from casebench.core.store.workspace import Store
from casebench.core.support.names import checked_name, person


def commit_verdict(
    store: Store, dossier: Dossier, reviewer: str, anomaly: bool | None, *, blind: bool = True
) -> BlindVerdict:
    """A reviewer's first verdict on a case stands, since a second would no longer be blind."""
    reviewer, case_id = checked_name("reviewer", reviewer), dossier.case.case.case_id
    with write_record(store) as record:
        if earlier := blind_verdict_of(record, reviewer, case_id):
            return earlier
        verdict = record.append(BlindVerdict(reviewer, case_id, anomaly, blind, dossier.case.evidence_version))
        apply_audits(record)
        return verdict


def blind_verdict_of(record: RecordReader, reviewer: str, case_id: str) -> BlindVerdict | None:
    own = (each for each in record.entries(BlindVerdict, case_id) if person(each.actor) == person(reviewer))
    return next(own, None)
