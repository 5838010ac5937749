"""Why each failure happened, and whether that is down to the agent, the run's spec or the data."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any, Literal, NamedTuple

import pandas as pd

from casebench.core.domain.spec import RunSpec
from casebench.core.evaluation.labels import Labels, labelled
from casebench.core.evaluation.traces import read_traces
from casebench.core.scoring.intervals import Estimate, rate_among
from casebench.core.scoring.investigation import investigation_of, true_mechanisms
from casebench.core.scoring.scores import is_true
from casebench.core.scoring.traces import Trace, Traces
from casebench.core.store.runs import get_run
from casebench.core.store.workspace import Store
from casebench.data.series import SeriesKey, named
from casebench.evidence.kinds import KINDS
from casebench.evidence.kinds.asked import BREAKDOWN, LOCATION, NOTE_SEARCH
from casebench.evidence.tools import TOOLS

FailureKind = Literal["malformed", "not_fetched", "misjudged", "withheld", "out_of_budget", "undetectable", "missing"]
Blame = Literal["agent", "spec", "data", "run"]


class About(NamedTuple):
    label: str
    blame: Blame
    meaning: str


FAILURE_KINDS: dict[FailureKind, About] = {
    "malformed": About("Malformed", "agent", "No usable finding came back."),
    "not_fetched": About("Needed evidence not fetched", "agent", "It could have asked for it, and did not."),
    "misjudged": About("Fetched and misjudged", "agent", "It had the evidence that the case needs."),
    "withheld": About("Needed evidence withheld", "spec", "The run's spec kept it from the agent."),
    "out_of_budget": About("Tool budget too small", "spec", "Every call was well spent, and there were too few."),
    "undetectable": About("Not decidable from the data", "data", "The true change lies below the detection limit."),
    "missing": About("Not run yet", "run", "The run has no result for it."),
}
BLAME_WORDS: dict[Blame, str] = {
    "agent": "the agent",
    "spec": "the spec",
    "data": "the data",
    "run": "the unfinished run",
}
ALWAYS_NEEDED: str = "historical_baseline"
"""No movement can be judged without it. It is all that is asked for where the labels name no mechanism."""
NEEDED: dict[str, str] = {mechanism: kind.name for kind in KINDS.values() for mechanism in kind.shows}
"""The further evidence that shows each mechanism."""
_AMPLE_BUDGET = sum(bool(tool.kinds) for tool in TOOLS)
"""With this many calls, all the evidence can be fetched."""
NEEDED_WHEN_DEEP: dict[str, str] = {"planned_change": NOTE_SEARCH.name, "definition_change": NOTE_SEARCH.name}
"""A deep case needs its location, which also shows a failed slice or a change of mix, and these beyond it."""
_AMPLE_QUESTIONS = 3
"""Enough to ask where it moved, what else moved there, and what the notes say of that."""


@dataclass(frozen=True)
class Failure:
    """It gives away the case's truth. `lacking` is the needed evidence that the analyst never saw."""

    case_id: str
    trial: int
    kind: FailureKind
    lacking: tuple[str, ...]
    scenario: str | None
    difficulty: str | None
    dismissed: bool
    model: str


@dataclass(frozen=True)
class FailureGroup:
    """`judged` counts results, one per case and trial."""

    name: str
    judged: int
    failures: int
    rate: Estimate
    kinds: dict[FailureKind, int]


@dataclass(frozen=True)
class Diagnosis:
    """A result is judged if its case has a label, or if it has no finding, which is a failure whatever the label."""

    answer: str
    overall: FailureGroup
    blame: dict[Blame, int]
    by_scenario: list[FailureGroup]
    by_difficulty: list[FailureGroup]
    cases: list[Failure]
    by_model: list[FailureGroup]
    by_series: list[FailureGroup]
    """Empty for synthetic cases, each of which has a series of its own."""


def failures_report(store: Store, name: str, labels: Labels = "auto") -> dict[str, Any]:
    """What `casebench failures --json` prints. `cases` gives away their truth."""
    run = get_run(store, name)
    known, traces = labelled(store, run, labels), read_traces(store, run)
    about = {"run": run.name, "dataset": run.dataset, "producer": run.producer, "labels": known.source}
    return {
        **about,
        **asdict(diagnose(known.rows, traces, run.spec)),
        "investigation": investigation_of(run, known.rows, traces),
        "warnings": list(known.warnings),
    }


def diagnose(rows: pd.DataFrame, traces: Traces, spec: RunSpec) -> Diagnosis:
    """A failure is no finding, a decidable case that is not right, or a verdict on an undecidable one."""
    no_finding = ~is_true(rows["has_finding"])
    failed = no_finding | (rows["labelled"] & (~rows["right"]).where(rows["decidable"], rows["answered"]))
    cases = _failures(rows[failed], traces, spec)
    judged = rows[["case_id", "cluster", "scenario", "difficulty", *SeriesKey._fields]].assign(kind=None)
    judged.loc[failed, "kind"] = [failure.kind for failure in cases]
    judged = judged[rows["labelled"] | no_finding]
    blame = dict(Counter(FAILURE_KINDS[failure.kind].blame for failure in cases).most_common())
    answer = _answer(blame, any_labels=bool(rows["labelled"].any()))
    groups = _by(judged, "scenario"), _by(judged, "difficulty")
    series = _by_series(judged) if judged["scenario"].isna().all() else []
    return Diagnosis(answer, _group("all", judged), blame, *groups, cases, _by(judged, "model"), series)


def below_limit(effect: float | None, detection_limit: float | None) -> bool:
    """An effect of zero or None is harm that is no change of level, of which the limit says nothing."""
    return effect is not None and detection_limit is not None and 0 < abs(effect) < detection_limit


def _failures(rows: pd.DataFrame, traces: Traces, spec: RunSpec) -> list[Failure]:
    columns = ["case_id", "trial", "has_finding", "anomaly", "effect", "detection_limit", "scenario", "difficulty"]
    cells = rows[[*columns, "dismissed", "model"]].astype(object)
    cells["deep"] = rows.get("deep", False)
    found = []
    for row, true in zip(cells.where(cells.notna(), None).to_dict("records"), true_mechanisms(rows), strict=True):
        done = traces.get((row["case_id"], row["trial"]))
        lacking = _lacking(true, done, deep=row["deep"]) if done else ()
        kind: FailureKind
        if done is None or row["has_finding"] is None:
            kind = "missing"
        elif not row["has_finding"]:
            kind = "malformed"
        elif row["anomaly"] and below_limit(row["effect"], row["detection_limit"]):
            kind = "undetectable"
        else:
            kind = _with_evidence(lacking, done, spec)
        about = (row["scenario"], row["difficulty"], row["dismissed"], row["model"])
        found.append(Failure(row["case_id"], row["trial"], kind, lacking, *about))
    return found


def _lacking(true: frozenset[str], done: Trace, *, deep: bool) -> tuple[str, ...]:
    showing = NEEDED_WHEN_DEEP if deep else NEEDED
    located = [LOCATION.name] if deep and true and BREAKDOWN.name not in done.seen else []
    needed = dict.fromkeys([ALWAYS_NEEDED, *located, *(showing[name] for name in sorted(true) if name in showing)])
    return tuple(kind for kind in needed if kind not in done.seen)


def _with_evidence(lacking: Sequence[str], done: Trace, spec: RunSpec) -> FailureKind:
    if not lacking:
        return "misjudged"
    if any(_withheld(kind, spec) for kind in lacking):
        return "withheld"
    no_calls = done.useful_calls >= spec.tool_budget < _AMPLE_BUDGET
    no_questions = done.useful_questions >= spec.question_budget < _AMPLE_QUESTIONS
    spent = all(no_questions if KINDS[kind].asked else no_calls for kind in lacking)
    return "out_of_budget" if spent else "not_fetched"


def _withheld(kind: str, spec: RunSpec) -> bool:
    """With the fixed tools nobody can drill down, and without tools nobody can go beyond the digest."""
    if KINDS[kind].asked and (spec.tools == "fixed" or spec.architecture == "single-shot"):
        return True
    return kind in spec.withheld or (kind == NOTE_SEARCH.name and "release_notes" in spec.withheld)


def _by(judged: pd.DataFrame, column: str) -> list[FailureGroup]:
    groups = [_group(str(name), own) for name, own in judged.groupby(column)]
    return sorted(groups, key=lambda group: (-group.failures, group.name))


def _by_series(judged: pd.DataFrame) -> list[FailureGroup]:
    """Only those with a failure, since there may be thousands."""
    keys = pd.Series([named(SeriesKey(*key)) for key in judged[list(SeriesKey._fields)].to_numpy()], judged.index, str)
    return _by(judged.assign(series=keys)[keys.isin(keys[judged["kind"].notna()])], "series")


def _group(name: str, judged: pd.DataFrame) -> FailureGroup:
    failed, counts = judged["kind"].notna(), Counter(judged["kind"])
    kinds = {kind: counts[kind] for kind in FAILURE_KINDS if counts[kind]}
    return FailureGroup(name, len(judged), int(failed.sum()), rate_among(judged, failed), kinds)


def _answer(blame: Mapping[Blame, int], *, any_labels: bool) -> str:
    total = sum(blame.values())
    if not any_labels:
        lost = f"{total:,} {'result has' if total == 1 else 'results have'} no" if total else "every result has a"
        return f"Without labels, wrong verdicts cannot be found; {lost} usable finding."
    if not total:
        return "Nothing failed on the labelled cases."
    (first, most), *others = blame.items()
    if not others:
        which = "the one failure" if total == 1 else f"all {total:,} failures"
        return f"It is {BLAME_WORDS[first]}, in {which}."
    lead = f"It is mostly {BLAME_WORDS[first]}" if most > total / 2 else "It is a mix"
    rest = [f"{count:,} to {BLAME_WORDS[name]}" for name, count in others]
    parts = [f"{most:,} of {total:,} failures {'is' if most == 1 else 'are'} down to {BLAME_WORDS[first]}", *rest]
    return f"{lead}: {', '.join(parts[:-1])} and {parts[-1]}."
