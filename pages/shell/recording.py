"""Controls that write to the record under the reviewer's name. `place` names the spot that says how it went."""

from collections.abc import Callable

import streamlit as st

from casebench.core.render.front_ends import PAGE_TERMS
from casebench.data.errors import CasebenchError
from casebench.data.terms import speaking
from casebench.pages.shell.context import reviewer
from casebench.pages.shell.text import Content, Tone, muted, notice, show


@speaking(PAGE_TERMS)
def write(place: str, action: Callable[[str], object], done: str | None = None, *, unnamed: str = "") -> None:
    """For a callback. `action` is given the reviewer's name, or `unnamed`. `done` is said if it succeeds."""
    if not (name := reviewer() or unnamed):
        report(place, "Not saved. This goes on the record, so give your name in the sidebar.", tone="red")
        return
    try:
        action(name)
    except CasebenchError as error:
        report(place, f"Not saved. {error}", tone="red")
    else:
        if done:
            report(place, done)


def report(place: str, *content: Content, tone: Tone = "green") -> None:
    """A callback cannot draw, so this is kept for `show_report`."""
    st.session_state[f"report-{place}"] = content, tone


def has_report(place: str) -> bool:
    return f"report-{place}" in st.session_state


def show_report(place: str) -> None:
    if has_report(place):
        content, tone = st.session_state.pop(f"report-{place}")
        notice(*content, tone=tone)


def agreed_to_reveal(label: str, warning: str, subject: str) -> str | None:
    """The name to pass to `record_reveal`, once that person has asked to see `subject`. Until then, it asks."""
    key, name = f"agreed-{label}", reviewer()
    if name and st.session_state.get(key) == (subject, name):
        return name

    def agree() -> None:
        st.session_state[key] = (subject, reviewer())

    effect = " This goes on the record for each case that you see, and marks your later decisions on it."
    show(muted(warning, effect, None if name else " Give your name in the sidebar first."))
    st.button(label, icon=":material/visibility:", on_click=agree, disabled=not name)
    return None
