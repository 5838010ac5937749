"""Writers in processes of their own, to be killed or crowded together, and the check of what they acknowledged."""

import os
import random
import subprocess
import sys
import time
from collections import Counter
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

from casebench.core.domain.spec import RunSpec
from casebench.core.review.record import verify_record
from casebench.core.runs.runner import execute_run
from casebench.core.store.watching import unsent
from casebench.core.store.workspace import open_store
from casebench.core.workflows.datasets import generate_dataset
from support.servers import Webhook
from support.writers import CASES, EXAM, JOBS, RECEIVER

_LATEST_KILL = 1.3
"""In steps."""
_ANSWER_SECONDS = 0.2
"""The webhook takes this long, so that kills also fall while a message is on its way."""


def prepare(folder):
    store = open_store(folder)
    generate_dataset(store, EXAM, cases=CASES, seed=1)
    execute_run(store, EXAM, EXAM, RunSpec())
    return store


@contextmanager
def _writer(store, job, name):
    environment = os.environ | {"PYTHONPATH": os.pathsep.join([str(Path(__file__).parents[1]), *sys.path])}
    command = [sys.executable, "-m", "support.writers", str(store.folder), job, name]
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


@contextmanager
def _receiving(seconds=0):
    """Yields the messages that a watch sends. One counts from when it arrives, answered or not."""
    with Webhook(seconds) as hook, patch.dict(os.environ, {RECEIVER: hook.url, "NO_PROXY": "127.0.0.1"}):
        yield hook.taken


def kill_writers(store, kills, seed, jobs=tuple(JOBS)):
    """Kill a writer of each job in turn, check the workspace, and repeat the step that was cut short."""
    chance, tally = random.Random(seed), Counter()
    for number in range(kills):
        kind = jobs[number % len(jobs)]
        name, job = f"{kind}-{number}", JOBS[kind]
        with _receiving(_ANSWER_SECONDS) as heard:
            acknowledged = _until_killed(store, kind, name, chance)
            tally["kills that left a log to recover"] += store.work.log.exists() or store.record.log.exists()
            found = job.stored(open_store(store.folder), name)
            tally["kills that left a message in the outbox"] += bool(unsent(store, name))
            assert found[: len(acknowledged)] == acknowledged, f"{name} lost a write"
            again = job.step(store, name, len(acknowledged))
        assert job.stored(store, name) == [*acknowledged, again], f"{name} doubled a write"
        assert verify_record(store).ok
        if job.outcome:
            outcome, due = _undisturbed(job, name, len(acknowledged) + 1)
            assert job.outcome(store, name) == outcome, f"{name} did not end as it would have"
            assert len(due) > len(acknowledged) or kind != "watch", f"{name} had a week without news"
            repeated = [[*due[: place + 1], *due[place:]] for place in range(len(due))]
            assert heard in (due, *repeated), f"{name} lost a message, or repeated more than the one on its way"
            tally["messages due"] += len(due)
            tally["messages that came twice"] += len(heard) - len(due)
        tally["kills"] += 1
        tally["acknowledged writes"] += len(acknowledged)
        tally["writes stored but not acknowledged"] += len(found) - len(acknowledged)
    return tally


def _until_killed(store, job, name, chance):
    """The writer's own pace sets the moment, so that it can fall anywhere in any kind of step on any machine."""
    with _writer(store, job, name) as writer:
        acknowledged, longest = [_next(writer)], 0
        _go_on(writer)
        for _ in range(chance.randint(1, JOBS[job].kinds_of_step)):
            began = time.monotonic()
            acknowledged.append(_next(writer))
            longest = max(longest, time.monotonic() - began)
        time.sleep(chance.uniform(0, _LATEST_KILL * longest))
        assert writer.poll() is None, f"{name} ended before it was killed"
        writer.kill()
        return acknowledged + [line.strip() for line in writer.stdout if line.endswith("\n")]


def _undisturbed(job, name, steps):
    """The outcome and the messages of the same steps in another workspace."""
    with TemporaryDirectory() as folder, _receiving() as heard:
        store = open_store(folder)
        for step in range(steps):
            job.step(store, name, step)
        return job.outcome(store, name), heard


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
        assert JOBS[job].stored(store, name) == acknowledged[name], f"{name} lost or doubled a write"
        tally[job] += len(acknowledged[name])
    assert verify_record(store).ok
    return tally
