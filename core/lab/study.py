"""Running a grid. Each condition is an ordinary run, so a study continues where it stopped."""

from typing import Any

from casebench.core.datasets import generate_dataset
from casebench.core.lab.contrast import contrast
from casebench.core.lab.grid import Condition, Grid
from casebench.core.names import checked_name
from casebench.core.progress import Progress, silent
from casebench.core.runs.pipeline import make_pipeline
from casebench.core.runs.runner import execute_run
from casebench.core.store.datasets import get_dataset
from casebench.core.store.runs import list_runs
from casebench.core.store.workspace import Store
from casebench.data.errors import InputError, RunStopped


def run_study(
    store: Store, grid: Grid, *, dataset: str | None = None, cases: int | None = None, progress: Progress = silent
) -> dict[str, Any]:
    """What `casebench study --json` prints. `cases` sizes a generated dataset, or takes the first of a given one."""
    if cases is not None and cases < 1:
        raise InputError(f"--cases must be at least 1, not {cases}.")
    given = dataset or grid.dataset
    if given:
        dataset = get_dataset(store, given).name
        prefix = f"{grid.name} on {dataset}" + (f", first {cases}" if cases else "")
    else:
        dataset = prefix = f"study-{grid.name}-{cases or grid.cases}" + (f"-seed-{grid.seed}" if grid.seed else "")
    limit = {"limit": cases} if given and cases else {}
    planned = {
        f"{prefix}: {each.name}": Condition(each.name, each.spec.model_copy(update=limit)) for each in grid.conditions
    }
    finished = _check(store, dataset, planned)

    if not given:
        generate_dataset(store, dataset, cases=cases or grid.cases, seed=grid.seed, progress=progress)
    for done, (name, condition) in enumerate(planned.items()):
        progress("Running conditions", done, len(planned))
        if name not in finished:
            try:
                execute_run(store, name, dataset, condition.spec, "resume")
            except RunStopped as stopped:
                cause = str(stopped).removesuffix(" Continue with --resume.")
                raise RunStopped(f'Condition "{condition.name}": {cause} Repeat the command to continue.') from None
    progress("Running conditions", len(planned), len(planned))
    return {"study": grid.name, **contrast(store, {name: each.name for name, each in planned.items()})}


def _check(store: Store, dataset: str, planned: dict[str, Condition]) -> set[str]:
    """Refuse, before anything is stored, what would fail halfway. Returns the runs that are finished."""
    existing = {run.name: run for run in list_runs(store)}
    for name, condition in planned.items():
        try:
            checked_name("run", name)
            make_pipeline(condition.spec)
        except InputError as error:
            raise InputError(f'Condition "{condition.name}": {error}') from None
        if (run := existing.get(name)) and (run.spec, run.dataset) != (condition.spec, dataset):
            changed = ", ".join(run.spec.differences(condition.spec)) or "dataset"
            raise InputError(f'The run "{name}" exists, and differs in: {changed}. Rename the condition or the study.')
    return {name for name in planned if name in existing and existing[name].finished}
