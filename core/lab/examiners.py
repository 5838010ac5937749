"""What the checks and the reviewer agent catch when defects are planted, and how often they object to sound work."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from random import Random
from typing import NamedTuple

import pandas as pd

from casebench.core.agents.architectures import Reviewer
from casebench.core.agents.prompts import Prompts
from casebench.core.checks.submission import Submission
from casebench.core.checks.suite import CHECKS, run_checks
from casebench.core.domain.datasets import StoredCase
from casebench.core.domain.runs import Spend
from casebench.core.domain.spec import RunSpec
from casebench.core.lab.capped import under_cap
from casebench.core.lab.defects import DEFECTS, Defect
from casebench.core.lab.wordings import WORDINGS, reworded
from casebench.core.providers.registry import destination
from casebench.core.runs.estimate import Forecast, Rehearsal
from casebench.core.runs.inputs import Inputs
from casebench.core.runs.meter import Meter, check_cap, metered, prices_of
from casebench.core.runs.pipeline import make_pipeline
from casebench.core.scoring.intervals import Estimate, rate
from casebench.core.store.workspace import Store
from casebench.core.support.parallel import stop_on_signals
from casebench.core.support.progress import Progress, silent
from casebench.data.errors import InputError

AS_WRITTEN = "offline analyst"
_WHAT_IS_SENT = (
    "The reviewer's prompt; each case's model, metric, segment and time; the evidence that the run did not withhold; "
    "and findings on it, sound and spoiled. Labels and decisions are never sent."
)


@dataclass(frozen=True)
class CatchRates:
    """How often each examiner objected to one kind of finding. A case gives one such finding at most."""

    defect: str | None
    """None for a clean control."""
    wording: str
    meant_for: str | None
    """The check that should see the defect. None for a control, and for a defect that no check can see."""
    findings: int
    objected: int
    """Findings that failed at least one check."""
    any_check: Estimate
    by_check: dict[str, Estimate]
    reviewer: Estimate
    """Of the findings on which it answered. It is not asked about a defect outside what it is sent."""


@dataclass(frozen=True)
class Examination:
    run: str | None
    cases: int
    seed: int
    reviewer: str
    """What the reviewer agent was, in words."""
    controls: tuple[CatchRates, ...]
    defects: tuple[CatchRates, ...]
    stopped: str | None
    usage: Spend | None
    """What a live reviewer used."""


@dataclass(frozen=True)
class ExaminerTest:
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
    failed: frozenset[str]
    reviewer_objected: bool | None


def estimate_exam(exam: ExaminerTest) -> Forecast:
    """The offline reviewer plays the model's part, and the messages are measured."""
    rehearsal, price = Rehearsal(), prices_of(exam.spec)["reviewer"]
    reviewer = make_pipeline(exam.spec, rehearsal, prompts=exam.prompts).reviewer
    for place in range(len(exam.sound)):
        _marks(exam, reviewer, place)
    read, written = sum(call.read for call in rehearsal.calls), sum(call.written for call in rehearsal.calls)
    cost = sum(call.cost(price) for call in rehearsal.calls) if price else None
    where = destination(exam.spec.provider, exam.spec.base_url)
    return Forecast(len(exam.sound), len(rehearsal.calls), read, written, cost, where, _WHAT_IS_SENT, "case")


def examine(
    exam: ExaminerTest, *, confirm: bool = False, max_cost: float | None = None, progress: Progress = silent
) -> Examination:
    """A live reviewer needs `confirm`. After a stop it reports the cases that were done, and `stopped` says why."""
    check_cap(exam.spec, max_cost)
    if exam.spec.live and not confirm:
        raise InputError(f"This would send evidence to {exam.spec.producer}, which nobody has confirmed.")
    reviewer, places = make_pipeline(exam.spec, prompts=exam.prompts).reviewer, range(len(exam.sound))
    if reviewer and exam.spec.live:
        with stop_on_signals() as stop:
            meter = Meter(
                {"reviewer": prices_of(exam.spec)["reviewer"]}, stop, max_cost, max_tokens=exam.spec.max_tokens
            )
            work = partial(_marks, exam, replace(reviewer, provider=metered(reviewer.provider, meter)))
            done, stopped = under_cap(work, places, meter, stop, "Examining", progress)
        return _summed_up(exam, done, stopped, meter.unstored())
    done = []
    for place in places:
        done.append(_marks(exam, reviewer, place))
        progress("Examining", place + 1, len(places))
    return _summed_up(exam, done, None, None)


def sound_submissions(
    store: Store, cases: Sequence[StoredCase], withheld: Sequence[str] = ()
) -> Iterator[tuple[str, Submission]]:
    """Each with its world, since cases of one world are not independent."""
    analyst = make_pipeline(RunSpec()).analyst
    for case, task in Inputs(store, cases[0].dataset).of([(case, 1) for case in cases]) if cases else ():
        evidence = tuple(item for item in task.items if item.kind not in withheld)
        done = analyst.investigate(task.question, evidence, 1)
        submission = Submission(task.question, evidence, done.shown, done.conversation.answer, calls=done.calls)
        yield case.case.world, submission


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


def _marks(exam: ExaminerTest, reviewer: Reviewer | None, place: int) -> list[_Mark]:
    world, submission = exam.sound[place]
    marks = []
    for defect, wording, specimen in specimens(submission, Random(f"{exam.seed} {place}")):
        failed = frozenset(check.name for check in run_checks(specimen) if not check.passed)
        review = None
        if reviewer and specimen.finding and (defect is None or defect.reviewable):
            review = reviewer.review(specimen.question, specimen.evidence, specimen.finding).answer
        marks.append(_Mark(defect, wording, world, failed, None if review is None else review.decision != "approve"))
    return marks


def _summed_up(
    exam: ExaminerTest, done: Sequence[list[_Mark]], stopped: str | None, usage: Spend | None
) -> Examination:
    marks: dict[tuple[Defect | None, str], list[_Mark]] = defaultdict(list)
    for mark in (mark for own in done for mark in own):
        marks[mark.defect, mark.wording].append(mark)

    def rows(*defects: Defect | None) -> tuple[CatchRates, ...]:
        keys = ((defect, wording) for defect in defects for wording in (AS_WRITTEN, *WORDINGS))
        return tuple(_objections(*key, marks[key]) for key in keys if key in marks)

    named = exam.spec.review_producer
    return Examination(exam.run, len(done), exam.seed, named, rows(None), rows(*DEFECTS), stopped, usage)


def _objections(defect: Defect | None, wording: str, marks: Sequence[_Mark]) -> CatchRates:
    known: dict[tuple[bool | None, ...], Estimate] = {}

    def share(*hits: bool | None) -> Estimate:
        # Most checks give the same answers on one kind of finding, and an interval is slow to compute.
        if hits not in known:
            answered = [(hit, mark.world) for hit, mark in zip(hits, marks, strict=True) if hit is not None]
            table = pd.DataFrame(answered, columns=["hit", "world"])
            known[hits] = rate(table["hit"], table.index.to_series(), table["world"])
        return known[hits]

    return CatchRates(
        defect.name if defect else None,
        wording,
        defect.check if defect else None,
        len(marks),
        sum(bool(mark.failed) for mark in marks),
        share(*(bool(mark.failed) for mark in marks)),
        {check.name: share(*(check.name in mark.failed for mark in marks)) for check in CHECKS},
        share(*(mark.reviewer_objected for mark in marks)),
    )
