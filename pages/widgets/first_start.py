"""The demo of an empty workspace."""

import threading

import streamlit as st

from casebench.core.demo import build_demo, needs_demo
from casebench.core.store.workspace import Store
from casebench.pages.widgets.jobs import Job, watch
from casebench.pages.widgets.text import headline, notice

# One build per workspace, shared by every tab.
_builds: dict[Store, Job[None]] = {}
_starting = threading.Lock()


def demo_is_pending(store: Store) -> bool:
    """If so, this has started or joined the build, and drawn its progress in place of the page."""
    if not needs_demo(store):
        return False
    with _starting:
        build = _builds.get(store)
        if build is None or not (build.is_alive() or build.failure):
            build = _builds[store] = Job("Building the demo", lambda progress: build_demo(store, progress=progress))
    headline("Building the demo.", "This workspace is empty, so it gets synthetic cases and two offline runs, once.")
    if build.failure:
        notice(build.failure, tone="red")
        st.button("Try again", on_click=_forget, args=(store,))
    else:
        watch(build)
    return True


def _forget(store: Store) -> None:
    _builds.pop(store, None)
