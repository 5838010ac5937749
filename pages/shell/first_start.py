"""The demo of an empty workspace."""

import threading

import streamlit as st

from casebench.core.workflows.demo import build_demo, finish_demo, missing_demo_runs, needs_demo
from casebench.core.workflows.workspace import Store
from casebench.pages.shell.jobs import Job, watch
from casebench.pages.shell.text import headline, notice

# One build per workspace, shared by every tab.
_builds: dict[Store, Job[None]] = {}
_later: dict[Store, Job[None] | None] = {}
_starting = threading.Lock()


def demo_is_pending(store: Store) -> bool:
    """If so, this has started or joined the build, and drawn its progress in place of the page."""
    if not needs_demo(store):
        return False
    with _starting:
        build = _builds.get(store)
        if build is None or not (build.is_alive() or build.failure):
            build = _builds[store] = Job("Building the demo", lambda progress: build_demo(store, progress=progress))
    headline("Building the demo.", "This workspace is empty, so it gets synthetic cases and offline runs, once.")
    if build.failure:
        notice(build.failure, tone="red")
        st.button("Try again", on_click=_forget, args=(store,))
    else:
        watch(build)
    return True


def later_demo_runs(store: Store) -> Job[None] | None:
    """Start on the demo's later runs, at most once per server. Returns that work, if there was any."""
    with _starting:
        if store not in _later:
            _later[store] = None
            if missing_demo_runs(store):
                _later[store] = Job("Finishing the demo", lambda progress: finish_demo(store, progress))
        return _later[store]


def _forget(store: Store) -> None:
    _builds.pop(store, None)
