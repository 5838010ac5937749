"""Whether a run's labels can certify a threshold for dismissals, and issuing the certificate if they can."""

import json
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from casebench.core.domain.datasets import Dataset
from casebench.core.domain.entries import SYSTEM, BlindSample, Certificate
from casebench.core.domain.runs import Run
from casebench.core.evaluation.labels import BIASED_SAMPLE, Labelled, Labels, labelled
from casebench.core.runs.audits import audit_of, queue_blind, sampled, sampling_rank
from casebench.core.runs.certificates import Issued, certificates, configuration, issued_for, scope_of, source_of
from casebench.core.runs.pins import current_pins
from casebench.core.scoring import certification
from casebench.core.scoring.certification import DEFAULT_ALPHA
from casebench.core.scoring.scores import is_true
from casebench.core.scoring.thresholds import GRID, dismissal_confidence, incident_misses
from casebench.core.store.datasets import get_dataset
from casebench.core.store.record import list_entries, read_record, whole_entry, write_record
from casebench.core.store.results import memory_behind, planned_cases
from casebench.core.store.runs import get_run
from casebench.core.store.workspace import Store
from casebench.core.support.names import checked_name
from casebench.data.errors import InputError
from casebench.data.terms import option
from casebench.data.wording import counted

REPEATED_LOOKS = (
    "The 95% holds for a sample whose size was fixed beforehand. Extending one until it passes weakens the claim."
)
HOW_MISSES_COUNT = (
    "A certificate counts an incident as missed if any of its cases is dismissed, since its claim covers every case. "
    "Calibration's “Incidents dismissed unseen” counts only those with every case dismissed, so it is often lower."
)
_STRICTEST_FIRST = sorted(GRID, reverse=True)
_SMALLEST_ALPHA = 0.0001
"""It already takes 30,000 labelled anomalies."""


@dataclass(frozen=True)
class ThresholdStep:
    """A threshold, the incidents that it would miss, and the share of cases that it would dismiss."""

    threshold: float
    misses: int
    dismissed_share: float
    accepted: bool
    wholly_missed: int
    """Those of `misses` whose every case it would dismiss."""


@dataclass(frozen=True)
class Assessment:
    """It has either `terms` or a `reason`. `more_needed` supposes that none of the further anomalies is missed."""

    labels: str
    incidents: int
    steps: list[ThresholdStep]
    more_needed: int
    terms: Certificate | None
    reason: str | None
    cases: list[str]
    warnings: list[str]


def assess(store: Store, run: Run, alpha: float = DEFAULT_ALPHA, labels: Labels = "auto") -> Assessment:
    """Nothing is stored."""
    if not _SMALLEST_ALPHA <= alpha < 1:
        raise InputError(
            f"{option('alpha')} cannot be {alpha:g}. Give a share from {_SMALLEST_ALPHA:g} to below 1, such as 0.05."
        )
    dataset, found = get_dataset(store, run.dataset), labelled(store, run, labels)
    rows, unusable = _fair_rows(store, run, found)
    if unfit := _unfit(run, dataset):
        rows, unusable = rows.iloc[:0], unfit
    scope = scope_of(run, dataset)
    spent = rows["case_id"].isin(_spent_cases(store, scope))
    rows = rows[~spent]
    incidents, steps = try_thresholds(rows, alpha, imported=dataset.source == "imported")
    cases = sorted(rows["case_id"].unique())
    # Only a fair sample gets this far, so the warning about a biased one does not apply.
    warnings = [each for each in found.warnings if BIASED_SAMPLE not in each] if cases else []
    if cases and found.source == "human decisions" and (draws := _draws(store, run)) > 1:
        warnings.append(f"The random sample was drawn in {draws} steps. {REPEATED_LOOKS}")
    useful = [step for step in steps if step.dismissed_share]
    if passed := [step for step in useful if step.accepted]:
        best = passed[-1]
        tolerated = certification.tolerated_share(alpha, float(is_true(rows["anomaly"]).mean()), best.dismissed_share)
        terms = Certificate(
            SYSTEM,
            run.name,
            *(run.name, run.spec, run.manifest.pins, source_of(dataset), scope, found.source, alpha, best.threshold),
            *(incidents, best.misses, best.dismissed_share, tolerated, certification.audits_to_notice(tolerated)),
            memory_behind(store, run, cases),
        )
        return Assessment(found.source, incidents, steps, 0, terms, None, cases, warnings)
    misses = useful[0].misses if useful else 0
    more = 0 if unfit else max(0, certification.incidents_needed(misses, alpha) - incidents)
    reasons = [unusable] if unusable else []
    if spent.any():
        reasons.append("A certificate of this configuration was revoked, so the labels behind it no longer count.")
    if useful:
        reasons.append(
            f"The strictest useful threshold dismisses a case in {misses:,} of {counted(incidents, 'incident')}."
        )
    elif cases:
        reasons.append("No threshold would dismiss any of the labelled cases.")
    if more:
        reasons.append(f"It needs {more:,} more labelled {'anomaly' if more == 1 else 'anomalies'}, with none missed.")
    if more and cases:
        reasons.append(REPEATED_LOOKS)
    return Assessment(found.source, incidents, steps, more, None, " ".join(reasons), cases, warnings)


def try_thresholds(rows: pd.DataFrame, alpha: float, *, imported: bool) -> tuple[int, list[ThresholdStep]]:
    if rows.empty:
        return 0, []
    incidents, misses, wholly = incident_misses(rows, _STRICTEST_FIRST, imported=imported)
    accepted, sure = int(certification.accepted_steps(misses, incidents, alpha)), dismissal_confidence(rows)
    return incidents, [
        ThresholdStep(threshold, misses[place], float((sure >= threshold).mean()), place < accepted, wholly[place])
        for place, threshold in enumerate(_STRICTEST_FIRST)
    ]


def issue(store: Store, assessment: Assessment, actor: str) -> Issued:
    """Issuing the same terms twice in a row stores them once."""
    actor, terms = checked_name("reviewer", actor), assessment.terms
    if terms is None:
        raise InputError(f"There is nothing to certify. {assessment.reason}")
    ended = _revocations(store, terms.scope)
    if _spent_cases(store, terms.scope).intersection(assessment.cases):
        raise InputError("A certificate on these labels has just been revoked. Certify on new labels.")
    with write_record(store) as record:
        if sum(1 for each in certificates(record) if each.terms.scope == terms.scope and each.revocation) > len(ended):
            raise InputError("A certificate of this configuration has just been revoked. Certify on new labels.")
        last = next(reversed(certificates(record, terms.run)), None)
        if last and last.terms == terms and not last.revocation:
            return last
        record.append(replace(terms, actor=actor), assessment.cases)
        return certificates(record, terms.run)[-1]


def queue_sample(store: Store, run: Run, size: int, actor: str) -> int:
    """Queue a seeded random sample of all the run's cases, blind. A larger size extends it. Returns its size."""
    actor = checked_name("reviewer", actor)
    if size < 1:
        raise InputError(f"{option('queue_sample')} must be at least 1, not {size}.")
    if not run.finished:
        raise InputError(
            f'The run "{run.name}" is not finished. Continue it with {option("resume", True)}, then queue the sample.'
        )
    cases = sorted(
        (each.case.case_id for each in planned_cases(store, run)), key=lambda case: sampling_rank(run.dataset, case)
    )
    queue_blind(store, run.name, cases[:size], actor)
    return len(cases[:size])


def certify_report(
    store: Store,
    name: str,
    alpha: float = DEFAULT_ALPHA,
    labels: Labels = "auto",
    sample: int | None = None,
    reviewer: str | None = None,
) -> dict[str, Any]:
    """Issue the certificate if the labels allow it, and say what came of it in plain values."""
    run, actor = get_run(store, name), checked_name("reviewer", SYSTEM if reviewer is None else reviewer)
    run.refuse_if_recorded("certified")
    found, queued = assess(store, run, alpha, labels), 0
    if sample is not None:
        queued = queue_sample(store, run, sample, actor)
        found = assess(store, run, alpha, labels)
    terms = found.terms
    certificate = issue(store, found, actor) if terms else issued_for(store, run.name)
    audit = vars(audit_of(store, certificate)) if certificate else None
    answer, *notes = terms_words(terms) if terms else [str(found.reason)]
    figures = ("threshold", "misses", "dismissed_share", "tolerated_share", "audits_to_notice", "source", "memory")
    return {
        "run": run.name,
        "producer": run.producer,
        "certified": terms is not None,
        "alpha": alpha,
        "labels": found.labels,
        "incidents": found.incidents,
        **{figure: getattr(terms, figure, None) for figure in figures},
        "cases": run.cases,
        "reviews_saved": round(terms.dismissed_share * run.cases) if terms else None,
        "more_anomalies_needed": found.more_needed,
        "answer": answer,
        "notes": notes,
        "steps": [vars(step) for step in found.steps],
        "queued": queued,
        "entry": certificate.terms.seq if certificate else None,
        "revoked": bool(certificate and certificate.revocation),
        "audit": audit,
        "warnings": found.warnings,
    }


def terms_words(terms: Certificate) -> list[str]:
    """The claim first, then what it rests on, what it saves and how it is checked."""
    noticing = "That share is so large that audits can do little to check it."
    if terms.audits_to_notice:
        noticing = f"It would take about {terms.audits_to_notice:,} audits to notice three times as many."
    covered = f"the decisions up to entry {terms.memory:,} of the record" if terms.memory else "no earlier decisions"
    memory = (
        f"Its findings had learned from {covered}. Under it, later confirmations are learned and later dismissals are "
        "not, since those could add misses."
    )
    return [
        f"Dismissing at a confidence of {terms.threshold:.0%} or more, at most {100 * terms.alpha:g}% of real "
        "anomalies are dismissed unseen, with 95% confidence.",
        f"By {terms.labels}, it dismisses a case in {terms.misses:,} of {counted(terms.incidents, 'incident')}. "
        f"It holds for this configuration, on {terms.source} only.",
        f"Review work saved: {terms.dismissed_share:.1%} of cases are dismissed, less the share that is audited.",
        f"Audits tolerate misses in {terms.tolerated_share:.1%} of dismissals. {noticing}",
        *([] if terms.memory is None else [memory]),
    ]


def _unfit(run: Run, dataset: Dataset) -> str | None:
    if run.spec.recorded:
        return "The run is a recording that was opened from a file, so it cannot be certified. Start a run of your own."
    if not run.finished:
        return f"The run is not finished. Continue it with {option('resume', True)}."
    if dataset.details.get("challenge") or run.spec.regression:
        return "Challenge and regression sets are chosen for being hard, and say nothing of a usual workload."
    agents = [(configuration(each.spec), each.prompts) for each in run.earlier]
    if run.manifest.later_pins or any(each != (configuration(run.spec), run.prompts) for each in agents):
        return "The run's results come from more than one version of the agent or its checks. Start a new run."
    if changed := current_pins(run.spec, run.prompts).changed_from(run.manifest.pins):
        return (
            f"Since this run, {', '.join(changed).replace('_', ' ')} changed, so its findings say nothing of today's, "
            "and any certificate of it has ended. Start a new run."
        )
    return None


def _fair_rows(store: Store, run: Run, found: Labelled) -> tuple[pd.DataFrame, str | None]:
    """The rows whose labels do not depend on what the agent did, or none and the reason."""
    rows, known = found.rows, found.rows["labelled"]
    if known.all() or found.source in ("synthetic truth", "imported labels"):
        return rows[known], None
    with read_record(store) as record:
        drawn = rows["case_id"].isin(sampled(record, run.name, None))
    if not drawn.any():
        why = (
            "Decisions on escalated or hand-picked cases are a biased sample" if known.any() else "No case has a label"
        )
        return rows.iloc[:0], f"{why}. Queue a random sample for people to label."
    if waiting := rows["case_id"][drawn & ~known].nunique():
        # The easy cases get decided first, so part of a sample is not a random one.
        size = rows["case_id"][drawn].nunique()
        return rows.iloc[:0], f"People have yet to settle {waiting:,} of the random sample's {size:,} cases."
    return rows[drawn], None


def _draws(store: Store, run: Run) -> int:
    """How often the run's sample for labelling was drawn or extended."""
    return sum(sample.certificate is None for sample in list_entries(store, BlindSample, run.name))


def _revocations(store: Store, scope: str) -> set[int]:
    """The entries of the scope's revoked certificates."""
    with read_record(store) as record:
        return {each.terms.seq for each in certificates(record) if each.terms.scope == scope and each.revocation}


def _spent_cases(store: Store, scope: str) -> set[str]:
    """Those behind a revoked certificate. Another alpha or another run's name must not bring it back."""
    entries = (whole_entry(store, seq) for seq in _revocations(store, scope))
    return {case for entry in entries if entry for case in json.loads(entry.snapshot)}
