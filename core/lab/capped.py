"""Live calls outside a run: a few cases at a time, under a cap, keeping what was done before a stop."""

import threading
from collections.abc import Callable, Collection, Hashable
from typing import TypeVar

from casebench.core.runs.meter import Abandoned, Meter
from casebench.core.runs.pace import LOCAL_START
from casebench.core.support.parallel import as_finished
from casebench.core.support.progress import Progress
from casebench.data.errors import RunStopped

Case = TypeVar("Case", bound=Hashable)
Outcome = TypeVar("Outcome")

_IN_FLIGHT = LOCAL_START
"""Few enough for a new key's rate limit or a local server."""


def under_cap(
    work: Callable[[Case], Outcome],
    cases: Collection[Case],
    meter: Meter,
    stop: threading.Event,
    doing: str,
    progress: Progress,
) -> tuple[list[Outcome], str | None]:
    """The outcomes in the cases' order and, if some are missing, why. `work` must make its calls through `meter`."""

    def on_a_tab(case: Case) -> tuple[Case, Outcome]:
        meter.begin(case)
        try:
            return case, work(case)
        finally:
            meter.end()

    done: dict[Case, Outcome] = {}
    why = "It was interrupted."
    try:
        for finished in as_finished(on_a_tab, cases, _IN_FLIGHT, stop):
            done.update(finished)
            progress(doing, len(done), len(cases))
    except (Abandoned, KeyboardInterrupt):
        pass
    except RunStopped as reason:
        why = str(reason)
    return [done[case] for case in cases if case in done], why if len(done) < len(cases) else None
