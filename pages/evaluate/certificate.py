"""Certified auto-dismissal on a page: what can be certified, how its audit stands, and the switch."""

import streamlit as st

from casebench.core.domain.queue import QueueFilter
from casebench.core.domain.runs import Run
from casebench.core.release.certify import HOW_MISSES_COUNT, Assessment, assess, issue, queue_sample, terms_words
from casebench.core.render.gate import revocation_words
from casebench.core.review.queue import list_queue
from casebench.core.review.settings import is_on, switch
from casebench.core.runs.audits import drawn_by_run
from casebench.core.runs.certificates import Issued, issued_for, out_of_date, source_of, used_by
from casebench.core.scoring.certification import DEFAULT_ALPHA
from casebench.core.workflows.workspace import Store, list_datasets
from casebench.data.wording import counted
from casebench.pages.evaluate.audits import audit_panel
from casebench.pages.evaluate.scores import chosen_labels
from casebench.pages.setup.standing import adopt_button
from casebench.pages.setup.trying import try_button
from casebench.pages.shell.links import link
from casebench.pages.shell.recording import show_report, write
from casebench.pages.shell.text import badge, bullets, headline, muted, notice, paragraph, show, table, tag

_ALPHAS = (0.01, 0.02, DEFAULT_ALPHA, 0.1, 0.2)
_USUAL_SAMPLE = 200
_PLACE = "certificate"


def certificate_panel(store: Store, run: Run) -> None:
    top = st.container()
    show_report(_PLACE)
    used, on = used_by(store, run), is_on(store, "auto_dismissal")
    certificate = used or issued_for(store, run.name)
    ended = out_of_date(certificate, run.prompts) if certificate and not certificate.revocation else None
    if not on:
        _auto_dismissal(store, on)
    if ended:
        notice(f"The certificate {ended}", tone="amber")
    elif certificate:
        _status(store, run, certificate, used is not None)
    answer = "" if used else _offer(store, run, certificate)
    if certificate and (certificate.revocation or ended):
        answer = "The certificate has ended." if ended else "The certificate is revoked."
    elif certificate and not on:
        answer = "Auto-dismissal is off, so the certificate dismisses nothing."
    elif certificate:
        in_use = used or drawn_by_run(store, certificate)
        answer = "The certificate is in force." if in_use else "The certificate is issued, and no run uses it yet."
    with top:
        headline(answer, "Certified auto-dismissal: how much the agent may dismiss alone, and whether audits agree.")
    if on:
        _auto_dismissal(store, on)


def _status(store: Store, run: Run, certificate: Issued, in_use: bool) -> None:
    terms, revocation = certificate.terms, certificate.revocation
    claim, *details = terms_words(terms)
    whose = f"This run uses the certificate of {terms.run}" if in_use else "This run has a certificate"
    mark = badge("Revoked", "red") if revocation else badge("Certified", "green")
    show(paragraph(mark, f" {whose}, issued by {terms.actor} in entry {terms.seq}."))
    if revocation:
        notice(revocation_words(revocation), tone="red")
    else:
        show(paragraph(tag("strong", claim)), bullets(details))
    if not (in_use or revocation):
        covered = [each.name for each in list_datasets(store) if source_of(each) == terms.source]
        chosen = {"certificate": run.name, "dismissal_confidence": terms.threshold}
        covered.sort(key=lambda name: name != run.dataset)
        try_button(store, run, "Use this certificate", "certified", chosen, covered)
        adopt_button(store, run, "Use it for new cases", {"certificate": run.name}, like=run.name)
    if in_use:
        link("queue", "Open its queue", ":material/arrow_forward:", run=run.name)
    audit_panel(store, certificate)


def _offer(store: Store, run: Run, issued: Issued | None) -> str:
    """Returns the answer in a sentence. It is repeated here only if a certificate takes the headline."""
    alpha = st.selectbox(
        "Share of real anomalies that may be dismissed unseen",
        _ALPHAS,
        index=_ALPHAS.index(DEFAULT_ALPHA),
        format_func="{:.0%}".format,
        key="certificate-alpha",
        width=380,
    )
    found = assess(store, run, alpha, chosen_labels())
    answer = "This run can be certified." if found.terms else f"This run cannot be certified at {alpha:.0%}."
    lead = tag("strong", f"{answer} ") if issued else None
    if found.terms is None:
        show(paragraph(lead, found.reason))
        if found.labels in ("none", "human decisions") and run.finished and run.cases:
            _sample_form(store, run)
    elif issued is None or issued.revocation or issued.terms != found.terms:
        claim, *details = terms_words(found.terms)
        show(paragraph(lead, claim), bullets(details))
        action = (lambda name: issue(store, found, name), "The certificate is on the record.")
        st.button(
            "Issue the certificate", key="certificate-issue", type="primary", on_click=write, args=(_PLACE, *action)
        )
    for warning in found.warnings:
        notice(warning, tone="amber")
    if found.steps:
        _steps(found)
    return answer


def _steps(found: Assessment) -> None:
    rows = [
        (
            f"{step.threshold:.0%}",
            f"{step.dismissed_share:.1%}",
            f"{step.misses:,} of {found.incidents:,}",
            f"{step.wholly_missed:,}",
            badge("Accepted", "green") if step.accepted else badge("Not accepted"),
        )
        for step in found.steps
    ]
    show(muted(HOW_MISSES_COUNT))
    with st.expander("Every threshold, from the strictest"):
        show(
            table(("Confidence", "Cases dismissed", "Incidents with a case dismissed", "With every case", "Test"), rows)
        )


def _sample_form(store: Store, run: Run) -> None:
    key = f"certificate-sample-{run.name}"
    with st.container(horizontal=True, vertical_alignment="bottom"):
        st.number_input("Cases in the sample", 1, run.cases, min(_USUAL_SAMPLE, run.cases), key=key, width=180)
        action = (
            lambda name: queue_sample(store, run, st.session_state[key], name),
            "The sample's undecided cases wait in the queue, for blind review.",
        )
        st.button("Queue a random sample", key="certificate-queue", on_click=write, args=(_PLACE, *action))
        if waiting := list_queue(store, run.name, QueueFilter(mark="blind"), size=1).total:
            link(
                "case",
                f"Review the {counted(waiting, 'blind case')}",
                ":material/arrow_forward:",
                run=run.name,
                mark="blind",
            )


def _auto_dismissal(store: Store, on: bool) -> None:
    if on:
        show(muted("Switching auto-dismissal off sends the undecided dismissals of every run to people."))
    else:
        notice("Auto-dismissal is off. The undecided dismissals of every run go to people.", tone="amber")
    action = (lambda name: switch(store, "auto_dismissal", not on, name), "The switch is on the record.")
    word = "off" if on else "on"
    st.button(f"Switch auto-dismissal {word}", key=f"auto-dismissal-{word}", on_click=write, args=(_PLACE, *action))
