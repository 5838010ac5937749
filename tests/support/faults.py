"""Writers in processes of their own, to be killed or crowded together, and the check of what they acknowledged.

A writer repeats its job until its input closes, and prints a line after each write has returned.
"""

import os
import random
import subprocess
import sys
import threading
import time
from collections import Counter
from contextlib import ExitStack, contextmanager
from itertools import count
from pathlib import Path

from casebench.core.domain.decisions import Ruling
from casebench.core.domain.spec import RunSpec
from casebench.core.review.decisions import decide, list_decisions
from casebench.core.review.dossier import open_dossier
from casebench.core.review.record import verify_record
from casebench.core.runs.runner import execute_run
from casebench.core.store.runs import list_runs
from casebench.core.store.workspace import open_store
from casebench.core.workflows.datasets import generate_dataset
from support.workspaces import case_ids, import_days

EXAM, CASES = "exam", 4
LATEST_KILL = 0.4
"""Seconds after a writer goes on. Longer than one write, so that a kill can fall anywhere in one."""


def prepare(folder):
    store = open_store(folder)
    generate_dataset(store, EXAM, cases=CASES, seed=1)
    execute_run(store, EXAM, EXAM, RunSpec())
    return store


def _import(store, name, step):
    """Each step adds one case to the dataset."""
    import_days(store, alerts=(30 + step,), dataset=name, model=name, days=60 + step)
    return str(step)


def _run(store, name, step):
    return execute_run(store, f"{name}/{step}", EXAM, RunSpec(), "update").name


def _decide(store, name, step):
    dossier = open_dossier(store, EXAM, case_ids(store, EXAM)[step % CASES])
    return decide(store, dossier, Ruling("uncertain", name, str(step))).hash


def _imported(store, name):
    cases = case_ids(store, name)
    assert len(set(cases)) == len(cases), f"{name} has a case twice"
    return [str(step) for step in range(len(cases))]


def _finished(store, name):
    doubled = store.work.rows("SELECT run FROM results GROUP BY run, case_id, trial HAVING count(*) > 1")
    assert not doubled, f"results were stored twice in {doubled}"
    return [run.name for run in list_runs(store) if run.name.startswith(f"{name}/") and run.done == CASES]


def _decided(store, name):
    return [decision.hash for decision in list_decisions(store) if decision.ruling.reviewer == name]


JOBS = {"import": (_import, _imported), "run": (_run, _finished), "decide": (_decide, _decided)}
"""For each job, one step of it, and the steps that the workspace holds."""


@contextmanager
def _writer(store, job, name):
    environment = os.environ | {"PYTHONPATH": os.pathsep.join([str(Path(__file__).parents[1]), *sys.path])}
    command = [sys.executable, "-m", "support.faults", str(store.folder), job, name]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, env=environment) as writer:
        try:
            yield writer
        finally:
            writer.kill()


def _next(writer):
    line = writer.stdout.readline()
    assert line, f"a writer failed: {writer.args[-2:]}"
    return line.strip()


def _go_on(writer):
    print(file=writer.stdin, flush=True)


def kill_writers(store, kills, seed):
    """Kill a writer of each job in turn, check the workspace, and repeat the step that was cut short."""
    chance, tally = random.Random(seed), Counter()
    for number in range(kills):
        job = list(JOBS)[number % len(JOBS)]
        name, (step, stored) = f"{job}-{number}", JOBS[job]
        with _writer(store, job, name) as writer:
            acknowledged = [_next(writer)]
            _go_on(writer)
            time.sleep(chance.uniform(0, LATEST_KILL))
            assert writer.poll() is None, f"{name} ended before it was killed"
            writer.kill()
            acknowledged += [line.strip() for line in writer.stdout if line.endswith("\n")]
        tally["kills that left a log to recover"] += store.work.log.exists() or store.record.log.exists()
        found = stored(open_store(store.folder), name)
        assert found[: len(acknowledged)] == acknowledged, f"{name} lost a write"
        again = step(store, name, len(acknowledged))
        assert stored(store, name) == [*acknowledged, again], f"{name} doubled a write"
        assert verify_record(store).ok
        tally["kills"] += 1
        tally["acknowledged writes"] += len(acknowledged)
        tally["writes stored but not acknowledged"] += len(found) - len(acknowledged)
    return tally


def crowd(store, reviewers, writes, meanwhile=lambda: None):
    """Reviewers, a run and an import all keep writing until each has made `writes` more. Returns each job's count."""
    jobs = {f"reviewer-{n}": "decide" for n in range(reviewers)} | {"runner": "run", "importer": "import"}
    tally = Counter()
    with ExitStack() as stack:
        writers = {name: stack.enter_context(_writer(store, job, name)) for name, job in jobs.items()}
        acknowledged = {name: [_next(writer)] for name, writer in writers.items()}
        for writer in writers.values():
            _go_on(writer)
        meanwhile()
        for name, writer in writers.items():
            acknowledged[name] += [_next(writer) for _ in range(writes)]
        for writer in writers.values():
            writer.stdin.close()
        for name, writer in writers.items():
            acknowledged[name] += writer.stdout.read().split()
            assert writer.wait() == 0, f"{name} failed"
    for name, job in jobs.items():
        assert JOBS[job][1](store, name) == acknowledged[name], f"{name} lost or doubled a write"
        tally[job] += len(acknowledged[name])
    assert verify_record(store).ok
    return tally


def _write(folder, job, name):
    store, step = open_store(folder), JOBS[job][0]
    print(step(store, name, 0), flush=True)
    sys.stdin.readline()
    listening = threading.Thread(target=os.read, args=[sys.stdin.fileno(), 1], daemon=True)
    listening.start()
    for number in count(1):
        if not listening.is_alive():
            return
        print(step(store, name, number), flush=True)


if __name__ == "__main__":
    _write(*sys.argv[1:])
