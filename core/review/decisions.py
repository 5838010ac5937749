"""People's decisions on findings."""

import json
from dataclasses import asdict, dataclass
from typing import Any, Literal, get_args

from casebench.core.names import checked_name
from casebench.core.review.dossier import Dossier
from casebench.core.store import chain
from casebench.core.store.workspace import Store
from casebench.data.errors import InputError
from casebench.data.mechanisms import ANOMALIES, BENIGN, MECHANISMS, SEVERITIES, Mechanism, Severity
from casebench.data.series import SeriesKey
from casebench.evidence.items import render

DECISION = "decision"
Action = Literal["approve", "reject", "revise", "uncertain"]
ACTIONS: tuple[Action, ...] = get_args(Action)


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


def decide(store: Store, dossier: Dossier, ruling: Ruling) -> Decision:
    """Append a decision on what `dossier` shows. Saving the same one twice in a row stores it once."""
    ruling = _checked(ruling)
    basis = _basis(dossier)
    body = {"ruling": asdict(ruling), "basis": asdict(basis), "anomaly": _anomaly(ruling, basis.agent_verdict)}
    snapshot = {"result": json.loads(dossier.result.to_json()), "evidence": json.loads(render(dossier.evidence))}
    case_id = dossier.case.case.case_id
    with chain.appending(store) as record:
        earlier = record.entries(DECISION, case_id)
        if earlier and earlier[-1].fields == body:
            return decision_from(earlier[-1])
        return decision_from(record.append(DECISION, ruling.reviewer, case_id, body, snapshot))


def list_decisions(store: Store, case_id: str | None = None) -> list[Decision]:
    """Oldest first. A case's last decision is the one that stands."""
    return [decision_from(entry) for entry in chain.list_entries(store, DECISION, case_id)]


def decision_from(entry: chain.Entry) -> Decision:
    body: dict[str, Any] = entry.fields
    ruling, basis = Ruling(**body["ruling"]), Basis(**body["basis"])
    return Decision(entry.seq, entry.subject, entry.recorded_at, ruling, basis, body["anomaly"], entry.hash)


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
    if ruling.action == "revise":
        return next(iter(_implied_verdicts(ruling)), agent_verdict)
    if ruling.action == "uncertain" or agent_verdict is None:
        return None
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
