"""Case: is this finding right, and why did it reach me?"""

from dataclasses import replace
from functools import partial

import streamlit as st

from casebench.core.domain.queue import Reopening
from casebench.core.render import words
from casebench.core.render.case_file import case_file_html
from casebench.core.review.case_record import CaseRecord, read_case_record
from casebench.core.review.dossier import Dossier, dossier_in, view_of
from casebench.core.review.queue import neighbours, reopening_of, shown_trial
from casebench.core.workflows.workspace import Store, open_store
from casebench.evidence.analysis.view import CaseView
from casebench.evidence.charts import window
from casebench.evidence.kinds import KINDS
from casebench.pages.review import blind
from casebench.pages.review.checks import checks_panel, routing, second_opinions, tool_trace
from casebench.pages.review.deciding import decision_form
from casebench.pages.review.drill_down import where_it_moved
from casebench.pages.review.entries import case_file_button
from casebench.pages.review.evidence import evidence_buttons, open_evidence_in_url
from casebench.pages.review.filters import filter_from_url
from casebench.pages.review.finding import finding_badges, finding_panel, reasoning_panel, summary, verdict_sentence
from casebench.pages.review.history import history, series_history
from casebench.pages.review.incident_list import has_incidents
from casebench.pages.review.side_by_side import other_runs_panel
from casebench.pages.review.stepping import read_ahead
from casebench.pages.shell.badges import status_badge
from casebench.pages.shell.charts import case_figure, draw
from casebench.pages.shell.context import current_run, reviewer
from casebench.pages.shell.fragments import fragment, lazy_tabs
from casebench.pages.shell.links import fill_in_url, link, url_number
from casebench.pages.shell.text import Content, Html, badge, headline, muted, notice, paragraph, section, show, tag

_OUTDATED = (
    "The data has changed since this finding. The chart shows it as it is now; the evidence, as it was. "
    "A decision made here is marked as resting on older evidence."
)


def main() -> None:
    store = open_store()
    run = current_run(store)
    case_id = st.query_params.get("case") or neighbours(store, run.name, "", filter_from_url())[1]
    if not case_id:
        headline("No case needs a person.", "The queue also lists the closed cases, which you can open and overrule.")
        link("queue", "Open the queue", ":material/arrow_forward:", run=run.name, status="auto_confirmed")
        return
    trial = url_number("trial", shown_trial(store, run.name, case_id) if run.spec.trials > 1 else 1)
    dossier = dossier_in(store, run, case_id, trial)
    record = read_case_record(store, dossier, reviewer())
    view = view_of(store, dossier.case)
    figure = case_figure(view)
    hidden = blind.hides_agent(store, dossier, record)
    dismissed = dossier.result.disposition == "auto_dismissed" and not record.decisions
    reopened = reopening_of(store, run.name, dossier.stored_at) if dismissed else None

    # All is read before anything is drawn, so that the screen changes from one case to the next at once.
    body, side = st.columns([2.2, 1], gap="medium")
    with body:
        show(_heading(dossier, record, "Is this an anomaly?") if hidden else _verdict(dossier, record, reopened))
        if dossier.outdated:
            notice(_OUTDATED, tone="amber")
        draw(figure, "The series up to the flagged point, against its expected range", 285, f"chart-{case_id}")
        show(_caption(view), None if hidden else summary(dossier))
    with side, st.container(key="cb-decision", gap="xsmall"):
        _controls(store, dossier, record, hidden, reopened)
    with body, st.container(key="cb-further"):
        where_it_moved(store, dossier.dataset, case_id, None if hidden else dossier)
        visible = dossier
        if hidden:
            # Without the finding, nothing in the evidence is marked as quoted.
            # An audit of a learned dismissal must not lean on the decisions that it was learned from.
            measured = tuple(item for item in dossier.evidence if KINDS[item.kind].build)
            visible = replace(dossier, result=replace(dossier.result, finding=None), evidence=measured)
            _all_evidence(visible)
        else:
            finding_panel(dossier)
            show(second_opinions(dossier))
            _details(store, dossier, record)
    open_evidence_in_url(visible)
    fill_in_url("case", case_id)
    read_ahead(store, dossier)


def _verdict(dossier: Dossier, record: CaseRecord, reopened: Reopening | None) -> Html:
    result, trials = dossier.result, dossier.run.spec.trials
    waits = reopened or record.blind_required
    status = status_badge("decided" if record.settlement else "escalated" if waits else result.disposition)
    if record.settlement == "awaiting_second":
        status = badge("Waits for a second person", "amber")
    trial = f"Trial {result.trial} of {trials}" if trials > 1 else None
    return _heading(dossier, record, verdict_sentence(result), status, *finding_badges(result.finding), trial)


def _heading(dossier: Dossier, record: CaseRecord, title: str, *marks: Content) -> Html:
    case = dossier.case.case
    facts = [words.case_time(dossier.dataset, case.as_of), f"Owner: {dossier.case.owner}"]
    facts += [f"Assigned to {record.assignee}"] if record.assignee else []
    about = tag("span", "".join(f" · {fact}" for fact in facts), css="muted")
    series = paragraph(tag("strong", words.series_words(case.key)), about)
    return tag("header", series, tag("h1", title), paragraph(*marks) if marks else None, data_case=case.case_id)


def _caption(view: CaseView) -> Html:
    origin = view.case.origin.rstrip(".")
    remarks = [f"{origin}." if origin.startswith("Detected: ") else f"Opened by: {origin}."]
    if (drawn := len(window(view))) < len(view.rows):
        remarks.append(f"The last {drawn:,} periods are shown.")
    if view.analysis is None:
        remarks.append("The history is too short for an expected range.")
    return tag("p", " ".join(remarks), css="muted small")


def _controls(store: Store, dossier: Dossier, record: CaseRecord, hidden: bool, reopened: Reopening | None) -> None:
    if hidden:
        blind.verdict_form(store, dossier, record)
    else:
        decision_form(store, dossier, record)
        document = partial(case_file_html, store, dossier)
        case_file_button(document, f"case-{dossier.result.case_id}.html", ":material/print:")
        if has_incidents(dossier.run, dossier.dataset):
            target = {"run": dossier.run.name, "incident": dossier.result.case_id}
            link("incident", "Its incident, and what happened since", ":material/emergency_home:", **target)
        show(
            blind.own_verdict(record.blind_verdict, dossier) if record.blind_verdict else None,
            history(record.decisions, dossier) if record.decisions else None,
            routing(dossier, reopened, record.blind_required),
        )


def _all_evidence(dossier: Dossier) -> None:
    show(section("Evidence", muted("Everything that was measured for this case.")))
    evidence_buttons(dossier, dossier.evidence, "all")


@fragment
def _details(store: Store, dossier: Dossier, record: CaseRecord) -> None:
    checks, earlier = dossier.result.checks, record.on_series
    series = f"This series ({len(earlier)})" if earlier else "This series"
    panels = {
        f"Checks: {sum(check.passed for check in checks)} of {len(checks)} passed": partial(checks_panel, dossier),
        "Reasoning": partial(reasoning_panel, dossier),
        "Tool trace": partial(tool_trace, dossier, opens_here=True),
        "Side by side": partial(other_runs_panel, store, dossier),
        series: partial(show, series_history(earlier, dossier.dataset)),
        "All evidence": partial(_all_evidence, dossier),
        "Truth": partial(blind.truth_panel, store, dossier),
    }
    lazy_tabs(panels, f"details-{dossier.result.case_id}")


if __name__ == "__main__":
    main()
