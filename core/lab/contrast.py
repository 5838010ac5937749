"""Several runs on one dataset, each held against the first, with Holm's correction for their number."""

from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

import pandas as pd

from casebench.core.domain.runs import Run
from casebench.core.domain.spec import RunSpec
from casebench.core.evaluation.comparison import changes
from casebench.core.evaluation.labels import labelled
from casebench.core.scoring.intervals import rate_among
from casebench.core.scoring.paired import DEFAULT_MARGIN, holm, verdict
from casebench.core.scoring.pairing import VERDICT, accuracy_difference, common_rows, differs, pair_cases
from casebench.core.store.runs import get_run
from casebench.core.store.workspace import Store

_Row = dict[str, Any]
_OF_A_PAIR = ("difference", "wins", "losses", "test", "p_value", "verdicts_changed", "dispositions_changed")
_VERDICTS = {
    "better": "better",
    "worse": "worse",
    "equivalent": f"equivalent within {DEFAULT_MARGIN * 100:g} points",
    "inconclusive": "inconclusive",
}


def contrast(store: Store, names: Mapping[str, str]) -> dict[str, Any]:
    """`names` maps each run to what it is called in the table. Differences are a run's less the baseline's."""
    baseline, *others = runs = [get_run(store, name) for name in names]
    known = labelled(store, baseline)
    first: _Row = {**dict.fromkeys(_OF_A_PAIR), "changes": []}
    rows = [_alone(baseline, names[baseline.name], known.rows) | first]
    warnings = list(known.warnings)
    for run in others:
        theirs = labelled(store, run)
        rows.append(_alone(run, names[run.name], theirs.rows) | _against(baseline, known.rows, run, theirs.rows))
        warnings += [f"{run.name}: {warning}" for warning in theirs.warnings if warning not in known.warnings]
    for row, adjusted in zip(rows, holm([row["p_value"] for row in rows]), strict=True):
        row |= {"holm_p": adjusted, "verdict": row["difference"] and verdict(row["difference"], adjusted)}
        row["difference"] = row["difference"] and asdict(row["difference"])
    if len({run.manifest.data for run in runs}) > 1:
        warnings.append("The runs did not all see the same cases and evidence. Differences are on the shared cases.")
    if len({run.manifest.pins.offline_analyst for run in runs}) > 1:
        warnings.append("The code changed between these runs, so a difference may not be due to their options.")
    return {
        "answer": _answer(rows, baseline),
        "dataset": baseline.dataset,
        "cases": baseline.cases,
        "labels": known.source,
        "conditions": rows,
        "notes": _notes(rows, runs),
        "warnings": warnings,
    }


def _alone(run: Run, name: str, rows: pd.DataFrame) -> _Row:
    stored = rows[rows["disposition"].notna()]
    return {
        "name": name,
        "run": run.name,
        "producer": run.producer,
        "accuracy": asdict(rate_among(rows, rows["right"], rows["decidable"])),
        "escalation_rate": asdict(rate_among(rows, rows["escalated"])),
        "calls": float(stored["tool_calls"].mean()) if len(stored) else None,
        "tokens": float((stored["input_tokens"] + stored["output_tokens"]).mean()) if len(stored) else None,
        "tokens_estimated": bool(stored["estimated"].any()),
    }


def _against(baseline: Run, ours: pd.DataFrame, run: Run, theirs: pd.DataFrame) -> _Row:
    cases = pair_cases(*common_rows(ours, theirs))
    result = accuracy_difference(cases, one_trial=baseline.spec.trials == run.spec.trials == 1)
    return {
        "difference": result.difference,
        "wins": result.wins,
        "losses": result.losses,
        "test": result.test,
        "p_value": result.p_value,
        "verdicts_changed": int(differs(cases, *VERDICT).sum()),
        "dispositions_changed": int(differs(cases, "escalated").sum()),
        "changes": changes(baseline, run, same_evidence=not cases["evidence_differs"].any()),
    }


def _answer(rows: list[_Row], baseline: Run) -> str:
    first, *others = rows
    accuracy, escalated = first["accuracy"], first["escalation_rate"]["value"] or 0
    subject, sent = f"“{first['name']}”", f"sends {escalated:.0%} of {baseline.cases:,} cases to a person"
    if accuracy["value"] is None:
        return f"{subject} {sent}. No case has a known answer, so accuracy can be neither measured nor compared."
    lead = f"{subject} is right on {accuracy['value']:.1%} of {accuracy['n']:,} decidable cases, and {sent}."
    counts = {words: sum(row["verdict"] == name for row in others) for name, words in _VERDICTS.items()}
    if not any(counts.values()):
        return lead
    if len(others) == 1:
        return f"{lead} Against it, the accuracy of “{others[0]['name']}” is {_VERDICTS[others[0]['verdict']]}."
    tally = ", ".join(f"{count} {'is' if count == 1 else 'are'} {words}" for words, count in counts.items() if count)
    return f"{lead} Of the {len(others)} compared with it for accuracy, {tally}."


def _notes(rows: list[_Row], runs: list[Run]) -> list[str]:
    notes = []
    if idle := [row["name"] for row in rows if row["verdicts_changed"] == 0]:
        notes.append(f"Changed no verdict: {'; '.join(idle)}.")
    if mixed := [row["name"] for row in rows if sum(change["confounds"] for change in row["changes"]) > 1]:
        notes.append(f"Differ from the baseline in more than one thing: {'; '.join(mixed)}.")
    if len(runs) > 2:
        notes.append(f"Holm's correction covers the {len(runs) - 1} p-values. Each interval is for its run alone.")
    if any(row["verdict"] == "inconclusive" for row in rows):
        notes.append("Inconclusive does not mean the same: it takes more cases to tell.")
    if all(run.spec.by_offline_analyst for run in runs):
        notes.append(f"Findings are by {RunSpec().producer}, and tokens are estimates.")
        if len(runs) > 1:
            notes.append("The runs share one decision policy, so this is about evidence delivery, not model quality.")
    else:
        notes.append(f"Findings are by {'; '.join(dict.fromkeys(run.producer for run in runs))}.")
    if any(run.spec.faults for run in runs):
        notes.append("Faults are simulated, and say nothing of how often a model makes them.")
    return notes
