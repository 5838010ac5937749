"""One thing that a contract asks, and how it came out. Thresholds and the baseline are judged here."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

import pandas as pd

from casebench.core.release.contract import Baseline, CaseSet, FigureName, Threshold
from casebench.core.scoring import scores
from casebench.core.scoring.calibration import calibration
from casebench.core.scoring.figures import SCORE, SHARE, interval, number, points
from casebench.core.scoring.intervals import Estimate, could_be_chance, numbered
from casebench.core.scoring.pairing import accuracy_difference, common_rows, pair_cases
from casebench.data.wording import counted

GateResult = Literal["pass", "fail", "not enough evidence"]
UNPROVEN: GateResult = "not enough evidence"


@dataclass(frozen=True)
class Criterion:
    """`group` is the set of cases that it was judged on, or "contract". `cases` of `run` count against it."""

    group: str
    name: str
    result: GateResult
    reason: str
    estimate: Estimate | None = None
    run: str | None = None
    cases: tuple[str, ...] = ()


def overall(criteria: Iterable[Criterion]) -> GateResult:
    results = {each.result for each in criteria}
    return "fail" if "fail" in results else "pass" if results == {"pass"} else UNPROVEN


def judge(estimate: Estimate, at_least: float | None = None, at_most: float | None = None) -> GateResult:
    """A pass needs the whole interval on the right side, and a fail the whole of it on the wrong side."""
    if estimate.low is None or estimate.high is None:
        return UNPROVEN
    floor, ceiling = -1.0 if at_least is None else at_least, 1.0 if at_most is None else at_most
    if estimate.high < floor or estimate.low > ceiling:
        return "fail"
    return "pass" if floor <= estimate.low and estimate.high <= ceiling else UNPROVEN


def thresholds(group: str, run: str, rows: pd.DataFrame, asked: CaseSet) -> list[Criterion]:
    figures = _figures(numbered(rows), set(asked.thresholds))
    found = []
    for name, limit in asked.thresholds.items():
        result = judge(figures[name], limit.at_least, limit.at_most)
        reason = _threshold_words(name, figures[name], limit)
        if result != UNPROVEN and _too_close(name, figures[name], limit):
            result, reason = UNPROVEN, f"{reason} By the exact test, chance could still have given that."
        cases = () if result == "pass" else distinct(rows["case_id"][_against(rows, name, limit)])
        found.append(Criterion(group, name, result, reason, figures[name], run, cases))
    return found


def non_inferiority(run: str, rows: pd.DataFrame, baseline_rows: pd.DataFrame, asked: Baseline) -> Criterion:
    cases = pair_cases(*common_rows(baseline_rows, rows))
    gap = accuracy_difference(cases, one_trial=False).difference
    result = judge(gap, at_least=-asked.margin)
    reason = f'Accuracy may be at most {asked.margin * 100:g} points below that of "{asked.run}". '
    if gap.value is None or gap.low is None or gap.high is None:
        reason += "Too few labelled cases are in both runs."
    else:
        reason += f"With its 95% interval, the difference is {points(vars(gap))}, on {counted(gap.n, 'case')}."
    lost = () if result == "pass" else distinct(cases["case_id"][cases["decidable"] & (cases["right"] < 0)])
    return Criterion("representative", "baseline", result, reason, gap, run, lost)


def distinct(cases: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(cases))


def _too_close(name: FigureName, found: Estimate, limit: Threshold) -> bool:
    """Only for shares of cases, and not for a threshold that every share meets."""
    level = limit.at_most if limit.at_least is None else limit.at_least
    if name in ("brier", "f1") or level is None or limit.at_least == 0 or limit.at_most == 1:
        return False
    return could_be_chance(found, level)


def _figures(rows: pd.DataFrame, wanted: set[FigureName]) -> dict[str, Estimate]:
    """Scoring stops once it has what the contract asks for."""
    figures: dict[str, Estimate] = {}
    for score in (scores.agent_detection, scores.workload, scores.outcome):
        if not figures.keys() >= wanted - {"brier"}:
            figures |= vars(score(rows))
    return figures | ({"brier": calibration(rows).brier} if "brier" in wanted else {})


def _threshold_words(name: FigureName, found: Estimate, limit: Threshold) -> str:
    scale, sign, style = (1, "", SCORE) if name == "brier" else (100, "%", SHARE)
    side, level = ("at most", limit.at_most or 0.0) if limit.at_least is None else ("at least", limit.at_least)
    asked = f"It must be {side} {level * scale:g}{sign}."
    if found.value is None or found.low is None or found.high is None:
        return f"{asked} Too few cases, or too few with labels, can show it."
    among = counted(found.n, "incident" if name == "silent_incident_miss" else "case")
    return f"{asked} It is {number(found.value, style)} (95% interval {interval(vars(found), style)}), on {among}."


def _against(rows: pd.DataFrame, name: FigureName, limit: Threshold) -> pd.Series:
    """The results that move a figure the wrong way."""
    real, flagged, abstained = (scores.is_true(rows[column]) for column in ("anomaly", "verdict", "abstained"))
    decidable, answered, right = rows["decidable"], rows["answered"], rows["right"]
    false_alarm, missed = decidable & ~real & flagged, real & ~flagged
    lowering = {
        "accuracy": decidable & ~right,
        "selective_accuracy": decidable & answered & ~right,
        "coverage": decidable & ~answered,
        "precision": false_alarm,
        "recall": missed,
        "f1": false_alarm | missed,
        "correct_abstention": rows["labelled"] & ~decidable & ~abstained,
        "useful_completion": rows["labelled"] & ~scores.is_useful(rows),
        "dismissal_rate": ~rows["dismissed"],
        "escalation_rate": ~rows["escalated"],
    }
    raising = {
        "false_positive_rate": false_alarm,
        "silent_miss": real & rows["dismissed"],
        "silent_incident_miss": real & rows["dismissed"] & rows["incident"].notna(),
        "needless_abstention": decidable & abstained,
        "escalation_rate": rows["escalated"],
        "dismissal_rate": rows["dismissed"],
        "failed_check_rate": scores.failed_a_check(rows),
        "brier": decidable & answered & ~right,
    }
    return (raising if limit.at_least is None else lowering).get(name, pd.Series(False, index=rows.index))
