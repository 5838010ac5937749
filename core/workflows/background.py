"""Runs started from the workbench. Each has a process of its own, so it outlives tab and server.

No process ID is kept, since it could come to name another process. A lock says that a run is alive, and a file asks
it to stop, on which it signals itself.
"""

import json
import logging
import os
import re
import signal
import subprocess
import sys
import threading
import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from pydantic import TypeAdapter

from casebench.core.agents.prompts import BUNDLED
from casebench.core.domain.runs import Run, Totals
from casebench.core.domain.spec import RunSpec
from casebench.core.providers.protocol import SETBACK_LOG
from casebench.core.providers.registry import PROVIDERS
from casebench.core.render.front_ends import PAGE_TERMS
from casebench.core.runs.estimate import Forecast
from casebench.core.runs.runner import check_limits, run_task
from casebench.core.store.run_totals import commonest_failure
from casebench.core.store.runs import find_run
from casebench.core.store.workspace import Store, open_store
from casebench.core.support.names import checked_name
from casebench.core.support.processes import spawn
from casebench.core.workflows.attempts import Attempt, AttemptLog, read_attempt, write_attempt
from casebench.core.workflows.runs import RunRequest, forecast, perform
from casebench.data import clock
from casebench.data.errors import CasebenchError, InputError, WorkspaceError
from casebench.data.hashing import fingerprint
from casebench.data.terms import speaking

State = Literal["running", "stopping", "finished", "failed", "stopped"]
# A pattern, not a URL parser: parsers disagree about which host an address with "@" or "\" in it names.
_LOOPBACK = re.compile(r"https?://(localhost|127\.0\.0\.1|\[::1\])(:\d{1,5})?(/[\w./-]*)?", re.ASCII)
_POLL_SECONDS = 0.1
# Nearly all of a start is importing, which takes seconds on a busy machine.
_START_SECONDS = 120
_REQUEST = TypeAdapter(RunRequest)


@dataclass(frozen=True)
class RunStatus:
    """`reason` says why the last attempt ended early. A run in a terminal is not `cancellable` from here."""

    state: State
    reason: str | None = None
    cancellable: bool = False
    attempt: Attempt | None = field(default=None, compare=False)
    """The one under way or, if it ended early, the last. None for one in a terminal."""


def refusal(spec: RunSpec) -> str | None:
    """Why a visitor may not run it: that would load code, read a file of the server's or send its key elsewhere."""
    if spec.recorded:
        return "A recording cannot be started or continued."
    if spec.provider not in PROVIDERS:
        return "Your own agent runs from the command line or Python only."
    if spec.prompt not in BUNDLED:
        return "Your own prompt file is used from the command line or Python only."
    if spec.base_url and not _LOOPBACK.fullmatch(spec.base_url):
        return (
            "From this page the server address must be empty or on this machine (localhost, 127.0.0.1 or [::1]), "
            "because the key is sent to it. For another address, use the command line."
        )
    return None


def estimate(store: Store, request: RunRequest) -> Forecast:
    _check(store, request)
    return forecast(store, request)


def start(store: Store, request: RunRequest, *, confirmed: bool = False) -> None:
    """Returns once the run is under way. `confirmed` says that a person has agreed to the estimate of a live run."""
    name = request.name
    with store.exclusive(f'start of the run "{name}"', wait=False):
        _check(store, request)
        if request.spec.live and not confirmed:
            raise InputError("A run on a language model starts only once its estimate is confirmed.")
        if store.is_busy(_task(name)) or store.is_busy(run_task(name)):
            raise InputError(f'The run "{name}" is already under way.')
        process = _spawn(store, request)
        deadline = time.monotonic() + _START_SECONDS
        while process.returncode is None and not (store.is_busy(_task(name)) and find_run(store, name)):
            if time.monotonic() > deadline:
                cancel(store, name)
                raise WorkspaceError(f'The run "{name}" did not start in {_START_SECONDS} seconds. Try again.')
            time.sleep(_POLL_SECONDS)
    if find_run(store, name) is None:
        error = read_attempt(_file(store, name, "json")).error
        raise InputError(error or f"The run did not start. See {_file(store, name, 'log')}.")


def cancel(store: Store, name: str) -> None:
    """Ask a run that `start` began, in whichever tab or server, to stop. What it has finished stays."""
    if store.is_busy(_task(name)):
        _file(store, name, "stop").touch()


def status(store: Store, run: Run, totals: Totals) -> RunStatus:
    """A run has failed if all its results did."""
    if run.spec.recorded:
        return RunStatus("finished") if run.finished else RunStatus("stopped", "It was saved before it had finished.")
    asked, attempt = _file(store, run.name, "stop"), read_attempt(_file(store, run.name, "json"))
    # First, because probing the run's own lock holds it for a moment, which would refuse a run that is starting.
    if store.is_busy(_task(run.name)):
        return RunStatus("stopping", attempt=attempt) if asked.exists() else RunStatus("running", None, True, attempt)
    if store.is_busy(run_task(run.name)):
        return RunStatus("running")
    # Read again, since its process may just have ended. One that is older than the last result was not the last.
    attempt = read_attempt(_file(store, run.name, "json"))
    latest = attempt.at >= totals.last_stored_at
    # A retry that is cancelled at once has not yet counted its cases.
    if not run.finished or (latest and attempt.retry and attempt.done < (attempt.total or totals.failed)):
        if not (latest and (asked.exists() or attempt.error)):
            return RunStatus("stopped", "It was stopped in a terminal, or its process was ended.")
        return RunStatus("stopped", "It was cancelled." if asked.exists() else attempt.error, attempt=attempt)
    if run.done and totals.failed == run.done:
        return RunStatus("failed", f"The commonest cause: {commonest_failure(store, run.name)}")
    return RunStatus("finished", attempt.error if latest else None)


def _check(store: Store, request: RunRequest) -> None:
    if checked_name("run", request.name) != request.name:
        raise InputError("The run's name cannot begin or end with a space.")
    run = find_run(store, request.name)
    if reason := refusal(request.spec) or (refusal(run.spec) if run else None):
        raise InputError(reason)
    if run and request.mode != "start" and (run.dataset, run.spec) != (request.dataset, request.spec):
        raise InputError(f'The run "{run.name}" has other settings now. Reload the page.')
    if run and request.mode == "start" and not run.unstarted:
        raise InputError(f'The run "{run.name}" already exists. Choose another name.')
    check_limits(request.spec, request.limits.concurrency, request.limits.max_cost, request.limits.scheduler)


def _spawn(store: Store, request: RunRequest) -> "subprocess.Popen[bytes]":
    log = _file(store, request.name, "log")
    try:
        log.parent.mkdir(exist_ok=True)
        _file(store, request.name, "stop").unlink(missing_ok=True)
        write_attempt(_file(store, request.name, "json"), Attempt(clock.now(), retry=request.mode == "retry"))
        with log.open("wb") as errors:
            return spawn(__name__, {"folder": str(store.folder), "request": _REQUEST.dump_python(request)}, errors)
    except OSError as error:
        raise WorkspaceError(f"Cannot start the run: {error.strerror}. Check that {log.parent} is writable.") from error


def _task(name: str) -> str:
    return f"background {run_task(name)}"


def _file(store: Store, name: str, kind: Literal["log", "stop", "json"]) -> Path:
    return store.folder / "logs" / f"{fingerprint(name)}.{kind}"


def _stop_when_asked(request: Path) -> None:
    while not request.exists():
        time.sleep(_POLL_SECONDS)
    if sys.platform == "win32":
        signal.raise_signal(signal.SIGTERM)
    else:
        # Sent to the process, so that it also wakes a main thread that is waiting.
        os.kill(os.getpid(), signal.SIGTERM)


def _run_detached(folder: str, request: object) -> None:
    store, asked = open_store(folder), _REQUEST.validate_python(request)
    with store.exclusive(_task(asked.name)), speaking(PAGE_TERMS):
        threading.Thread(target=_stop_when_asked, args=[_file(store, asked.name, "stop")], daemon=True).start()
        log = AttemptLog(_file(store, asked.name, "json"))
        logging.getLogger(SETBACK_LOG).addHandler(log)
        try:
            perform(store, asked, confirm=True, progress=log.progress)
        except CasebenchError as error:
            log.fail(str(error))
        except Exception as error:
            log.fail(f"Unexpected error: {type(error).__name__}: {error}.")
            raise


if __name__ == "__main__":
    _run_detached(**json.load(sys.stdin))
