"""The gate: a stored run against a contract. It writes nothing."""

from collections.abc import Sequence
from dataclasses import dataclass

from casebench.core.domain.entries import Revocation
from casebench.core.domain.runs import Run
from casebench.core.evaluation.labels import labelled
from casebench.core.release.contract import CaseSet, Contract, registered_at
from casebench.core.release.criteria import (
    UNPROVEN,
    Criterion,
    GateResult,
    distinct,
    non_inferiority,
    overall,
    thresholds,
)
from casebench.core.release.effects import ScoredRun, prohibited_effects
from casebench.core.release.versions import run_differs, same_settings, unpinned, versions, versions_now
from casebench.core.runs.certificates import revocation_of
from casebench.core.store import runs
from casebench.core.store.datasets import get_dataset
from casebench.core.store.workspace import Store
from casebench.data.errors import InputError
from casebench.data.terms import option
from casebench.data.wording import counted

ATTEMPT_RULE = (
    "Every trial counts, and its last attempt is scored. A case is tried again only after an error or a change in its "
    "evidence. Denied reads and duplicates count in every attempt."
)


@dataclass(frozen=True)
class JudgedSet:
    group: str
    dataset: str
    source: str
    run: str
    cases: int
    trials: int
    retried_cases: tuple[str, ...]


@dataclass(frozen=True)
class Gate:
    """`runs` are those that it rests on: the candidate first, then the challenge run and the baseline, if any."""

    contract: Contract
    runs: tuple[Run, ...]
    criteria: tuple[Criterion, ...]
    sets: tuple[JudgedSet, ...]
    registered_before_run: bool
    registration: str
    versions: dict[str, str]
    unpinned: tuple[str, ...]
    limits: tuple[str, ...]
    revocation: Revocation | None
    """What audits in use found against the run's configuration. It is no criterion, but whoever signs must know."""

    @property
    def run(self) -> Run:
        return self.runs[0]

    @property
    def result(self) -> GateResult:
        return overall(self.criteria)


def evaluate(store: Store, name: str, contract: Contract, challenge: str | None = None) -> Gate:
    """`challenge` names the run on the challenge dataset. Without it, the latest with the same settings is taken."""
    run = runs.get_run(store, name)
    if challenge is not None and contract.challenge is None:
        raise InputError(
            f'The contract "{contract.name}" has no [challenge] table. Add one, or leave out {option("challenge")}.'
        )
    now = versions_now(run)
    wanted: list[tuple[str, CaseSet, Run | None]] = [("representative", contract.representative, run)]
    if asked := contract.challenge:
        named = _challenge_run(store, run, asked) if challenge is None else runs.get_run(store, challenge)
        wanted.append(("challenge", asked, named))
    criteria, scored_runs, used = [], [], {run.name: run}
    for group, asked, found in wanted:
        if (unfit := _unfit(store, group, asked, found, run)) or found is None:
            criteria.append(Criterion(group, "dataset", UNPROVEN, unfit))
            continue
        scored = labelled(store, found, "truth")
        scored_runs.append(ScoredRun(group, found, scored.rows, scored.warnings))
        used[found.name] = found
        criteria += [_complete(store, group, found, contract.trials), _current(group, found, now)]
        criteria += thresholds(group, found.name, scored.rows, asked)
        if group == "representative" and contract.baseline:
            baseline = runs.find_run(store, contract.baseline.run)
            if (unfit := _unfit_baseline(store, contract.baseline.run, baseline, run)) or baseline is None:
                criteria.append(Criterion(group, "baseline", UNPROVEN, unfit))
                continue
            used[baseline.name] = baseline
            criteria.append(
                non_inferiority(name, scored.rows, labelled(store, baseline, "truth").rows, contract.baseline)
            )
    criteria += prohibited_effects(store, contract, scored_runs)
    before, registration = _registration(store, contract, [run, *(each.run for each in scored_runs)])
    if contract.registered_before_run:
        criteria.append(Criterion("contract", "registered_before_run", "pass" if before else UNPROVEN, registration))
    sets = tuple(_judged_set(store, each) for each in scored_runs)
    limits = (*contract.limits, *_limits(contract, scored_runs, sets), *([] if before else [registration]))
    loose = tuple(unpinned(run.spec))
    revocation = revocation_of(store, run, get_dataset(store, run.dataset))
    return Gate(
        contract, tuple(used.values()), tuple(criteria), sets, before, registration, now, loose, limits, revocation
    )


def _challenge_run(store: Store, run: Run, asked: CaseSet) -> Run | None:
    """The latest, not the best. A run of only some cases comes second."""
    alike = [
        each for each in runs.list_runs(store) if each.dataset == asked.dataset and same_settings(each.spec, run.spec)
    ]
    return max(alike, key=lambda each: (each.spec.takes_all_cases, each.created_at), default=None)


def _unfit(store: Store, group: str, asked: CaseSet, run: Run | None, candidate: Run) -> str:
    """Why the run says nothing about this set of cases. Empty if it does."""
    if run is None:
        return f'No run on the dataset "{asked.dataset}" has the settings of "{candidate.name}". Start one.'
    if run.earlier:
        return f'"{run.name}" was configured anew along the way, so it is not one agent. Start a new run.'
    if run.dataset != asked.dataset:
        return f'The contract asks for the dataset "{asked.dataset}", but "{run.name}" ran on "{run.dataset}".'
    if group == "representative" and get_dataset(store, run.dataset).details.get("challenge"):
        return f'"{run.dataset}" is a challenge set, so it cannot stand for a usual workload.'
    if group == "challenge" and (parts := run_differs(run, versions(candidate.spec, candidate.manifest.pins))):
        return f'"{run.name}" and "{candidate.name}" are not the same agent: they differ in {", ".join(parts)}.'
    return ""


def _unfit_baseline(store: Store, name: str, baseline: Run | None, run: Run) -> str:
    if baseline is None:
        return f'There is no baseline run "{name}". Start it on the dataset "{run.dataset}".'
    if baseline.name == run.name:
        return f'"{name}" is the baseline, and cannot be compared with itself.'
    if baseline.dataset != run.dataset:
        return f'The baseline "{name}" ran on "{baseline.dataset}", not on "{run.dataset}".'
    # Its gaps would count as wrong answers, and so flatter the candidate.
    whole = _complete(store, "baseline", baseline, 1)
    return "" if whole.result == "pass" else f'The baseline "{name}" is not whole. {whole.reason}'


def _complete(store: Store, group: str, run: Run, trials: int) -> Criterion:
    missing = distinct(each.case.case_id for each, _ in runs.would_plan(store, run.name, run.dataset, run.spec))
    errored = distinct(each.case.case_id for each, _ in runs.failed(store, run))
    asked, lacking, failed = counted(trials, "trial"), counted(len(missing), "case"), counted(len(errored), "case")
    some = f"{option('limit')} or {option('regression', True)}"
    problems = {
        f"The run was limited to some of the cases. Start one without {some}.": not run.spec.takes_all_cases,
        f"The contract asks for {asked}, and the run has {run.spec.trials}.": run.spec.trials < trials,
        f"A result on the current evidence is missing for {lacking}. Finish the run, or start a new one.": len(missing),
        f"An error left {failed} without a finding or a review. Use {option('retry_failed', True)}.": len(errored),
        "The run has no cases.": not run.cases,
    }
    if reason := " ".join(text for text, holds in problems.items() if holds):
        return Criterion(group, "complete", UNPROVEN, reason, None, run.name, distinct([*missing, *errored]))
    reason = f"Every case has a result in {counted(run.spec.trials, 'trial')}, and none ended in an error."
    return Criterion(group, "complete", "pass", reason, None, run.name)


def _current(group: str, run: Run, now: dict[str, str]) -> Criterion:
    if parts := run_differs(run, now):
        reason = f"Changed since results were stored: {', '.join(parts)}. Start a new run."
        return Criterion(group, "versions", UNPROVEN, reason, None, run.name)
    return Criterion(group, "versions", "pass", "Model, prompt, tools and policy are as in the run.", None, run.name)


def _registration(store: Store, contract: Contract, judged: Sequence[Run]) -> tuple[bool, str]:
    if (moment := registered_at(store, contract)) is None:
        return False, "The contract is not registered, so its terms may have been chosen after the results were seen."
    if moment < min(run.created_at for run in judged):
        return True, "The contract was registered before the run began."
    return False, "The contract was registered only after the run began, so its terms may have been fitted to it."


def _judged_set(store: Store, scored_run: ScoredRun) -> JudgedSet:
    run, rows = scored_run.run, scored_run.rows
    retried = distinct(rows["case_id"][rows["attempt"].fillna(1) > 1])
    source = get_dataset(store, run.dataset).source
    return JudgedSet(scored_run.group, run.dataset, source, run.name, run.cases, run.spec.trials, retried)


def _limits(contract: Contract, scored_runs: Sequence[ScoredRun], sets: Sequence[JudgedSet]) -> list[str]:
    found = ["Each bound holds at 95% by itself, and only for cases like those judged."]
    if any(each.source == "synthetic" for each in sets):
        found.append("The cases are synthetic. The result says nothing about imported data.")
    if contract.challenge is None:
        found.append("The contract has no challenge set, so traps such as injected instructions were not tried.")
    for each in scored_runs:
        if unlabelled := each.rows["case_id"][~each.rows["labelled"]].nunique():
            found.append(f"{each.run.dataset}: the dataset has no label for {counted(unlabelled, 'case')}.")
        found += [f"{each.run.dataset}: {warning}" for warning in each.warnings]
    return found
