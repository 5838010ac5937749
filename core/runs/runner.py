"""Starting and continuing runs. Results are stored as they come, so an interrupted run loses little."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from casebench.core.agents.briefing import Question
from casebench.core.names import checked_name
from casebench.core.parallel import as_finished
from casebench.core.progress import Progress, silent
from casebench.core.providers.protocol import Provider
from casebench.core.runs.plan import Mode as Mode
from casebench.core.runs.plan import make_plan, store_plan
from casebench.core.runs.pipeline import Assignment, Pipeline, make_pipeline
from casebench.core.runs.spec import OFFLINE, RunSpec
from casebench.core.store import runs
from casebench.core.store.cases import StoredCase, load_evidence
from casebench.core.store.results import ResultRow, result_row, save_results
from casebench.core.store.runs import Run
from casebench.core.store.workspace import Store
from casebench.data.errors import InputError, RunStopped

DEFAULT_CONCURRENCY = 8
_BATCH_CASES = 200
_Job = tuple[StoredCase, Assignment]


def execute_run(
    store: Store,
    name: str,
    dataset: str,
    spec: RunSpec,
    mode: Mode = "start",
    *,
    concurrency: int = DEFAULT_CONCURRENCY,
    provider: Provider | None = None,
    progress: Progress = silent,
) -> Run:
    """Give every planned case and trial a result. Raises RunStopped if that could not be finished."""
    name = checked_name("run", name)
    if concurrency < 1:
        raise InputError(f"--concurrency must be at least 1, not {concurrency}.")
    with store.exclusive(run_task(name), wait=False):
        plan = make_plan(store, name, dataset, spec, mode)
        pipeline = make_pipeline(spec, provider, prompts=plan.prompts)
        run, todo = store_plan(store, plan)
        done = run.planned - len(todo)
        try:
            for rows in _work_through(store, run, pipeline, todo, concurrency):
                save_results(store, rows)
                done += len(rows)
                progress(f"Running {name}", done, run.planned)
        except KeyboardInterrupt:
            raise RunStopped(f"Stopped after {done} of {run.planned} results. Continue with --resume.") from None
    return runs.get_run(store, name)


def run_task(name: str) -> str:
    """The task that the store holds while a run is under way."""
    return f'run "{name}"'


def _work_through(
    store: Store, run: Run, pipeline: Pipeline, todo: Sequence[tuple[StoredCase, int]], concurrency: int
) -> Iterator[list[ResultRow]]:
    batches = (_jobs(store, todo[start : start + _BATCH_CASES]) for start in range(0, len(todo), _BATCH_CASES))
    work = partial(_process, run.name, pipeline)
    if run.spec.provider == OFFLINE:
        # It never waits, so threads would only take turns.
        for batch in batches:
            rows = []
            try:
                for job in batch:
                    rows.append(work(job))
            finally:
                # What was finished is stored even when the batch is interrupted.
                yield rows
        return
    with ThreadPoolExecutor(concurrency) as threads:
        # Twice as many as there are threads, so that none idles while results are being stored.
        yield from as_finished(threads, work, (job for batch in batches for job in batch), 2 * concurrency)


def _jobs(store: Store, todo: Sequence[tuple[StoredCase, int]]) -> list[_Job]:
    evidence = load_evidence(store, {stored.evidence_key for stored, _ in todo})
    return [(stored, assignment(stored, evidence[stored.evidence_key], trial)) for stored, trial in todo]


def assignment(stored: StoredCase, evidence: str, trial: int) -> Assignment:
    case = stored.case
    return Assignment(Question(case.case_id, case.key, case.as_of), evidence, stored.owner, trial)


def _process(run: str, pipeline: Pipeline, job: _Job) -> ResultRow:
    stored, task = job
    return result_row(run, stored, *pipeline.process(task))
