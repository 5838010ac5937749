"""Two traces beside each other, whose steps open the evidence that they returned."""

import streamlit as st

from casebench.core.render.steps import TraceStep, trace_steps
from casebench.core.review.dossier import Dossier
from casebench.data.hashing import fingerprint
from casebench.evidence.kinds import KINDS
from casebench.pages.review.evidence import evidence_panel
from casebench.pages.shell.text import muted, paragraph, section, show, tag

_OPEN = "open-trace-item"


def traces_side_by_side(first: Dossier, second: Dossier) -> None:
    """One item is open at a time."""
    for column, dossier in zip(st.columns(2, gap="medium"), (first, second), strict=True):
        with column, st.container(gap="xsmall"):
            steps, result = trace_steps(dossier), dossier.result
            single = dossier.run.spec.architecture == "single-shot"
            about = (
                "It cannot ask: everything came in one prompt." if single else None if steps else "It called no tool."
            )
            show(section(f"Trace of {dossier.run.name}", muted(about) if about else None))
            for place, step in enumerate(steps, 1):
                _step(dossier, place, step, fingerprint([dossier.run.name, result.case_id, result.trial, place]))


def _step(dossier: Dossier, place: int, step: TraceStep, key: str) -> None:
    with st.container(border=True, gap="xsmall"):
        show(paragraph(tag("strong", f"{place}. {step.asked}")), paragraph(step.showed) if step.showed else None)
        keys = {f"step-{key}-{number}": item for number, item in enumerate(step.items)}
        opened = st.session_state.get(_OPEN)
        with st.container(horizontal=True, gap="xsmall"):
            for name, item in keys.items():
                icon = ":material/expand_less:" if name == opened else ":material/expand_more:"
                st.button(KINDS[item.kind].title, key=name, icon=icon, type="tertiary", on_click=_toggle, args=(name,))
        if opened in keys:
            evidence_panel(dossier, keys[opened])


def _toggle(name: str) -> None:
    st.session_state[_OPEN] = None if st.session_state.get(_OPEN) == name else name
