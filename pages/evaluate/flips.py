"""The cases on which two runs gave different verdicts."""

import streamlit as st

from casebench.core.render import words
from casebench.core.review.case_record import read_case_record
from casebench.core.review.dossier import open_dossier
from casebench.core.review.reveals import record_reveal
from casebench.core.scoring.figures import Report
from casebench.core.workflows.workspace import Store
from casebench.data.errors import InputError
from casebench.data.wording import counted
from casebench.pages.review.blind import hides_agent
from casebench.pages.review.side_by_side import side_by_side
from casebench.pages.shell.context import reviewer
from casebench.pages.shell.links import link, url_choice
from casebench.pages.shell.text import muted, notice, paragraph, section, show

_FLIP = "flip"


def flipped_cases(store: Store, report: Report) -> None:
    """The list does not say who won a case, since that would give its label away."""
    flips = {flip["case_id"]: flip for flip in report["flipped"]}
    if not flips:
        show(paragraph("No case flipped: the two runs gave the same verdicts throughout."))
        return
    total, cases = report["flipped_cases"], list(flips)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        case_id = url_choice(
            _FLIP,
            f"{counted(total, 'case')} flipped" + (f"; the first {len(cases)}" if total > len(cases) else ""),
            {case: f"{place}. {case}" for place, case in enumerate(cases, 1)},
            label_visibility="visible",
            width=320,
        )
        flip = flips[case_id]
        following = {_FLIP: cases[(cases.index(case_id) + 1) % len(cases)]}
        st.button("Next case", icon=":material/arrow_forward:", on_click=lambda: st.query_params.update(following))
        target = {"run": report["first"]["run"], "case": case_id, "trial": str(flip["first"]["trial"])}
        link("case", "Open the case", ":material/troubleshoot:", **target)
    try:
        pair = [open_dossier(store, report[side]["run"], case_id, flip[side]["trial"]) for side in ("first", "second")]
    except InputError as error:
        notice(str(error), tone="amber")
        return
    if hides_agent(pair[0], read_case_record(store, pair[0], reviewer())):
        notice("This case is reviewed blind. Open it and give your own verdict, and the findings will show here.")
        return
    trials = f"Trial {flip['first']['trial']} beside trial {flip['second']['trial']}."
    repeated = report["first"]["trials"] > 1 or report["second"]["trials"] > 1
    show(section(words.series_words(pair[0].case.case.key), muted(trials) if repeated else None))
    if flip["change"]:
        _who_was_right(store, report, flip)
    side_by_side(*pair)


def _who_was_right(store: Store, report: Report, flip: Report) -> None:
    name = reviewer()
    about = "This gives the label away, so it goes on the record and marks your later decisions on the case."
    about += "" if name else " Give your name in the sidebar first."
    asked = st.toggle("Show which run was right", key=f"right-{flip['case_id']}", help=about, disabled=not name)
    if not (asked and name):
        return
    record_reveal(store, name, [flip["case_id"]])
    side = {"win": "second", "loss": "first"}.get(flip["change"])
    winner = f'"{report[side]["run"]}" did better' if side else "Neither run did better"
    notice(f"{winner} on this case, by {report['labels']}.")
