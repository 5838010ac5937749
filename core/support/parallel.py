"""Running work with a bounded amount in flight, and stopping it promptly."""

import signal
import threading
import time
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import contextmanager, suppress
from contextvars import copy_context
from itertools import islice
from queue import Empty, SimpleQueue
from typing import TypeVar

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")

_GRACE_SECONDS = 1.0
"""After a stop, work that is nearly done may still come in. Longer would feel like a hang."""
_POLL_SECONDS = 0.05
_listening: list[threading.Event] = []
_BACKLOG = 3
"""Items handed out per thread, so that none idles while the caller stores outcomes."""


def as_finished(
    work: Callable[[Item], Outcome], items: Iterable[Item], threads: int, stop: threading.Event
) -> Generator[list[Outcome], None, None]:
    """Yield outcomes in groups as they finish, drawing items only as there is room.

    A failure sets `stop`, and is raised at the end. Once `stop` is set nothing new starts, and work that outlasts a
    short grace is left behind on daemon threads: a pool's would keep the process alive until the last call timed out.
    """
    inbox: SimpleQueue[tuple[Item] | None] = SimpleQueue()
    outbox: SimpleQueue[list[Outcome]] = SimpleQueue()
    failures: list[BaseException] = []

    def serve() -> None:
        while sent := inbox.get():
            try:
                outbox.put([] if stop.is_set() else [work(*sent)])
            except BaseException as failure:
                failures.append(failure)
                stop.set()
                outbox.put([])

    waiting, unfinished, started, give_up = iter(items), 0, 0, float("inf")
    try:
        while time.monotonic() < give_up:
            if stop.is_set():
                give_up = min(give_up, time.monotonic() + _GRACE_SECONDS)
            for item in islice(waiting, 0 if stop.is_set() else _BACKLOG * threads - unfinished):
                inbox.put((item,))
                unfinished += 1
                if started < threads:
                    threading.Thread(target=copy_context().run, args=[serve], daemon=True).start()
                    started += 1
            if not unfinished:
                break
            finished = _drain(outbox)
            unfinished -= len(finished)
            if outcomes := [outcome for each in finished for outcome in each]:
                yield outcomes
    finally:
        if unfinished:
            stop.set()
        for _ in range(started):
            inbox.put(None)
    if failures:
        raise failures[0]


@contextmanager
def stop_on_signals() -> Iterator[threading.Event]:
    """Ctrl-C and SIGTERM set the event, where an exception could land in the middle of a write.

    They set those of enclosing uses too. A second signal acts as usual. Off the main thread, signals are left alone.
    """
    stop = threading.Event()
    numbers = (signal.SIGINT, signal.SIGTERM) if threading.current_thread() is threading.main_thread() else ()
    before = {number: signal.getsignal(number) for number in numbers}

    def restore() -> None:
        for number, handler in before.items():
            signal.signal(number, signal.SIG_DFL if handler is None else handler)

    def handle(*_: object) -> None:
        restore()
        for each in _listening:
            each.set()

    _listening.extend([stop] if numbers else [])
    for number in numbers:
        signal.signal(number, handle)
    try:
        yield stop
    finally:
        restore()
        if numbers:
            _listening.remove(stop)


def _drain(queue: SimpleQueue[Item]) -> list[Item]:
    found = []
    with suppress(Empty):
        found.append(queue.get(timeout=_POLL_SECONDS))
        while True:
            found.append(queue.get_nowait())
    return found
