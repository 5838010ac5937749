"""What an import would do to a dataset. It is worked out once, for the preview and for the import itself."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from casebench.core.domain.datasets import Dataset, Remembered
from casebench.core.store.cases import list_cases, list_truth
from casebench.core.store.datasets import find_dataset, get_dataset
from casebench.core.store.runs import own_run
from casebench.core.store.series import load_world
from casebench.core.store.workspace import Store
from casebench.core.workflows.remembering import RememberedReading
from casebench.data.cases import Case
from casebench.data.changes import Changes
from casebench.data.errors import InputError
from casebench.data.series import World
from casebench.data.sources import CaseMode, Note, Reading, find_cases, merge_periods, merge_world, relabel
from casebench.data.sources.continuing import ask_if_contradicted, continued
from casebench.data.truth import Truth


@dataclass(frozen=True)
class ImportPlan:
    """`reading` has its models under the names that they are stored by. `details` are the dataset's afterwards."""

    reading: Reading
    changes: Changes
    stored: Sequence[Case]
    new: Sequence[Case]
    truths: Mapping[str, Truth]
    details: dict[str, Any]
    notes: tuple[Note, ...]
    existing: Dataset | None


def plan_import(
    store: Store | None, name: str, reading: Reading, mode: CaseMode, also: Sequence[Case] = ()
) -> ImportPlan:
    """Nothing is stored. Without a `store`, the dataset is new."""
    existing = (find_dataset if reading.series else get_dataset)(store, name) if store else None
    if store and not existing:
        own_run(store, name)
    if existing and not existing.grows:
        kind = "was opened from a file of saved runs" if existing.recorded else "is synthetic"
        raise InputError(f'The dataset "{name}" {kind}. Import under another name.')
    before, stored, labelled, details = World(name, ()), list[Case](), list[Truth](), dict[str, Any]()
    if store and existing:
        before, details = load_world(store, name, name, cubes=True), existing.details
        stored, labelled = [each.case for each in list_cases(store, name)], list_truth(store, name)
    if isinstance(reading, RememberedReading):
        ask_if_contradicted(before, reading, reading.recalled_models)
    reading = continued(before, reading)
    world, merge_notes = merge_world(name, before if existing else None, reading)
    periods = merge_periods(name, details.get("every", {}), reading)

    found, case_notes, undetected = _open_cases(before, world, reading, mode, _undetected(details, stored))
    known = {case.case_id for case in stored}
    new = list({case.case_id: case for case in [*found, *also][::-1] if case.case_id not in known}.values())[::-1]
    whole = reading if reading.series else replace(reading, series=world.series)
    truths, label_notes = relabel(world, whole, stored, new, labelled)

    details = {
        "window_rows": world.window_rows,
        "every": periods,
        "dimensions": list(dict.fromkeys(each for cube in world.cubes for each in cube.dimensions)),
        "apart": sorted({*details.get("apart", ()), *(name for layout in reading.layouts for name in layout.apart)}),
        "remembered": _remembered(existing.remembered if existing else Remembered(), reading).as_details(),
    }
    details = {key: value for key, value in details.items() if value} | {"undetected": sorted(undetected)}
    notes = (*reading.notes, *merge_notes, *case_notes, *label_notes)
    return ImportPlan(reading, Changes(before, world), stored, new, truths, details, notes, existing)


def _remembered(before: Remembered, reading: Reading) -> Remembered:
    """Only a reading that hands something over changes it. A log is remembered under the model that it went to."""
    if not isinstance(reading, RememberedReading):
        return before
    if not (logs := list(reading.remembered.logs.values())):
        return replace(reading.remembered, logs=before.logs)
    models = dict.fromkeys((one.key.model for one in reading.series), logs[0])
    return replace(before, logs={name: log for name, log in before.logs.items() if name not in models} | models)


def _undetected(details: Mapping[str, Any], stored: Sequence[Case]) -> set[str]:
    """The models whose last import took its cases from elsewhere. For a dataset of format 1, its cases tell."""
    detected = {case.key.model for case in stored if case.origin.startswith("Detected")}
    return set(details.get("undetected", {case.key.model for case in stored} - detected))


def _open_cases(
    before: World, world: World, reading: Reading, mode: CaseMode, undetected: set[str]
) -> tuple[list[Case], list[Note], set[str]]:
    """With the models that are undetected afterwards. Detection takes in the whole history of one that was."""
    models = {one.key.model for one in reading.series}
    if mode != "detect" or reading.alerts is not None:
        return *find_cases(world.name, world, reading, mode), undetected | models
    unseen = undetected & models
    examined = replace(before, series=tuple(one for one in before.series if one.key.model not in unseen))
    found, notes = find_cases(world.name, world, reading, mode, examined)
    return [case for case in found if case.key.model not in undetected - models], notes, undetected - models
