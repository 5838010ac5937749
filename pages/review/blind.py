"""A blind case, which asks for the reviewer's own verdict first, and the truth, which is shown only on request."""

import streamlit as st

from casebench.core.domain.entries import BlindVerdict
from casebench.core.render import words
from casebench.core.review.blind import commit_verdict
from casebench.core.review.case_record import CaseRecord
from casebench.core.review.dossier import Dossier
from casebench.core.review.reveals import has_revealed, reveal_truth
from casebench.core.review.seen import has_seen
from casebench.core.support.names import person
from casebench.core.workflows.workspace import Store
from casebench.data.errors import CasebenchError
from casebench.data.truth import Truth
from casebench.data.wording import plain
from casebench.pages.review import keys
from casebench.pages.review.deciding import entered_name, name_box, show_outcome, tell
from casebench.pages.review.filters import filter_from_url, tells_finding
from casebench.pages.review.stepping import case_form
from casebench.pages.shell.blind_mode import blind_mode, mark_as_shown
from casebench.pages.shell.context import reviewer, set_reviewer
from casebench.pages.shell.text import Html, badge, muted, paragraph, section, show, table, tag

_COUNTS = (
    " If an audit drew this case, your verdict counts there at once, and can revoke a certificate. "
    "You can correct a slip in your decision."
)
_OWN_WORDS = {**words.VERDICT_WORDS, None: "Cannot tell"}


def hides_agent(store: Store, dossier: Dossier, record: CaseRecord) -> bool:
    """If this is False, the caller is taken to show the agent's view."""
    hides = (blind_mode() or record.blind_required) and record.blind_verdict is None and not _decided(record)
    if not hides or (tells_finding(filter_from_url()) and not record.blind_required):
        mark_as_shown(store, [dossier.result.case_id])
    return hides


def verdict_form(store: Store, dossier: Dossier, record: CaseRecord) -> None:
    case_id = dossier.result.case_id
    about = "Your verdict stays on the record. Then you see the agent's, and decide."
    if record.blind_required:
        about = f"This case is always reviewed blind. {about}{_COUNTS}"
    if not _is_blind(store, reviewer(), case_id):
        about = "You have already seen an answer to this case, so your verdict on it will not count as blind."
    with case_form(store, dossier, "own"):
        show(tag("h2", "Your own verdict", data_case=case_id), tag("p", about, css="muted small"))
        name_box(case_id)
        for anomaly, key in keys.OWN_VERDICTS.items():
            st.form_submit_button(
                _OWN_WORDS[anomaly],
                key=f"own-{anomaly}-{case_id}",
                on_click=_commit,
                args=(store, dossier, anomaly),
                width="stretch",
                shortcut=key,
            )
        show_outcome(case_id)
        keys.guard_keys()


def own_verdict(own: BlindVerdict, dossier: Dossier) -> Html:
    theirs = dossier.result.finding.verdict if dossier.result.finding else None
    stance = None
    if None not in (own.anomaly, theirs):
        stance = badge("The agent agrees", "green") if own.anomaly == theirs else badge("The agent disagrees", "amber")
    return section("Your own verdict", paragraph(f"{_OWN_WORDS[own.anomaly]} ", stance))


def truth_panel(store: Store, dossier: Dossier) -> None:
    case_id, dataset, name = dossier.result.case_id, dossier.case.dataset, reviewer()
    if not (name and has_revealed(store, name, case_id)):
        asking = st.empty()
        with asking.container():
            show(
                paragraph("The label, scenario and difficulty are hidden, so that they cannot sway you."),
                muted("Revealing them goes on the record, and marks your later decisions on this case."),
                None if name else muted("Give your name first."),
            )
            if not st.button("Reveal the truth", key=f"reveal-{case_id}", disabled=not name):
                return
        asking.empty()
    if (truth := reveal_truth(store, name, dataset, case_id)) is None:
        show(paragraph("This case has no label, so there is nothing to reveal."))
        return
    show(table((), _truth_rows(truth)), tag("p", "Your decisions on this case are now marked.", css="muted small"))


def _decided(record: CaseRecord) -> bool:
    return any(person(decision.ruling.reviewer) == person(reviewer()) for decision in record.decisions)


def _is_blind(store: Store, name: str, case_id: str) -> bool:
    return not (has_seen(store, name, case_id) or has_revealed(store, name, case_id))


def _commit(store: Store, dossier: Dossier, anomaly: bool | None) -> None:
    name = entered_name(dossier.result.case_id)
    try:
        commit_verdict(store, dossier, name, anomaly, blind=_is_blind(store, name, dossier.result.case_id))
    except CasebenchError as error:
        tell(dossier.result.case_id, f"Not saved. {error}", "red")
    else:
        set_reviewer(name)


def _truth_rows(truth: Truth) -> list[tuple[str, str]]:
    parts = {
        "Truth": "The evidence does not suffice" if truth.anomaly is None else words.VERDICT_WORDS[truth.anomaly],
        "Severity": plain(truth.severity or ""),
        "Mechanism": ", ".join(map(words.mechanism_words, truth.mechanisms)),
        "Scenario": plain(truth.scenario or ""),
        "Difficulty": plain(truth.difficulty or ""),
    }
    return [(name, value) for name, value in parts.items() if value]
