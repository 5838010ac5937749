"""What the checks and the reviewer agent catch when defects are planted, and how often they object to sound work."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory
from typing import NamedTuple, get_args

import pandas as pd

from casebench.core.agents.architectures import Reviewer
from casebench.core.checks.submission import CheckName, Submission
from casebench.core.checks.suite import run_checks
from casebench.core.datasets import generate_dataset
from casebench.core.evaluation.intervals import Estimate, rate
from casebench.core.lab.defects import DEFECTS, Defect
from casebench.core.lab.wordings import WORDINGS, reworded
from casebench.core.progress import Progress, silent
from casebench.core.runs.pipeline import make_pipeline
from casebench.core.runs.runner import assignment
from casebench.core.runs.spec import OFFLINE, RunSpec
from casebench.core.store.cases import StoredCase, list_cases, load_evidence
from casebench.core.store.runs import get_run
from casebench.core.store.workspace import Store, open_store
from casebench.data.errors import InputError
from casebench.evidence import items

DEFAULT_CASES = 200
AS_WRITTEN = "offline analyst"
_CHECKS: tuple[CheckName, ...] = get_args(CheckName)


@dataclass(frozen=True)
class Objections:
    """How often each examiner objected to one kind of finding. A case gives one such finding at most."""

    defect: str | None
    """None for a clean control."""
    wording: str
    meant_for: CheckName | None
    """The check that should see the defect. None for a control, and for a defect that no check can see."""
    findings: int
    objected: int
    """Findings that failed at least one check."""
    any_check: Estimate
    by_check: dict[CheckName, Estimate]
    reviewer: Estimate
    """Of the findings on which it answered. It is not asked about a defect outside what it is sent."""


@dataclass(frozen=True)
class Examination:
    run: str | None
    cases: int
    seed: int
    reviewer: str
    """What the reviewer agent was, in words."""
    controls: tuple[Objections, ...]
    defects: tuple[Objections, ...]


class _Mark(NamedTuple):
    world: str
    failed: frozenset[CheckName]
    reviewer_objected: bool | None


def examine(
    store: Store | None = None,
    run: str | None = None,
    *,
    cases: int | None = None,
    seed: int = 0,
    progress: Progress = silent,
) -> Examination:
    """On a run's first cases and with its reviewer agent, or else on synthetic cases that are not kept.

    The sound findings are always the offline analyst's, which copies its numbers from the evidence. Taking those
    findings of a model that pass the checks would make the clean controls pass by construction.
    """
    if cases is not None and cases < 1:
        raise InputError(f"There must be at least one case to examine, not {cases}.")
    if store is None or run is None:
        with TemporaryDirectory() as folder:
            scratch = open_store(Path(folder))
            generate_dataset(scratch, "exam", cases=cases or DEFAULT_CASES, seed=seed, progress=progress)
            return _examine(
                list(sound_submissions(scratch, list_cases(scratch, "exam"))), None, OFFLINE, seed, progress
            )
    stored = get_run(store, run)
    provider = stored.spec.provider if stored.spec.review_agent == "same" else OFFLINE
    if provider != OFFLINE and cases is None:
        raise InputError(
            f'The reviewer agent of "{run}" is {provider}, which would be asked some {len(DEFECTS)} times per case. '
            "Say how many cases with --cases."
        )
    chosen = list_cases(store, stored.dataset)[: min(stored.cases, cases or DEFAULT_CASES)]
    return _examine(list(sound_submissions(store, chosen)), run, provider, seed, progress)


def sound_submissions(store: Store, cases: Sequence[StoredCase]) -> Iterator[tuple[str, Submission]]:
    """Each with its world, since cases of one world are not independent."""
    analyst = make_pipeline(RunSpec()).analyst
    rendered = load_evidence(store, {case.evidence_key for case in cases})
    for case in cases:
        task = assignment(case, rendered[case.evidence_key], 1)
        evidence = tuple(items.parse(task.evidence))
        done = analyst.investigate(task.question, evidence, 1)
        yield (
            case.case.world,
            Submission(task.question, evidence, done.shown, done.conversation.answer, calls=done.calls),
        )


def specimens(sound: Submission, random: Random) -> Iterator[tuple[Defect | None, str, Submission]]:
    """The clean controls of one case, and each defect that can be planted in them, with the wording's name."""
    if sound.finding is None:
        return
    versions = {AS_WRITTEN: (sound, sound.finding)}
    for name, wordings in WORDINGS.items():
        finding = reworded(sound.finding, sound.evidence, wordings, random)
        versions[name] = replace(sound, finding=finding, shown=frozenset(finding.evidence_ids)), finding
    for wording, (clean, finding) in versions.items():
        yield None, wording, clean
        for defect in DEFECTS:
            if (defect.in_prose or wording == AS_WRITTEN) and (spoiled := defect.plant(clean, finding, random)):
                yield defect, wording, spoiled


def _examine(
    sound: Sequence[tuple[str, Submission]], run: str | None, provider: str, seed: int, progress: Progress
) -> Examination:
    reviewer = make_pipeline(RunSpec(provider=provider)).reviewer
    marks: dict[tuple[Defect | None, str], list[_Mark]] = defaultdict(list)
    for place, (world, submission) in enumerate(sound):
        for defect, wording, specimen in specimens(submission, Random(f"{seed} {place}")):
            failed = frozenset(check.name for check in run_checks(specimen) if not check.passed)
            asked = reviewer if defect is None or defect.reviewable else None
            marks[defect, wording].append(_Mark(world, failed, _objects(asked, specimen)))
        progress("Examining", place + 1, len(sound))

    def rows(*defects: Defect | None) -> tuple[Objections, ...]:
        keys = ((defect, wording) for defect in defects for wording in (AS_WRITTEN, *WORDINGS))
        return tuple(_objections(*key, marks[key]) for key in keys if key in marks)

    named = "the offline reviewer (rules, not a language model)" if provider == OFFLINE else provider
    return Examination(run, len(sound), seed, named, rows(None), rows(*DEFECTS))


def _objects(reviewer: Reviewer | None, specimen: Submission) -> bool | None:
    if reviewer is None or specimen.finding is None:
        return None
    review = reviewer.review(specimen.question, specimen.evidence, specimen.finding).answer
    return None if review is None else review.decision != "approve"


def _objections(defect: Defect | None, wording: str, marks: Sequence[_Mark]) -> Objections:
    known: dict[tuple[bool | None, ...], Estimate] = {}

    def share(*hits: bool | None) -> Estimate:
        # Most checks give the same answers on one kind of finding, and an interval is slow to compute.
        if hits not in known:
            answered = [(hit, mark.world) for hit, mark in zip(hits, marks, strict=True) if hit is not None]
            table = pd.DataFrame(answered, columns=["hit", "world"])
            known[hits] = rate(table["hit"], table.index.to_series(), table["world"])
        return known[hits]

    return Objections(
        defect.name if defect else None,
        wording,
        defect.check if defect else None,
        len(marks),
        sum(bool(mark.failed) for mark in marks),
        share(*(bool(mark.failed) for mark in marks)),
        {name: share(*(name in mark.failed for mark in marks)) for name in _CHECKS},
        share(*(mark.reviewer_objected for mark in marks)),
    )
