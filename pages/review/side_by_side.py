"""Two findings on one case, beside each other."""

import streamlit as st

from casebench.core.render.steps import where_words
from casebench.core.review.dossier import Dossier, dossier_in, first_trials
from casebench.core.workflows.workspace import Store, list_runs
from casebench.data.cubes import location_text
from casebench.pages.review.checks import tool_trace
from casebench.pages.review.finding import claim, facts, finding_badges, hypotheses, verdict_sentence
from casebench.pages.shell.badges import status_badge
from casebench.pages.shell.text import Html, badge, muted, notice, paragraph, section, show, tag


def side_by_side(dossier_a: Dossier, dossier_b: Dossier) -> None:
    """Findings, then traces, each part level with its counterpart. It has no widgets, so a page can draw several."""
    verdicts_side_by_side(dossier_a, dossier_b)
    reasons_side_by_side(dossier_a, dossier_b)
    for column, dossier in zip(st.columns(2, gap="medium"), (dossier_a, dossier_b), strict=True):
        with column, st.container(gap=None):
            show(section("Tool trace"))
            tool_trace(dossier)


def verdicts_side_by_side(first: Dossier, second: Dossier) -> None:
    show(paragraph(tag("strong", _difference(first, second))))
    if first.case.evidence_version != second.case.evidence_version:
        notice("The two runs saw different versions of the evidence.", tone="amber")
    show(tag("div", _verdict(first), _verdict(second), css="pair level"))


def reasons_side_by_side(first: Dossier, second: Dossier) -> None:
    show(*(tag("div", part(first), part(second), css="pair level") for part in (facts, hypotheses)))


def other_runs_panel(store: Store, dossier: Dossier) -> None:
    """Beside another run's finding: by default the other architecture's, from the same producer if there is one."""
    case_id, own = dossier.result.case_id, dossier.run
    trials = first_trials(store, case_id)
    others = [run for run in reversed(list_runs(store)) if run.name in trials and run.name != own.name]
    others.sort(
        key=lambda run: (run.spec.architecture == own.spec.architecture, run.spec.producer != own.spec.producer)
    )
    if not others:
        show(paragraph("No other run has this case. Run the other architecture on this dataset to compare the two."))
        return
    runs = {run.name: run for run in others}
    name = (
        st.selectbox("Compare with", list(runs), key=f"beside-{case_id}", width=280) if others[1:] else others[0].name
    )
    side_by_side(dossier, dossier_in(store, runs[name], case_id, trials[name]))


def _difference(first: Dossier, second: Dossier) -> str:
    one, other = first.result.finding, second.result.finding
    if one is None or other is None:
        return "Neither run has a finding." if one is other else "Only one run has a finding."
    parts = {
        "verdict": one.verdict != other.verdict,
        "severity": one.severity != other.severity,
        "mechanism": one.anomaly_type != other.anomaly_type,
        "location": location_text(one.location or ()) != location_text(other.location or ()),
    }
    differing = [name for name, differs in parts.items() if differs]
    if not differing:
        return "The two agree on verdict, severity and mechanism."
    return f"The two differ on {' and '.join(filter(None, [', '.join(differing[:-1]), differing[-1]]))}."


def _verdict(dossier: Dossier) -> Html:
    result, finding, spec = dossier.result, dossier.result.finding, dossier.run.spec
    passed = sum(check.passed for check in result.checks)
    checks = badge(f"{passed} of {len(result.checks)} checks passed", "grey" if passed == len(result.checks) else "red")
    return section(
        spec.architecture.capitalize(),
        tag("p", f"Run {dossier.run.name}, by {spec.producer}", css="muted small"),
        paragraph(tag("strong", verdict_sentence(result))),
        paragraph(status_badge(result.disposition), *finding_badges(finding), checks),
        paragraph(f"Location: {where_words(finding.location, dossier.dataset)}.")
        if finding and finding.location is not None
        else None,
        paragraph(claim(dossier, finding.summary)) if finding else muted(result.failure),
    )
