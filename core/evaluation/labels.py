"""A run's outcomes beside the labels that they are scored against, and what is wrong with those labels."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, get_args

import pandas as pd

from casebench.core.domain.datasets import Dataset
from casebench.core.domain.entries import Decision
from casebench.core.domain.runs import Run
from casebench.core.store.datasets import get_dataset
from casebench.core.store.record import read_record
from casebench.core.store.regression import regression_set
from casebench.core.store.results import outcomes
from casebench.core.store.workspace import Store
from casebench.data.errors import InputError
from casebench.data.terms import option

Labels = Literal["auto", "truth", "decisions"]
LABELS: tuple[Labels, ...] = get_args(Labels)
LabelSource = Literal["synthetic truth", "imported labels", "human decisions", "none"]

BIASED_SAMPLE = (
    "Escalated or hand-picked cases are a biased sample: the figures do not hold for the rest, and cannot show what "
    "was dismissed unseen."
)
_FEWEST_SERIES = 10
"""With fewer, the spread between series cannot be estimated."""
_ONLY_IN_TRUTH = ("incident", "mechanisms", "needs_person", "effect", "detection_limit", "location")


@dataclass(frozen=True)
class Labelled:
    """`rows` has one row per planned case and trial.

    `anomaly` and `verdict` are nullable booleans. These have no nulls: `labelled` (the source speaks of the case),
    `decidable` (it says anomaly or not), `answered` (the agent gave a verdict, whether or not the case is decidable),
    `right`, `escalated` (as a missing result is), `dismissed`, `cluster` and `passed_over` (the labels are decisions,
    and the case has none).
    """

    rows: pd.DataFrame
    source: LabelSource
    warnings: tuple[str, ...] = ()


def labelled(store: Store, run: Run, labels: Labels = "auto", *, brief: bool = False) -> Labelled:
    """`auto` takes the dataset's own labels if any case of the run has one, and otherwise people's decisions."""
    if labels not in LABELS:
        raise InputError(f"The labels cannot be {labels!r}. Choose from: {', '.join(LABELS)}.")
    dataset, table = get_dataset(store, run.dataset), outcomes(store, run, brief=brief)
    imported = dataset.source == "imported"
    source: LabelSource = "imported labels" if imported else "synthetic truth"
    warnings = _about(dataset) + _about_regression_set(store, run, table)
    if run.earlier:
        warnings.append("This run was configured anew along the way, so its figures mix more than one configuration.")
    if labels == "decisions" or (labels == "auto" and not table["labelled"].any()):
        settled = _settled(store, table)
        table, source = _with_decisions(table, settled), "human decisions"
        warnings += _about_decisions(table, settled)
    return from_outcomes(table, source, imported=imported, warnings=warnings)


def from_outcomes(
    rows: pd.DataFrame,
    source: LabelSource = "synthetic truth",
    *,
    imported: bool = False,
    warnings: Sequence[str] = (),
) -> Labelled:
    """The cases of an `imported` series are one cluster."""
    anomaly, verdict = rows["anomaly"].astype("boolean"), rows["verdict"].astype("boolean")
    clusters, notes = _series_clusters(rows) if imported else (_or_case(rows, "cluster"), [])
    missing = rows["disposition"].isna()
    rows = rows.assign(
        anomaly=anomaly,
        verdict=verdict,
        cluster=clusters,
        labelled=rows["labelled"].astype(bool),
        decidable=anomaly.notna(),
        answered=verdict.notna(),
        right=(verdict == anomaly).fillna(False).astype(bool),
        escalated=missing | rows["disposition"].isin(["escalated"]),
        dismissed=rows["disposition"].isin(["auto_dismissed"]),
        passed_over=~rows["labelled"].astype(bool) & (source == "human decisions"),
    )
    if missing.any():
        notes.append(f"{missing.sum():,} of {len(rows):,} results are missing, and count as failures.")
    if not rows["decidable"].any():
        notes.append(
            f"No case has a known answer, so accuracy is not defined. Import with {option('labels')}, or decide cases."
        )
    return Labelled(rows, source if rows["labelled"].any() else "none", (*warnings, *notes))


def _or_case(rows: pd.DataFrame, column: str) -> pd.Series:
    given = rows[column]
    return given.astype(object).fillna(rows["case_id"]).astype(str) if given.hasnans else given


def _series_clusters(rows: pd.DataFrame) -> tuple[pd.Series, list[str]]:
    series = rows.groupby(["model", "metric", "segment"]).ngroup()
    # Intervals rest on the labelled series, of which there may be few among many.
    known = series[rows["labelled"].astype(bool)].nunique() or series.nunique()
    if rows.empty or known >= _FEWEST_SERIES:
        return series, []
    warning = f"With only {known} series, intervals treat episodes as independent, and may be too narrow."
    return _or_case(rows, "episode" if "episode" in rows else "incident"), [warning]


def _about(dataset: Dataset) -> list[str]:
    warnings = [dataset.reuse_note] if dataset.reuse_note and dataset.uses > 1 else []
    if dataset.details.get("challenge"):
        warnings.append("This is a challenge set, made of traps. Its rates say nothing of a usual workload.")
    return warnings


def _about_regression_set(store: Store, run: Run, table: pd.DataFrame) -> list[str]:
    cases = table["case_id"]
    if not (seen := cases[cases.isin(regression_set(store, run.dataset).seen)].nunique()):
        return []
    return [
        f"{seen:,} of {cases.nunique():,} cases {'has' if seen == 1 else 'have'} been in the regression set and "
        f"{'is' if seen == 1 else 'are'} no longer held out. An agent tuned on the set may do worse on new cases."
    ]


def _settled(store: Store, table: pd.DataFrame) -> dict[str, Decision]:
    with read_record(store) as record:
        settled = {decision.case_id: decision for decision in record.settled_cases()}
    return {case: settled[case] for case in table["case_id"][table["case_id"].isin(settled)].unique()}


def _with_decisions(table: pd.DataFrame, settled: dict[str, Decision]) -> pd.DataFrame:
    cases = table["case_id"]
    return table.assign(
        episode=table["incident"],
        **dict.fromkeys(_ONLY_IN_TRUTH),
        labelled=cases.isin(settled),
        anomaly=cases.map({case: decision.anomaly for case, decision in settled.items()}),
        true_severity=cases.map({case: _severity(decision) for case, decision in settled.items()}),
    )


def _severity(decision: Decision) -> str | None:
    if not decision.anomaly:
        return "none"
    return decision.basis.agent_severity if decision.ruling.action == "approve" else decision.ruling.severity


def _about_decisions(table: pd.DataFrame, settled: dict[str, Decision]) -> list[str]:
    decisions, cases = list(settled.values()), table["case_id"].nunique()
    decided, warnings = len(decisions), []
    if 0 < decided < cases:
        escalated = sum(decision.basis.disposition == "escalated" for decision in decisions)
        which = "all of them" if escalated == decided else f"{escalated:,} of them"
        warnings.append(f"People decided {decided:,} of {cases:,} cases, {which} escalated. {BIASED_SAMPLE}")
    if sighted := sum(not decision.blind for decision in decisions):
        warnings.append(
            f"{sighted:,} of {decided:,} decisions were not blind, so they may lean to the agent's verdict."
        )
    if revealed := sum(decision.truth_revealed for decision in decisions):
        warnings.append(f"{revealed:,} of {decided:,} decisions were made after a look at the truth.")
    versions = table["case_id"].map({case: each.basis.evidence_version for case, each in settled.items()})
    other = table["labelled"] & table["evidence_version"].notna() & (versions != table["evidence_version"])
    if stale := table["case_id"][other].nunique():
        warnings.append(f"{stale:,} of {decided:,} decisions were made on other evidence than this run saw.")
    return warnings
