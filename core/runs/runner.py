"""Starting and continuing runs. Results are stored as they come, so an interrupted run loses little."""

import threading
from collections.abc import Generator, Iterable, Iterator
from contextlib import closing, nullcontext, suppress
from dataclasses import replace
from functools import partial

from casebench.core.agents.conversation import DEADLINE_SECONDS
from casebench.core.agents.prompts import Prompts
from casebench.core.domain.manifest import Pins
from casebench.core.domain.runs import Run, Spend
from casebench.core.domain.spec import DEFAULT_CONCURRENCY, RunSpec
from casebench.core.providers.endpoints import is_local
from casebench.core.providers.protocol import ATTEMPT_SECONDS, Provider
from casebench.core.runs.audits import draw_audits
from casebench.core.runs.inputs import CaseJob, inputs_for
from casebench.core.runs.meter import Abandoned, CapReached, Meter, check_cap, committed, metered, prices_of
from casebench.core.runs.pace import Throttle
from casebench.core.runs.pins import current_pins
from casebench.core.runs.pipeline import Pipeline, make_pipeline
from casebench.core.runs.plan import Mode, make_plan, note_versions, still_to_do, store_plan
from casebench.core.store import runs
from casebench.core.store.results import ResultRow, result_row, save_results
from casebench.core.store.run_totals import record_interruption, remember_cap, spent
from casebench.core.store.workspace import Store
from casebench.core.support.names import checked_name
from casebench.core.support.parallel import as_finished, stop_on_signals
from casebench.core.support.progress import Progress, silent
from casebench.core.support.workers import WorkerLost, connect, on_cluster, on_cores, workers_for
from casebench.data.errors import InputError, RunStopped
from casebench.data.terms import option
from casebench.data.wording import counted

_Groups = Generator[list[ResultRow], None, None]


class Paused(RunStopped):
    """A stop that the user asked for, by a signal or a cap. `cause` leaves out how to go on."""

    def __init__(self, cause: str, hint: str) -> None:
        super().__init__(f"{cause} {hint}.")
        self.cause = cause


def execute_run(
    store: Store,
    name: str,
    dataset: str,
    spec: RunSpec,
    mode: Mode = "start",
    *,
    concurrency: int = DEFAULT_CONCURRENCY,
    timeout: float = ATTEMPT_SECONDS,
    provider: Provider | None = None,
    progress: Progress = silent,
    confirm: bool = False,
    max_cost: float | None = None,
    spent_elsewhere: float = 0.0,
    scheduler: str | None = None,
    hint: str | None = None,
    wait: bool = False,
) -> Run:
    """Give every planned case and trial a result. Raises RunStopped if that could not be finished.

    The provider that a live spec names is called only with `confirm`. `max_cost` covers all that the run has ever
    spent, and `spent_elsewhere`. A large offline run uses all cores, or the Dask cluster of `scheduler`. After a stop,
    `hint` says how to go on, in place of the option. With `wait`, it waits for other work on the run to end.
    """
    name = checked_name("run", name)
    check_limits(spec, concurrency, max_cost, scheduler)
    if scheduler is not None and provider is not None:
        raise InputError("A provider object cannot be sent to a cluster. Leave out the scheduler.")
    with (
        store.exclusive(run_task(name), wait=wait),
        nullcontext() if scheduler is None else connect(scheduler) as cluster,
    ):
        plan = make_plan(store, name, dataset, spec, mode)
        inputs = inputs_for(store, plan)
        if spec.live and provider is None:
            if not still_to_do(store, plan):
                run = store_plan(store, plan, inputs.memory)[0]
                draw_audits(store, run)
                return _finished(run)
            if not confirm:
                raise InputError(
                    f'The run "{name}" would send evidence to {spec.producer}, which nobody has confirmed. Add '
                    f"{option('confirm', True)}."
                )
        pipeline = make_pipeline(spec, provider, prompts=plan.prompts)
        run, todo = store_plan(store, plan, inputs.memory)
        if mode == "update" and not spec.live:
            todo += inputs.to_relearn(run)
        run = note_versions(store, run) if todo else run
        with stop_on_signals() as stop:
            meter = None
            work = partial(_process_batch, name, spec, plan.prompts, current_pins(spec, plan.prompts))
            if spec.live:
                prices = prices_of(spec)
                earlier = spent_elsewhere + committed(spent(store, name), prices.values())
                pace = Throttle(timeout, concurrency) if is_local(spec.base_url) else None
                meter = Meter(prices, stop, max_cost, earlier, spec.max_tokens, pace)
                if max_cost is not None:
                    remember_cap(store, name, max_cost)
                watched = _metered(pipeline, meter, timeout)
                groups = _in_parallel(run, watched, inputs.of(todo), stop, meter, concurrency)
            elif cluster:
                groups = on_cluster(work, inputs.batches(todo), cluster, stop)
            elif provider is None and (workers := workers_for(len(todo))) > 1:
                groups = on_cores(work, inputs.batches(todo), workers, stop)
            else:
                groups = _in_turn(name, pipeline, inputs.batches(todo), stop)
            hint = hint or f"Continue with {option('retry_failed' if mode == 'retry' else 'resume', True)}"
            _store_all(store, run, groups, len(todo), meter, progress, hint, retry=mode == "retry")
        # Only now, so that an update that was cut short looks at the same decisions again.
        if inputs.memory not in (None, run.manifest.memory):
            runs.set_manifest(store, run, replace(run.manifest, memory=inputs.memory))
    return _finished(runs.get_run(store, name))


def check_limits(spec: RunSpec, concurrency: int, max_cost: float | None, scheduler: str | None = None) -> None:
    if concurrency < 1:
        raise InputError(f"{option('concurrency')} must be at least 1, not {concurrency}.")
    if scheduler is not None and spec.live:
        raise InputError(
            f"{option('scheduler')} is for offline runs. A live run waits on its provider: raise "
            f"{option('concurrency')}."
        )
    check_cap(spec, max_cost)


def run_task(name: str) -> str:
    """The task that the store holds while a run is under way."""
    return f'run "{name}"'


def _finished(run: Run) -> Run:
    """Retrying the failed cases leaves those that were never begun."""
    if not run.finished:
        raise Paused(
            f"The run has only {run.done} of its {run.planned} results.", f"Continue with {option('resume', True)}"
        )
    return run


def _store_all(
    store: Store,
    run: Run,
    groups: _Groups,
    left: int,
    meter: Meter | None,
    progress: Progress,
    hint: str,
    *,
    retry: bool,
) -> None:
    """A retry counts only the results that it redoes."""
    total = left if retry else run.planned
    done, why, doing = total - left, "", f"{'Retrying' if retry else 'Running'} {run.name}"

    def stopped() -> str:
        return f"Stopped after {done} of {counted(total, 'retry' if retry else 'result')}."

    if meter:
        progress(doing, done, total)
    try:
        with closing(groups), suppress(KeyboardInterrupt, Abandoned):
            for rows in groups:
                save_results(store, rows)
                if meter:
                    meter.stored((row["case_id"], row["trial"]) for row in rows)
                done += len(rows)
                progress(doing, done, total)
    except CapReached as reached:
        why, hint = f" {reached}", f"{hint} and a higher {option('max_cost')}"
    except WorkerLost as lost:
        raise RunStopped(f"{stopped()} {lost} {hint}.") from lost
    finally:
        if meter and (unstored := meter.unstored()) != Spend():
            record_interruption(store, run.name, unstored)
        draw_audits(store, run)
    if done < total:
        raise Paused(f"{stopped()}{why}", hint)


def _in_turn(run: str, pipeline: Pipeline, batches: Iterable[list[CaseJob]], stop: threading.Event) -> _Groups:
    """The offline analyst never waits, so threads would only take turns."""
    for batch in batches:
        rows = []
        try:
            for stored, task in batch:
                if stop.is_set():
                    return
                rows.append(result_row(run, stored, *pipeline.process(task)))
        finally:
            # What was finished is stored even when the batch is interrupted.
            yield rows


def _process_batch(run: str, spec: RunSpec, prompts: Prompts, pins: Pins, batch: list[CaseJob]) -> list[ResultRow]:
    """What a worker does. It needs no workspace."""
    if changed := current_pins(spec, prompts).changed_from(pins):
        raise RunStopped(f"A worker's Casebench differs from the run's in: {', '.join(changed).replace('_', ' ')}.")
    pipeline = make_pipeline(spec, prompts=prompts)
    return [result_row(run, stored, *pipeline.process(task)) for stored, task in batch]


def _metered(pipeline: Pipeline, meter: Meter, timeout: float) -> Pipeline:
    analyst, reviewer, deadline = pipeline.analyst, pipeline.reviewer, max(DEADLINE_SECONDS, 2 * timeout)
    if reviewer and pipeline.spec.review_agent == "same":
        reviewer = replace(reviewer, provider=metered(reviewer.provider, meter, timeout), deadline_seconds=deadline)
    analyst = replace(analyst, provider=metered(analyst.provider, meter, timeout), deadline_seconds=deadline)
    return Pipeline(pipeline.spec, analyst, reviewer)


def _in_parallel(
    run: Run, pipeline: Pipeline, jobs: Iterator[CaseJob], stop: threading.Event, meter: Meter, threads: int
) -> _Groups:
    """A new run of which the server refuses every case stores none, so that it can be corrected under its name."""

    def work(job: CaseJob) -> ResultRow:
        stored, task = job
        meter.begin((task.question.case_id, task.trial))
        try:
            return result_row(run.name, stored, *pipeline.process(task))
        finally:
            meter.end()

    held: list[ResultRow] = []
    with closing(as_finished(work, jobs, threads, stop)) as groups:
        for rows in groups:
            held += rows
            if run.done or not meter.breaker.only_refused:
                yield held
                held = []
    if held or (meter.breaker.tripped and not meter.breaker.answered):
        raise meter.breaker.stopped()
