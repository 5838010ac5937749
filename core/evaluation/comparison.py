"""Two stored runs on the cases that they share, as plain data."""

from dataclasses import asdict, fields
from typing import Any

import numpy as np
import pandas as pd

from casebench.core.domain.manifest import Pins
from casebench.core.domain.runs import Run
from casebench.core.domain.spec import EXTENT, OF_A_PROVIDER
from casebench.core.evaluation.labels import Labels, labelled
from casebench.core.scoring.figures import Report
from casebench.core.scoring.intervals import rate
from casebench.core.scoring.locations import location_figures
from casebench.core.scoring.paired import DEFAULT_MARGIN, Paired, cases_needed, holm, mcnemar, paired, verdict
from casebench.core.scoring.pairing import VERDICT, accuracy_difference, common_rows, differs, pair_cases
from casebench.core.store.datasets import get_dataset
from casebench.core.store.runs import get_run
from casebench.core.store.workspace import Store
from casebench.data.errors import InputError
from casebench.data.terms import action, option
from casebench.data.wording import plain

LISTED_FLIPS = 500
"""More than anyone reads. Deep cases come first, and `flipped_cases` counts them all."""
_USAGE = ("tool_calls", "turns", "tokens", "cost", "latency")
_TESTED = ["decidable", "cluster", "right", "first_right", "second_right"]
_NOT_THE_AGENT = EXTENT | {"scorer", "code_version"}
"""Both runs are scored afresh, by today's scorer."""
_FOLLOWING = {"prompt": ("prompts",), "provider": OF_A_PROVIDER, "certificate": ("dismissal_confidence", "audit_share")}
"""What changes along with a setting, and so is no second change."""


def compare_report(
    store: Store, first: str, second: str, labels: Labels = "auto", margin: float = DEFAULT_MARGIN
) -> dict[str, Any]:
    """What `casebench compare --json` prints. Every difference is the second run less the first."""
    check_margin(margin)
    runs = get_run(store, first), get_run(store, second)
    scored = [labelled(store, run, labels, brief=True) for run in runs]
    one, other = common_rows(scored[0].rows, scored[1].rows)
    if one.empty:
        raise InputError(
            f'The runs "{first}" (dataset "{runs[0].dataset}") and "{second}" (dataset "{runs[1].dataset}") have no '
            f"case in common, so they cannot be paired. Compare two runs on one dataset; {action('runs')} lists them."
        )
    cases = pair_cases(one, other)
    one_trial = all(run.spec.trials == 1 for run in runs)
    accuracy = accuracy_difference(cases, one_trial=one_trial)
    outcome = verdict(accuracy.difference, accuracy.p_value, margin)
    mcnemar_p = mcnemar(accuracy.wins, accuracy.losses) if accuracy.difference.n else None
    flipped = cases.loc[differs(cases, *VERDICT), "deep"].sort_values(ascending=False, kind="stable").index
    report = {
        "first": _side(runs[0], one),
        "second": _side(runs[1], other),
        "dataset": runs[0].dataset,
        "source": get_dataset(store, runs[0].dataset).source,
        "labels": scored[0].source,
        "cases": len(cases),
        **_figures(accuracy),
        **({"mcnemar_p": mcnemar_p} if one_trial else {}),
        "margin": margin,
        "verdict": outcome,
        "cases_needed": cases_needed(accuracy, margin) if outcome == "inconclusive" else None,
        "agreement": asdict(rate(cases["agreement"], cases.index.to_series(), cases["cluster"])),
        "escalation_difference": asdict(paired(cases["escalated"], cases["cluster"], one_trial=one_trial).difference),
        "by_scenario": _by(cases, "scenario", one_trial, margin),
        "by_difficulty": _by(cases, "difficulty", one_trial, margin),
        "by_depth": _by_depth(cases, one_trial, margin),
        "location": _locations(scored[0].rows, scored[1].rows),
        "changes": changes(*runs, same_evidence=not cases["evidence_differs"].any()),
        "both_offline": all(run.spec.by_offline_analyst for run in runs),
        "flipped_cases": len(flipped),
        "flipped": _flips(cases.loc[flipped[:LISTED_FLIPS]], one, other),
    }
    warnings = [*_warnings(runs, report), *(warning for each in scored for warning in each.warnings)]
    return {"answer": _answer(report), **report, "warnings": list(dict.fromkeys(warnings))}


def check_margin(margin: float) -> None:
    if not 0.0001 <= margin < 1:
        raise InputError(f"{option('margin')} is a share from 0.0001 to below 1 (0.02 is 2 points), not {margin:g}.")


def changes(first: Run, second: Run, *, same_evidence: bool = True) -> list[dict[str, Any]]:
    """What differs between two runs. What cannot change a finding, or follows from a setting, is no confound."""
    ours, theirs = first.spec.model_dump(mode="json"), second.spec.model_dump(mode="json")
    found = {name: (ours[name], theirs[name]) for name in first.spec.differences(second.spec)}
    for pin in fields(Pins):
        pair = _pinned(first, pin.name), _pinned(second, pin.name)
        if pair[0] != pair[1]:
            found[pin.name] = pair
    if not same_evidence:
        found.setdefault("evidence", (first.manifest.data, second.manifest.data))
    harmless = {*_NOT_THE_AGENT, *(name for setting in found for name in _FOLLOWING.get(setting, ()))}
    if first.spec.policy != second.spec.policy:
        harmless.add("policy")
    if not (first.spec.faults and second.spec.faults):
        harmless.add("fault_seed")
    return [
        {"what": name, "first": old, "second": new, "confounds": name not in harmless}
        for name, (old, new) in found.items()
    ]


def _pinned(run: Run, pin: str) -> str:
    return ", ".join(dict.fromkeys(getattr(pins, pin) for pins in (run.manifest.pins, *run.manifest.later_pins)))


def _figures(result: Paired) -> dict[str, Any]:
    return {name: value for name, value in asdict(result).items() if name != "standard_error"}


def _side(run: Run, rows: pd.DataFrame) -> dict[str, Any]:
    known = rows.loc[rows["decidable"], ["right", "case", "cluster"]]
    usage = rows.assign(tokens=rows["input_tokens"] + rows["output_tokens"])
    return {
        "run": run.name,
        "architecture": run.spec.architecture,
        "producer": run.producer,
        "cases": run.cases,
        "trials": run.spec.trials,
        "accuracy": asdict(rate(known["right"], known["case"], known["cluster"])),
        "escalation_rate": asdict(rate(rows["escalated"], rows["case"], rows["cluster"])),
        "estimated": bool(rows["estimated"].astype("boolean").any()),
        **{name: _spread(usage[name]) for name in _USAGE},
    }


def _spread(column: pd.Series) -> dict[str, float | None]:
    """Per finding, over those that have a value."""
    values = column.dropna().to_numpy(dtype=float)
    names = ("total", "mean", "median", "p95", "max")
    if not len(values):
        return dict.fromkeys(names)
    figures = (values.sum(), values.mean(), *np.quantile(values, [0.5, 0.95, 1]))
    return dict(zip(names, map(float, figures), strict=True))


def _by(cases: pd.DataFrame, column: str, one_trial: bool, margin: float) -> list[dict[str, Any]]:
    groups = list(cases.loc[cases["decidable"], [column, *_TESTED]].groupby(column))
    results = [accuracy_difference(group, one_trial=one_trial) for _, group in groups]
    adjusted = holm([result.p_value for result in results])
    return [
        {
            "name": str(name),
            "first": float(group["first_right"].mean()),
            "second": float(group["second_right"].mean()),
            **_figures(result),
            "holm_p": p_value,
            "verdict": verdict(result.difference, p_value, margin),
        }
        for (name, group), result, p_value in zip(groups, results, adjusted, strict=True)
    ]


def _by_depth(cases: pd.DataFrame, one_trial: bool, margin: float) -> list[dict[str, Any]]:
    """Empty unless there are both deep cases and ordinary ones."""
    if cases.loc[cases["decidable"], "deep"].nunique() < 2:
        return []
    return _by(cases.assign(depth=np.where(cases["deep"], "deep", "ordinary")), "depth", one_trial, margin)


def _locations(first: pd.DataFrame, second: pd.DataFrame) -> dict[str, Any] | None:
    """On the cases that the two share."""
    if "location" not in first or "location" not in second:
        return None
    sides = {
        "first": location_figures(first[first["case_id"].isin(second["case_id"])]),
        "second": location_figures(second[second["case_id"].isin(first["case_id"])]),
    }
    return sides if all(sides.values()) else None


def _flips(flipped: pd.DataFrame, first: pd.DataFrame, second: pd.DataFrame) -> list[dict[str, Any]]:
    """Each with the first two trials whose verdicts differ."""
    ours, theirs = _verdicts(first, flipped.index), _verdicts(second, flipped.index)
    listed = []
    for case_id, gap, decidable in zip(flipped["case_id"], flipped["right"], flipped["decidable"], strict=True):
        one, other = next((a, b) for a in ours[case_id] for b in theirs[case_id] if a["verdict"] != b["verdict"])
        change = None if not decidable else "win" if gap > 0 else "loss" if gap < 0 else "tie"
        listed.append({"case_id": case_id, "change": change, "first": one, "second": other})
    return listed


def _verdicts(rows: pd.DataFrame, cases: pd.Index) -> dict[str, list[dict[str, Any]]]:
    found: dict[str, list[dict[str, Any]]] = {}
    wanted = rows.loc[rows["case"].isin(cases), ["case_id", "trial", "verdict"]]
    for case_id, trial, said in wanted.itertuples(index=False):
        found.setdefault(case_id, []).append({"trial": int(trial), "verdict": None if pd.isna(said) else bool(said)})
    return found


def _warnings(runs: tuple[Run, Run], report: dict[str, Any]) -> list[str]:
    warnings = []
    if any(run.cases != report["cases"] for run in runs):
        warnings.append(
            f"The runs have {runs[0].cases:,} and {runs[1].cases:,} cases. Every figure is on the "
            f"{report['cases']:,} that they have in common."
        )
    warnings += [
        f'The run "{run.name}" is not finished. Continue it with {option("resume", True)}.'
        for run in runs
        if not run.finished
    ]
    confounds = [setting_words(change["what"]).lower() for change in report["changes"] if change["confounds"]]
    if len(confounds) > 1:
        warnings.append(
            f"More than one thing differs ({', '.join(confounds)}), so a difference cannot be put down to any one."
        )
    return warnings


_SETTINGS = {
    "review_agent": "Reviewer agent",
    "withheld": "Withheld evidence",
    "faults": "Simulated faults",
    "limit": "Case limit",
    "question_budget": "Questions per case",
    "policy": "Checks and policy",
}


def _answer(report: Report) -> str:
    first, second = (f'"{report[side]["run"]}"' for side in ("first", "second"))
    outcome, difference = report["verdict"], report["difference"]
    if outcome is None:
        agreed = f"{report['cases'] - report['flipped_cases']:,} of {report['cases']:,}"
        return f"Without labels, neither run can be called better: they agree on {agreed} verdicts."
    margin = f"{report['margin'] * 100:g} point{'' if report['margin'] == 0.01 else 's'}"
    if outcome == "equivalent":
        return f"{second} is as accurate as {first}, to within {margin}."
    if outcome == "inconclusive":
        needed = report["cases_needed"]
        remedy = f"about {needed:,} labelled cases" if needed else "more independent cases"
        return f"Inconclusive: telling {second} from {first} would take {remedy}, and there are {difference['n']:,}."
    more = "more" if outcome == "better" else "less"
    return f"{second} is {outcome} than {first}: {abs(difference['value']) * 100:.1f} points {more} accurate."


def setting_words(name: str) -> str:
    return _SETTINGS.get(name) or plain(name)
