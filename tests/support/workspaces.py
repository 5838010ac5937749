"""Small workspaces, and a provider that can be watched and stopped."""

import subprocess
import sys
import threading
from dataclasses import dataclass

from casebench.core.agents.offline.provider import OfflineProvider
from casebench.core.domain.entries import BlindRequired, Entry
from casebench.core.store.cases import list_cases
from casebench.core.store.queue import list_queue
from casebench.core.store.record import write_record
from casebench.core.support.progress import silent
from casebench.core.workflows.datasets import import_reading
from casebench.data import clock
from casebench.data.errors import RunStopped
from casebench.data.sources import Upload, read_files

START = clock.from_iso("2026-01-01")


@dataclass(frozen=True)
class Outcome:
    code: int
    out: str
    err: str


def day(number):
    return clock.readable(START + number * clock.DAY)


def metrics_csv(days=60, model="fraud", changed=None):
    """A calm daily series that steps up on day 50. `changed` maps a day to another value."""
    values = {n: 0.05 + 0.001 * (n * 7 % 5) + 0.03 * (n >= 50) for n in range(days)} | (changed or {})
    return "timestamp,model,metric,value\n" + "".join(f"{day(n)},{model},error,{v:.4f}\n" for n, v in values.items())


def import_days(store, alerts=(30, 55), dataset="risk", extras=None, progress=silent, **series):
    """Import `metrics_csv` with a case on each of the days `alerts`. `extras` maps events or labels to CSV text."""
    files = {"alerts": "timestamp\n" + "\n".join(map(day, alerts))} | (extras or {})
    uploads = {role: Upload(f"{role}.csv", text.encode()) for role, text in files.items()}
    reading = read_files([Upload("m.csv", metrics_csv(**series).encode())], **uploads)
    return import_reading(store, dataset, reading, progress=progress)


def case_ids(store, dataset="risk"):
    return [stored.case.case_id for stored in list_cases(store, dataset)]


def start_python(code, *arguments):
    return subprocess.Popen(
        [sys.executable, "-c", code, *map(str, arguments)], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    )


class Watched:
    """The offline provider, keeping each request. It stops the run on request number `stop_at`."""

    def __init__(self, stop_at=None):
        self.requests = []
        self._stop_at = stop_at
        self._offline = OfflineProvider()
        self._lock = threading.Lock()

    def complete(self, request):
        with self._lock:
            self.requests.append(request)
            if len(self.requests) == self._stop_at:
                raise RunStopped("The key was refused.")
        return self._offline.complete(request)


def queue_page(store, run, wanted, offset=0, size=25):
    """One page, and how many rows match in all."""
    listing = list_queue(store, run, wanted, offset, size)
    return listing.rows, listing.total


def append_raw(record, kind, actor, subject, body):
    """An entry of any kind with any body, as a later release might write it."""
    return record.append(type("Raw", (Entry,), {"kind": kind, "body": body})(actor, subject))


def require_blind(store, actor, case_ids):
    with write_record(store) as record:
        for case_id in case_ids:
            record.append(BlindRequired(actor, case_id))
