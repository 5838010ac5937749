"""The record's entries other than decisions, each in a sentence."""

from collections.abc import Mapping

from casebench.core.domain import entries
from casebench.core.domain.record import StoredEntry
from casebench.core.render.incidents import decision_words, regrouping_words
from casebench.data import clock
from casebench.data.wording import counted, listed, plain

_NAMED_CASES = 3
_SETTINGS = {"second_person": "Turned the two-person rule", "auto_dismissal": "Switched auto-dismissal"}


def cases_of(stored: StoredEntry) -> list[str]:
    """The cases that `entry_words` names. An incident is named after the first case that it had."""
    try:
        entry = entries.ENTRY_KINDS.get(stored.kind, entries.Entry).read(stored)
    except (ValueError, TypeError):
        return []
    match entry:
        case entries.Reveal():
            return entry.case_ids[:_NAMED_CASES]
        case entries.IncidentDecision():
            return list(entry.seen)[:1]
        case entries.Regrouping():
            return entry.case_ids[:1]
        case entries.Assignment() | entries.BlindRequired() | entries.BlindVerdict() | entries.RegressionChange():
            return [entry.subject]
    return []


def entry_words(stored: StoredEntry, titles: Mapping[str, str]) -> str:
    """`titles` has those of `cases_of`. Any kind without words of its own is shown field by field."""
    about, cases = stored.subject, [titles[case_id] for case_id in cases_of(stored)]
    case = next(iter(cases), about)
    match entry := entries.ENTRY_KINDS.get(stored.kind, entries.Entry).read(stored):
        case entries.Setting() if about in _SETTINGS:
            return f"{_SETTINGS[about]} {'on' if entry.on else 'off'}."
        case entries.Certificate():
            return (
                f"Certified run {about} to dismiss at a confidence of {entry.threshold:.0%}, missing at most "
                f"{100 * entry.alpha:g}% of anomalies, on {entry.source}."
            )
        case entries.CertificateUse():
            return f"Run {about} uses the certificate of {entry.of} (entry {entry.entry})."
        case entries.Revocation():
            wrong = f"{entry.misses:,} of {entry.audited:,} audited dismissals were wrong"
            return f"Revoked the certificate of {entry.of} (entry {entry.entry}): {wrong}."
        case entries.Reinstatement():
            wrong = f"{entry.misses:,} of {entry.audited:,} audited dismissals are wrong"
            return (
                f"Lifted the revocation of {entry.of}'s certificate (entry {entry.revocation}). As corrected, {wrong}."
            )
        case entries.BlindSample():
            # What the sample is for would tell a reviewer what the agent said.
            return f"Drew {counted(len(entry.cases), 'case')} of run {about} at random, for blind review."
        case entries.BlindRequired():
            return f"To be reviewed blind: {case}."
        case entries.IncidentDecision():
            return f"The incident of {case}, in {entry.dataset}. {decision_words(entry)}"
        case entries.Regrouping():
            return f"The incident of {case}, in {entry.dataset}. {regrouping_words(entry)}"
        case entries.ReleaseNoteAdded(event=note):
            return f"Added a release note to {about}, dated {clock.readable(note.time)}: {note.text}"
        case entries.RuleChange():
            return f"Changed {entry.model} in {about}. {entry.change} {entry.reason}".strip()
        case entries.SignedReport():
            period = f"{entry.first_day} to {entry.last_day}"
            return f"Signed the report on {entry.model or 'the models'} of {about}, {period}. SHA-256: {entry.sha256}"
        case entries.Reconfiguration():
            return f"Changed how the new cases of {about} are investigated. {'. '.join(entry.changes)}."
        case entries.Assignment():
            return f"Assigned {case} to {entry.assignee or 'nobody'}."
        case entries.BlindVerdict():
            # The verdict itself would sway a second blind reviewer. It shows with the decision that follows.
            return f"Gave their own verdict on {case}."
        case entries.RegressionChange():
            verb, place = ("Added", "to") if entry.member else ("Removed", "from")
            return f"{verb} {case} {place} the regression set of {entry.dataset}."
        case entries.Registration():
            return f"Registered the release contract {entry.name}. Scope: {entry.scope}"
        case entries.SignOff():
            return f"Signed off the run {about} under the contract {entry.contract}. Scope: {entry.scope}"
        case entries.Reveal():
            more = f"; and {rest:,} more" if (rest := len(entry.case_ids) - len(cases)) else ""
            return f"Looked at the answer to {'; '.join(cases)}{more}."
    return " ".join([f"On {about}.", *(f"{plain(name)}: {_value(value)}." for name, value in stored.fields.items())])


def _value(value: object) -> str:
    if isinstance(value, list):
        return listed([_value(each) for each in value])
    if isinstance(value, bool):
        return "yes" if value else "no"
    return "none" if value in (None, "") else str(value)
