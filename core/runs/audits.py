"""Checking on a certificate while it is in use: blind samples, the sequential test and revocation."""

from collections.abc import Collection
from dataclasses import dataclass

from casebench.core.domain.entries import SYSTEM, BlindRequired, BlindSample, Revocation
from casebench.core.domain.runs import Run
from casebench.core.runs.certificates import Issued, certificates, used_by
from casebench.core.scoring.certification import REVOKE_AT, wealth
from casebench.core.store.queue import undecided_dismissals
from casebench.core.store.record import RecordReader, RecordWriter, read_record, write_record
from casebench.core.store.workspace import Store
from casebench.data.hashing import fingerprint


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
    samples = (sample for sample in record.entries(BlindSample, run) if sample.certificate == certificate)
    return {case for sample in samples for case in sample.cases}


def queue_blind(store: Store, run: str, cases: Collection[str], actor: str, certificate: str | None = None) -> None:
    with write_record(store) as record:
        if new := set(cases) - sampled(record, run, certificate):
            record.append(BlindSample(actor, run, sorted(new), certificate))
        for case_id in sorted(set(cases) - {each.subject for each in record.entries(BlindRequired)}):
            record.append(BlindRequired(actor, case_id))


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


def audit_of(store: Store, certificate: Issued) -> Audit:
    with read_record(store) as record:
        return _audit(record, certificate)


def _audit(record: RecordReader, certificate: Issued) -> Audit:
    """A case counts once, by the first decision that settles it."""
    cases = sampled(record, None, certificate.key)
    outcomes = [bool(decision.anomaly) for decision in record.first_settlements(cases)]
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
            record.append(Revocation(SYSTEM, terms.scope, terms.seq, terms.run, terms.tolerated_share, **vars(audit)))
            ended.add(terms.scope)
