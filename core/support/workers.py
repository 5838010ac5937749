"""Doing batches of pure work in other processes, here or on a Dask cluster. Outcomes come back in order."""

import os
import pickle
import shutil
import signal
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import BrokenExecutor, Executor, Future, wait
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path
from tempfile import NamedTemporaryFile, gettempdir
from typing import Any, TypeVar

from casebench.data.errors import InputError, RunStopped, WorkspaceError
from casebench.data.scratch import clear_abandoned, scratch_folder
from casebench.data.terms import option

Batch = TypeVar("Batch")
Outcome = TypeVar("Outcome")

_CASES_PER_WORKER = 1000
"""A worker takes about a second to start, which a few seconds of work repay."""
_BACKLOG = 2
"""Batches handed out per worker: none idles while the caller stores outcomes, and memory stays bounded."""
_NICENESS = 10
"""Workers fill the cores, and a reviewer's page should not wait for them."""
_POLL_SECONDS = 0.2
_CONNECT_SECONDS = 10.0
_WORKER_ENVIRONMENT = dict.fromkeys(
    # The workers fill the cores already. The safe path keeps a user's own `random.py` from being imported.
    ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS", "PYTHONSAFEPATH"),
    "1",
)
_work: Callable[[Any], Any]
"""Set only in a worker of the local pool."""


class WorkerLost(RunStopped):
    """Gives the cause only. The caller knows what was kept, and how to go on."""


@dataclass(frozen=True)
class Cluster:
    address: str
    executor: Executor
    threads: Callable[[], int]


def workers_for(cases: int) -> int:
    """1 means that the work is best done in this process."""
    if cases < 2 * _CASES_PER_WORKER:
        return 1
    from loky import cpu_count

    return min(int(cpu_count()), cases // _CASES_PER_WORKER)


def on_cores(
    work: Callable[[Batch], Outcome], batches: Iterable[Batch], workers: int, stop: threading.Event | None = None
) -> Generator[Outcome, None, None]:
    """`work` is sent once to each worker, so it may carry much. Close the generator to end the workers."""
    if workers == 1:
        yield from map(work, batches)
        return
    # loky starts fresh interpreters, which inherit no database or lock and do not run the caller's script again.
    from loky import ProcessPoolExecutor

    try:
        with scratch_folder() as spool:
            start = (work, os.getpid(), spool)
            pool = ProcessPoolExecutor(workers, initializer=_begin, initargs=start, env=_WORKER_ENVIRONMENT)
            try:
                files = _in_order(partial(pool.submit, _do, spool), batches, lambda: workers, stop)
                yield from map(_collect, files)
            finally:
                pool.shutdown(kill_workers=True)
    except BrokenExecutor as broken:
        raise WorkerLost(
            "A worker process died, perhaps for lack of memory. Set LOKY_MAX_CPU_COUNT to use fewer."
        ) from broken
    except OSError as error:
        raise WorkerLost(
            f"The worker processes failed ({error}). Check the room in TMPDIR, or set LOKY_MAX_CPU_COUNT=1 to use none."
        ) from error


@contextmanager
def connect(address: str) -> Iterator[Cluster]:
    if not address.strip():
        raise InputError(f"{option('scheduler')} needs an address, such as tcp://127.0.0.1:8786.")
    try:
        from distributed import Client
    except ImportError:
        raise InputError(
            f'{option("scheduler")} needs Dask. In the Casebench folder, run: pip install -e ".[dask]"'
        ) from None
    try:
        client: Any = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)  # type: ignore[no-untyped-call]
    except (OSError, ValueError, TypeError) as error:
        raise InputError(
            f'No Dask scheduler answers at "{address}" ({error}). Check the address, and that `dask scheduler` runs.'
        ) from error
    with closing(client):
        try:
            client.wait_for_workers(1, timeout=_CONNECT_SECONDS)
        except TimeoutError:
            raise InputError(f'The scheduler at "{address}" has no workers. Start some with `dask worker`.') from None
        yield Cluster(address, client.get_executor(pure=False), lambda: sum(client.nthreads().values()))


def on_cluster(
    work: Callable[[Batch], Outcome], batches: Iterable[Batch], cluster: Cluster, stop: threading.Event
) -> Generator[Outcome, None, None]:
    """Dask gives the batches of a worker that dies to another."""

    def submit(batch: Batch) -> Future[Outcome]:
        # Bound beforehand, or Dask would search the batch for tasks of its own.
        return cluster.executor.submit(partial(work, batch))

    try:
        yield from _in_order(submit, batches, cluster.threads, stop)
    except WorkspaceError:
        raise
    except Exception as error:
        # A lost scheduler, a batch that kills every worker and a missing package share no narrower type.
        raise WorkerLost(
            f'The cluster at "{cluster.address}" failed ({type(error).__name__}: {error}). Check that its scheduler '
            "and workers are running, with this version of Casebench installed."
        ) from error


def _in_order(
    submit: Callable[[Batch], Future[Outcome]],
    batches: Iterable[Batch],
    workers: Callable[[], int],
    stop: threading.Event | None,
) -> Iterator[Outcome]:
    """After a stop, only those that are ready come."""
    waiting = iter(batches)
    sent: deque[Future[Outcome]] = deque()
    while not (stop and stop.is_set()):
        sent.extend(map(submit, islice(waiting, max(0, _BACKLOG * max(1, workers()) - len(sent)))))
        if not sent:
            return
        if wait([sent[0]], _POLL_SECONDS).done and not (stop and stop.is_set()):
            yield sent.popleft().result()
    # The signal may have reached the workers too, so a failure now is no news.
    yield from (future.result() for future in sent if future.done() and not (future.cancelled() or future.exception()))


def _begin(work: Callable[[Any], Any], parent: int, spool: Path) -> None:
    global _work
    _work = work
    if sys.platform != "win32":
        os.nice(_NICENESS)
    # Ctrl-C reaches the whole process group, and is the parent's to handle.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_exit_with, args=(parent, spool), daemon=True).start()


def _exit_with(parent: int, spool: Path) -> None:
    """A parent that is killed outright cannot end its workers."""
    while os.getppid() == parent:
        time.sleep(_POLL_SECONDS)
    shutil.rmtree(spool, ignore_errors=True)
    clear_abandoned(Path(gettempdir()))
    os._exit(1)


def _do(spool: Path, batch: object) -> Path:
    """Outcomes go by file: a pool waits for ever on a worker that dies halfway through a long message."""
    outcome = _work(batch)
    with NamedTemporaryFile(dir=spool, delete=False) as file:
        pickle.dump(outcome, file)
    return Path(file.name)


def _collect(file: Path) -> Any:
    outcome = pickle.loads(file.read_bytes())
    file.unlink()
    return outcome
