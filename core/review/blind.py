"""Blind review: a reviewer's own verdict, put on the record before the agent's is shown."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from casebench.core.domain.record import StoredEntry
from casebench.core.review.dossier import Dossier
from casebench.core.store.record import RecordReader, write_record
from casebench.core.store.workspace import Store
from casebench.core.support.names import checked_name, person

BLIND_VERDICT, BLIND_REQUIRED = "blind_verdict", "blind_required"


@dataclass(frozen=True)
class BlindVerdict:
    """`anomaly` is None if the reviewer could not tell. `blind` is False if they had seen an answer already."""

    anomaly: bool | None
    blind: bool


def commit_verdict(
    store: Store, dossier: Dossier, reviewer: str, anomaly: bool | None, *, blind: bool = True
) -> BlindVerdict:
    """A reviewer's first verdict on a case stands, since a second would no longer be blind."""
    reviewer, case_id = checked_name("reviewer", reviewer), dossier.case.case.case_id
    with write_record(store) as record:
        if earlier := verdict_among(record.entries(BLIND_VERDICT, case_id), reviewer):
            return earlier
        body = {"anomaly": anomaly, "blind": blind, "evidence_version": dossier.case.evidence_version}
        record.append(BLIND_VERDICT, reviewer, case_id, body)
    return BlindVerdict(anomaly, blind)


def verdict_among(entries: Sequence[StoredEntry], reviewer: str) -> BlindVerdict | None:
    own = (entry for entry in entries if person(entry.actor) == person(reviewer))
    return next((BlindVerdict(entry.fields["anomaly"], entry.fields["blind"]) for entry in own), None)


def require_blind(store: Store, actor: str, case_ids: Collection[str]) -> None:
    """Make the Case page open these cases blind for everyone."""
    actor = checked_name("reviewer", actor)
    with write_record(store) as record:
        known = {entry.subject for entry in record.entries(BLIND_REQUIRED)}
        for case_id in sorted(set(case_ids) - known):
            record.append(BLIND_REQUIRED, actor, case_id, {})


def blind_required(record: RecordReader, case_id: str) -> bool:
    return bool(record.entries(BLIND_REQUIRED, case_id))
