"""Certified auto-dismissal on a page: what can be certified, how its audit stands, and the switch."""

import streamlit as st

from casebench.core.domain.runs import Run
from casebench.core.release.certify import Assessment, assess, issue, queue_sample, terms_words
from casebench.core.render.command import run_command_line
from casebench.core.review.settings import is_on, switch
from casebench.core.runs.audits import audit_of
from casebench.core.runs.certificates import Issued, issued_for, out_of_date, used_by
from casebench.core.scoring.certification import DEFAULT_ALPHA, REVOKE_AT
from casebench.core.workflows.workspace import Store
from casebench.data.wording import counted
from casebench.pages.evaluate.scores import chosen_labels
from casebench.pages.setup.standing import adopt_button
from casebench.pages.shell.links import link
from casebench.pages.shell.recording import show_report, write
from casebench.pages.shell.text import badge, bullets, headline, muted, notice, paragraph, show, table, tag

_ALPHAS = (0.01, 0.02, DEFAULT_ALPHA, 0.1, 0.2)
_USUAL_SAMPLE = 200
_PLACE = "certificate"


def certificate_panel(store: Store, run: Run) -> None:
    top = st.container()
    show_report(_PLACE)
    used = used_by(store, run)
    certificate = used or issued_for(store, run.name)
    ended = out_of_date(certificate, run.prompts) if certificate and not certificate.revocation else None
    if ended:
        notice(f"The certificate {ended}", tone="amber")
    elif certificate:
        _status(store, run, certificate, used is not None)
    answer = "" if used else _offer(store, run, certificate)
    if certificate:
        answer = "The certificate is revoked." if certificate.revocation else "The certificate is in force."
        answer = "The certificate has ended." if ended else answer
    with top:
        headline(answer, "Certified auto-dismissal: how much the agent may dismiss alone, and whether audits agree.")
    _auto_dismissal(store)


def _status(store: Store, run: Run, certificate: Issued, in_use: bool) -> None:
    terms, revocation = certificate.terms, certificate.revocation
    claim, *details = terms_words(terms)
    audit = audit_of(store, certificate)
    whose = f"This run uses the certificate of {terms.run}" if in_use else "This run has a certificate"
    mark = badge("Revoked", "red") if revocation else badge("Certified", "green")
    show(paragraph(mark, f" {whose}, issued by {terms.actor} in entry {terms.seq}."))
    if found := revocation:
        notice(
            f"The certificate was revoked in entry {revocation.seq}: people found an anomaly in {found.misses:,} of "
            f"{counted(found.audited, 'audited dismissal')}, where {found.tolerated_share:.1%} were tolerated. "
            "The undecided dismissals of the runs that use it now go to people.",
            tone="red",
        )
    else:
        show(paragraph(tag("strong", claim)), bullets(details))
    if audit.drawn and not revocation:
        show(
            paragraph(
                f"People have audited {audit.audited:,} of {counted(audit.drawn, 'sampled dismissal')}, and found "
                f"{audit.misses:,} to be wrong. The evidence against the certificate stands at {audit.evidence:.2f}; "
                f"at {REVOKE_AT:g} it is revoked."
            )
        )
    if in_use:
        link("queue", "Open the queue", ":material/arrow_forward:", run=run.name)
    elif not revocation:
        chosen = {"certificate": run.name, "dismissal_confidence": terms.threshold, "limit": None}
        command = run_command_line(f"{run.name}-certified", run.dataset, run.spec.model_copy(update=chosen))
        show(muted("To use it in a run of its own:"), tag("code", command))
        adopt_button(store, run, "Use it for new cases", {"certificate": run.name}, like=run.name)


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
            badge("Accepted", "green") if step.accepted else badge("Not accepted"),
        )
        for step in found.steps
    ]
    with st.expander("Every threshold, from the strictest"):
        show(table(("Confidence", "Cases dismissed", "Anomalies missed", "Test"), rows))


def _sample_form(store: Store, run: Run) -> None:
    key = f"certificate-sample-{run.name}"
    with st.container(horizontal=True, vertical_alignment="bottom"):
        st.number_input("Cases in the sample", 1, run.cases, min(_USUAL_SAMPLE, run.cases), key=key, width=180)
        action = (
            lambda name: queue_sample(store, run, st.session_state[key], name),
            "The sample's undecided cases wait in the queue, for blind review.",
        )
        st.button("Queue a random sample", key="certificate-queue", on_click=write, args=(_PLACE, *action))


def _auto_dismissal(store: Store) -> None:
    on = is_on(store, "auto_dismissal")
    if on:
        show(muted("Switching auto-dismissal off sends the undecided dismissals of every run to people."))
    else:
        notice("Auto-dismissal is off. The undecided dismissals of every run go to people.", tone="amber")
    action = (lambda name: switch(store, "auto_dismissal", not on, name), "The switch is on the record.")
    word = "off" if on else "on"
    st.button(f"Switch auto-dismissal {word}", key=f"auto-dismissal-{word}", on_click=write, args=(_PLACE, *action))
