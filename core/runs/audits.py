"""Checking on a certificate while it is in use: blind samples, the sequential test and revocation."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass

from casebench.core.domain.audits import AuditedCase, Said
from casebench.core.domain.entries import SYSTEM, BlindRequired, BlindSample, BlindVerdict, Reinstatement, Revocation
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
        apply_audits(record)


def audit_of(store: Store, certificate: Issued) -> Audit:
    with read_record(store) as record:
        return _audit(record, certificate)


def audited_cases(store: Store, certificate: Issued) -> list[AuditedCase]:
    with read_record(store) as record:
        return _audited(record, sampled(record, None, certificate.key))


def drawn_by_run(store: Store, certificate: Issued) -> dict[str, set[str]]:
    with read_record(store) as record:
        runs = [each.subject for each in record.entries(BlindSample) if each.certificate == certificate.key]
        return {run: sampled(record, run, certificate.key) for run in dict.fromkeys(runs)}


def audit_of_case(record: RecordReader, case_id: str) -> AuditedCase | None:
    """None unless an audit drew the case, and someone has given a verdict."""
    drawn = any(each.certificate and case_id in each.cases for each in record.entries(BlindSample))
    return next(iter(_audited(record, [case_id])), None) if drawn else None


def apply_audits(record: RecordWriter) -> None:
    """Revoke what the audits speak against, and reinstate what they no longer do, once verdicts are corrected.

    It is called in a verdict's own transaction. It reads each whole audit, so it also makes up for a missed call.
    """
    issued = certificates(record)
    for certificate in issued:
        terms, revocation = certificate.terms, certificate.revocation
        if revocation and revocation.entry == terms.seq and (audit := _audit(record, certificate)).evidence < REVOKE_AT:
            record.append(Reinstatement(SYSTEM, terms.scope, revocation.seq, terms.run, audit.audited, audit.misses))
            issued = certificates(record)
    ended = set()
    for certificate in issued:
        terms = certificate.terms
        if certificate.revocation or terms.scope in ended:
            continue
        if (audit := _audit(record, certificate)).evidence >= REVOKE_AT:
            record.append(Revocation(SYSTEM, terms.scope, terms.seq, terms.run, terms.tolerated_share, **vars(audit)))
            ended.add(terms.scope)


def _audit(record: RecordReader, certificate: Issued) -> Audit:
    cases = sampled(record, None, certificate.key)
    outcomes = [each.missed for each in _audited(record, cases)]
    path = [1.0, *wealth(outcomes, certificate.terms.tolerated_share).tolist()]
    audited = next((count for count, value in enumerate(path) if value >= REVOKE_AT), len(outcomes))
    return Audit(len(cases), audited, sum(outcomes[:audited]), path[audited])


def _audited(record: RecordReader, cases: Collection[str]) -> list[AuditedCase]:
    """In the order of their first verdicts. A correction keeps its case's place, so nobody can regroup the misses."""
    blind = (each for each in record.entries_on(BlindVerdict, cases) if each.blind and each.anomaly is not None)
    verdicts: list[Said] = [*blind, *record.settlements(cases)]
    by_case = defaultdict(list)
    for said in sorted(verdicts, key=lambda each: each.seq):
        by_case[said.subject].append(said)
    return [AuditedCase(case_id, tuple(said)) for case_id, said in by_case.items()]
