"""The steps of the tour. What they say of a case is read from its stored result."""

from collections.abc import Callable

import streamlit as st

from casebench.core.domain.decisions import Ruling
from casebench.core.render import words
from casebench.core.render.fields import value_words
from casebench.core.render.incidents import course_sentence, incident_title
from casebench.core.review.decisions import decide, list_decisions
from casebench.core.review.dossier import Dossier, view_of, world_of
from casebench.core.review.record import verify_record
from casebench.core.workflows.tour import ANNOUNCED, Tour, lender_incidents, release_notes
from casebench.data import clock
from casebench.data.mechanisms import MEANINGS
from casebench.data.wording import counted
from casebench.evidence.kinds import KINDS
from casebench.pages.review.finding import summary, verdict_sentence
from casebench.pages.review.incident_chart import incident_figure
from casebench.pages.review.incident_list import incident_badges, what_moved
from casebench.pages.review.tour_architectures import ARCHITECTURES, architectures
from casebench.pages.shell.badges import action_badge, check_badge, status_badge
from casebench.pages.shell.charts import case_figure, draw
from casebench.pages.shell.context import reviewer
from casebench.pages.shell.recording import has_report, show_report, write
from casebench.pages.shell.text import Html, badge, headline, muted, notice, paragraph, section, show, table, tag

_ALWAYS_SHOWN = ("times", "expected_changes", "texts")
_VISITOR = "Tour visitor"
_REASON, _OVERRIDE = "tour-reason", "tour-override"


def _twins(tour: Tour) -> None:
    twins = tour.twins
    sigmas = abs(twins.harmless.case.baseline.sigmas or 0)
    headline(
        "Two alerts look the same. Only one is a problem.",
        f"A threshold rule fires on both, at {sigmas:.1f} standard deviations "
        f"({words.series_words(twins.harmless.case.case.key)}). The analyst also reads what was announced.",
    )
    pair = (twins.harmless, twins.harmful)
    show(tag("div", *map(_twin_heading, ("Harmless", "Harmful"), pair), css="pair"))
    for column, dossier in zip(st.columns(2, gap="medium"), pair, strict=True):
        with column:
            _chart(tour, dossier, 240)
    ours, theirs, dataset = twins.harmless_note, twins.harmful_note, twins.harmless.dataset
    shown = [key for key in ours if key in _ALWAYS_SHOWN or ours[key] != theirs.get(key)]
    fields = {key: KINDS["release_notes"].field(key) for key in shown}
    looks = {key: "mark" if ours[key] != theirs.get(key) else "span" for key in shown}
    rows = [
        [name] + [tag(looks[key], value_words(field, note.get(key), dataset)) for key, field in fields.items()]
        for name, note in (("Harmless", ours), ("Harmful", theirs))
    ]
    header = ["", *(field.label for field in fields.values())]
    show(section("The one fact that differs: a release note", table(header, rows, "twins")))


def _invented(tour: Tour) -> None:
    dossier = tour.invented
    headline(
        "A finding cites evidence that does not exist, and is caught.",
        "Plain code checks every finding. One that fails cannot close its case, however sure it sounds.",
    )
    notice(
        tag("strong", "Simulated fault. "),
        "The citation was added on purpose, to show the checks at work. No language model made it up.",
        tone="amber",
    )
    finding, checks = st.columns(2, gap="medium")
    titles = {item.evidence_id: item.title for item in dossier.evidence}
    cited = [
        (titles.get(name, name), badge("Exists", "green") if name in titles else badge("No such evidence", "red"))
        for name in (dossier.result.finding.cited_ids if dossier.result.finding else ())
    ]
    with finding:
        show(section("The finding", _verdict(dossier), summary(dossier)), section("It cites", table((), cited)))
    with checks:
        rows = [(words.CHECK_WORDS[check.name], check_badge(check.passed)) for check in dossier.result.checks]
        show(section("The checks", table((), rows)))


def _override(tour: Tour) -> None:
    dossier, truth = tour.mistaken, tour.truth
    headline(
        "The analyst got this one wrong. Overrule it.",
        f"Checks show that a finding is grounded, not that it is true: {tour.mistakes} of these {tour.cases} practice "
        "cases got the wrong verdict. So a person has the last word.",
    )
    case, side = st.columns([3, 2], gap="medium")
    with case:
        show(_verdict(dossier), summary(dossier))
        _chart(tour, dossier, 230)
    with side:
        meaning = " and ".join(MEANINGS[mechanism] for mechanism in truth.mechanisms)
        notes = release_notes(dossier)[-1:] if truth.scenario in ANNOUNCED else []
        show(
            section(
                "What the generator planted",
                paragraph(f"{words.VERDICT_WORDS[truth.anomaly]}: {meaning}."),
                *(tag("p", f"The latest release note: “{note['texts']}”", css="cite") for note in notes),
            )
        )
        _override_form(tour)


def _override_form(tour: Tour) -> None:
    with st.form("tour-override"):
        st.text_area("Why is the finding wrong?", key=_REASON, height=68, placeholder="Your reason goes on the record")
        st.form_submit_button("Reject the finding", on_click=_reject, args=(tour,), width="stretch")
    name = reviewer() or _VISITOR
    if has_report(_OVERRIDE):
        show_report(_OVERRIDE)
    elif own := [decision for decision in list_decisions(tour.store) if decision.ruling.reviewer == name]:
        notice(f"Your override is entry {own[-1].seq} of the practice record.", tone="green")


def _reject(tour: Tour) -> None:
    reason = st.session_state[_REASON]
    write(_OVERRIDE, lambda name: decide(tour.store, tour.mistaken, Ruling("reject", name, reason)), unnamed=_VISITOR)


def _record(tour: Tour) -> None:
    headline(
        "Every decision goes on a record that shows tampering.",
        "An entry keeps who decided what, with the finding and evidence they saw, and the hash of the entry before it.",
    )
    decisions, checked = list_decisions(tour.store), verify_record(tour.store)
    if not checked.ok:
        notice(f"The record is broken. {checked.problem}", tone="red")
    elif not decisions:
        notice("The practice record is empty. Overrule the finding in step 4, and your entry will be here.")
        return
    else:
        notice(tag("strong", "The record is intact. "), "Every entry was hashed again just now.", tone="green")
    rows = [
        (
            str(decision.seq),
            clock.minute(decision.recorded_at),
            decision.ruling.reviewer,
            words.VERDICT_WORDS[decision.basis.agent_verdict],
            tag("span", action_badge(decision.ruling.action), words.VERDICT_WORDS[decision.anomaly]),
            decision.ruling.note,
        )
        for decision in decisions
    ]
    kept = "Keep it somewhere else. Checked against it later, even a record that was cut short or rewritten shows."
    show(
        section("The practice record", table(("Entry", "When", "Who", "The analyst said", "Decision", "Reason"), rows)),
        section("Head hash", paragraph(tag("code", checked.head)), muted(kept)),
    )


def _incident(tour: Tour) -> None:
    with st.spinner("Importing a fictional lender's metrics"):
        dataset, incidents = lender_incidents(tour)
    waiting = sum(each.needs_attention for each in incidents)
    first = max(incidents, key=lambda each: (each.course != "recovered", len(each.troubles)))
    headline(
        "On your own data, the cases of one problem are one incident.",
        f"A fictional lender's six months gave {counted(dataset.cases, 'case')}, and {counted(waiting, 'incident')} "
        "to look at. What is going wrong now comes first, and one decision covers all its cases.",
    )
    title = paragraph(*incident_badges(first), tag("strong", incident_title(first)))
    show(title, paragraph(course_sentence(first, dataset)))
    figure = incident_figure(first, world_of(tour.store, dataset.name, first.lead.key), first.lead.key, True)
    draw(figure, "The series up to its latest data, with the incident shaded", 230, "tour-chart-incident")
    show(what_moved(first, dataset))


def _verdict(dossier: Dossier) -> Html:
    return paragraph(status_badge(dossier.result.disposition), tag("strong", verdict_sentence(dossier.result)))


def _twin_heading(name: str, dossier: Dossier) -> Html:
    title = tag("h2", name, " ", status_badge(dossier.result.disposition))
    return tag("section", title, tag("div", summary(dossier), css="small"))


def _chart(tour: Tour, dossier: Dossier, height: int) -> None:
    figure = case_figure(view_of(tour.store, dossier.case))
    described = "The series up to the flagged point, against its expected range"
    draw(figure, described, height, f"tour-chart-{dossier.result.case_id}")


STEPS: dict[str, Callable[[Tour], None]] = {
    "Twin alerts": _twins,
    ARCHITECTURES: architectures,
    "An invented citation": _invented,
    "Your override": _override,
    "The record": _record,
    "An incident": _incident,
}
