"""Running a grid. Each condition is an ordinary run, so a study continues where it stopped."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

from casebench.core.agents.prompts import DEFAULT_PROMPT
from casebench.core.domain.spec import DEFAULT_CONCURRENCY, prompts_have_no_effect
from casebench.core.lab.contrast import contrast
from casebench.core.lab.grid import Condition, StudyGrid
from casebench.core.runs.estimate import Forecast, combined, estimate_run
from casebench.core.runs.meter import committed, prices_of
from casebench.core.runs.options import revised
from casebench.core.runs.pipeline import make_pipeline
from casebench.core.runs.runner import Paused, check_limits, execute_run
from casebench.core.store.datasets import get_dataset, list_datasets
from casebench.core.store.run_totals import spent
from casebench.core.store.runs import list_runs
from casebench.core.store.workspace import Store, open_store
from casebench.core.support.names import checked_name
from casebench.core.support.progress import Progress, silent
from casebench.core.workflows.datasets import generate_dataset
from casebench.data.errors import InputError, RunStopped
from casebench.data.scratch import scratch_folder
from casebench.data.terms import option


@dataclass(frozen=True)
class StudyPlan:
    """`runs` holds the conditions by run name. `generate` is the size of a dataset that is the study's own."""

    dataset: str
    generate: int | None
    runs: dict[str, Condition]

    @property
    def live_runs(self) -> list[str]:
        return [name for name, condition in self.runs.items() if condition.spec.live]


def with_provider(grid: StudyGrid, **options: Any) -> StudyGrid:
    """Every condition with the given `provider` and its settings."""
    conditions = []
    for condition in grid.conditions:
        with _naming(condition):
            if condition.spec.own_agent:
                raise InputError(f"a grid file cannot load code. Name your agent with {option('provider')}.")
            unreviewed = {} if condition.spec.review_agent == "same" else {"review_model": None}
            conditions.append(Condition(condition.name, revised(condition.spec, **options | unreviewed)))
    return replace(grid, conditions=tuple(conditions))


def plan_study(store: Store, grid: StudyGrid, dataset: str | None = None, cases: int | None = None) -> StudyPlan:
    """`cases` sizes a generated dataset, or takes the first of a given one."""
    if cases is not None and cases < 1:
        raise InputError(f"{option('cases')} must be at least 1, not {cases}.")
    given = dataset or grid.dataset
    if given:
        dataset = get_dataset(store, given).name
        prefix = f"{grid.name} on {dataset}" + (f", first {cases}" if cases else "")
    else:
        dataset = prefix = f"study-{grid.name}-{cases or grid.cases}" + (f"-seed-{grid.seed}" if grid.seed else "")
    if (baseline := grid.conditions[0].spec).live:
        # So that one grid can be run on several models.
        prefix += f", {(baseline.model or baseline.provider).rpartition('/')[2]}"
    limit = {"limit": cases} if given and cases else {}
    runs = {
        f"{prefix}: {each.name}": Condition(each.name, each.spec.model_copy(update=limit)) for each in grid.conditions
    }
    return StudyPlan(dataset, None if given else cases or grid.cases, runs)


def estimate_study(store: Store, grid: StudyGrid, *, dataset: str | None = None, cases: int | None = None) -> Forecast:
    """Of the live calls that are still to be made. Nothing is stored."""
    layout = plan_study(store, grid, dataset, cases)
    _finished(store, layout)
    with scratch_folder() as scratch:
        if layout.live_runs and layout.generate and layout.dataset not in {each.name for each in list_datasets(store)}:
            store = open_store(scratch)
            generate_dataset(store, layout.dataset, cases=layout.generate, seed=grid.seed)
        estimates = []
        for name in layout.live_runs:
            with _naming(layout.runs[name]):
                estimates.append(estimate_run(store, name, layout.dataset, layout.runs[name].spec, "resume"))
        return combined(estimates)


def run_study(
    store: Store,
    grid: StudyGrid,
    *,
    dataset: str | None = None,
    cases: int | None = None,
    progress: Progress = silent,
    concurrency: int = DEFAULT_CONCURRENCY,
    confirm: bool = False,
    max_cost: float | None = None,
) -> dict[str, Any]:
    """What `casebench study --json` prints. `max_cost` covers all that the study's runs have ever spent."""
    layout = plan_study(store, grid, dataset, cases)
    finished = _finished(store, layout)
    # What would fail halfway is refused before anything is stored.
    for name, condition in layout.runs.items():
        with _naming(condition):
            check_limits(condition.spec, concurrency, max_cost)
            if name not in finished:
                if condition.spec.live and not confirm:
                    raise InputError(f"its live calls were not confirmed. Add {option('confirm', True)}.")
                make_pipeline(condition.spec)

    if layout.generate:
        generate_dataset(store, layout.dataset, cases=layout.generate, seed=grid.seed, progress=progress)
    for done, (name, condition) in enumerate(layout.runs.items()):
        progress("Running conditions", done, len(layout.runs))
        if name in finished:
            continue
        try:
            execute_run(
                store,
                name,
                layout.dataset,
                condition.spec,
                "resume",
                concurrency=concurrency,
                confirm=confirm,
                max_cost=max_cost,
                spent_elsewhere=_spent_by_others(store, layout, name),
            )
        except RunStopped as stopped:
            cause = stopped.cause if isinstance(stopped, Paused) else stopped
            raise RunStopped(f'Condition "{condition.name}": {cause} Repeat the command to continue.') from None
    progress("Running conditions", len(layout.runs), len(layout.runs))
    study = {"study": grid.name, **contrast(store, {name: each.name for name, each in layout.runs.items()})}
    if any(not each.spec.live and each.spec.prompt != DEFAULT_PROMPT for each in grid.conditions):
        study["warnings"] = [prompts_have_no_effect(), *study["warnings"]]
    return study


def _spent_by_others(store: Store, layout: StudyPlan, name: str) -> float:
    others = [other for other in layout.live_runs if other != name]
    prices = [price for other in others for price in prices_of(layout.runs[other].spec).values()]
    return committed(spent(store, *others), prices) if others else 0.0


def _finished(store: Store, layout: StudyPlan) -> set[str]:
    """The runs that need no more work. A run that is there under another spec is refused."""
    existing = {run.name: run for run in list_runs(store) if not run.unstarted}
    for name, condition in layout.runs.items():
        with _naming(condition):
            checked_name("run", name)
        if (run := existing.get(name)) and (run.spec, run.dataset) != (condition.spec, layout.dataset):
            changed = ", ".join(run.spec.differences(condition.spec)) or "dataset"
            raise InputError(f'The run "{name}" exists, and differs in: {changed}. Rename the condition or the study.')
    return {name for name in layout.runs if name in existing and existing[name].finished}


@contextmanager
def _naming(condition: Condition) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f'Condition "{condition.name}": {error}') from None
