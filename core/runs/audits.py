"""Checking on a certificate while it is in use: blind samples, the sequential test, revocation and the switch."""

from collections.abc import Collection
from dataclasses import dataclass

from casebench.core.domain.runs import Run
from casebench.core.review.blind import require_blind
from casebench.core.review.settings import SETTING, is_on
from casebench.core.runs.certificates import SYSTEM, Certificate, certificates, used_by
from casebench.core.scoring.certification import REVOKE_AT, wealth
from casebench.core.store.queue import undecided_dismissals
from casebench.core.store.record import RecordReader, RecordWriter, list_entries, read_record, write_record
from casebench.core.store.reopening import AUTO_DISMISSAL, REVOCATION
from casebench.core.store.workspace import Store
from casebench.core.support.names import checked_name
from casebench.data.hashing import fingerprint

BLIND_SAMPLE = "blind_sample"
"""One kind for audits and for samples to label, so that the trail does not say which cases were dismissed."""


@dataclass(frozen=True)
class Audit:
    """`evidence` is W. The counts stop at the audit that took it to the limit."""

    drawn: int
    audited: int
    misses: int
    evidence: float


def sampling_rank(seed: str, case_id: str) -> float:
    """A number from 0 to 1 that depends on nothing else, so a case keeps it as the dataset grows."""
    return int(fingerprint([seed, case_id], 12), 16) / 16**12


def sampled(record: RecordReader, run: str | None, certificate: str | None) -> set[str]:
    """The cases drawn for the certificate of that key, or, with None, for labelling."""
    samples = (entry.fields for entry in record.entries(BLIND_SAMPLE, run))
    return {case for sample in samples if sample["for"] == certificate for case in sample["cases"]}


def queue_blind(store: Store, run: str, cases: Collection[str], actor: str, certificate: str | None = None) -> None:
    # The sample comes first: if the rest is cut short, no decision on these cases goes uncounted.
    with write_record(store) as record:
        if new := set(cases) - sampled(record, run, certificate):
            record.append(BLIND_SAMPLE, actor, run, {"cases": sorted(new), "for": certificate})
    require_blind(store, actor, cases)


def draw_audits(store: Store, run: Run) -> None:
    """Queue the run's share of dismissals. Calling it again adds only those of new cases."""
    certificate = used_by(store, run)
    if certificate is None or certificate.revocation:
        return
    key = certificate.key
    drawn = [case for case in undecided_dismissals(store, run.name) if sampling_rank(key, case) < run.spec.audit_share]
    queue_blind(store, run.name, drawn, SYSTEM, key)
    with write_record(store) as record:
        revoke_if_due(record)


def audit_of(store: Store, certificate: Certificate) -> Audit:
    with read_record(store) as record:
        return _audit(record, certificate)


def _audit(record: RecordReader, certificate: Certificate) -> Audit:
    """A case counts once, by the first decision that settles it. A decision that leaves it open does not count."""
    cases = sampled(record, None, certificate.key)
    missed: dict[str, bool] = {}
    for entry in record.entries("decision") if cases else ():
        if entry.subject in cases and (body := entry.fields)["anomaly"] is not None and not body["awaiting_second"]:
            missed.setdefault(entry.subject, body["anomaly"])
    outcomes = list(missed.values())
    path = [1.0, *wealth(outcomes, certificate.terms.tolerated_share).tolist()]
    audited = next((count for count, value in enumerate(path) if value >= REVOKE_AT), len(outcomes))
    return Audit(len(cases), audited, sum(outcomes[:audited]), path[audited])


def revoke_if_due(record: RecordWriter) -> None:
    """Called in a decision's own transaction. It reads the whole audit, so it also makes up for a missed call."""
    ended = set()
    for certificate in certificates(record):
        terms = certificate.terms
        if certificate.revocation or terms.scope in ended:
            continue
        if (audit := _audit(record, certificate)).evidence >= REVOKE_AT:
            body = {"entry": certificate.entry.seq, "of": terms.run, "tolerated_share": terms.tolerated_share}
            record.append(REVOCATION, SYSTEM, terms.scope, body | vars(audit))
            ended.add(terms.scope)


def auto_dismissal(store: Store) -> bool:
    """It is on until a person switches it off."""
    changes = list_entries(store, SETTING, AUTO_DISMISSAL)
    return not changes or is_on(changes)


def set_auto_dismissal(store: Store, on: bool, actor: str) -> None:
    """For every run of the workspace. Switching it on undoes no revocation."""
    actor = checked_name("reviewer", actor)
    with write_record(store) as record:
        changes = record.entries(SETTING, AUTO_DISMISSAL)
        if (not changes or is_on(changes)) != on:
            record.append(SETTING, actor, AUTO_DISMISSAL, {"on": on})
