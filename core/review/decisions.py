"""People's decisions on findings."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from itertools import takewhile
from typing import Any, Literal, get_args

from casebench.core.domain.record import StoredEntry
from casebench.core.review import settings
from casebench.core.review.blind import BLIND_VERDICT, verdict_among
from casebench.core.review.dossier import Dossier
from casebench.core.review.reveals import REVEAL, revealed_cases
from casebench.core.review.settings import SECOND_PERSON, SETTING
from casebench.core.runs.audits import revoke_if_due
from casebench.core.store.findings import BriefFinding, findings_unless_busy
from casebench.core.store.record import list_entries, write_record
from casebench.core.store.workspace import Store
from casebench.core.support.names import checked_name, person
from casebench.data.errors import InputError
from casebench.data.mechanisms import ANOMALIES, BENIGN, MECHANISMS, SEVERITIES, Mechanism, Severity
from casebench.data.series import SeriesKey
from casebench.evidence.items import render

DECISION = "decision"
Action = Literal["approve", "reject", "revise", "uncertain"]
ACTIONS: tuple[Action, ...] = get_args(Action)
_UNDECIDABLE: Mechanism = "incomplete_evidence"
_MARKS = ("awaiting_second", "truth_revealed", "blind", "blind_verdict")


@dataclass(frozen=True)
class Ruling:
    """What a reviewer enters. `verdict`, `severity` and `mechanism` are the corrections of a `revise`."""

    action: Action
    reviewer: str
    note: str = ""
    verdict: bool | None = None
    severity: Severity | None = None
    mechanism: Mechanism | None = None


@dataclass(frozen=True)
class Basis:
    """What a decision was made on. Stored as JSON, so a new field needs a default."""

    dataset: str
    model: str
    metric: str
    segment: str
    as_of: int
    run: str
    trial: int
    attempt: int
    evidence_version: str
    disposition: str
    agent_verdict: bool | None
    agent_severity: Severity | None

    @property
    def key(self) -> SeriesKey:
        return SeriesKey(self.model, self.metric, self.segment)


@dataclass(frozen=True)
class Decision:
    """`anomaly` is what the reviewer holds to be so, None if that is left open."""

    seq: int
    case_id: str
    decided_at: int
    ruling: Ruling
    basis: Basis
    anomaly: bool | None
    hash: str
    awaiting_second: bool = False
    """A dismissal that does not count until a second person makes it too."""
    truth_revealed: bool = False
    """The reviewer had looked at the case's truth."""
    blind: bool = False
    """The reviewer gave `blind_verdict` before the agent's was shown."""
    blind_verdict: bool | None = None


class Conflict(InputError):
    """The case is no longer as the reviewer saw it. Nothing was stored."""


def decide(store: Store, dossier: Dossier, ruling: Ruling, *, seen: int | None = None) -> Decision:
    """Append a decision on what `dossier` shows. Saving the same one twice stores it once.

    `seen` is the `seq` of the case's last decision on screen, 0 for none. With it, a case that has been decided or has
    changed since raises `Conflict`.
    """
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
    with write_record(store) as record:
        earlier = [decision_from(entry) for entry in record.entries(DECISION, case_id)]
        if seen is not None:
            unseen = [decision for decision in earlier if decision.seq > seen]
            if saved := next((each for each in unseen if (each.ruling, each.basis) == (ruling, basis)), None):
                return saved
            _refuse_if_changed(dossier, findings, unseen)
        guarded = serious and anomaly is False and settings.is_on(record.entries(SETTING, SECOND_PERSON))
        waits = guarded and not _seconded(earlier, ruling, basis)
        if earlier and (earlier[-1].ruling, earlier[-1].basis, earlier[-1].awaiting_second) == (ruling, basis, waits):
            return earlier[-1]
        own = verdict_among(record.entries(BLIND_VERDICT, case_id), ruling.reviewer)
        body = {
            "ruling": asdict(ruling),
            "basis": asdict(basis),
            "anomaly": anomaly,
            "awaiting_second": waits,
            "truth_revealed": case_id in revealed_cases(record.entries(REVEAL, person(ruling.reviewer))),
            "blind": bool(own and own.blind),
            "blind_verdict": own.anomaly if own and own.blind else None,
        }
        entry = record.append(DECISION, ruling.reviewer, case_id, body, snapshot)
        # In the same transaction, so that no crash can come between an audit and the revocation that it causes.
        revoke_if_due(record)
        return decision_from(entry)


def list_decisions(store: Store, case_id: str | None = None) -> list[Decision]:
    """Oldest first. A case's last decision is the one that stands."""
    return [decision_from(entry) for entry in list_entries(store, DECISION, case_id)]


def decision_from(entry: StoredEntry) -> Decision:
    body: dict[str, Any] = entry.fields
    ruling, basis = Ruling(**body["ruling"]), Basis(**body["basis"])
    marks = {name: body[name] for name in _MARKS if name in body}
    return Decision(entry.seq, entry.subject, entry.recorded_at, ruling, basis, body["anomaly"], entry.hash, **marks)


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
    )
