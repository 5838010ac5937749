"""The switch that hides the agent's findings on every page, and the note of those that were shown."""

from collections.abc import Iterable

import streamlit as st

from casebench.core.review.seen import has_seen, mark_seen
from casebench.core.support.names import person
from casebench.core.workflows.workspace import Store
from casebench.pages.shell.context import reviewer
from casebench.pages.shell.cookies import remember, remembered
from casebench.pages.shell.links import fill_in_url

_MODE, _TOGGLE = "blind", "blind-toggle"


def blind_mode() -> bool:
    """The session carries it from page to page, the URL through a reload, and a cookie to the next visit."""
    if _MODE in st.query_params:
        st.session_state[_MODE] = st.query_params[_MODE] == "1"
    return bool(st.session_state.setdefault(_MODE, remembered(_MODE) == "1"))


def blind_toggle() -> None:
    def switch() -> None:
        st.session_state[_MODE] = st.session_state[_TOGGLE]
        st.query_params.pop(_MODE, None)

    st.session_state[_TOGGLE] = blind_mode()
    why = "Hides the agent's findings until you have given your own verdict on a case."
    st.toggle("Blind mode", key=_TOGGLE, on_change=switch, help=why)
    remember(_MODE, str(int(blind_mode())))


def blind_mode_into_url() -> None:
    if blind_mode():
        fill_in_url(_MODE, "1")


def hides_decision(decided_by: str | None) -> bool:
    """In blind mode a case stays hidden until the reviewer has decided it, whatever others have done."""
    return blind_mode() and not (decided_by and person(decided_by) == person(reviewer()))


def mark_as_shown(store: Store, case_ids: Iterable[str]) -> None:
    """A later verdict of this reviewer's on one of these does not count as blind."""
    mark_seen(store, reviewer(), case_ids)


def has_looked(store: Store) -> bool:
    """The front page shows no finding to someone who has seen none, and so may yet want blind mode."""
    return has_seen(store, reviewer())
