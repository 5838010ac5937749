"""Runs started from the workbench. Each is `casebench run` in a process of its own, so it outlives tab and server.

No process ID is kept, since it could come to name another process. A lock says that a run is alive, and a file asks
it to stop, on which it signals itself.
"""

import os
import re
import signal
import subprocess
import sys
import threading
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from casebench.core.agents.prompts import BUNDLED
from casebench.core.domain.runs import Run, Totals
from casebench.core.domain.spec import RunSpec
from casebench.core.providers.registry import PROVIDERS
from casebench.core.render.command import run_arguments
from casebench.core.runs.estimate import Forecast, estimate_run
from casebench.core.runs.runner import DEFAULT_CONCURRENCY, check_limits, run_task
from casebench.core.store.runs import find_run
from casebench.core.store.workspace import Store, open_store
from casebench.core.support.names import checked_name
from casebench.data import clock
from casebench.data.errors import InputError, WorkspaceError
from casebench.data.hashing import fingerprint

Action = Literal["start", "resume", "retry"]
State = Literal["running", "stopping", "finished", "stopped"]
# A pattern, not a URL parser: parsers disagree about which host an address with "@" or "\" in it names.
_LOOPBACK = re.compile(r"https?://(localhost|127\.0\.0\.1|\[::1\])(:\d{1,5})?(/[\w./-]*)?", re.ASCII)
_ERROR = re.compile(r"^(?:Error: |(?=Unexpected error: ))(.*)", re.MULTILINE)
_POLL_SECONDS = 0.1
# Nearly all of a start is importing, which takes seconds on a busy machine.
_START_SECONDS = 120


@dataclass(frozen=True)
class Launch:
    """All that a person confirms."""

    name: str
    dataset: str
    spec: RunSpec
    action: Action = "start"
    max_cost: float | None = None
    concurrency: int = DEFAULT_CONCURRENCY


@dataclass(frozen=True)
class RunStatus:
    """`reason` says why the last attempt ended early. A run in a terminal is not `cancellable` from here."""

    state: State
    reason: str | None = None
    cancellable: bool = False


def refusal(spec: RunSpec) -> str | None:
    """Why a visitor may not run it: that would load code, read a file of the server's or send its key elsewhere."""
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


def estimate(store: Store, launch: Launch) -> Forecast:
    _check(store, launch)
    return estimate_run(store, launch.name, launch.dataset, launch.spec, launch.action)


def start(store: Store, launch: Launch, *, confirmed: bool = False) -> None:
    """Returns once the run is under way. `confirmed` says that a person has agreed to the estimate of a live run."""
    name = launch.name
    with store.exclusive(f'start of the run "{name}"', wait=False):
        _check(store, launch)
        if launch.spec.live and not confirmed:
            raise InputError("A run on a language model starts only once its estimate is confirmed.")
        if store.is_busy(_task(name)) or store.is_busy(run_task(name)):
            raise InputError(f'The run "{name}" is already under way.')
        process = _spawn(store, launch)
        # Waiting is what frees a child that has ended.
        threading.Thread(target=process.wait, daemon=True).start()
        deadline = time.monotonic() + _START_SECONDS
        while process.returncode is None and not (store.is_busy(_task(name)) and find_run(store, name)):
            if time.monotonic() > deadline:
                cancel(store, name)
                raise WorkspaceError(f'The run "{name}" did not start in {_START_SECONDS} seconds. Try again.')
            time.sleep(_POLL_SECONDS)
    if find_run(store, name) is None:
        raise InputError(_last_error(store, name) or f"The run did not start. See {_file(store, name, 'log')}.")


def cancel(store: Store, name: str) -> None:
    """Ask a run that `start` began, in whichever tab or server, to stop. What it has finished stays."""
    if store.is_busy(_task(name)):
        _file(store, name, "stop").touch()


def status(store: Store, run: Run, totals: Totals) -> RunStatus:
    asked = _file(store, run.name, "stop")
    # First, because probing the run's own lock holds it for a moment, which would refuse a run that is starting.
    if store.is_busy(_task(run.name)):
        return RunStatus("stopping") if asked.exists() else RunStatus("running", cancellable=True)
    if store.is_busy(run_task(run.name)):
        return RunStatus("running")
    log, reason = _file(store, run.name, "log"), None
    # A log that is older than the last result is not about the last attempt.
    if log.exists() and log.stat().st_mtime * clock.SECOND + clock.SECOND > totals.last_stored_at:
        reason = "It was cancelled." if asked.exists() and not run.finished else _last_error(store, run.name)
    if run.finished:
        return RunStatus("finished", reason)
    return RunStatus("stopped", reason or "It was stopped in a terminal, or its process was ended.")


def _check(store: Store, launch: Launch) -> None:
    if checked_name("run", launch.name) != launch.name:
        raise InputError("The run's name cannot begin or end with a space.")
    run = find_run(store, launch.name)
    # The command takes an option that is left out from the run of that name, so that run's spec counts too.
    if reason := refusal(launch.spec) or (refusal(run.spec) if run else None):
        raise InputError(reason)
    if run and launch.action != "start" and (run.dataset, run.spec) != (launch.dataset, launch.spec):
        raise InputError(f'The run "{run.name}" has other settings now. Reload the page.')
    if run and launch.action == "start":
        raise InputError(f'The run "{run.name}" already exists. Choose another name.')
    check_limits(launch.spec, launch.concurrency, launch.max_cost)


def _spawn(store: Store, launch: Launch) -> "subprocess.Popen[bytes]":
    arguments = [*run_arguments(launch.name, launch.dataset, launch.spec), f"--concurrency={launch.concurrency}"]
    arguments += {"start": [], "resume": ["--resume"], "retry": ["--retry-failed"]}[launch.action]
    arguments += [] if launch.max_cost is None else [f"--max-cost={launch.max_cost}"]
    arguments += ["--yes"] if launch.spec.live else []
    if any("\0" in argument for argument in arguments):
        raise InputError("A setting holds a null character. Type it again.")
    # -P keeps files in the server's working folder from being imported.
    command = [sys.executable, "-P", "-m", __name__, str(store.folder), launch.name, *arguments]
    log = _file(store, launch.name, "log")
    try:
        log.parent.mkdir(exist_ok=True)
        _file(store, launch.name, "stop").unlink(missing_ok=True)
        with log.open("wb") as errors:
            return subprocess.Popen(
                [*command, f"--workspace={store.folder}"],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=errors,
                env={**os.environ, "PYTHONIOENCODING": "utf-8"},
                start_new_session=True,
                creationflags=getattr(subprocess, "DETACHED_PROCESS", 0),
            )
    except OSError as error:
        raise WorkspaceError(f"Cannot start the run: {error.strerror}. Check that {log.parent} is writable.") from error


def _task(name: str) -> str:
    return f"background {run_task(name)}"


def _file(store: Store, name: str, kind: Literal["log", "stop"]) -> Path:
    return store.folder / "logs" / f"{fingerprint(name)}.{kind}"


def _last_error(store: Store, name: str) -> str | None:
    errors = _ERROR.findall(_file(store, name, "log").read_text(encoding="utf-8", errors="replace"))
    return errors[-1] if errors else None


def _stop_when_asked(request: Path) -> None:
    while not request.exists():
        time.sleep(_POLL_SECONDS)
    if sys.platform == "win32":
        signal.raise_signal(signal.SIGTERM)
    else:
        # Sent to the process, so that it also wakes a main thread that is waiting.
        os.kill(os.getpid(), signal.SIGTERM)


def _run_detached(folder: str, name: str, *arguments: str) -> int:
    from casebench.core.cli import main

    store = open_store(folder)
    with store.exclusive(_task(name)):
        threading.Thread(target=_stop_when_asked, args=[_file(store, name, "stop")], daemon=True).start()
        try:
            return main(arguments)
        finally:
            # `status` compares its time with the last result's.
            _file(store, name, "log").touch()


if __name__ == "__main__":
    sys.exit(_run_detached(*sys.argv[1:]))
