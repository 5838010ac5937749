"""Making datasets: generated or imported cases get their evidence and go into the store."""

import secrets
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from casebench.core.domain.datasets import Dataset, PreparedCase
from casebench.core.store.datasets import Draft, drafting, find_dataset, get_dataset
from casebench.core.store.incidents import load_placements
from casebench.core.store.runs import own_run
from casebench.core.store.workspace import Store
from casebench.core.support.names import checked_name
from casebench.core.support.progress import Progress, silent
from casebench.core.support.workers import Batch, Outcome, WorkerLost, on_cores, workers_for
from casebench.core.workflows.importing import plan_import
from casebench.core.workflows.remembering import read_import as read_import
from casebench.data.cases import Case
from casebench.data.errors import InputError, RunStopped
from casebench.data.incidents import place_cases
from casebench.data.series import World
from casebench.data.sources import CaseMode as CaseMode
from casebench.data.sources import (
    Note,
    Reading,
)
from casebench.data.synthetic import DEFAULT_CASES as DEFAULT_CASES
from casebench.data.synthetic import Exam, plant, plant_deep
from casebench.data.synthetic.deep import DIMENSIONS
from casebench.data.terms import option
from casebench.data.truth import Truth
from casebench.evidence.analysis.rule_baseline import rule_baseline
from casebench.evidence.build import build_evidence
from casebench.evidence.items import render

_BATCH_CASES, _BATCH_DEEP_CASES = 300, 30
_SPARKLINE_POINTS = 40
_COPIED_POINTS = 10_000_000
"""Each worker of an import holds a copy of every series. Together they stay within a few hundred megabytes."""


@dataclass(frozen=True)
class Imported:
    """`changed_cases` were there before, and now have other evidence."""

    dataset: Dataset
    new_cases: int
    changed_cases: int
    notes: tuple[Note, ...]


def generate_dataset(
    store: Store,
    name: str,
    *,
    cases: int = DEFAULT_CASES,
    seed: int | None = None,
    fresh: bool = False,
    challenge: bool = False,
    deep: bool = False,
    progress: Progress = silent,
) -> Dataset:
    """Asking again for the same dataset changes nothing. A `fresh` one has a seed that is recorded nowhere."""
    name = checked_name("dataset", name)
    if fresh and seed is not None:
        raise InputError(f"{option('fresh', True)} draws its own seed; leave out {option('seed')}.")
    if seed is not None and seed < 0:
        raise InputError(f"The seed must be 0 or more, not {seed}.")
    if deep and challenge:
        raise InputError(f"{option('deep', True)} and {option('challenge', True)} are two sets; choose one.")
    exam = Exam(name, cases, secrets.randbits(128) if fresh else seed or 0, challenge, fresh, deep)
    details: dict[str, Any] = {"seed": None if fresh else exam.seed, "fresh": fresh, "challenge": challenge}
    details |= {"deep": True, "dimensions": list(DIMENSIONS)} if deep else {}
    with drafting(store, name) as draft:
        if existing := find_dataset(store, name):
            same = all(existing.details.get(key) == details.get(key) for key in (*details, "deep"))
            if fresh or existing.recorded or existing.cases != cases or not same:
                raise InputError(f'The dataset "{name}" already exists, with other cases. Choose another name.')
            return existing
        own_run(store, name)
        size = _BATCH_DEEP_CASES if deep else _BATCH_CASES
        starts = range(0, cases, size)
        with _outcomes(partial(_plant_batch, exam, size), starts, workers_for(cases)) as outcomes:
            for start in starts:
                progress("Generating cases", start, cases)
                worlds, prepared, truths = next(outcomes)
                draft.add_worlds(worlds)
                draft.add_cases(prepared, truths)
        draft.publish("synthetic", details)
    progress("Generating cases", cases, cases)
    return get_dataset(store, name)


def import_reading(
    store: Store,
    name: str,
    reading: Reading,
    mode: CaseMode = "detect",
    progress: Progress = silent,
    *,
    also: Sequence[Case] = (),
) -> Imported:
    """Add what was read to a dataset, all or nothing. Its earlier cases stay, and keep their IDs and incidents.

    Evidence is built for new cases, and again only for those that the import bears on. `also` are further cases.
    What the dataset remembers changes only with a reading of `read_import` or `read_log`.
    """
    name = checked_name("dataset", name)
    with drafting(store, name) as draft:
        plan = plan_import(store, name, reading, mode, also)
        world, truths = plan.changes.after, plan.truths
        redone = [case for case in plan.stored if plan.changes.bears_on(case)]
        kept = sorted({case.case_id for case in plan.stored}.difference(case.case_id for case in redone))
        draft.add_worlds([world])
        draft.keep_cases(kept, [truths[case_id] for case_id in kept if case_id in truths])
        _add_evidence(draft, replace(world, cubes=()), [*redone, *plan.new], truths, progress)
        placed = place_cases(world, [*plan.stored, *plan.new], load_placements(store, name), plan.changes.series)
        draft.add_placements(placed)
        draft.publish("imported", plan.details)
    return Imported(get_dataset(store, name), len(plan.new), draft.new_evidence - len(plan.new), plan.notes)


def _add_evidence(
    draft: Draft, world: World, cases: Sequence[Case], truths: Mapping[str, Truth], progress: Progress
) -> None:
    batches = [cases[start : start + _BATCH_CASES] for start in range(0, len(cases), _BATCH_CASES)]
    copies = _COPIED_POINTS // max(1, sum(map(len, world.series)))
    with _outcomes(partial(_prepare_batch, world), batches, max(1, min(workers_for(len(cases)), copies))) as outcomes:
        for number, batch in enumerate(batches):
            progress("Building evidence", number * _BATCH_CASES, len(cases))
            draft.add_cases(next(outcomes), [truths[case.case_id] for case in batch if case.case_id in truths])
    progress("Building evidence", len(cases), len(cases))


def prepare(world: World, case: Case) -> PreparedCase:
    evidence, baseline = render(build_evidence(world, case)), rule_baseline(world.by_key[case.key], case.as_of)
    return PreparedCase(case, world.owner_of(case.key), evidence, baseline, sparkline_of(world, case))


def sparkline_of(world: World, case: Case) -> list[float]:
    values: list[float] = world.by_key[case.key].until(case.as_of, _SPARKLINE_POINTS).observed().values.tolist()
    return values


@contextmanager
def _outcomes(work: Callable[[Batch], Outcome], batches: Sequence[Batch], workers: int) -> Iterator[Iterator[Outcome]]:
    try:
        with closing(on_cores(work, batches, workers)) as outcomes:
            yield outcomes
    except WorkerLost as lost:
        raise RunStopped(f"{lost} Nothing was stored, so try again.") from lost


def _plant_batch(exam: Exam, size: int, start: int) -> tuple[list[World], list[PreparedCase], list[Truth]]:
    planted = (plant_deep if exam.deep else plant)(exam, start, start + size)
    prepared = [prepare(item.world, item.case) for item in planted]
    return [item.world for item in planted], prepared, [item.truth for item in planted]


def _prepare_batch(world: World, cases: Sequence[Case]) -> list[PreparedCase]:
    return [prepare(world, case) for case in cases]
