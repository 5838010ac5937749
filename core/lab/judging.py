"""A model's opinion of how a run's findings are written. Nothing is stored, so no score or gate can rest on it."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from functools import partial

from casebench.core.agents.conversation import converse
from casebench.core.agents.finding import Finding
from casebench.core.agents.judge import RUBRIC, UNSURE, judge_task
from casebench.core.domain.runs import Run
from casebench.core.domain.spec import OFFLINE, RunSpec, make_spec
from casebench.core.lab.capped import under_cap
from casebench.core.lab.ratings import PersonRating
from casebench.core.providers.protocol import CHARACTERS_PER_TOKEN, Api, Provider
from casebench.core.providers.registry import default_model, destination
from casebench.core.runs.estimate import Forecast
from casebench.core.runs.meter import Meter, check_cap, metered, prices_of
from casebench.core.scoring.agreement import agreement, share
from casebench.core.scoring.figures import Report
from casebench.core.store.results import iter_results
from casebench.core.store.runs import get_run
from casebench.core.store.workspace import Store
from casebench.core.support.parallel import stop_on_signals
from casebench.core.support.progress import Progress, silent
from casebench.data.errors import InputError
from casebench.data.terms import option

_ANSWER_TOKENS = 70 * len(RUBRIC)
"""A sentence and a rating for each criterion."""
_CAVEAT = "This is a model's opinion of the writing. It says nothing of accuracy, and no score or gate uses it."
_OUTCOMES = {
    ("first", "second"): "first_run_wins",
    ("second", "first"): "second_run_wins",
    ("tie", "tie"): "tie",
}
"""By the rating in the runs' order, then in the other. Any further pair depends on the order."""


@dataclass(frozen=True)
class FindingsToJudge:
    """The cases for which every one of the runs has a finding in its first trial, with those findings."""

    runs: tuple[Run, ...]
    findings: Mapping[str, tuple[Finding, ...]]
    left_out: int

    def first(self, limit: int | None, preferring: Sequence[PersonRating] = ()) -> "FindingsToJudge":
        """Cases that people rated come first, so that a limit does not waste their work."""
        if limit is not None and limit < 1:
            raise InputError(f"{option('limit')} must be at least 1, not {limit}.")
        rated = {rating.case_id for rating in preferring}
        chosen = sorted(self.findings, key=lambda case_id: case_id not in rated)[:limit]
        return FindingsToJudge(self.runs, {case_id: self.findings[case_id] for case_id in chosen}, self.left_out)

    def showings(self, case_id: str) -> list[tuple[Finding, ...]]:
        """What the judge is shown, one conversation each: a finding, or a pair in both orders."""
        findings = self.findings[case_id]
        return [findings] if len(findings) == 1 else [findings, findings[::-1]]


@dataclass(frozen=True)
class _Judgment:
    """`answers` has one entry per showing, and none after a failure."""

    case_id: str
    answers: list[dict[str, dict[str, str]]]
    failure: str | None

    def ratings(self, criterion: str) -> tuple[str, ...]:
        return tuple(answer[criterion]["rating"] for answer in self.answers)

    def outcome(self, criterion: str) -> str:
        ratings = self.ratings(criterion)
        if self.failure is not None:
            return "failed"
        if UNSURE in ratings:
            return UNSURE
        return ratings[0] if len(ratings) == 1 else _OUTCOMES.get((ratings[0], ratings[1]), "depends_on_order")


def findings_to_judge(store: Store, names: Sequence[str]) -> FindingsToJudge:
    runs = tuple(get_run(store, name) for name in names)
    by_run = [
        {s.result.case_id: s.result.finding for page in iter_results(store, run) for s in page if s.result.trial == 1}
        for run in runs
    ]
    written = {case_id: tuple(f for each in by_run if (f := each.get(case_id))) for case_id in by_run[0]}
    findings = {case_id: found for case_id, found in written.items() if len(found) == len(runs)}
    if not findings:
        quoted = " and ".join(f'"{name}"' for name in names)
        raise InputError(f"No case has a finding in {quoted}. Judge a run with findings, or two on the same dataset.")
    return FindingsToJudge(runs, findings, len(set().union(*by_run)) - len(findings))


def choose_judge(
    provider: str | None, model: str | None, base_url: str | None, max_cost: float | None, api: Api | None = None
) -> RunSpec:
    """Who judges, as a spec: it checks the options, and knows the price and the name in words."""
    if provider is None or provider == OFFLINE:
        raise InputError(
            f"There is no offline judge: rating prose takes a language model. Name one with {option('provider')}, or "
            f"write a sheet for people to rate with {option('template', 'FILE')}."
        )
    spec = make_spec(
        provider=provider, model=model or default_model(provider), base_url=base_url, api=api, review_agent="none"
    )
    check_cap(spec, max_cost)
    return spec


def estimate_judging(batch: FindingsToJudge, spec: RunSpec) -> Forecast:
    tasks = [judge_task(*findings) for case_id in batch.findings for findings in batch.showings(case_id)]
    read = round(sum(len(task.system) + len(task.opening) for task in tasks) / CHARACTERS_PER_TOKEN)
    written, price = len(tasks) * _ANSWER_TOKENS, prices_of(spec)["analyst"]
    cost = price.cost(read, written) if price else None
    sent = "The rubric, and each finding's verdict, confidence and prose, which quotes names and values from your data."
    where = destination(spec.provider, spec.base_url)
    return Forecast(len(batch.findings), len(tasks), read, written, cost, where, sent, "case")


def judge_report(
    batch: FindingsToJudge,
    provider: Provider,
    spec: RunSpec,
    ratings: Sequence[PersonRating] = (),
    max_cost: float | None = None,
    progress: Progress = silent,
) -> Report:
    """`provider` is the one that `spec` names. After a stop it reports what was done, and `stopped` says why."""
    with stop_on_signals() as stop:
        meter = Meter({"judge": prices_of(spec)["analyst"]}, stop, max_cost)
        work = partial(_judgment, metered(provider, meter), batch)
        judgments, stopped = under_cap(work, batch.findings, meter, stop, "Judging", progress)
    judge = spec.producer
    failed = sum(judgment.failure is not None for judgment in judgments)
    paired = len(batch.runs) > 1
    return {
        "answer": f"{len(judgments) - failed:,} of {len(batch.findings):,} {'pairs of ' * paired}findings were judged "
        f"by {judge}." + f" It failed on {failed:,}, which count neither way." * bool(failed),
        "judge": judge,
        "runs": [{"name": run.name, "producer": run.producer} for run in batch.runs],
        "judged": len(judgments) - failed,
        "failed": failed,
        "left_out": batch.left_out,
        "stopped": stopped,
        "criteria": {name: (_compared if paired else _rated)(judgments, name) for name in RUBRIC},
        "position_bias": _position_bias(judgments) if paired else None,
        "agreement": _agreement(judgments, ratings) if ratings else None,
        "usage": asdict(meter.unstored()),
        "cases": [
            {
                "case_id": judgment.case_id,
                "outcomes": {name: judgment.outcome(name) for name in RUBRIC},
                "answers": judgment.answers,
                "failure": judgment.failure,
            }
            for judgment in judgments
        ],
        "caveat": _CAVEAT,
    }


def _judgment(provider: Provider, batch: FindingsToJudge, case_id: str) -> _Judgment:
    answers = []
    for findings in batch.showings(case_id):
        conversation = converse(provider, judge_task(*findings))
        if conversation.answer is None:
            return _Judgment(case_id, [], conversation.failure or "There was no answer.")
        answers.append(conversation.answer.model_dump())
    return _Judgment(case_id, answers, None)


def _counts(judgments: Sequence[_Judgment], criterion: str, *outcomes: str) -> Report:
    counted = Counter(judgment.outcome(criterion) for judgment in judgments)
    return {outcome: counted[outcome] for outcome in (*outcomes, UNSURE, "failed")}


def _rated(judgments: Sequence[_Judgment], criterion: str) -> Report:
    counts = _counts(judgments, criterion, "yes", "no")
    return counts | {"met": asdict(share([True] * counts["yes"] + [False] * counts["no"]))}


def _compared(judgments: Sequence[_Judgment], criterion: str) -> Report:
    return _counts(judgments, criterion, *_OUTCOMES.values(), "depends_on_order")


def _position_bias(judgments: Sequence[_Judgment]) -> Report:
    """Over every pair and criterion that was rated in both orders. A pair's criteria are not independent."""
    pairs = Counter(j.ratings(name) for j in judgments for name in RUBRIC if j.outcome(name) not in (UNSURE, "failed"))
    changed = sum(count for ratings, count in pairs.items() if ratings not in _OUTCOMES)
    return {
        "comparisons": pairs.total(),
        "depends_on_order": changed,
        "rate": changed / pairs.total() if pairs else None,
        "always_first": pairs["first", "first"],
        "always_second": pairs["second", "second"],
    }


def _agreement(judgments: Sequence[_Judgment], ratings: Sequence[PersonRating]) -> list[Report]:
    """Each rater is held against the judge alone, so that no finding counts twice in one figure."""
    given = {(rating.rater, rating.criterion, rating.case_id): rating.rating for rating in ratings}
    answered = [judgment for judgment in judgments if judgment.failure is None]
    rows = []
    for rater in sorted({rating.rater for rating in ratings}):
        for name in RUBRIC:
            theirs = [given.get((rater, name, judgment.case_id)) for judgment in answered]
            measured = agreement([judgment.outcome(name) for judgment in answered], theirs)
            rows.append({"criterion": name, "rater": rater, **asdict(measured)})
    return rows
