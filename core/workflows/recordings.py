"""Saving runs to one file, and opening such a file in another workspace."""

import hashlib
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path

from pydantic import ValidationError

from casebench.core.domain.datasets import Dataset, PreparedCase, StoredCase
from casebench.core.domain.result import Transcript
from casebench.core.domain.runs import EarlierSpec, Run
from casebench.core.runs.recorded import LONGEST_ABOUT, recorded_spec, without_address, without_measurements
from casebench.core.runs.runner import run_task
from casebench.core.store.cases import list_cases, list_truth, load_evidence
from casebench.core.store.datasets import Draft, drafting, find_dataset, get_dataset, list_datasets
from casebench.core.store.recordings import WholeRun, publish_with_runs
from casebench.core.store.results import iter_results, planned_cases, result_row
from casebench.core.store.runs import get_run, list_runs
from casebench.core.store.series import load_world
from casebench.core.store.workspace import Store
from casebench.core.support.atomic import write_whole
from casebench.core.support.names import checked_name
from casebench.core.workflows.datasets import sparkline_of
from casebench.core.workflows.recording_file import damaged_file, pack, problem_in, read_packed, unpack
from casebench.core.workflows.recording_format import (
    SavedCase,
    SavedDetails,
    SavedResult,
    SavedRun,
    SavedRuns,
    SavedSpec,
)
from casebench.core.workflows.recording_worlds import SavedWorld, cut_to, saved_world, with_own_cubes
from casebench.core.workflows.workspace import refuse_database
from casebench.data import clock
from casebench.data.cases import Case
from casebench.data.errors import InputError
from casebench.data.incidents import place_cases
from casebench.data.terms import action, option
from casebench.evidence import items
from casebench.evidence.kinds.earlier_decisions import KIND as EARLIER_DECISIONS

_Pinned = dict[tuple[str, str], StoredCase]
"""By case ID and version of the evidence."""


class NameTaken(InputError):
    """The workspace has a dataset or a run of a name that the file uses."""


@dataclass(frozen=True)
class RunsSaved:
    """`notes` are for whoever is about to pass the file on."""

    dataset: str
    runs: tuple[str, ...]
    cases: int
    notes: tuple[str, ...]


@dataclass(frozen=True)
class RunsOpened:
    """It is not `new` if the file was open already. The names are then those that it got before."""

    dataset: str
    runs: tuple[str, ...]
    cases: int
    new: bool


def save_runs(
    store: Store, names: Sequence[str], output: Path, *, about: str | None = None, unmeasured: bool = False
) -> RunsSaved:
    """`about` says what wrote the findings, and `unmeasured` drops latency and cost. Neither touches an offline run."""
    runs = _runs_to_save(store, names)
    if about is not None and not (0 < len(about := about.strip()) <= LONGEST_ABOUT and about.isprintable()):
        raise InputError(f"{option('about')} must be one line of 1 to {LONGEST_ABOUT} printable characters.")
    refuse_database(store, output)
    dataset, pinned = get_dataset(store, runs[0].dataset), _Pinned()
    try:
        saved_runs = [_saved_run(store, run, pinned, about, unmeasured) for run in runs]
        cases = _saved_cases(store, dataset, pinned)
        saved = SavedRuns(
            dataset=dataset.name,
            source=dataset.source,
            details=SavedDetails.model_validate(dataset.details),
            uses=dataset.uses,
            worlds=list(_saved_worlds(store, dataset, cases)),
            cases=cases,
            runs=saved_runs,
        )
    except ValidationError as error:
        raise InputError(f"These runs do not fit a file of saved runs: {problem_in(error)}.") from None
    packed = pack(saved)
    write_whole(output, lambda sink: sink.write(packed))
    return RunsSaved(dataset.name, tuple(run.name for run in runs), len(cases), tuple(_notes(saved, about)))


def open_runs(store: Store, file: Path, *, dataset: str | None = None, prefix: str = "") -> RunsOpened:
    """All of the file is stored, or none. It adds a dataset and its runs, and never changes one that is there."""
    packed = read_packed(file)
    digest = hashlib.sha256(packed).hexdigest()
    if before := _opened_before(store, digest):
        return before
    saved = unpack(packed, file)
    name = checked_name("dataset", saved.dataset if dataset is None else dataset)
    names = [checked_name("run", prefix + run.name) for run in saved.runs]
    _refuse_taken(store, name, names)
    with drafting(store, name) as draft, ExitStack() as held:
        for each in names:
            held.enter_context(store.exclusive(run_task(each), wait=False))
        # Another process may have been quicker.
        if before := _opened_before(store, digest):
            return before
        _refuse_taken(store, name, names)
        try:
            pinned = _add_cases(draft, name, saved)
            runs = [_whole_run(run, called, name, pinned) for run, called in zip(saved.runs, names, strict=True)]
            details = saved.details.model_dump(exclude_defaults=True) | {"recorded": digest}
            publish_with_runs(store, draft, saved.source, details, runs, saved.uses)
        except (ValueError, TypeError, LookupError, ArithmeticError, RecursionError) as error:
            raise damaged_file(file, problem_in(error)) from error
    return RunsOpened(name, tuple(names), len(saved.cases), new=True)


def _runs_to_save(store: Store, names: Sequence[str]) -> list[Run]:
    if not (runs := [get_run(store, name) for name in dict.fromkeys(names)]):
        raise InputError(f"Name at least one run to save. List them with {action('runs')}.")
    for run in runs:
        if run.dataset != runs[0].dataset:
            raise InputError(
                f'A file holds runs of one dataset, but "{runs[0].name}" is on "{runs[0].dataset}" and "{run.name}" '
                f'on "{run.dataset}". Save them to two files.'
            )
        if not run.done:
            raise InputError(f'The run "{run.name}" has no results to save.')
    return runs


def _saved_run(store: Store, run: Run, pinned: _Pinned, about: str | None, unmeasured: bool) -> SavedRun:
    """It adds the evidence that the run rests on to `pinned`."""
    plan, results = planned_cases(store, run), []
    pinned.update({(each.case.case_id, each.evidence_version): each for each in plan})
    for stored in (each for page in iter_results(store, run, transcripts=True) for each in page):
        pinned[stored.result.case_id, stored.case.evidence_version] = stored.case
        then = run.at(stored.stored_at)
        result, said = without_address(then.spec, stored.result, Transcript.unpack(stored.packed_transcript or b""))
        if unmeasured and not then.spec.by_offline_analyst:
            result, said = without_measurements(then.spec, then.prompts, result, said)
        results.append(SavedResult(stored_at=stored.stored_at, result=replace(result, memory=None), **vars(said)))
    return SavedRun(
        name=run.name,
        spec=recorded_spec(run.spec, about),
        manifest=replace(run.manifest, memory=None),
        prompts=run.prompts,
        created_at=run.created_at,
        earlier=[SavedSpec(until=e.until, spec=recorded_spec(e.spec, about), prompts=e.prompts) for e in run.earlier],
        plan=[(each.case.case_id, each.evidence_version) for each in plan],
        results=results,
    )


def _saved_cases(store: Store, dataset: Dataset, pinned: _Pinned) -> list[SavedCase]:
    rendered = load_evidence(store, {each.evidence_key for each in pinned.values()})
    versions = defaultdict(list)
    for each in sorted(pinned.values(), key=lambda each: each.evidence_key):
        versions[each.case.case_id].append(rendered[each.evidence_key])
    truths = {truth.case_id: truth for truth in list_truth(store, dataset.name)}
    return [
        SavedCase(
            **vars(each.case),
            owner=each.owner,
            baseline=each.baseline,
            evidence=versions[each.case.case_id],
            truth=truths.get(each.case.case_id),
        )
        for each in list_cases(store, dataset.name)
        if each.case.case_id in versions
    ]


def _saved_worlds(store: Store, dataset: Dataset, saved: Sequence[SavedCase]) -> Iterator[SavedWorld]:
    by_world: dict[str, list[Case]] = defaultdict(list)
    for each in saved:
        by_world[each.world].append(each.case_in(each.world))
    for name, cases in by_world.items():
        world = load_world(store, dataset.name, name, cubes=bool(dataset.dimensions))
        yield saved_world(with_own_cubes(cut_to(world, cases) if dataset.source == "imported" else world, cases))


def _notes(saved: SavedRuns, about: str | None) -> Iterator[str]:
    if about and all(run.spec.by_offline_analyst for run in saved.runs):
        yield f"{option('about')} has no effect on runs of the offline analyst, which keep their own label."
    added = (item.kind for run in saved.runs for each in run.results for item in each.result.added)
    if EARLIER_DECISIONS.name in added:
        yield (
            "Some findings learned from earlier decisions, so their evidence in the file quotes those verdicts and "
            f"notes. To leave them out, save a run that was made with {option('learning', False)}."
        )


def _opened_before(store: Store, digest: str) -> RunsOpened | None:
    for dataset in list_datasets(store):
        if dataset.details.get("recorded") == digest:
            names = (run.name for run in list_runs(store) if run.dataset == dataset.name and run.spec.recorded)
            return RunsOpened(dataset.name, tuple(names), dataset.cases, new=False)
    return None


def _refuse_taken(store: Store, dataset: str, names: Sequence[str]) -> None:
    taken, remedies = [], []
    if find_dataset(store, dataset):
        taken.append(f'a dataset "{dataset}"')
        remedies.append(f"give the file's dataset another name with {option('dataset')}")
    if run := next((run for run in list_runs(store) if run.name in names), None):
        taken.append(f'a run "{run.name}"')
        remedies.append(f"put a word before the names of the file's runs with {option('prefix')}")
    if taken:
        raise NameTaken(f"The workspace already has {' and '.join(taken)}. To go ahead, {', and '.join(remedies)}.")


def _add_cases(draft: Draft, dataset: str, saved: SavedRuns) -> _Pinned:
    """An imported dataset's one world has the dataset's name."""
    worlds = {each.name: each.world(dataset if saved.source == "imported" else each.name) for each in saved.worlds}
    prepared = []
    for each in saved.cases:
        case = each.case_in((world := worlds[each.world]).name)
        prepared.append(PreparedCase(case, each.owner, each.evidence[-1], each.baseline, sparkline_of(world, case)))
    draft.add_worlds(list(worlds.values()))
    draft.add_cases(prepared, [each.truth for each in saved.cases if each.truth])
    if saved.source == "imported":
        draft.add_placements(place_cases(worlds[saved.worlds[0].name], [each.case for each in prepared], {}, {}))
    older = iter(draft.add_older_evidence([text for each in saved.cases for text in each.evidence[:-1]]))
    pinned = _Pinned()
    for each, item in zip(saved.cases, prepared, strict=True):
        keys = [*(next(older) for _ in each.evidence[:-1]), draft.evidence_key_of(each.case_id)]
        for key, version in zip(keys, map(items.version, each.evidence), strict=True):
            pinned[each.case_id, version] = StoredCase(dataset, item.case, item.owner, item.baseline, 0, key, version)
    return pinned


def _whole_run(saved: SavedRun, name: str, dataset: str, pinned: Mapping[tuple[str, str], StoredCase]) -> WholeRun:
    """Whatever the file says of its provider, the run is a recording."""
    places = {case_id: place for place, (case_id, _) in enumerate(saved.plan)}

    def placed(case_id: str, version: str) -> StoredCase:
        return replace(pinned[case_id, version], position=places[case_id])

    rows = []
    for each in saved.results:
        result = replace(each.result, memory=None)
        row = result_row(name, placed(result.case_id, result.evidence_version), result, each.transcript)
        rows.append(row | {"stored_at": each.stored_at})
    earlier = tuple(EarlierSpec(each.until, recorded_spec(each.spec), each.prompts) for each in saved.earlier)
    settings = recorded_spec(saved.spec), replace(saved.manifest, memory=None), saved.prompts
    run = Run(name, dataset, *settings, min(saved.created_at, clock.now()), len(places), len(rows), earlier)
    return WholeRun(run, [placed(*each) for each in saved.plan], rows)
