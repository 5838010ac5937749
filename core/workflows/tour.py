"""The tour's practice workspace, and the search of its results for cases worth showing."""

from collections.abc import Mapping
from dataclasses import dataclass

from casebench.core.domain.datasets import Dataset
from casebench.core.domain.incidents import Incident
from casebench.core.domain.result import Result
from casebench.core.domain.spec import RunSpec
from casebench.core.evaluation.comparison import compare_report
from casebench.core.review.dossier import Dossier, open_dossier
from casebench.core.review.incidents import list_incidents
from casebench.core.runs.runner import execute_run
from casebench.core.scoring.figures import Report
from casebench.core.store.cases import list_truth
from casebench.core.store.datasets import find_dataset, get_dataset
from casebench.core.store.results import iter_results
from casebench.core.store.runs import find_run, get_run, list_runs
from casebench.core.store.workspace import Store, open_store
from casebench.core.workflows.bundled import BY_A_MODEL, CONTROL, FILE, OFFLINE_PAIR
from casebench.core.workflows.datasets import generate_dataset
from casebench.core.workflows.recordings import open_runs
from casebench.core.workflows.triage import read_lender, triage
from casebench.data.errors import WorkspaceError
from casebench.data.locks import locked
from casebench.data.truth import Truth
from casebench.evidence.items import Scalar, as_rows

FOLDER = "tour-practice"
PRACTICE = "practice"
ANNOUNCED = ("planned_change", "definition_change")
_MARKER = "made-by-the-tour"
_LENDER = "lender"
_SEED = 7_310_452
"""The tour shows the truth of its cases, so this must be a seed that no other dataset is likely to have."""
_CASES = 60
"""One round of the generator, which holds every scenario and every kind of twin."""
_TOOLS, _FAULTY = "tool-using", "simulated-faults"
_RUNS = {_TOOLS: RunSpec(), _FAULTY: RunSpec(faults=1, limit=30)}
ReleaseNote = Mapping[str, Scalar]


@dataclass(frozen=True)
class Twins:
    """Two cases whose evidence is the same but for one release note."""

    harmless: Dossier
    harmful: Dossier
    harmless_note: ReleaseNote
    harmful_note: ReleaseNote


@dataclass(frozen=True)
class Tour:
    """`store` is the practice workspace. `mistaken` is a case that the analyst got wrong, and `truth` is its answer."""

    store: Store
    twins: Twins
    invented: Dossier
    mistaken: Dossier
    truth: Truth
    cases: int
    mistakes: int


@dataclass(frozen=True)
class Architectures:
    """Comparisons from the bundled recording. In each, the second run is the one that asks questions."""

    by_a_model: Report
    control: Report
    """The offline analyst without, and with, the tools that drill down."""
    won: tuple[Dossier, Dossier]
    """A case that the model got right only with tools: its single-shot finding, and its tool-using one."""


def open_tour(workspace: Store) -> Tour:
    """Build whatever is missing of the practice workspace, and find the tour's cases in it."""
    with workspace.exclusive("tour"):
        store = _practice(workspace)
        if (made := find_dataset(store, PRACTICE)) and made.details.get("seed") != _SEED:
            _empty(store)
            store = _practice(workspace)
        if sum(run.finished for run in list_runs(store) if run.name in _RUNS) < len(_RUNS):
            generate_dataset(store, PRACTICE, cases=_CASES, seed=_SEED)
            for name, spec in _RUNS.items():
                execute_run(store, name, PRACTICE, spec, "update")
        truths, results = {t.case_id: t for t in list_truth(store, PRACTICE)}, _results(store, _TOOLS)
        twins = _twins(store, truths, results)
        mistakes = [truth for truth in truths.values() if _is_wrong(results[truth.case_id], truth)]
        if not mistakes:
            raise _lacks("mistake to overrule")
        # Best of all is an announcement in prose, which a person can read and the offline analyst cannot.
        truth = max(mistakes, key=lambda t: (t.scenario in ANNOUNCED, t.difficulty == "adversarial"))
        return Tour(
            store,
            twins,
            open_dossier(store, _FAULTY, _invented(store, results)),
            open_dossier(store, _TOOLS, truth.case_id),
            truth,
            len(truths),
            len(mistakes),
        )


def recorded_architectures(tour: Tour) -> Architectures:
    """The recording is opened only for the step that shows it, in the practice workspace."""
    store = tour.store
    with store.exclusive("tour"):
        open_runs(store, FILE)
    report = compare_report(store, *BY_A_MODEL)
    case_id = next(flip["case_id"] for flip in report["flipped"] if flip["change"] == "win")
    single, asking = (open_dossier(store, run, case_id) for run in BY_A_MODEL)
    return Architectures(report, compare_report(store, CONTROL, OFFLINE_PAIR[1]), (single, asking))


def lender_incidents(tour: Tour) -> tuple[Dataset, list[Incident]]:
    """They are made only for the step that shows them, in the practice workspace."""
    if not ((run := find_run(tour.store, _LENDER)) and run.finished):
        triage(tour.store, _LENDER, read_lender())
    return get_dataset(tour.store, _LENDER), list_incidents(tour.store, _LENDER)


def reset_tour(workspace: Store) -> None:
    """Empty the practice workspace. The next `open_tour` builds it again."""
    with workspace.exclusive("tour"):
        _empty(_practice(workspace))


def _empty(store: Store) -> None:
    for database in (store.record, store.work):
        with locked(database.path.with_suffix(".lock")):
            database.path.unlink()
            database.path.with_suffix(".duckdb.wal").unlink(missing_ok=True)


def _practice(workspace: Store) -> Store:
    """A folder that the tour did not make may hold real decisions, so it is never opened."""
    folder = workspace.folder / FOLDER
    try:
        if folder.is_symlink() or (folder.exists() and any(folder.iterdir()) and not (folder / _MARKER).exists()):
            raise WorkspaceError(f"The tour needs the folder {folder}, but did not make what is there. Move it away.")
        folder.mkdir(exist_ok=True)
        (folder / _MARKER).touch()
    except OSError as error:
        raise WorkspaceError(f"The tour cannot write to {folder}: {error.strerror}.") from error
    return open_store(folder)


def _results(store: Store, run: str) -> dict[str, Result]:
    return {each.result.case_id: each.result for page in iter_results(store, get_run(store, run)) for each in page}


def _verdict(result: Result) -> bool | None:
    return result.finding.verdict if result.finding else None


def _is_wrong(result: Result, truth: Truth) -> bool:
    return truth.anomaly is not None and _verdict(result) == (not truth.anomaly)


def _twins(store: Store, truths: Mapping[str, Truth], results: Mapping[str, Result]) -> Twins:
    """Of the pairs that the analyst told apart, the one that looks most alarming."""
    found = []
    for truth in truths.values():
        if truth.twin is None or truth.anomaly is not False or not truths[truth.twin].anomaly:
            continue
        if (_verdict(results[truth.case_id]), _verdict(results[truth.twin])) != (False, True):
            continue
        harmless, harmful = (open_dossier(store, _TOOLS, case_id) for case_id in (truth.case_id, truth.twin))
        differing = [a.kind for a, b in zip(harmless.evidence, harmful.evidence, strict=True) if a.values != b.values]
        if differing != ["release_notes"] or not harmless.case.baseline.anomaly:
            continue
        ours, theirs = release_notes(harmless), release_notes(harmful)
        only_ours, only_theirs = [n for n in ours if n not in theirs], [n for n in theirs if n not in ours]
        if len(only_ours) == 1 and len(only_theirs) <= 1:
            found.append(Twins(harmless, harmful, only_ours[0], only_theirs[0] if only_theirs else {}))
    if not found:
        raise _lacks("pair of twins that the analyst told apart")
    return max(found, key=lambda pair: (bool(pair.harmful_note), abs(pair.harmless.case.baseline.sigmas or 0)))


def release_notes(dossier: Dossier) -> list[ReleaseNote]:
    return as_rows(next(item.values for item in dossier.evidence if item.kind == "release_notes"))


def _invented(store: Store, sound: Mapping[str, Result]) -> str:
    """For choice, a case that would have closed by itself without the fault."""
    caught = [
        case_id
        for case_id, result in _results(store, _FAULTY).items()
        if result.finding and any(check.name == "evidence_exists" and not check.passed for check in result.checks)
    ]
    if not caught:
        raise _lacks("invented citation")
    return min(caught, key=lambda case_id: sound[case_id].disposition == "escalated")


def _lacks(what: str) -> WorkspaceError:
    return WorkspaceError(f"The tour's practice cases hold no {what}. Reset the tour to make them again.")
