"""A dataset's standing run: the one of its own name, which investigates whatever an import brings."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from casebench.core.agents.prompts import load_prompts
from casebench.core.domain.datasets import Dataset
from casebench.core.domain.entries import SYSTEM, Reconfiguration
from casebench.core.domain.runs import Run
from casebench.core.domain.spec import CONFIGURABLE, RunSpec
from casebench.core.providers.registry import make_provider
from casebench.core.render.front_ends import CONTROLS
from casebench.core.runs.certificates import admitted, get_certificate, out_of_date, record_use, used_by
from casebench.core.runs.options import revised
from casebench.core.runs.pins import current_pins
from casebench.core.runs.runner import execute_run, run_task
from casebench.core.store.datasets import get_dataset
from casebench.core.store.runs import create_run, find_run, get_run, lag, own_run, reconfigure
from casebench.core.store.workspace import Store
from casebench.core.support.names import check_options, checked_name
from casebench.core.support.progress import Progress, silent
from casebench.data.errors import InputError


def standing_run(store: Store, dataset: str) -> Run | None:
    """None until it has one. Raises InputError if another dataset's run has its name."""
    run = own_run(store, dataset)
    return None if run and run.spec.recorded else run


def lag_of(store: Store, run: Run, dataset: Dataset) -> int:
    """The cases that came, or got new evidence, since a run over all of its dataset was last brought up to date."""
    return lag(store, run.name) if dataset.grows and run.spec.takes_all_cases else 0


def configure(
    store: Store, dataset: str, reviewer: str, options: Mapping[str, Any], like: str | None = None
) -> list[str]:
    """Apply the options that are not None to the cases that come from now on, and return what that changes.

    Results so far stay as they are. A threshold for dismissals takes the place of a certificate, and the reverse.
    The other options stay too, or become those of the run that it is to be `like`.
    """
    check_options(options, CONFIGURABLE)
    if not (stored := get_dataset(store, dataset)).grows:
        kind = "was opened from a file" if stored.recorded else "is synthetic"
        raise InputError(f'The dataset "{dataset}" {kind}, and gets no new cases. Start a run on it instead.')
    reviewer = checked_name("reviewer", reviewer)
    with store.exclusive(run_task(dataset)):
        run = standing_run(store, dataset)
        before = run.spec if run else RunSpec()
        base = get_run(store, like) if like else run
        if base:
            base.refuse_if_recorded("used for new cases")
        spec = _revised(store, _without_extent(base.spec) if base and like else before, options)
        if spec.own_agent and spec.provider != before.provider:
            # Otherwise a misspelt name would show only at the next import.
            make_provider(spec.provider, spec.model, spec.base_url)
        prompts = base.prompts if base and spec.prompt == base.spec.prompt else load_prompts(spec.prompt)
        changes = [
            f"{CONTROLS[name]}: {_words(old)} to {_words(new)}" for name, (old, new) in before.differences(spec).items()
        ]
        renewed = run and (used := used_by(store, run)) and options.get("certificate") and used.revocation
        if not (changes := changes or (["A new certificate"] if renewed else [])):
            return []
        continued = run if spec.certificate == before.certificate and not renewed else None
        certificate = admitted(store, dataset, spec, prompts, continued and replace(continued, spec=spec))
        pins = current_pins(spec, prompts)
        if run is None:
            create_run(store, dataset, dataset, before, pins, prompts)
            run = get_run(store, dataset)
        # Results of today's code are told apart by their spec. Only those of other versions need their pins kept.
        today = current_pins(before, run.prompts)
        older = tuple(each for each in (run.manifest.pins, *run.manifest.later_pins) if run.done and each != today)
        entry = Reconfiguration(reviewer, dataset, spec, changes)
        reconfigure(store, run, entry, replace(run.manifest, pins=pins, later_pins=older), prompts)
        if certificate:
            record_use(store, get_run(store, dataset), certificate)
    return changes


def end_outdated_certificate(store: Store, dataset: str) -> str | None:
    """After an upgrade, the standing run goes on without its certificate. Returns what a person should hear of that."""
    run = standing_run(store, dataset)
    used = used_by(store, run) if run else None
    if not (run and used and (why := out_of_date(used, run.prompts))):
        return None
    threshold = max(run.spec.dismissal_confidence, RunSpec().dismissal_confidence)
    configure(store, dataset, SYSTEM, {"dismissal_confidence": threshold})
    return (
        f'The certificate of "{run.spec.certificate}" {why} Until then, new cases of "{dataset}" are dismissed '
        f"without one, from a confidence of {threshold:.0%}."
    )


def bring_up_to_date(
    store: Store, dataset: str, progress: Progress = silent, hint: str = "Triage again to continue", **allowed: Any
) -> Run:
    """It waits for other work on the run. `allowed` holds `confirm` and `max_cost`, for a live agent."""
    end_outdated_certificate(store, dataset)
    before = standing_run(store, dataset)
    spec = before.spec if before else RunSpec()
    return execute_run(store, dataset, dataset, spec, "update", progress=progress, hint=hint, wait=True, **allowed)


def refresh_if_offline(store: Store, dataset: str) -> None:
    """After a change to a dataset's evidence. It may have no standing run, or one that needs consent."""
    run = find_run(store, dataset)
    if run and run.dataset == dataset and not (run.spec.recorded or run.spec.live):
        bring_up_to_date(store, dataset)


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
