"""The demo of an empty workspace. It is built outside the page's script, which any click would interrupt."""

import logging
import threading

import streamlit as st

from casebench.core.demo import build_demo, needs_demo
from casebench.core.store.workspace import Store
from casebench.data.errors import CasebenchError
from casebench.pages.widgets.text import headline, muted, notice, show

_POLL_SECONDS = 0.5


class DemoBuild(threading.Thread):
    def __init__(self, store: Store) -> None:
        super().__init__(name="demo", daemon=True)
        self._store = store
        self.step = ("Starting", 0, 1)
        self.failure: str | None = None

    def run(self) -> None:
        try:
            build_demo(self._store, progress=self._report)
        except CasebenchError as error:
            self.failure = str(error)
        except Exception:
            logging.getLogger(__name__).exception("The demo could not be built")
            self.failure = "The demo could not be built. The terminal that runs the workbench has the details."

    def _report(self, doing: str, done: int, total: int) -> None:
        self.step = (doing, done, total)


# One build per workspace, shared by every tab.
_builds: dict[Store, DemoBuild] = {}
_starting = threading.Lock()


def demo_is_pending(store: Store) -> bool:
    """If so, this has started or joined the build, and drawn its progress in place of the page."""
    if not needs_demo(store):
        return False
    with _starting:
        build = _builds.get(store)
        if build is None or not (build.is_alive() or build.failure):
            build = _builds[store] = DemoBuild(store)
            build.start()
    headline("Building the demo.", "This workspace is empty, so it gets synthetic cases and two offline runs, once.")
    if build.failure:
        notice(build.failure, tone="red")
        st.button("Try again", on_click=_forget, args=(store,))
    else:
        st.fragment(_progress, run_every=_POLL_SECONDS)(build)
    return True


def _forget(store: Store) -> None:
    _builds.pop(store, None)


def _progress(build: DemoBuild) -> None:
    if not build.is_alive():
        st.rerun()
    doing, done, total = build.step
    st.progress(done / max(total, 1))
    show(muted(f"{doing}: {done:,} of {total:,}" if done else doing))
