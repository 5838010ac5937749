"""Certificates in the record, and which runs may use one."""

from dataclasses import dataclass
from typing import Any

from casebench.core.agents.prompts import Prompts
from casebench.core.domain.datasets import Dataset
from casebench.core.domain.entries import SYSTEM, Certificate, CertificateUse, Reinstatement, Revocation
from casebench.core.domain.runs import Run
from casebench.core.domain.spec import EXTENT, OFFLINE, RunSpec, drills
from casebench.core.providers.protocol import MAX_OUTPUT_TOKENS
from casebench.core.runs.pins import current_pins
from casebench.core.store.datasets import get_dataset
from casebench.core.store.record import RecordReader, read_record, write_record
from casebench.core.store.runs import get_run
from casebench.core.store.workspace import Store
from casebench.data.errors import InputError
from casebench.data.hashing import fingerprint, sha256
from casebench.data.terms import action, option

_FREE_OPTIONS = {*EXTENT, "anomaly_confidence", "dismissal_confidence", "certificate", "audit_share", "prompt"}
"""These cannot add a miss at the certified threshold. A prompt is pinned by its text, not by its name."""


@dataclass(frozen=True)
class Issued:
    """A certificate on the record, and what became of it."""

    terms: Certificate
    revocation: Revocation | None
    key: str
    """The same for the same terms, so that issuing them again neither redraws nor restarts the audit."""


def configuration(spec: RunSpec) -> dict[str, Any]:
    """An option that has no effect is left out, or it would give a revoked configuration a new name."""
    settings = spec.model_dump(mode="json", exclude=_FREE_OPTIONS)
    if not spec.faults:
        settings["fault_seed"] = None
    if spec.architecture == "single-shot":
        settings["tool_budget"] = None
    if spec.tools == "fixed":
        settings["question_budget"] = RunSpec().question_budget
    if spec.tools == "fixed" or spec.architecture == "single-shot" or not spec.live:
        settings["charts"] = RunSpec().charts
    if spec.review_model == spec.model:
        settings["review_model"] = None
    if not spec.live and spec.review_agent == OFFLINE:
        settings["review_agent"] = "same"
    return settings


def source_of(dataset: Dataset) -> str:
    return "synthetic data" if dataset.source == "synthetic" else f'the imported dataset "{dataset.name}"'


def scope_of(run: Run, dataset: Dataset) -> str:
    prompts = run.manifest.pins.prompts if run.spec.live else None
    settings = configuration(run.spec)
    # Scopes from before there were these settings must keep their names, or a revocation would lose its hold.
    if run.spec.learning or dataset.source == "synthetic":
        del settings["learning"]
    for name in ("api", "effort", "max_tokens"):
        if settings[name] in (None, MAX_OUTPUT_TOKENS):
            del settings[name]
    without_effect = not dataset.dimensions and not drills(run.spec.tools, ())
    for name in ("tools", "question_budget", "charts"):
        if without_effect or settings[name] == RunSpec.model_fields[name].default:
            del settings[name]
    return fingerprint([settings, prompts, source_of(dataset)])


def certificates(record: RecordReader, run: str | None = None) -> list[Issued]:
    """Oldest first."""
    found, keys = [], dict[Certificate, str]()
    for terms in record.entries(Certificate, run):
        lifted = {each.revocation for each in record.entries(Reinstatement, terms.scope)}
        revocations = record.entries(Revocation, terms.scope)
        later = (each for each in revocations if each.seq > terms.seq and each.seq not in lifted)
        # From the terms as they were first stored, since a later release may spell them with further fields.
        found.append(Issued(terms, next(later, None), keys.setdefault(terms, sha256(terms.stored_body)[:16])))
    return found


def issued_for(store: Store, run: str) -> Issued | None:
    """The latest one that rests on this run's labels."""
    with read_record(store) as record:
        return next(reversed(certificates(record, run)), None)


def used_by(store: Store, run: Run) -> Issued | None:
    if run.spec.certificate is None:
        return None
    with read_record(store) as record:
        use, issued = record.last(CertificateUse, run.name), certificates(record, run.spec.certificate)
    return next((each for each in issued if use and each.terms.seq == use.entry), None)


def revocation_of(store: Store, run: Run, dataset: Dataset) -> Revocation | None:
    """Of the certificate that the run uses or, if it uses none, of the latest for its configuration and data."""
    if used := used_by(store, run):
        return used.revocation
    scope = scope_of(run, dataset)
    with read_record(store) as record:
        return next((each.revocation for each in reversed(certificates(record)) if each.terms.scope == scope), None)


def get_certificate(store: Store, run: str) -> Issued:
    if certificate := issued_for(store, run):
        return certificate
    get_run(store, run)
    raise InputError(f'The run "{run}" has no certificate. Get one with {action("certify")}.')


def admitted(store: Store, dataset: str, spec: RunSpec, prompts: Prompts, continued: Run | None) -> Issued | None:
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


def record_use(store: Store, run: Run, certificate: Issued) -> None:
    terms = certificate.terms
    use = CertificateUse(SYSTEM, run.name, terms.seq, terms.run, terms.scope, run.spec.audit_share)
    with write_record(store) as record:
        if record.last(CertificateUse, run.name) != use:
            record.append(use)


def _objection(certificate: Issued, dataset: Dataset, spec: RunSpec, prompts: Prompts) -> str | None:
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
        return f"sets the dismissal confidence to {terms.threshold:g}. Leave out {option('dismissal_confidence')}."
    return out_of_date(certificate, prompts)


def out_of_date(certificate: Issued, prompts: Prompts) -> str | None:
    """Why an upgrade or a changed prompt has ended it, if one has."""
    if pins := current_pins(certificate.terms.spec, prompts).changed_from(certificate.terms.pins):
        return (
            f"is out of date: {', '.join(pins).replace('_', ' ')} changed since it was earned, so what it measured no "
            "longer holds. Start a new run, and certify that."
        )
    return None
