"""A finding: its verdict, its facts apart from its hypotheses, and its citations."""

import re

import streamlit as st

from casebench.core.agents.finding import Finding
from casebench.core.checks.citations import label
from casebench.core.domain.result import Result
from casebench.core.render import words
from casebench.core.render.fields import item_title, quoted_field, value_words
from casebench.core.render.slices import with_slice_words
from casebench.core.review.dossier import Dossier
from casebench.data.mechanisms import MEANINGS
from casebench.data.wording import plain
from casebench.evidence.items import Scalar, as_rows
from casebench.evidence.kinds.earlier_decisions import KIND as EARLIER_DECISIONS
from casebench.pages.review.evidence import evidence_buttons
from casebench.pages.shell.badges import verdict_badge
from casebench.pages.shell.text import Content, Html, badge, bullets, muted, paragraph, section, show, table, tag


def verdict_sentence(result: Result) -> str:
    finding = result.finding
    if finding is None:
        return "No finding: the analyst gave no usable answer."
    meaning = MEANINGS["incomplete_evidence" if finding.abstained else finding.anomaly_type]
    return f"{words.VERDICT_WORDS[finding.verdict]}: {meaning}."


def finding_badges(finding: Finding | None) -> list[Html | None]:
    """The severity of an anomaly, and the confidence in any verdict."""
    return [
        verdict_badge(True, finding.severity) if finding and finding.verdict else None,
        badge(f"{words.percent(finding.confidence_score)} sure") if finding and not finding.abstained else None,
    ]


def claim(dossier: Dossier, text: str, *, marked: bool = True) -> Html:
    """An agent's sentence, with evidence named by title instead of ID, and marked if a check failed on it."""
    titles = {item.evidence_id: item_title(item, dossier.dataset) for item in dossier.evidence}
    parts = re.split(f"({'|'.join(map(re.escape, titles))})", text) if titles else [text]
    named = (
        tag("span", titles[part], css="cite") if part in titles else with_slice_words(part, dossier.dataset)
        for part in parts
    )
    return tag("span", *named, " ", *(_failures(dossier.result, text) if marked else ()))


def summary(dossier: Dossier) -> Html | None:
    return paragraph(claim(dossier, finding.summary)) if (finding := dossier.result.finding) else None


def finding_panel(dossier: Dossier) -> None:
    """All that follows the summary."""
    result, finding = dossier.result, dossier.result.finding
    if finding is None:
        known = result.handoff.known if result.handoff else None
        show(section("What is known", paragraph(known), muted(result.failure)))
        evidence_buttons(dossier, dossier.evidence, "cited")
        return
    _citations(dossier, finding)
    show(_earlier_decisions(dossier))
    further = [step for step in finding.next_steps if step not in finding.summary]
    steps = _listed(dossier, "Suggested next steps", further) if further else None
    show(tag("div", facts(dossier), tag("div", hypotheses(dossier), steps), css="pair"))


def facts(dossier: Dossier) -> Html:
    stated = dossier.result.finding.observations if dossier.result.finding else []
    return _listed(dossier, "Facts", stated)


def hypotheses(dossier: Dossier) -> Html:
    guesses = dossier.result.finding.possible_explanations if dossier.result.finding else []
    return _listed(dossier, "Hypotheses, not established", guesses)


def reasoning_panel(dossier: Dossier) -> None:
    """The mechanisms that were weighed, the values that were quoted, and the analyst's view of its own answer."""
    if (finding := dossier.result.finding) is None:
        show(muted("There is no finding, so nothing was weighed or quoted."))
        return
    titles = {item.evidence_id: item_title(item, dossier.dataset) for item in dossier.evidence}
    weighed = [
        (
            words.mechanism_words(hypothesis.mechanism),
            words.percent(hypothesis.probability),
            plain(hypothesis.status),
            ", ".join(titles.get(name, name) for name in hypothesis.evidence_ids),
        )
        for hypothesis in finding.hypotheses
    ]
    quoted = []
    for quote in finding.supporting_evidence:
        field, failures = quoted_field(dossier.evidence, quote), _failures(dossier.result, label(quote))
        value = tag("span", value_words(field, quote.value, dossier.dataset), " ", *failures)
        quoted.append((titles.get(quote.evidence_id, quote.evidence_id), field.label, value))
    rating = (
        f"The analyst rates its evidence as {finding.evidence_sufficiency}, "
        f"and the risk of an unsupported claim as {finding.unsupported_claim_risk}."
    )
    show(
        paragraph(rating),
        section("Weighed", table(("Mechanism", "Probability", "Status", "Evidence"), weighed)) if weighed else None,
        section("Quoted", table(("Evidence", "Measure", "Quoted as"), quoted)) if quoted else None,
    )


def _earlier_decisions(dossier: Dossier) -> Html | None:
    """As the agent was given them, whether or not it cites them."""
    rows = [
        (
            value_words(EARLIER_DECISIONS.fields["times"], row["times"], dossier.dataset),
            str(row["other_series"] or "This series"),
            plain(str(row["verdicts"])),
            _compared(row["multiples"]),
            str(row["notes"] or "–"),
        )
        for row in as_rows(dossier.values_of(EARLIER_DECISIONS.name))
    ]
    return (
        section("Earlier decisions", table(("Case of", "On", "Decided", "This one is", "Note"), rows)) if rows else None
    )


def _compared(multiple: Scalar) -> str:
    if not isinstance(multiple, int | float):
        return "Alike"
    if multiple <= 0:
        return "The other way" if multiple else "Not comparable"
    return "About as large" if 0.8 <= multiple <= 1.25 else f"{multiple:,.{1 if multiple < 10 else 0}f} times as large"


def _citations(dossier: Dossier, finding: Finding) -> None:
    prose = " ".join([finding.summary, *finding.observations, *finding.possible_explanations, *finding.next_steps])
    cited = [item for item in dossier.evidence if item.evidence_id in finding.cited_ids or item.evidence_id in prose]
    with st.container(gap=None):
        show(section("Cited evidence", None if cited else muted("The finding cites no evidence of this case.")))
        evidence_buttons(dossier, cited, "cited")
    on_citations = (check for check in dossier.result.checks if check.name in ("evidence_exists", "evidence_retrieved"))
    if faulted := dict.fromkeys(name for check in on_citations for name in check.claims):
        show(bullets(claim(dossier, name) for name in faulted))


def _listed(dossier: Dossier, title: str, texts: list[str]) -> Html:
    return section(title, bullets(claim(dossier, text) for text in texts) if texts else muted("None."))


def _failures(result: Result, claimed: str) -> list[Content]:
    failed = (check for check in result.checks if claimed in check.claims)
    return [badge(f"Failed: {words.CHECK_WORDS[check.name].lower()}", "red") for check in failed]
