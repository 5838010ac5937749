"""What every page works with: the workspace, the chosen run and the reviewer's name."""

from collections.abc import Sequence

import streamlit as st

from casebench.core.domain.datasets import Dataset
from casebench.core.domain.runs import Run
from casebench.core.domain.spec import RunSpec
from casebench.core.render.words import origin
from casebench.core.support.access import AccessError
from casebench.core.workflows.bundled import RECORDED_RUNS
from casebench.core.workflows.demo import DEMO_RUNS, LENDER
from casebench.core.workflows.standing import lag_of
from casebench.core.workflows.workspace import Store, get_dataset, get_run, list_datasets, list_runs, runs_with_case
from casebench.data.wording import counted
from casebench.pages.shell.access import signed_in_reviewer, uses_sign_in
from casebench.pages.shell.commands import run_command
from casebench.pages.shell.cookies import remember, remembered
from casebench.pages.shell.links import fill_in_url, link
from casebench.pages.shell.text import headline, notice, show, tag

_RUN, _RUN_BOX, _REVIEWER = "run", "run-box", "reviewer"
_OF_ONE_RUN = ("page", "trial", "with", "flip")


def run_picker(store: Store) -> None:
    """The run in the URL; else the one last looked at, if it has the case that the URL asks for."""
    names = [run.name for run in reversed(list_runs(store))]
    if not names:
        st.session_state[_RUN] = None
        return
    chosen = st.query_params.get(_RUN)
    if not chosen:
        with_case = runs_with_case(store, st.query_params["case"]) if "case" in st.query_params else []
        chosen = _preferred(with_case[::-1] or names)
    st.session_state[_RUN] = chosen
    st.session_state[_RUN_BOX] = chosen if chosen in names else None
    st.selectbox("Run", names, key=_RUN_BOX, on_change=_switch_run, placeholder="Choose a run")


def chosen_run_name() -> str | None:
    """None in a workspace without runs."""
    name: str | None = st.session_state.get(_RUN)
    return name


def run_into_url() -> None:
    if name := chosen_run_name():
        fill_in_url(_RUN, name)


def current_run(store: Store) -> Run:
    return current_run_and_dataset(store)[0]


def current_run_and_dataset(store: Store) -> tuple[Run, Dataset]:
    """The chosen run, after a line that says what produced its findings. With none, the page ends here."""
    if (name := chosen_run_name()) is None:
        headline("No agent has looked at these cases yet.", "Start a run on the Runs page, or in a terminal.")
        link("runs", "Start a run", ":material/play_circle:")
        if datasets := list_datasets(store):
            run_command(store, "first", datasets[-1].name, RunSpec())
        st.stop()
    run = get_run(store, name)
    dataset = get_dataset(store, run.dataset)
    show(tag("p", origin(run, dataset), css="origin"))
    if not run.finished:
        notice(f"This run has {run.done:,} of its {run.planned:,} results. The other cases are not listed yet.")
    elif behind := lag_of(store, run, dataset):
        with st.container(horizontal=True, vertical_alignment="center"):
            notice(f"This run lags its dataset, which has {counted(behind, 'new or changed case')}.", tone="amber")
            link("runs", "Bring it up to date", ":material/update:", run=run.name)
    return run, dataset


def reviewer_box() -> None:
    """Without sign-in, the name is kept in a cookie, so that a reload or a second tab does not ask again."""
    if uses_sign_in():
        show(tag("p", "Signed in as", css="muted small"), tag("p", reviewer()))
        if st.button("Sign out", icon=":material/logout:"):
            st.logout()
        return
    st.session_state.setdefault(_REVIEWER, remembered(_REVIEWER))
    st.text_input("Your name", key=_REVIEWER, max_chars=120, placeholder="Goes on your decisions")
    if reviewer():
        remember(_REVIEWER, reviewer())


def reviewer() -> str:
    """Call it before every write: callbacks and fragments run without the check at the top of the page.

    For someone who has lost access it does not return, and the page is drawn again as a refusal.
    """
    try:
        signed_in = signed_in_reviewer()
    except AccessError:
        st.rerun()
        raise  # Outside a page's own thread, `st.rerun` does nothing.
    return signed_in or str(st.session_state.get(_REVIEWER, "")).strip()


def set_reviewer(name: str) -> None:
    """Only from a widget's callback, which runs before the sidebar is drawn. A sign-in outranks it."""
    st.session_state[_REVIEWER] = name


def _preferred(newest_first: Sequence[str]) -> str:
    if (last := st.session_state.get(_RUN)) in newest_first:
        return str(last)
    # The demo opens on its first run, and stays there while the later ones are made.
    later = (*list(DEMO_RUNS)[1:], LENDER, *RECORDED_RUNS)
    return next((name for name in newest_first if name not in later), newest_first[0])


def _switch_run() -> None:
    st.query_params[_RUN] = st.session_state[_RUN_BOX] or ""
    for name in _OF_ONE_RUN:
        st.query_params.pop(name, None)
