"""What a finding went through before it reached a person: checks, second opinions, escalation and tool calls."""

import streamlit as st

from casebench.core.checks.escalation import TRIGGER_WORDS
from casebench.core.domain.queue import Reopening
from casebench.core.render import words
from casebench.core.render.fields import item_title
from casebench.core.render.questions import logged_question
from casebench.core.review.dossier import Dossier
from casebench.data.mechanisms import MECHANISMS
from casebench.data.wording import counted, plain
from casebench.evidence.analysis.rule_baseline import RULE_SIGMAS
from casebench.evidence.tools import TOOLS
from casebench.evidence.tools.executor import QUESTION_NAMES
from casebench.evidence.tools.tool import CallStatus
from casebench.pages.review.evidence import evidence_button, evidence_link
from casebench.pages.review.finding import claim
from casebench.pages.shell.badges import check_badge
from casebench.pages.shell.text import Html, Tone, badge, bullets, muted, paragraph, section, show, table, tag

_REVIEWS: dict[str, tuple[str, Tone]] = {
    "approve": ("Approves", "green"),
    "revise": ("Asks for a revision", "amber"),
    "reject": ("Rejects", "red"),
}
_CALLS: dict[CallStatus, str] = {
    "invalid": "Invalid call",
    "denied": "Denied: not this case's evidence",
    "over_budget": "Refused: over budget",
}


def routing(dossier: Dossier, reopened: Reopening | None, sampled: bool) -> Html:
    """`reopened` and `sampled` are the reasons for which a case that the run closed can reach a person."""
    result = dossier.result
    if result.disposition != "escalated" and (reopened or sampled):
        reason = words.REOPENING_WORDS[reopened] if reopened else "Drawn at random for blind review"
        why = "Every check passed, and the run would have closed it without a person."
        return section("Why it reached you", paragraph(badge(reason, "amber")), tag("p", why, css="small"))
    if result.disposition != "escalated":
        outcome = "confirmed" if result.disposition == "auto_confirmed" else "dismissed"
        why = f"Every check passed and nothing called for a person, so it was {outcome}. You can overrule that."
        return section("Why it did not escalate", paragraph(why))
    unresolved = result.handoff.unresolved if result.handoff else ()
    reasons = paragraph(*(badge(TRIGGER_WORDS[trigger], "amber") for trigger in result.triggers))
    return section("Why it escalated", reasons, tag("div", bullets(claim(dossier, t) for t in unresolved), css="small"))


def checks_panel(dossier: Dossier) -> None:
    rows = []
    for check in dossier.result.checks:
        offending = (tag("p", claim(dossier, text, marked=False), css="offending red") for text in check.claims)
        why = tag("div", muted(claim(dossier, check.reason)), *offending)
        rows.append((check_badge(check.passed), words.CHECK_WORDS[check.name], why))
    limit = "Checks are plain code. They establish that a finding is well formed and grounded, not that it is true."
    show(paragraph(limit), table((), rows))


def second_opinions(dossier: Dossier) -> Html:
    return tag("div", _reviewer_agent(dossier), _rule_baseline(dossier), css="pair")


def tool_trace(dossier: Dossier, opens_here: bool = False) -> None:
    """A question leads to its answer: with `opens_here` by a button, else by a link to the Case page."""
    calls, spec = dossier.result.calls, dossier.run.spec
    if dossier.result.corrected:
        show(paragraph("The analyst's first answer was malformed, and it was given a second try."))
    if not calls:
        single = spec.architecture == "single-shot"
        show(paragraph("This run gives the analyst its evidence in one prompt." if single else "It called no tool."))
        return
    titles = {item.evidence_id: item_title(item, dossier.dataset) for item in dossier.evidence}
    known = {tool.name for tool in TOOLS}
    rows = [
        (
            str(place),
            logged_question(call, dossier.dataset) or (plain(call.name) if call.name in known else call.name),
            ", ".join(words.mechanism_words(name) for name in MECHANISMS if name in call.testing).capitalize() or "–",
            ", ".join(titles.get(name, name) for name in call.shown) or "The list of evidence"
            if call.status == "ok"
            else badge(_CALLS[call.status], "red"),
        )
        for place, call in enumerate(calls, 1)
    ]
    asked = sum(call.name in QUESTION_NAMES for call in calls) if dossier.result.drilled else 0
    made = f"The analyst made {counted(len(calls) - asked, 'call')}, on a budget of {spec.tool_budget}"
    if not asked:
        show(paragraph(f"{made}."), table(("", "Tool", "To test", "Returned"), rows))
        return
    show(paragraph(f"{made}, and asked {counted(asked, 'question')}, on a budget of {spec.question_budget}."))
    for call, (place, said, testing, returned) in zip(calls, rows, strict=True):
        answers = [item for item in dossier.result.drilled if item.evidence_id in call.shown]
        about = ("" if testing == "–" else f"To test: {testing}. ", *(() if answers else ("Returned: ", returned)))
        with st.container(horizontal=True, wrap=False, vertical_alignment="center", gap="xsmall"):
            show(tag("div", f"{place}. {said}"), tag("div", *about, css="muted small"))
            for item in answers:
                if opens_here:
                    evidence_button(dossier, item, f"trace-{place}", "Answer")
                else:
                    evidence_link(dossier, item, "Answer")


def _reviewer_agent(dossier: Dossier) -> Html:
    review, failure = dossier.result.review, dossier.result.review_failure
    if review is None and failure is None:
        return section("Reviewer agent", paragraph("None was asked."))
    by = tag("p", f"This is {dossier.run.spec.review_producer}.", css="muted small")
    if review is None:
        return section("Reviewer agent", paragraph(f"It did not answer, which counts as an objection. {failure}"), by)
    reasons = (paragraph(claim(dossier, reason)) for reason in review.reasons)
    return section("Reviewer agent", paragraph(badge(*_REVIEWS[review.decision])), *reasons, by)


def _rule_baseline(dossier: Dossier) -> Html:
    baseline, finding = dossier.case.baseline, dossier.result.finding
    verdict = finding.verdict if finding else None
    stance = None if verdict is None else f"{'Agrees' if verdict == baseline.anomaly else 'Disagrees'} with the analyst"
    if baseline.sigmas is None:
        measured = "The earlier values are too few, or all the same, to give a standard deviation."
    else:
        side = "below" if baseline.sigmas < 0 else "above"
        measured = f"The value is {abs(baseline.sigmas):g} standard deviations {side} the mean of earlier values."
    return section(
        "Rule baseline",
        paragraph(badge(words.VERDICT_WORDS[baseline.anomaly]), tag("span", stance, css="muted small")),
        paragraph(measured),
        muted(f"The rule flags {RULE_SIGMAS:g} or more, and looks at nothing else."),
    )
