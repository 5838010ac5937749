"""Case: is this finding right, and why did it reach me?"""

import streamlit as st

from casebench.core.review.decisions import list_decisions
from casebench.core.review.dossier import Dossier, open_dossier
from casebench.core.store.cases import get_case
from casebench.core.store.queue import next_waiting, shown_trial
from casebench.core.store.series import load_world
from casebench.core.store.workspace import Store, open_store
from casebench.data import clock
from casebench.evidence.view import CaseView
from casebench.pages.widgets import words
from casebench.pages.widgets.charts import case_figure, draw, window
from casebench.pages.widgets.context import current_run
from casebench.pages.widgets.deciding import decision_form, history
from casebench.pages.widgets.evidence import evidence_buttons
from casebench.pages.widgets.finding import finding_panel, reasoning_panel, verdict_sentence
from casebench.pages.widgets.links import fill_in_url, link, url_number
from casebench.pages.widgets.scrutiny import checks_panel, routing, second_opinions, tool_trace
from casebench.pages.widgets.text import badge, headline, muted, notice, paragraph, show, tag


def main() -> None:
    store = open_store()
    run = current_run(store)
    case_id = st.query_params.get("case") or next_waiting(store, run.name, after="")
    if not case_id:
        headline("No case needs a person.", "The queue also lists the closed cases, which you can open and overrule.")
        link("queue", "Open the queue", ":material/arrow_forward:", run=run.name, status="auto_confirmed")
        return
    dossier = open_dossier(store, run.name, case_id, url_number("trial", shown_trial(store, run.name, case_id)))
    decisions = list_decisions(store, case_id)
    _heading(dossier, decided=bool(decisions))
    body, side = st.columns([2.2, 1], gap="medium")
    with side, st.container(key="cb-decision"):
        decision_form(store, dossier)
        with st.container(horizontal=True, horizontal_alignment="distribute"):
            link("queue", "Queue", ":material/arrow_back:", run=run.name)
            if following := next_waiting(store, run.name, case_id):
                link("case", "Next case", ":material/arrow_forward:", run=run.name, case=following)
        show(history(decisions, dossier) if decisions else None, routing(dossier))
    with body:
        _chart(store, dossier)
        finding_panel(dossier)
        show(second_opinions(dossier))
        _details(dossier)
    fill_in_url("case", case_id)


def _heading(dossier: Dossier, decided: bool) -> None:
    case, result, finding = dossier.case.case, dossier.result, dossier.result.finding
    about = [clock.readable(case.as_of), f"Owner: {dossier.case.owner}"]
    about += [f"Trial {result.trial} of {trials}"] if (trials := dossier.run.spec.trials) > 1 else []
    show(
        tag("h1", verdict_sentence(result)),
        paragraph(
            words.status_badge("decided" if decided else result.disposition),
            words.verdict_badge(True, finding.severity) if finding and finding.verdict else None,
            badge(f"{words.percent(finding.confidence_score)} sure") if finding and not finding.abstained else None,
            tag("strong", words.series_words(case.key)),
            tag("span", "".join(f" · {part}" for part in about), css="muted"),
        ),
    )


def _chart(store: Store, dossier: Dossier) -> None:
    stored, case = dossier.case, dossier.case.case
    if get_case(store, case.case_id).evidence_version != stored.evidence_version:
        changed = "The data has changed since this finding. The chart shows it as it is now; the evidence, as it was."
        notice(changed, tone="amber")
    view = CaseView(load_world(store, stored.dataset, case.world, model=case.key.model, metric=case.key.metric), case)
    draw(
        case_figure(view),
        "The series up to the flagged point, against its expected range",
        280,
        f"chart-{case.case_id}",
    )
    remarks = [f"Opened by: {case.origin.rstrip('.')}."]
    if (drawn := len(window(view))) < len(view.rows):
        remarks.append(f"The last {drawn:,} periods are shown.")
    if view.analysis is None:
        remarks.append("The history is too short for an expected range.")
    show(tag("p", " ".join(remarks), css="muted small"))


def _details(dossier: Dossier) -> None:
    checks = dossier.result.checks
    passed = f"Checks: {sum(check.passed for check in checks)} of {len(checks)} passed"
    checked, reasoning, trace, everything = st.tabs([passed, "Reasoning", "Tool trace", "All evidence"])
    with checked:
        checks_panel(dossier)
    with reasoning:
        reasoning_panel(dossier)
    with trace:
        tool_trace(dossier)
    with everything:
        show(muted("Everything that was measured for this case, whether or not the finding cites it."))
        evidence_buttons(dossier, dossier.evidence, "all")


if __name__ == "__main__":
    main()
