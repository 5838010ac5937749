"""How an attempt at a run is going, in a file that its process writes and any page can read."""

import json
import logging
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from casebench.core.support.atomic import write_whole
from casebench.data import clock


class Attempt(NamedTuple):
    """Stored as a JSON list, so a new field goes last and needs a default."""

    at: int = -1
    """When it began, or else failed."""
    error: str | None = None
    retry: bool = False
    done: int = 0
    total: int = 0
    progressed_at: int = 0
    setbacks: int = 0
    """Requests that failed or timed out."""
    last_setback: str = ""


def read_attempt(file: Path) -> Attempt:
    return Attempt(*json.loads(file.read_bytes())) if file.exists() else Attempt()


def write_attempt(file: Path, attempt: Attempt) -> None:
    write_whole(file, lambda sink: sink.write(json.dumps(attempt).encode()))


class AttemptLog(logging.Handler):
    """It takes the run's progress, and as a log handler its setbacks, from any thread."""

    def __init__(self, file: Path) -> None:
        super().__init__()
        self._file, self._attempt = file, read_attempt(file)

    def emit(self, record: logging.LogRecord) -> None:
        self._change(setbacks=self._attempt.setbacks + 1, last_setback=record.getMessage())

    def progress(self, _: str, done: int, total: int) -> None:
        self._change(done=done, total=total, progressed_at=clock.now())

    def fail(self, error: str) -> None:
        self._change(at=clock.now(), error=error)

    def _change(self, **changes: Any) -> None:
        assert self.lock
        # A report that cannot be written is no reason to stop the run.
        with self.lock, suppress(OSError):
            self._attempt = self._attempt._replace(**changes)
            write_attempt(self._file, self._attempt)
