"""A dataset's standing run: the one of its own name, which investigates whatever an import brings."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from casebench.core.agents.prompts import load_prompts
from casebench.core.domain.datasets import Dataset
from casebench.core.domain.entries import SYSTEM, Reconfiguration
from casebench.core.domain.manifest import Manifest
from casebench.core.domain.runs import Run
from casebench.core.domain.spec import CONFIGURABLE, RunSpec
from casebench.core.render.front_ends import CONTROLS
from casebench.core.runs.certificates import admitted, get_certificate, record_use, used_by
from casebench.core.runs.options import revised
from casebench.core.runs.pins import current_pins
from casebench.core.runs.runner import execute_run, run_task
from casebench.core.store.datasets import get_dataset
from casebench.core.store.record import write_record
from casebench.core.store.runs import create_run, find_run, get_run, lag, reconfigure
from casebench.core.store.workspace import Store
from casebench.core.support.names import check_options, checked_name
from casebench.core.support.progress import Progress, silent
from casebench.data.errors import InputError
from casebench.data.terms import option
from casebench.data.wording import plain


def standing_run(store: Store, dataset: str) -> Run | None:
    """None until it has one. Raises InputError if another dataset's run has its name."""
    if (run := find_run(store, dataset)) and run.dataset != dataset:
        remedy = f"Choose another {option('dataset')}."
        raise InputError(f'The run "{dataset}" belongs to the dataset "{run.dataset}". {remedy}')
    return run


def lag_of(store: Store, run: Run, dataset: Dataset) -> int:
    """The cases that came, or got new evidence, since a run over all of its dataset was last brought up to date."""
    return lag(store, run.name) if dataset.source == "imported" and run.spec.takes_all_cases else 0


def configure(
    store: Store, dataset: str, reviewer: str, options: Mapping[str, Any], like: str | None = None
) -> list[str]:
    """Apply the options that are not None to the cases that come from now on, and return what that changes.

    Results so far stay as they are. A threshold for dismissals takes the place of a certificate, and the reverse.
    The other options stay too, or become those of the run that it is to be `like`.
    """
    check_options(options, CONFIGURABLE)
    if get_dataset(store, dataset).source != "imported":
        raise InputError(f'The dataset "{dataset}" is synthetic, and gets no new cases. Start a run on it instead.')
    reviewer = checked_name("reviewer", reviewer)
    with store.exclusive(run_task(dataset)):
        run = standing_run(store, dataset)
        before = run.spec if run else RunSpec()
        base = get_run(store, like) if like else run
        spec = _revised(store, _without_extent(base.spec) if base and like else before, options)
        prompts = base.prompts if base and spec.prompt == base.spec.prompt else load_prompts(spec.prompt)
        changes = [
            f"{CONTROLS[name]}: {_words(old)} to {_words(new)}" for name, (old, new) in before.differences(spec).items()
        ]
        renewed = run and (used := used_by(store, run)) and options.get("certificate") and used.revocation
        if not (changes := changes or (["A new certificate"] if renewed else [])):
            return []
        continued = run if spec.certificate == before.certificate and not renewed else None
        certificate = admitted(store, dataset, spec, prompts, continued and replace(continued, spec=spec))
        stored = get_dataset(store, dataset)
        pins = current_pins(spec, prompts, stored)
        if run is None:
            create_run(store, dataset, dataset, before, pins, prompts)
            run = get_run(store, dataset)
        # Results of today's code are told apart by their spec. Only those of other versions need their pins kept.
        today = current_pins(before, run.prompts, stored)
        older = tuple(each for each in (run.manifest.pins, *run.manifest.later_pins) if run.done and each != today)
        entry = Reconfiguration(reviewer, dataset, spec, changes)
        reconfigure(store, run, entry, Manifest(run.manifest.data, pins, older), prompts)
        if certificate:
            record_use(store, get_run(store, dataset), certificate)
    return changes


def bring_up_to_date(store: Store, dataset: str, progress: Progress = silent, **allowed: Any) -> Run:
    """It waits for other work on the run. `allowed` holds `confirm` and `max_cost`, for a live agent."""
    before = standing_run(store, dataset)
    spec, hint = before.spec if before else RunSpec(), "Triage again to continue"
    run = execute_run(store, dataset, dataset, spec, "update", progress=progress, hint=hint, wait=True, **allowed)
    if before and (upgrades := run.manifest.later_pins[len(before.manifest.later_pins) :]):
        changed = upgrades[-1].changed_from((before.manifest.pins, *before.manifest.later_pins)[-1])
        with write_record(store) as record:
            record.append(
                Reconfiguration(SYSTEM, dataset, run.spec, [f"{plain(pin)}: a new version" for pin in changed])
            )
    return run


def _without_extent(spec: RunSpec) -> RunSpec:
    return RunSpec(**spec.model_dump(include=set(CONFIGURABLE)))


def _revised(store: Store, before: RunSpec, options: Mapping[str, Any]) -> RunSpec:
    if (certificate := options.get("certificate")) and options.get("dismissal_confidence") is None:
        options = {**options, "dismissal_confidence": get_certificate(store, certificate).terms.threshold}
    elif not certificate and options.get("dismissal_confidence") is not None:
        before = before.model_copy(update={"certificate": None})
    return revised(before, **options)


def _words(value: object) -> str:
    return ", ".join(value) or "none" if isinstance(value, tuple) else "none" if value is None else str(value)
