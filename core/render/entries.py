"""The record's entries other than decisions, each in a sentence."""

from casebench.core.domain.record import StoredEntry
from casebench.core.release.contract import REGISTRATION
from casebench.core.release.sign_off import SIGN_OFF
from casebench.core.review.assignments import ASSIGNMENT
from casebench.core.review.blind import BLIND_REQUIRED, BLIND_VERDICT
from casebench.core.review.reveals import REVEAL
from casebench.core.review.settings import SECOND_PERSON, SETTING
from casebench.core.runs.audits import BLIND_SAMPLE
from casebench.core.runs.certificates import CERTIFICATE
from casebench.core.store.regression import REGRESSION
from casebench.core.store.reopening import AUTO_DISMISSAL, CERTIFICATE_USED, REVOCATION
from casebench.data.wording import counted, listed, plain


def entry_words(entry: StoredEntry) -> str:
    """Any kind without words of its own is shown field by field."""
    fields = entry.fields
    if (entry.kind, entry.subject) == (SETTING, SECOND_PERSON):
        return f"Turned the two-person rule {'on' if fields['on'] else 'off'}."
    if (entry.kind, entry.subject) == (SETTING, AUTO_DISMISSAL):
        return f"Switched auto-dismissal {'on' if fields['on'] else 'off'}."
    if entry.kind == CERTIFICATE:
        return (
            f"Certified run {entry.subject} to dismiss at a confidence of {fields['threshold']:.0%}, missing at most "
            f"{100 * fields['alpha']:g}% of anomalies, on {fields['source']}."
        )
    if entry.kind == CERTIFICATE_USED:
        return f"Run {entry.subject} uses the certificate of {fields['of']} (entry {fields['entry']})."
    if entry.kind == REVOCATION:
        wrong = f"{fields['misses']:,} of {fields['audited']:,} audited dismissals were wrong"
        return f"Revoked the certificate of {fields['of']} (entry {fields['entry']}): {wrong}."
    if entry.kind == BLIND_SAMPLE:
        # What the sample is for would tell a reviewer what the agent said.
        return f"Drew {counted(len(fields['cases']), 'case')} of run {entry.subject} at random, for blind review."
    if entry.kind == BLIND_REQUIRED:
        return f"Case {entry.subject} is to be reviewed blind."
    if entry.kind == ASSIGNMENT:
        return f"Assigned case {entry.subject} to {fields['assignee'] or 'nobody'}."
    if entry.kind == BLIND_VERDICT:
        # The verdict itself would sway a second blind reviewer. It shows with the decision that follows.
        return f"Gave their own verdict on case {entry.subject}."
    if entry.kind == REGRESSION:
        verb, place = ("Added", "to") if fields["member"] else ("Removed", "from")
        return f"{verb} case {entry.subject} {place} the regression set of {fields['dataset']}."
    if entry.kind == REGISTRATION:
        return f"Registered the release contract {fields['name']} ({entry.subject[:16]})."
    if entry.kind == SIGN_OFF:
        return f"Signed off the run {entry.subject} under the contract {fields['contract']}. Scope: {fields['scope']}"
    if entry.kind == REVEAL:
        return f"Looked at the answer to case {listed(fields['case_ids'])}."
    return " ".join([f"On {entry.subject}.", *(f"{plain(k)}: {_value(v)}." for k, v in fields.items())])


def _value(value: object) -> str:
    if isinstance(value, list):
        return listed([_value(each) for each in value])
    if isinstance(value, bool):
        return "yes" if value else "no"
    return "none" if value in (None, "") else str(value)
