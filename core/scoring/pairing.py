"""Two runs' outcomes, paired case by case."""

import numpy as np
import pandas as pd

from casebench.core.scoring.paired import Paired, paired

VERDICT = ("says_anomaly", "says_none")
_MEANS = ["right", "escalated", *VERDICT]
_ABOUT = ["case_id", "cluster", "decidable", "scenario", "difficulty", "deep", "evidence_version"]
_COLUMNS = [*_ABOUT, "trial", "verdict", "right", "escalated", "estimated"]
_COLUMNS += ["tool_calls", "turns", "input_tokens", "output_tokens", "cost", "latency"]


def common_rows(first: pd.DataFrame, second: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The rows of shared cases. Cases and clusters get numbers, which group several times faster than names."""
    codes = pd.factorize(pd.concat([first["case_id"], second["case_id"]]))[0]
    ours, theirs = codes[: len(first)], codes[len(first) :]
    first, second = (rows if "deep" in rows else rows.assign(deep=False) for rows in (first, second))
    first = first[_COLUMNS].assign(case=ours, cluster=pd.factorize(first["cluster"])[0])
    second = second[_COLUMNS].assign(case=theirs, cluster=pd.factorize(second["cluster"])[0])
    return first[np.isin(ours, theirs)], second[np.isin(theirs, ours)]


def pair_cases(first: pd.DataFrame, second: pd.DataFrame) -> pd.DataFrame:
    """From `common_rows`, one row per case. Each of `_MEANS` is the second's less the first's."""
    one, other = _per_case(first), _per_case(second)
    other = other.reindex(one.index)
    gaps = other[_MEANS] - one[_MEANS]
    no_verdict = gaps["says_anomaly"] + gaps["says_none"]
    versions = one["evidence_version"], other["evidence_version"]
    return one[["case_id", "cluster", "scenario", "difficulty", "deep"]].assign(
        **{name: gaps[name] for name in _MEANS},
        first_right=one["right"],
        second_right=other["right"],
        decidable=one["decidable"] & other["decidable"],
        agreement=1 - (gaps["says_anomaly"].abs() + gaps["says_none"].abs() + no_verdict.abs()) / 2,
        evidence_differs=versions[0].notna() & versions[1].notna() & (versions[0] != versions[1]),
    )


def differs(cases: pd.DataFrame, *means: str) -> pd.Series:
    """Which of `pair_cases` differ in any of these."""
    # Rounded, since means over different numbers of trials can differ in their last digit.
    return cases[list(means)].round(9).ne(0).any(axis=1)


def accuracy_difference(cases: pd.DataFrame, *, one_trial: bool) -> Paired:
    decidable = cases.loc[cases["decidable"], ["right", "cluster"]]
    return paired(decidable["right"], decidable["cluster"], one_trial=one_trial)


def _per_case(rows: pd.DataFrame) -> pd.DataFrame:
    said = rows["verdict"].astype("boolean")
    values = rows[["right", "escalated"]].assign(says_anomaly=said.fillna(False), says_none=(~said).fillna(False))
    means = values.astype(float).groupby(rows["case"], sort=False).mean()
    cases = rows.loc[~rows["case"].duplicated(), ["case", *_ABOUT]].set_index("case")
    return cases.assign(**{name: means[name].to_numpy() for name in _MEANS})
