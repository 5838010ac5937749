"""Long work. It runs outside the page's script, which any click would interrupt, and the page polls its progress."""

import logging
import threading
from collections.abc import Callable
from typing import Generic, TypeVar

import streamlit as st

from casebench.core.render.front_ends import PAGE_TERMS
from casebench.core.support.progress import Progress
from casebench.data.errors import CasebenchError
from casebench.data.terms import speaking
from casebench.pages.shell.fragments import fragment
from casebench.pages.shell.text import muted, show

Outcome = TypeVar("Outcome")
_POLL_SECONDS = 0.5


class Job(threading.Thread, Generic[Outcome]):
    """It starts at once. `work` must not call Streamlit; `title` is the subject of a sentence: "The import"."""

    def __init__(self, title: str, work: Callable[[Progress], Outcome]) -> None:
        super().__init__(name=title, daemon=True)
        self._work = work
        self.step = ("Starting", 0, 1)
        self.outcome: Outcome | None = None
        self.failure: str | None = None
        self.start()

    @speaking(PAGE_TERMS)
    def run(self) -> None:
        try:
            self.outcome = self._work(self._report)
        except CasebenchError as error:
            self.failure = str(error)
        except Exception:
            logging.getLogger(__name__).exception("%s failed", self.name)
            self.failure = f"{self.name} failed. The terminal that runs the workbench has the details."

    def _report(self, doing: str, done: int, total: int) -> None:
        self.step = (doing, done, total)


def watch(job: Job[Outcome], then: Callable[[Outcome], None] | None = None) -> None:
    """Draw its progress. When it ends, `then` gets the outcome if there is one, and the page is drawn again."""

    def poll() -> None:
        if not job.is_alive():
            if then and job.outcome is not None:
                then(job.outcome)
            st.rerun()
        doing, done, total = job.step
        st.progress(min(1.0, done / max(total, 1)))
        show(muted(f"{doing}: {done:,} of {total:,}" if done else doing))

    fragment(poll, run_every=_POLL_SECONDS)()
