"""A run, from the options that a user gave to what they should hear of it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import count
from typing import Any

from casebench.core.domain.queue import StatusCounts
from casebench.core.domain.runs import Run, Totals
from casebench.core.domain.spec import RUN_OPTIONS, Limits, RunSpec, checked_options, prompts_have_no_effect
from casebench.core.render.words import REOPENING_WORDS
from casebench.core.runs.estimate import Forecast, dollars, estimate_run
from casebench.core.runs.options import choose_spec
from casebench.core.runs.plan import Mode
from casebench.core.runs.runner import check_limits, execute_run
from casebench.core.store.datasets import get_dataset, list_datasets
from casebench.core.store.queue import status_counts
from casebench.core.store.reopening import reopening_of
from casebench.core.store.run_totals import commonest_failure, last_cap, run_totals
from casebench.core.store.runs import list_runs
from casebench.core.store.workspace import Store
from casebench.core.support.names import check_options
from casebench.core.support.progress import Progress, silent
from casebench.data.terms import option

_LONGEST_PART = 80


@dataclass(frozen=True)
class RunRequest:
    """All that a person confirms."""

    name: str
    dataset: str
    spec: RunSpec
    mode: Mode = "start"
    limits: Limits = field(default_factory=Limits)


@dataclass(frozen=True)
class RunOutcome:
    run: Run
    counts: StatusCounts
    notes: list[str]


def request_run(
    store: Store, name: str, dataset: str, mode: Mode, options: Mapping[str, Any]
) -> tuple[RunRequest, list[str]]:
    """With any warnings. `options` are those of `RUN_OPTIONS`, and None is one that was not given."""
    check_options(options, RUN_OPTIONS)
    given = {key: value for key, value in options.items() if value is not None}
    limits = checked_options(Limits, {key: given.pop(key) for key in Limits.model_fields if key in given})
    spec = choose_spec(store, name, mode, **given)
    check_limits(spec, limits.concurrency, limits.max_cost, limits.scheduler)
    doubts = [prompts_have_no_effect()] if given.get("prompt") and not spec.live else []
    if spec.live and mode != "start" and limits.max_cost is None and (cap := last_cap(store, name.strip())):
        doubts.append(f"The run had a cost limit of {dollars(cap)}. To keep it, give {option('max_cost')} again.")
    return RunRequest(name, dataset, spec, mode, limits), doubts


def unused_name(store: Store, *parts: str) -> str:
    """For a new run. A dataset's name is kept for its standing run."""
    taken = {each.name for each in list_runs(store)} | {each.name for each in list_datasets(store)}
    stem = "-".join(part[:_LONGEST_PART] for part in parts)
    return next(name for name in (f"{stem}-{n}" if n > 1 else stem for n in count(1)) if name not in taken)


def forecast(store: Store, request: RunRequest) -> Forecast:
    return estimate_run(store, request.name, request.dataset, request.spec, request.mode)


def perform(store: Store, request: RunRequest, *, confirm: bool, progress: Progress = silent) -> RunOutcome:
    """`confirm` says that a person has agreed to the forecast of a live run."""
    asked = request.name, request.dataset, request.spec, request.mode
    run = execute_run(store, *asked, confirm=confirm, progress=progress, **request.limits.model_dump())
    notes = []
    if reopened := reopening_of(store, run.name):
        notes.append(f"{REOPENING_WORDS[reopened]}: this run's dismissals go to people.")
    if run.manifest.later_pins and request.mode == "resume":
        notes.append("Its results come from more than one version of Casebench. To measure one, start a new run.")
    if run.spec.live and (failures := run_totals(store).get(run.name, Totals()).failed):
        cause = f"The commonest cause: {commonest_failure(store, run.name)}"
        remedy = f"Redo those with {option('retry_failed', True)}."
        notes.append(f"The analyst or the reviewer failed on {failures:,} of {run.done:,}. {cause} {remedy}")
    notes += filter(None, [get_dataset(store, run.dataset).reuse_note])
    return RunOutcome(run, status_counts(store, run.name), notes)
