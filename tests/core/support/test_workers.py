import os
import signal
import socket
import subprocess
import sys
import time
from dataclasses import replace

import psutil
import pytest

from casebench.core.domain.spec import RunSpec
from casebench.core.runs import inputs, runner
from casebench.core.runs.runner import execute_run
from casebench.core.store.cases import list_cases, list_truth
from casebench.core.store.results import iter_results
from casebench.core.store.runs import get_run, list_runs
from casebench.core.store.workspace import open_store
from casebench.core.support import workers
from casebench.core.workflows import datasets
from casebench.core.workflows.datasets import generate_dataset
from casebench.data.errors import RunStopped
from support.workspaces import import_days

CASES = 30
SPEC = RunSpec(faults=0.3, trials=2)
UNGUARDED_SCRIPT = """
import os, time
from casebench.core.support.workers import on_cores

def work(seconds):
    time.sleep(seconds)
    return os.getpid(), os.environ["OPENBLAS_NUM_THREADS"]

for outcome in on_cores(work, [0, 60, 60], 2):
    print(*outcome, flush=True)
"""


@pytest.fixture
def exam(store, monkeypatch):
    """`store`, with the dataset "exam" and its run "serial". Later batches are small."""
    generate_dataset(store, "exam", cases=CASES)
    execute_run(store, "serial", "exam", SPEC)
    monkeypatch.setattr(inputs, "_BATCH_CASES", 5)
    return store


def results(store, name):
    pages = iter_results(store, get_run(store, name), transcripts=True)
    return [replace(one, result=without_latency(one.result), stored_at=0) for page in pages for one in page]


def without_latency(result):
    return replace(result, latency=0.0)


def pool_workers():
    running = [child for child in psutil.Process().children() if child.status() != psutil.STATUS_ZOMBIE]
    return [child for child in running if "--process-name" in child.cmdline()]


def test_only_large_work_gets_a_pool_and_never_more_workers_than_cores(monkeypatch):
    monkeypatch.setattr("loky.cpu_count", lambda: 4)
    assert [workers.workers_for(cases) for cases in (0, 1999, 2000, 3000, 60_000)] == [1, 1, 2, 3, 4]


@pytest.mark.slow
def test_a_pool_makes_the_same_datasets_as_one_process(store, tmp_path, monkeypatch):
    def fill(store, progress):
        generate_dataset(store, "exam", cases=7, progress=progress)
        import_days(store)
        return [(list_cases(store, name), list_truth(store, name)) for name in ("exam", "risk")]

    seen = set()
    serial = fill(store, lambda *_: None)
    monkeypatch.setattr(datasets, "_BATCH_CASES", 2)
    monkeypatch.setattr(datasets, "workers_for", lambda cases: 2)
    assert fill(open_store(tmp_path / "pooled"), lambda *_: seen.update(pool_workers())) == serial
    assert len(seen) == 2
    assert pool_workers() == []


@pytest.mark.slow
def test_a_run_whose_worker_dies_stops_clearly_and_resumes_to_the_serial_results(exam, monkeypatch):
    monkeypatch.setattr(runner, "workers_for", lambda cases: 2)

    def kill(doing, done, total):
        if done == 5:
            pool_workers()[0].kill()

    with pytest.raises(RunStopped, match=r"Stopped after \d+ of 60 results. A worker process died.*--resume"):
        execute_run(exam, "pooled", "exam", SPEC, progress=kill)
    assert 5 <= get_run(exam, "pooled").done < 60
    assert execute_run(exam, "pooled", "exam", SPEC, "resume").finished
    assert results(exam, "pooled") == results(exam, "serial")
    assert pool_workers() == []


def test_workers_serve_a_script_without_a_main_guard_and_end_when_it_is_killed(tmp_path):
    (tmp_path / "script.py").write_text(UNGUARDED_SCRIPT)
    environment = os.environ | {"OPENBLAS_NUM_THREADS": "4"}
    with subprocess.Popen([sys.executable, tmp_path / "script.py"], stdout=subprocess.PIPE, env=environment) as script:
        try:
            worker, threads = map(int, script.stdout.readline().split())
            children = psutil.Process(script.pid).children()
        finally:
            script.kill()
        killed = time.monotonic()
        # The pipe closes when the last process that inherited it has ended.
        script.stdout.read()
    assert time.monotonic() - killed < 30
    assert worker in [child.pid for child in children]
    assert threads == 1


@pytest.mark.slow
def test_a_cluster_that_loses_a_worker_gives_the_serial_results(exam, tmp_path):
    from distributed import Client, LocalCluster

    with (
        LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address=None,
            scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
            local_directory=str(tmp_path / "dask"),
        ) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        pids, killed = client.run(os.getpid), []

        def kill(doing, done, total):
            busy = [address for address, tasks in client.processing().items() if tasks]
            if not killed and (busy or done >= 20):
                killed.append(busy[0] if busy else min(pids))
                os.kill(pids[killed[0]], signal.SIGKILL)

        execute_run(exam, "spread", "exam", SPEC, scheduler=cluster.scheduler_address, progress=kill)
        assert killed[0] not in client.nthreads()
        assert sum(client.run(lambda dask_worker: dask_worker.state.executed_count).values()) > 0
    assert results(exam, "spread") == results(exam, "serial")


def test_a_scheduler_that_cannot_be_used_is_explained_and_nothing_is_stored(store, cli, monkeypatch):
    import_days(store)
    monkeypatch.setattr(workers, "_CONNECT_SECONDS", 0.2)

    def refusal(address, *more):
        outcome = cli("run", "--dataset", "risk", "--name", "r", "--scheduler", address, *more)
        assert outcome.code == 2
        return " ".join(outcome.err.split())

    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        host = f"127.0.0.1:{deaf.getsockname()[1]}"
        assert "No Dask scheduler answers" in refusal(f"tcp://{host}")
        assert "needs an address" in refusal("")
        live = ("--provider", "openai", "--model", "m", "--base-url", f"http://{host}")
        assert "for offline runs" in refusal(f"tcp://{host}", *live)
        monkeypatch.setitem(sys.modules, "distributed", None)
        assert 'pip install -e ".[dask]"' in refusal(f"tcp://{host}")
    assert list_runs(store) == []
