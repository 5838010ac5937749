"""People's decisions on findings."""

import json
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import takewhile

from casebench.core.domain.decisions import ACTIONS, Basis, Ruling
from casebench.core.domain.entries import Decision
from casebench.core.review.blind import blind_verdict_of
from casebench.core.review.dossier import Dossier
from casebench.core.review.reveals import revealed_cases
from casebench.core.runs.audits import apply_audits
from casebench.core.store.findings import BriefFinding, findings_unless_busy
from casebench.core.store.record import RecordWriter, list_entries, write_record
from casebench.core.store.workspace import Store
from casebench.core.support.names import checked_name, person
from casebench.data.errors import InputError
from casebench.data.mechanisms import ANOMALIES, BENIGN, MECHANISMS, SEVERITIES, Mechanism
from casebench.evidence.items import render

_UNDECIDABLE: Mechanism = "incomplete_evidence"


class Conflict(InputError):
    """The case is no longer as the reviewer saw it. Nothing was stored."""


def decide(store: Store, dossier: Dossier, ruling: Ruling, *, seen: int | None = None) -> Decision:
    """Append a decision on what `dossier` shows. Saving the same one twice stores it once.

    `seen` is the `seq` of the case's last decision on screen, 0 for none. With it, a case that has been decided or has
    changed since raises `Conflict`.
    """
    append = prepare_decision(store, dossier, ruling, seen)
    with write_record(store) as record:
        return append(record)


def prepare_decision(
    store: Store, dossier: Dossier, ruling: Ruling, seen: int | None
) -> Callable[[RecordWriter], Decision]:
    """All of `decide` that needs no lock on the record. It returns the rest, for the caller's transaction."""
    ruling = _checked(ruling)
    basis, case_id = _basis(dossier), dossier.case.case.case_id
    if basis.agent_verdict is None and ruling.action in ("approve", "reject"):
        raise InputError(
            f"The case has no verdict to {ruling.action}. Give your own with revise, or mark it uncertain."
        )
    anomaly = _anomaly(ruling, basis.agent_verdict)
    # A decision is not held up by bulk work. Without these it still keeps what was on screen, and counts as serious.
    findings = findings_unless_busy(store, case_id)
    if findings is not None and all(each.run != basis.run for each in findings):
        raise Conflict(f'The run "{basis.run}" was deleted while you had this case open.')
    # A decision closes the case in every run, so a milder finding from another run is no way round the rule.
    serious = basis.agent_severity == "high" or findings is None or any(each.high_severity for each in findings)
    snapshot = {"result": json.loads(dossier.result.to_json()), "evidence": json.loads(render(dossier.evidence))}

    def append(record: RecordWriter) -> Decision:
        earlier = record.entries(Decision, case_id)
        if seen is not None:
            unseen = [decision for decision in earlier if decision.seq > seen]
            if saved := next((each for each in unseen if (each.ruling, each.basis) == (ruling, basis)), None):
                return saved
            _refuse_if_changed(dossier, findings, unseen)
        guarded = serious and anomaly is False and record.is_on("second_person")
        waits = guarded and not _seconded(earlier, ruling, basis)
        if earlier and (earlier[-1].ruling, earlier[-1].basis, earlier[-1].awaiting_second) == (ruling, basis, waits):
            return earlier[-1]
        own, revealed = blind_verdict_of(record, ruling.reviewer, case_id), revealed_cases(record, ruling.reviewer)
        decision = Decision(ruling.reviewer, case_id, ruling, basis, anomaly, waits, case_id in revealed)
        if own and own.blind:
            decision = replace(decision, blind=True, blind_verdict=own.anomaly)
        decision = record.append(decision, snapshot)
        # In the same transaction, so that no crash can come between an audit and the revocation that it causes.
        apply_audits(record)
        return decision

    return append


def holding(anomaly: bool, agent_verdict: bool | None, reviewer: str, note: str) -> Ruling:
    """The ruling that comes to this conclusion on a finding with that verdict."""
    if agent_verdict is None:
        return Ruling("revise", reviewer, note, verdict=anomaly)
    return Ruling("approve" if agent_verdict == anomaly else "reject", reviewer, note)


def seconding(dossier: Dossier, first: str, reviewer: str, note: str) -> Ruling:
    return holding(False, _basis(dossier).agent_verdict, reviewer, note.strip() or f"Seconds the dismissal by {first}.")


def disagreeing(dossier: Dossier, reviewer: str, note: str) -> Ruling:
    if not note.strip():
        raise InputError("To disagree with the dismissal, give the reason in a note.")
    return holding(True, _basis(dossier).agent_verdict, reviewer, note)


def list_decisions(store: Store, case_id: str | None = None) -> list[Decision]:
    """Oldest first. A case's last decision is the one that stands."""
    return list_entries(store, Decision, case_id)


def _refuse_if_changed(dossier: Dossier, findings: Sequence[BriefFinding] | None, unseen: Sequence[Decision]) -> None:
    if unseen:
        raise Conflict(f"{unseen[-1].ruling.reviewer} decided this case while you had it open.")
    if findings is None:
        return
    now = next((each for each in findings if (each.run, each.trial) == (dossier.run.name, dossier.result.trial)), None)
    if now and dossier.current_version not in (None, now.current_version):
        raise Conflict("The evidence changed while you had this case open.")
    if now is None or now.attempt != dossier.attempt:
        raise Conflict("The finding changed while you had this case open.")


def _seconded(earlier: Sequence[Decision], ruling: Ruling, basis: Basis) -> bool:
    """Whether another person has dismissed the case on this evidence, and nobody has held otherwise since."""
    return any(
        person(each.ruling.reviewer) != person(ruling.reviewer)
        and each.basis.evidence_version == basis.evidence_version
        for each in takewhile(lambda each: each.anomaly is False, reversed(earlier))
    )


def _checked(ruling: Ruling) -> Ruling:
    for name, choices in (("action", ACTIONS), ("severity", (*SEVERITIES, None)), ("mechanism", (*MECHANISMS, None))):
        if (given := getattr(ruling, name)) not in choices:
            raise InputError(f"The {name} cannot be {given!r}. Choose from: {', '.join(filter(None, choices))}.")
    note, verdict = ruling.note.strip(), ruling.verdict
    corrects = (verdict, ruling.severity, ruling.mechanism) != (None, None, None)
    if ruling.action in ("reject", "revise") and not note:
        raise InputError(f"To {ruling.action} a finding, give the reason in a note.")
    if ruling.action == "revise" and not corrects:
        raise InputError("To revise a finding, give the corrected verdict, severity or mechanism.")
    if ruling.action != "revise" and corrects:
        raise InputError(f"A corrected verdict, severity or mechanism goes with revise, not with {ruling.action}.")
    if ruling.mechanism == _UNDECIDABLE and _implied_verdicts(ruling):
        raise InputError("Incomplete evidence leaves the case open, so give no verdict or severity with it.")
    if len(_implied_verdicts(ruling)) > 1:
        raise InputError("The corrected verdict, severity and mechanism disagree on whether this is an anomaly.")
    reviewer = checked_name("reviewer", ruling.reviewer)
    return Ruling(ruling.action, reviewer, note, verdict, ruling.severity, ruling.mechanism)


def _implied_verdicts(ruling: Ruling) -> set[bool]:
    implied = set() if ruling.verdict is None else {ruling.verdict}
    if ruling.severity is not None:
        implied.add(ruling.severity != "none")
    if ruling.mechanism in ANOMALIES + BENIGN:
        implied.add(ruling.mechanism in ANOMALIES)
    return implied


def _anomaly(ruling: Ruling, agent_verdict: bool | None) -> bool | None:
    if ruling.action == "uncertain" or ruling.mechanism == _UNDECIDABLE:
        return None
    if ruling.action == "revise":
        return next(iter(_implied_verdicts(ruling)), agent_verdict)
    return agent_verdict if ruling.action == "approve" else not agent_verdict


def _basis(dossier: Dossier) -> Basis:
    stored, result, finding = dossier.case, dossier.result, dossier.result.finding
    return Basis(
        stored.dataset,
        *stored.case.key,
        stored.case.as_of,
        dossier.run.name,
        result.trial,
        dossier.attempt,
        stored.evidence_version,
        result.disposition,
        finding.verdict if finding else None,
        finding.severity if finding else None,
        finding.anomaly_type if finding else None,
    )
