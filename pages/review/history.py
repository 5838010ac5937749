"""The decisions on a case, and on its series, in words."""

from collections.abc import Sequence

from casebench.core.domain.datasets import Dataset
from casebench.core.domain.entries import Decision
from casebench.core.render import words
from casebench.core.review.dossier import Dossier
from casebench.data import clock
from casebench.pages.shell.badges import action_badge
from casebench.pages.shell.text import Html, badge, paragraph, section, table, tag


def history(decisions: Sequence[Decision], dossier: Dossier) -> Html:
    """A case's decisions, the one that stands first."""
    entries = []
    for decision in reversed(decisions):
        ruling, waits = decision.ruling, decision.awaiting_second and decision is decisions[-1]
        changed = decision.basis.evidence_version != (dossier.current_version or dossier.case.evidence_version)
        entries += [
            paragraph(action_badge(ruling.action), f"by {ruling.reviewer}"),
            paragraph(ruling.note) if ruling.note else None,
            paragraph("It waits for a second person to dismiss it too.") if waits else None,
            paragraph(badge("Evidence has changed since", "amber")) if changed else None,
            tag("p", " · ".join(_remarks(decision, dossier)), css="muted small"),
        ]
    return section("On the record", *entries)


def series_history(decisions: Sequence[Decision], dataset: Dataset) -> Html:
    """The decisions that stand on a series' other cases."""
    rows = [
        (
            words.case_time(dataset, decision.basis.as_of),
            words.conclusion(decision) + (", awaiting a second person" if decision.awaiting_second else ""),
            decision.ruling.reviewer,
            decision.ruling.note or "–",
        )
        for decision in reversed(decisions)
    ]
    if not rows:
        return paragraph("No other case on this series has been decided.")
    return table(("Case of", "Decided as", "By", "Note"), rows)


def _remarks(decision: Decision, dossier: Dossier) -> list[str]:
    basis = decision.basis
    remarks = [words.conclusion(decision), clock.minute(decision.recorded_at)]
    if basis.run != dossier.run.name:
        remarks.append(f"on run {basis.run}")
    elif basis.trial == dossier.result.trial and basis.attempt != dossier.attempt:
        remarks.append("made on an earlier finding")
    if decision.blind:
        remarks.append(f"blind verdict: {words.VERDICT_WORDS[decision.blind_verdict].lower()}")
    if decision.truth_revealed:
        remarks.append("made after seeing the truth")
    return remarks
