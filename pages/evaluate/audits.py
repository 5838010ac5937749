"""How a certificate's audit stands: the count, the cases that wait, and where people differed."""

import streamlit as st

from casebench.core.domain.audits import AuditedCase, Said
from casebench.core.domain.entries import BlindVerdict
from casebench.core.domain.queue import QueueFilter
from casebench.core.render import words
from casebench.core.render.titles import case_titles
from casebench.core.review.queue import list_queue
from casebench.core.runs.audits import audit_of, audited_cases, drawn_by_run
from casebench.core.runs.certificates import Issued
from casebench.core.scoring.certification import REVOKE_AT
from casebench.core.workflows.workspace import Store, list_runs
from casebench.data.wording import counted
from casebench.pages.shell.links import case_link, link, linked
from casebench.pages.shell.text import Html, badge, muted, paragraph, section, show, tag

_MOST_LISTED = 20
_RULE = (
    "A blind verdict counts at once. A later decision corrects it, but only one with a note can take back a blind "
    "“Anomaly”. If corrections take away the ground for a revocation, it is lifted."
)


def audit_panel(store: Store, certificate: Issued) -> None:
    audit, cases = audit_of(store, certificate), audited_cases(store, certificate)
    if not audit.drawn:
        show(section("Audits", paragraph("None has been drawn. They are drawn from runs that use the certificate.")))
        return
    counts = (
        f"People have audited {len(cases):,} of {counted(audit.drawn, 'sampled dismissal')}, and found "
        f"{sum(each.missed for each in cases):,} to be wrong."
    )
    if not certificate.revocation:
        counts += (
            f" The evidence against the certificate stands at {audit.evidence:.2f}; at {REVOKE_AT:g} it is revoked."
        )
    show(section("Audits", paragraph(counts), muted(_RULE)))
    existing = {run.name for run in list_runs(store)}
    drawn = {run: case_ids for run, case_ids in drawn_by_run(store, certificate).items() if run in existing}
    with st.container(gap=None):
        for run in drawn:
            if waiting := list_queue(store, run, QueueFilter(mark="blind"), size=1).total:
                row = tag("strong", f"Review the {counted(waiting, 'blind case')} of {run} →")
                if begun := sum(each.case_id in drawn[run] and not each.decided for each in cases):
                    row = tag("div", row, muted(f"Those with a blind verdict ({begun:,}) only need a decision."))
                linked("tile", row, "case", "Review the audit cases", run=run, mark="blind")
    _contested(store, [each for each in cases if each.contested], drawn)


def _contested(store: Store, cases: list[AuditedCase], drawn: dict[str, set[str]]) -> None:
    if not cases:
        return
    corrected = sum(each.corrected for each in cases)
    summary = f"Verdicts differ on {counted(len(cases), 'case')}. A correction changed what counts on {corrected:,}."
    listed = cases[::-1][:_MOST_LISTED]
    titles = case_titles(store, [each.case_id for each in listed])
    with st.container(gap=None):
        show(tag("div", section("Disagreements and corrections", muted(summary)), css="caption"))
        for each in listed:
            row = _row(each, titles[each.case_id])
            if run := next((run for run, case_ids in drawn.items() if each.case_id in case_ids), None):
                case_link(row, run, each.case_id, "audits")
            else:
                show(row)
        if len(cases) > len(listed):
            link("decisions", "The record has the earlier ones", ":material/gavel:")


def _row(case: AuditedCase, title: str) -> Html:
    marks = (
        badge("Corrected", "blue") if case.corrected else badge("Disagreement", "amber"),
        badge("Counts as a miss", "red") if case.missed else badge("Counts as rightly dismissed"),
    )
    return tag("div", tag("strong", f"{title} "), *marks, tag("div", " → ".join(map(_said, case.said)), css="small"))


def _said(said: Said) -> str:
    verdict = words.VERDICT_WORDS[said.anomaly]
    if isinstance(said, BlindVerdict):
        return f"{verdict} ({said.actor}, blind)"
    return f"{verdict} ({said.actor}: “{said.ruling.note}”)" if said.ruling.note else f"{verdict} ({said.actor})"
