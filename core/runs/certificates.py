"""Certificates in the record, and which runs may use one."""

from dataclasses import dataclass
from typing import Any

from pydantic import TypeAdapter

from casebench.core.agents.prompts import Prompts
from casebench.core.domain.datasets import Dataset
from casebench.core.domain.manifest import Pins
from casebench.core.domain.record import StoredEntry
from casebench.core.domain.runs import Run
from casebench.core.domain.spec import EXTENT, OFFLINE, RunSpec
from casebench.core.runs.pins import current_pins
from casebench.core.store.datasets import get_dataset
from casebench.core.store.record import RecordReader, read_record, write_record
from casebench.core.store.reopening import CERTIFICATE_USED, REVOCATION
from casebench.core.store.runs import get_run
from casebench.core.store.workspace import Store
from casebench.data.errors import InputError
from casebench.data.hashing import fingerprint

CERTIFICATE = "certificate"
SYSTEM = "Casebench"
"""The actor of an entry that no person made."""
_FREE_OPTIONS = {*EXTENT, "anomaly_confidence", "dismissal_confidence", "certificate", "audit_share", "prompt"}
"""These cannot add a miss at the certified threshold. A prompt is pinned by its text, not by its name."""


@dataclass(frozen=True)
class Terms:
    """What is claimed, and of what. `scope` names the configuration and the data source together."""

    run: str
    spec: RunSpec
    pins: Pins
    source: str
    scope: str
    labels: str
    alpha: float
    threshold: float
    incidents: int
    misses: int
    dismissed_share: float
    tolerated_share: float
    audits_to_notice: int | None

    @property
    def fields(self) -> dict[str, Any]:
        return dict(_TERMS.dump_python(self, mode="json"))


_TERMS = TypeAdapter(Terms)


@dataclass(frozen=True)
class Certificate:
    """A revocation ends every certificate of its scope that was issued before it."""

    entry: StoredEntry
    terms: Terms
    revocation: StoredEntry | None
    key: str
    """The same for the same terms, so that issuing them again neither redraws nor restarts the audit."""


def configuration(spec: RunSpec) -> dict[str, Any]:
    """An option that has no effect is left out, or it would give a revoked configuration a new name."""
    settings = spec.model_dump(mode="json", exclude=_FREE_OPTIONS)
    if not spec.faults:
        settings["fault_seed"] = None
    if spec.architecture == "single-shot":
        settings["tool_budget"] = None
    if spec.review_model == spec.model:
        settings["review_model"] = None
    if not spec.live and spec.review_agent == OFFLINE:
        settings["review_agent"] = "same"
    return settings


def source_of(dataset: Dataset) -> str:
    return "synthetic data" if dataset.source == "synthetic" else f'the imported dataset "{dataset.name}"'


def scope_of(run: Run, dataset: Dataset) -> str:
    prompts = run.manifest.pins.prompts if run.spec.live else None
    return fingerprint([configuration(run.spec), prompts, source_of(dataset)])


def certificates(record: RecordReader, run: str | None = None) -> list[Certificate]:
    """Oldest first."""
    found, keys = [], dict[Terms, str]()
    for entry in record.entries(CERTIFICATE, run):
        terms = _TERMS.validate_python(entry.fields)
        later = (each for each in record.entries(REVOCATION, terms.scope) if each.seq > entry.seq)
        # From the terms as they were first stored, since a later release may spell them with further fields.
        found.append(Certificate(entry, terms, next(later, None), keys.setdefault(terms, fingerprint(entry.fields))))
    return found


def issued_for(store: Store, run: str) -> Certificate | None:
    """The latest one that rests on this run's labels."""
    with read_record(store) as record:
        return next(reversed(certificates(record, run)), None)


def used_by(store: Store, run: Run) -> Certificate | None:
    if run.spec.certificate is None:
        return None
    with read_record(store) as record:
        used = [entry.fields["entry"] for entry in record.entries(CERTIFICATE_USED, run.name)][-1:]
        return next((each for each in certificates(record, run.spec.certificate) if each.entry.seq in used), None)


def get_certificate(store: Store, run: str) -> Certificate:
    if certificate := issued_for(store, run):
        return certificate
    get_run(store, run)
    raise InputError(f'The run "{run}" has no certificate. Get one with `casebench certify`.')


def admitted(store: Store, dataset: str, spec: RunSpec, prompts: Prompts, continued: Run | None) -> Certificate | None:
    """The certificate that a run goes by, or an InputError if it may not.

    A run that has begun may go on after a revocation, since its dismissals then go to people.
    """
    if spec.certificate is None:
        return None
    kept = used_by(store, continued) if continued and continued.done else None
    if kept and kept.revocation:
        return kept
    certificate = kept or get_certificate(store, spec.certificate)
    if problem := _objection(certificate, get_dataset(store, dataset), spec, prompts):
        raise InputError(f'The certificate of "{spec.certificate}" {problem}')
    return certificate


def record_use(store: Store, run: Run, certificate: Certificate) -> None:
    terms = certificate.terms
    body = {"entry": certificate.entry.seq, "of": terms.run, "scope": terms.scope, "audit_share": run.spec.audit_share}
    with write_record(store) as record:
        if [entry.fields for entry in record.entries(CERTIFICATE_USED, run.name)][-1:] != [body]:
            record.append(CERTIFICATE_USED, SYSTEM, run.name, body)


def _objection(certificate: Certificate, dataset: Dataset, spec: RunSpec, prompts: Prompts) -> str | None:
    terms = certificate.terms
    if certificate.revocation:
        return f"was revoked in entry {certificate.revocation.seq}. Certify on new labels, or run without it."
    if (source := source_of(dataset)) != terms.source:
        return f"holds for {terms.source}, and says nothing about {source}. Certify a run on that data."
    then, now = configuration(terms.spec), configuration(spec)
    if changes := [
        f"{name.replace('_', ' ')} was {then[name]!r}, now {now[name]!r}" for name in then if then[name] != now[name]
    ]:
        return f"holds for another configuration: {'; '.join(changes)}. Use its options, or certify this one."
    if spec.dismissal_confidence != terms.threshold:
        return f"sets the dismissal confidence to {terms.threshold:g}. Leave out --dismissal-confidence."
    if pins := current_pins(terms.spec, prompts).changed_from(terms.pins):
        return f"is out of date: {', '.join(pins).replace('_', ' ')} changed. Start a new run, and certify that."
    if dataset.evidence_pin != terms.pins.evidence:
        return f'holds for other evidence than an earlier Casebench built for "{dataset.name}". Make the dataset again.'
    return None
