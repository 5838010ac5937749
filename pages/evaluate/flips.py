"""The cases on which two runs gave different verdicts."""

import json
from collections.abc import Iterator, Sequence

import streamlit as st

from casebench.core.render import words
from casebench.core.render.steps import where_words
from casebench.core.render.titles import case_titles, numbered_titles
from casebench.core.review.case_record import read_case_record
from casebench.core.review.dossier import Dossier, open_dossier
from casebench.core.review.reveals import record_reveal, reveal_truth
from casebench.core.scoring.figures import Report
from casebench.core.workflows.workspace import Store
from casebench.data.cubes import location_text
from casebench.data.errors import InputError
from casebench.data.truth import Truth
from casebench.data.wording import counted
from casebench.pages.evaluate.traces import traces_side_by_side
from casebench.pages.review.blind import hides_agent
from casebench.pages.review.side_by_side import reasons_side_by_side, verdicts_side_by_side
from casebench.pages.shell.context import reviewer
from casebench.pages.shell.links import fill_in_url, link, url_choice
from casebench.pages.shell.text import Content, Html, badge, headline, muted, notice, section, show, table, tag

FLIP = "flip"


def flipped_cases(store: Store, report: Report) -> None:
    """The list does not say who won a case, since that would give its label away."""
    flips = {flip["case_id"]: flip for flip in report["flipped"]}
    if not flips:
        headline("No case flipped: the two runs gave the same verdicts throughout.")
        return
    total, cases = report["flipped_cases"], list(flips)
    runs = " and ".join(f'"{report[side]["run"]}"' for side in ("first", "second"))
    headline(f"{runs} differ on {total:,} of {counted(report['cases'], 'verdict')}.")
    with st.container(horizontal=True, vertical_alignment="bottom"):
        case_id = url_choice(
            FLIP,
            "Flipped case" + (f", of the first {len(cases)}" if total > len(cases) else ""),
            numbered_titles(cases, case_titles(store, cases)),
            label_visibility="visible",
            width=480,
        )
        flip = flips[case_id]
        following = {FLIP: cases[(cases.index(case_id) + 1) % len(cases)]}
        st.button("Next case", icon=":material/arrow_forward:", on_click=lambda: st.query_params.update(following))
        target = {"run": report["first"]["run"], "case": case_id, "trial": str(flip["first"]["trial"])}
        link("case", "Open the case", ":material/troubleshoot:", **target)
    fill_in_url(FLIP, case_id)
    try:
        pair = [open_dossier(store, report[side]["run"], case_id, flip[side]["trial"]) for side in ("first", "second")]
    except InputError as error:
        notice(str(error), tone="amber")
        return
    if hides_agent(store, pair[0], read_case_record(store, pair[0], reviewer())):
        notice("This case is reviewed blind. Open it and give your own verdict, and the findings will show here.")
        return
    trials = f"Trial {flip['first']['trial']} beside trial {flip['second']['trial']}."
    repeated = report["first"]["trials"] > 1 or report["second"]["trials"] > 1
    show(section(words.series_words(pair[0].case.case.key), muted(trials) if repeated else None))
    verdicts_side_by_side(*pair)
    if flip["change"]:
        _who_was_right(store, report, flip, pair)
    traces_side_by_side(*pair)
    reasons_side_by_side(*pair)


def _who_was_right(store: Store, report: Report, flip: Report, pair: Sequence[Dossier]) -> None:
    name, case_id = reviewer(), flip["case_id"]
    about = "This gives the label away, so it goes on the record and marks your later decisions on the case."
    label = "Show which run was right" + ("" if name else " (give your name in the sidebar first)")
    asked = st.toggle(label, key=f"right-{case_id}", help=about, disabled=not name)
    if not (asked and name):
        return
    record_reveal(store, name, [case_id])
    side = {"win": "second", "loss": "first"}.get(flip["change"])
    winner = f'"{report[side]["run"]}" did better' if side else "Neither run did better"
    notice(f"{winner} on this case, by {report['labels']}.")
    if report["labels"] != "human decisions" and (truth := reveal_truth(store, name, pair[0].case.dataset, case_id)):
        show(table(["", "Truth", *(dossier.run.name for dossier in pair)], _against(truth, pair)))


def _against(truth: Truth, pair: Sequence[Dossier]) -> Iterator[list[Content]]:
    findings = [dossier.result.finding for dossier in pair]
    verdicts = [finding.verdict if finding else None for finding in findings]
    said = words.VERDICT_WORDS
    yield ["Verdict", said[truth.anomaly], *(_marked(said[each], each == truth.anomaly) for each in verdicts)]
    if truth.location is not None:
        true, dataset = json.loads(truth.location), pair[0].dataset
        named = [(finding.location or []) if finding else None for finding in findings]
        cells = (
            "No finding"
            if each is None
            else _marked(where_words(each, dataset), location_text(each) == location_text(true))
            for each in named
        )
        yield ["Location", where_words(true, dataset), *cells]


def _marked(text: str, right: bool) -> Html:
    return tag("span", badge("Right", "green") if right else badge("Wrong", "red"), " ", text)
