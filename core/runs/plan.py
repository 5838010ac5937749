"""Whether a run may start or continue as asked, and what is then left to do."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from casebench.core.agents.prompts import BUNDLED, Prompts, load_prompts
from casebench.core.domain.datasets import Dataset
from casebench.core.domain.entries import SYSTEM, Reconfiguration
from casebench.core.domain.runs import Run
from casebench.core.domain.spec import RunSpec
from casebench.core.providers.registry import check_provider
from casebench.core.runs.certificates import Issued, admitted, record_use
from casebench.core.runs.pins import current_pins
from casebench.core.store import runs
from casebench.core.store.datasets import get_dataset
from casebench.core.store.record import write_record
from casebench.core.store.runs import Todo
from casebench.core.store.workspace import Store
from casebench.core.support.names import checked_name
from casebench.data.errors import InputError
from casebench.data.terms import option
from casebench.data.wording import plain

Mode = Literal["start", "resume", "update", "retry"]
"""`resume` finishes the cases that the run began with; `update` also takes in new cases and changed evidence; `retry`
redoes the cases whose analyst or reviewer failed, and no others."""


@dataclass(frozen=True)
class Plan:
    """`continued` is None for a new run."""

    name: str
    dataset: str
    spec: RunSpec
    mode: Mode
    prompts: Prompts
    continued: Run | None
    certificate: Issued | None = None


def make_plan(store: Store, name: str, dataset: str, spec: RunSpec, mode: Mode) -> Plan:
    """Raises InputError if the run cannot be had. Nothing is stored."""
    plan = _plan(store, checked_name("run", name), dataset, spec, mode)
    return replace(plan, certificate=admitted(store, dataset, spec, plan.prompts, plan.continued))


def _plan(store: Store, name: str, dataset: str, spec: RunSpec, mode: Mode) -> Plan:
    stored = get_dataset(store, dataset)
    run = runs.get_run(store, name) if mode == "retry" else runs.find_run(store, name)
    if run:
        run.refuse_if_recorded("started again" if mode == "start" else "continued")
    if spec.recorded:
        check_provider(spec.provider, None)
    if stored.recorded and spec.tools == "drill-down":
        raise InputError(
            f'The dataset "{dataset}" was opened from a file, which holds only part of its data, so a new run cannot '
            f"drill down. Use {option('tools', 'fixed')}."
        )
    if run is None or (run.unstarted and mode == "start"):
        return Plan(name, dataset, spec, mode, load_prompts(spec.prompt), None)
    if mode == "start":
        raise InputError(
            f'The run "{name}" already exists. Choose another name, or continue it with {option("resume", True)}.'
        )
    if not (changes := _changes(run, stored, spec)):
        return Plan(name, dataset, spec, mode, run.prompts, run)
    if run.unstarted and mode != "retry":
        return Plan(name, dataset, spec, mode, load_prompts(spec.prompt), None)
    raise InputError(f'The run "{name}" cannot continue with a changed spec: {"; ".join(changes)}. Start a new run.')


def still_to_do(store: Store, plan: Plan) -> Todo:
    """What `store_plan` would return, without storing anything."""
    if plan.continued is None or plan.mode == "update":
        return runs.would_plan(store, plan.name if plan.continued else None, plan.dataset, plan.spec)
    return (runs.failed if plan.mode == "retry" else runs.pending)(store, plan.continued)


def store_plan(store: Store, plan: Plan, memory: int | None) -> tuple[Run, Todo]:
    """`memory` is what a new run pins."""
    if plan.continued is None:
        pins = current_pins(plan.spec, plan.prompts)
        runs.create_run(store, plan.name, plan.dataset, plan.spec, pins, plan.prompts, memory)
    elif plan.mode == "update":
        runs.replan(store, plan.continued)
    run = runs.get_run(store, plan.name)
    if plan.certificate:
        record_use(store, run, plan.certificate)
    return run, (runs.failed if plan.mode == "retry" else runs.pending)(store, run)


def note_versions(store: Store, run: Run) -> Run:
    """A run that is about to get results after an upgrade goes on with today's versions, and says so from then on."""
    pins, manifest = current_pins(run.spec, run.prompts), run.manifest
    if pins in (known := (manifest.pins, *manifest.later_pins)):
        return run
    if not run.done:
        return runs.set_manifest(store, run, replace(manifest, pins=pins, later_pins=()))
    if run.name == run.dataset:
        changes = [f"{plain(pin)}: a new version" for pin in pins.changed_from(known[-1])]
        with write_record(store) as record:
            record.append(Reconfiguration(SYSTEM, run.name, run.spec, changes))
    return runs.set_manifest(store, run, replace(manifest, later_pins=(*manifest.later_pins, pins)))


def _changes(run: Run, dataset: Dataset, spec: RunSpec) -> list[str]:
    changes = [f"{name} was {old!r}, now {new!r}" for name, (old, new) in run.spec.differences(spec).items()]
    if run.dataset != dataset.name:
        changes.append(f"dataset was {run.dataset!r}, now {dataset.name!r}")
    if changes:
        return changes
    # A run goes on with its stored prompts, so the file may be gone. If it says something else, the user expects that.
    if spec.prompt not in BUNDLED and Path(spec.prompt).is_file() and load_prompts(spec.prompt) != run.prompts:
        return [f"the prompt file {spec.prompt} changed"]
    return []
