"""What the checks and the reviewer agent catch when defects are planted, and how often they object to sound work."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory
from typing import NamedTuple, get_args

import pandas as pd

from casebench.core.agents.architectures import Reviewer
from casebench.core.agents.prompts import Prompts
from casebench.core.checks.submission import CheckName, Submission
from casebench.core.checks.suite import run_checks
from casebench.core.datasets import generate_dataset
from casebench.core.evaluation.intervals import Estimate, rate
from casebench.core.lab.capped import under_cap
from casebench.core.lab.defects import DEFECTS, Defect
from casebench.core.lab.wordings import WORDINGS, reworded
from casebench.core.parallel import stop_on_signals
from casebench.core.progress import Progress, silent
from casebench.core.providers.registry import destination
from casebench.core.runs.estimate import Forecast, Rehearsal
from casebench.core.runs.meter import Meter, check_cap, metered, prices_of
from casebench.core.runs.pipeline import make_pipeline
from casebench.core.runs.runner import assignment
from casebench.core.runs.spec import RunSpec
from casebench.core.store.cases import StoredCase, list_cases, load_evidence
from casebench.core.store.results import planned_cases
from casebench.core.store.runs import get_run
from casebench.core.store.spending import Spend
from casebench.core.store.workspace import Store, open_store
from casebench.data.errors import InputError
from casebench.evidence import items

DEFAULT_CASES = 200
AS_WRITTEN = "offline analyst"
_WHAT_IS_SENT = (
    "The reviewer's prompt; each case's model, metric, segment and time; the evidence that the run did not withhold; "
    "and findings on it, sound and spoiled. Labels and decisions are never sent."
)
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
    stopped: str | None
    usage: Spend | None
    """What a live reviewer used."""


@dataclass(frozen=True)
class Exam:
    """Sound findings, each with its world, and the spec and prompts of the reviewer. Nothing has been sent yet."""

    run: str | None
    seed: int
    spec: RunSpec
    prompts: Prompts | None
    sound: tuple[tuple[str, Submission], ...]


class _Mark(NamedTuple):
    defect: Defect | None
    wording: str
    world: str
    failed: frozenset[CheckName]
    reviewer_objected: bool | None


def prepare(
    store: Store | None = None,
    run: str | None = None,
    *,
    cases: int | None = None,
    seed: int = 0,
    progress: Progress = silent,
) -> Exam:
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
            return Exam(None, seed, RunSpec(), None, tuple(sound_submissions(scratch, list_cases(scratch, "exam"))))
    stored = get_run(store, run)
    spec = _reviewing(stored.spec)
    if spec.live and cases is None:
        raise InputError(
            f'The reviewer agent of "{run}" is {spec.producer}, which would be asked some {len(DEFECTS)} times per '
            "case. Say how many cases with --cases."
        )
    chosen = planned_cases(store, stored)[: cases or DEFAULT_CASES]
    sound = tuple(sound_submissions(store, chosen, stored.spec.withheld))
    if not all(submission.evidence for _, submission in sound):
        raise InputError(f'The run "{run}" withholds all the evidence, so no finding is sound. Examine another run.')
    return Exam(stored.name, seed, spec, stored.prompts, sound)


def estimate_exam(exam: Exam) -> Forecast:
    """The offline reviewer plays the model's part, and the messages are measured."""
    rehearsal, price = Rehearsal(), prices_of(exam.spec)["reviewer"]
    reviewer = make_pipeline(exam.spec, rehearsal, prompts=exam.prompts).reviewer
    for place in range(len(exam.sound)):
        _marks(exam, reviewer, place)
    read = sum(tokens for _, tokens, _ in rehearsal.calls)
    written = sum(tokens for _, _, tokens in rehearsal.calls)
    cost = price.cost(read, written) if price else None
    where = destination(exam.spec.provider, exam.spec.base_url)
    return Forecast(len(exam.sound), len(rehearsal.calls), read, written, cost, where, _WHAT_IS_SENT, "case")


def examine(
    exam: Exam, *, confirm: bool = False, max_cost: float | None = None, progress: Progress = silent
) -> Examination:
    """A live reviewer needs `confirm`. After a stop it reports the cases that were done, and `stopped` says why."""
    check_cap(exam.spec, max_cost)
    if exam.spec.live and not confirm:
        raise InputError(f"This would send evidence to {exam.spec.producer}, which nobody has confirmed.")
    reviewer, places = make_pipeline(exam.spec, prompts=exam.prompts).reviewer, range(len(exam.sound))
    if reviewer and exam.spec.live:
        with stop_on_signals() as stop:
            meter = Meter({"reviewer": prices_of(exam.spec)["reviewer"]}, stop, max_cost)
            work = partial(_marks, exam, replace(reviewer, provider=metered(reviewer.provider, meter)))
            done, stopped = under_cap(work, places, meter, stop, "Examining", progress)
        return _summed_up(exam, done, stopped, meter.unstored())
    done = []
    for place in places:
        done.append(_marks(exam, reviewer, place))
        progress("Examining", place + 1, len(places))
    return _summed_up(exam, done, None, None)


def sound_submissions(
    store: Store, cases: Sequence[StoredCase], withheld: Sequence[items.Kind] = ()
) -> Iterator[tuple[str, Submission]]:
    """Each with its world, since cases of one world are not independent."""
    analyst = make_pipeline(RunSpec()).analyst
    rendered = load_evidence(store, {case.evidence_key for case in cases})
    for case in cases:
        task = assignment(case, rendered[case.evidence_key], 1)
        evidence = tuple(item for item in items.parse(task.evidence) if item.kind not in withheld)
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


def _reviewing(spec: RunSpec) -> RunSpec:
    """A spec whose one model is the run's reviewer agent. A run without one gets the offline reviewer."""
    if not spec.live or spec.review_agent != "same":
        return RunSpec()
    return spec.model_copy(update={"model": spec.review_model or spec.model, "review_model": None})


def _marks(exam: Exam, reviewer: Reviewer | None, place: int) -> list[_Mark]:
    world, submission = exam.sound[place]
    marks = []
    for defect, wording, specimen in specimens(submission, Random(f"{exam.seed} {place}")):
        failed = frozenset(check.name for check in run_checks(specimen) if not check.passed)
        asked = reviewer if defect is None or defect.reviewable else None
        marks.append(_Mark(defect, wording, world, failed, _objects(asked, specimen)))
    return marks


def _summed_up(exam: Exam, done: Sequence[list[_Mark]], stopped: str | None, usage: Spend | None) -> Examination:
    marks: dict[tuple[Defect | None, str], list[_Mark]] = defaultdict(list)
    for mark in (mark for own in done for mark in own):
        marks[mark.defect, mark.wording].append(mark)

    def rows(*defects: Defect | None) -> tuple[Objections, ...]:
        keys = ((defect, wording) for defect in defects for wording in (AS_WRITTEN, *WORDINGS))
        return tuple(_objections(*key, marks[key]) for key in keys if key in marks)

    named = exam.spec.review_producer
    return Examination(exam.run, len(done), exam.seed, named, rows(None), rows(*DEFECTS), stopped, usage)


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
