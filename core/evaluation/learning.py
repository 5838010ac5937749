"""Whether a run's queue is getting shorter as people decide, and what its dismissals miss."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from casebench.core.runs.inputs import Inputs
from casebench.core.runs.pipeline import make_pipeline
from casebench.core.store.cache import cached
from casebench.core.store.datasets import get_dataset
from casebench.core.store.record import read_record
from casebench.core.store.results import cases_with_evidence_added, outcomes, results_on
from casebench.core.store.runs import get_run
from casebench.core.store.workspace import Store
from casebench.data import clock
from casebench.data.errors import InputError
from casebench.data.terms import passing
from casebench.data.wording import counted
from casebench.evidence.kinds.earlier_decisions import KIND

_STRETCHES, _FEWEST_CASES = 6, 5
_MOST_RETRIED = 400
"""The latest cases that are run again without their earlier decisions. That takes a second or two."""


def learning_report(store: Store, name: str) -> dict[str, Any]:
    """What `casebench learning --json` prints."""
    run = get_run(store, name)
    if get_dataset(store, run.dataset).source != "imported":
        raise InputError(f'The dataset "{run.dataset}" is synthetic, so its runs do not learn from decisions.')
    rows = outcomes(store, run, brief=True)
    with read_record(store) as record:
        settled = {each.case_id: each.anomaly for each in record.settled_cases()}
        latest = record.last_decided(run.dataset)
    rows = rows[rows["trial"] == 1].sort_values(["as_of", "case_id"])
    rows = rows.assign(dismissed=rows["disposition"].isin(["auto_dismissed"]), held=rows["case_id"].map(settled))
    checked = rows[rows["dismissed"] & rows["held"].notna()]
    known = rows[rows["anomaly"].isin([True])].groupby("incident")["dismissed"].all()
    informed = cases_with_evidence_added(store, run, KIND.name)
    tried = [] if run.spec.live else _with_and_without(store, name, tuple(informed[-_MOST_RETRIED:]))
    report = {
        "run": run.name,
        "producer": run.producer,
        "learning": run.spec.learning,
        "cases": len(rows),
        "decided": int(rows["held"].notna().sum()),
        "informed": len(informed),
        "compared": len(tried),
        "spared": sum(dismissed and not otherwise for dismissed, otherwise in tried),
        "added": sum(otherwise and not dismissed for dismissed, otherwise in tried),
        "dismissed": int(rows["dismissed"].sum()),
        "dismissals_checked": len(checked),
        "missed_case_ids": checked["case_id"][checked["held"].astype(bool)].tolist(),
        "known_incidents": len(known),
        "known_incidents_missed": int(known.sum()),
        "behind": run.spec.learning and latest > (run.manifest.memory or 0),
        "stretches": _stretches(rows),
    }
    answer, detail = _answer(report)
    return report | {"answer": answer, "detail": detail, "notes": _misses(report)}


@cached(2)
def _with_and_without(store: Store, name: str, case_ids: tuple[str, ...]) -> list[tuple[bool, bool]]:
    """For each case, whether it was auto-dismissed, and whether it would have been without earlier decisions."""
    run = get_run(store, name)
    results = [each for each in results_on(store, run, case_ids) if each.result.trial == 1]
    results = [each for each in results if not run.at(each.stored_at).spec.live]
    pipelines = {spec: make_pipeline(spec) for spec in {run.at(each.stored_at).spec for each in results}}
    tasks = Inputs(store, run.dataset).of([(each.case, 1) for each in results])
    return [
        (each.result.disposition == "auto_dismissed", without.disposition == "auto_dismissed")
        for each, (_, task) in zip(results, tasks, strict=True)
        for without in [replace(pipelines[run.at(each.stored_at).spec], reviewer=None).process(task)[0]]
    ]


def _stretches(rows: pd.DataFrame) -> list[dict[str, Any]]:
    """Oldest first, with about as many cases in each."""
    places = np.array_split(np.arange(len(rows)), min(_STRETCHES, max(1, len(rows) // _FEWEST_CASES)))
    return [
        {
            "from": clock.to_iso(int(part["as_of"].min())),
            "to": clock.to_iso(int(part["as_of"].max())),
            "cases": len(part),
            "for_people": int((~part["dismissed"]).sum()),
            "found_harmless": int((~part["dismissed"] & part["held"].isin([False])).sum()),
            "missed": int((part["dismissed"] & part["held"].isin([True])).sum()),
        }
        for part in (rows.iloc[each] for each in places if len(each))
    ]


def _answer(report: dict[str, Any]) -> tuple[str, str]:
    informed, compared, spared, added = (report[key] for key in ("informed", "compared", "spared", "added"))
    if not (informed or report["learning"]):
        return (
            "This run does not learn from decisions.",
            f"To let it, {passing('learning', True)} with the next triage.",
        )
    if not informed:
        waits = "They bear on later cases that are like them." if report["decided"] else "Nobody has decided a case."
        return "Decisions have not changed the queue yet.", waits
    if not compared:
        unknown = "What it would have said without them is not known."
        return f"The agent was shown earlier decisions on {counted(informed, 'case')}.", unknown
    effect = "made the queue " + ("shorter" if spared > added else "longer")
    of = ("the latest " if compared < informed else "") + counted(compared, "case")
    detail = f"They bore on {of}, of which they closed {spared:,} and sent {added:,} to people."
    return f"Decisions have {effect if spared != added else 'left the queue as long as it would be'}.", detail


def _misses(report: dict[str, Any]) -> list[str]:
    dismissed, checked, missed = report["dismissed"], report["dismissals_checked"], len(report["missed_case_ids"])
    said = "No case was auto-dismissed, so none was missed that way."
    if checked:
        said = (
            f"People have checked {checked:,} of {counted(dismissed, 'auto-dismissed case')}, and found {missed:,} to "
            "be real. That speaks for the rest only if they were picked at random."
        )
    elif dismissed:
        said = f"Nobody has checked any of {counted(dismissed, 'auto-dismissed case')}, so what they hide is unknown."
    if not (known := report["known_incidents"]):
        return [said]
    lost = report["known_incidents_missed"]
    return [said, f"Of {counted(known, 'known incident')} with a case, {lost:,} had every case auto-dismissed."]
