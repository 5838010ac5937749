"""Repeated trials. A trial passes when its verdict is right."""

import math
from dataclasses import dataclass

import pandas as pd
from scipy.special import betaincinv

from casebench.core.scoring.intervals import Estimate, rate_among

_USUAL_KS = (1, 2, 3, 5, 10)


@dataclass(frozen=True)
class PassRate:
    """The standard error is √(p(1-p)/N) over all N trials. It is not an interval, and takes them as independent."""

    rate: Estimate
    standard_error: float | None
    trials: int


@dataclass(frozen=True)
class AllPass:
    k: int
    rate: Estimate


@dataclass(frozen=True)
class Trials:
    pass_rate: PassRate
    all_pass: tuple[AllPass, ...]
    failure_bound: Estimate
    """Cases that failed in any trial. `high` is the one-sided 95% bound."""
    same_verdict: Estimate
    """Cases with one and the same verdict in every trial. It needs no labels, but two trials."""


def trial_figures(rows: pd.DataFrame) -> Trials:
    trials = int(rows["trial"].nunique())
    scored = rows.loc[rows["decidable"], ["case_id", "cluster", "right"]]
    cases = scored.groupby("case_id", as_index=False).agg(
        passes=("right", "sum"), tries=("right", "size"), cluster=("cluster", "first")
    )

    def all_of(k: int) -> AllPass:
        chances = [all_pass(*counts, k) for counts in zip(cases["passes"], cases["tries"], strict=True)]
        return AllPass(k, rate_among(cases, pd.Series(chances, dtype=float)))

    verdicts = rows.groupby("case_id", as_index=False).agg(
        kinds=("verdict", "nunique"), answered=("answered", "all"), cluster=("cluster", "first")
    )
    same = rate_among(verdicts, verdicts["answered"] & (verdicts["kinds"] == 1))
    passed = rate_among(scored, scored["right"])
    error = None if passed.value is None else math.sqrt(passed.value * (1 - passed.value) / len(scored))
    return Trials(
        pass_rate=PassRate(passed, error, len(scored)),
        all_pass=tuple(all_of(k) for k in sorted({*_USUAL_KS, trials}) if 1 <= k <= trials),
        failure_bound=failure_bound(int((cases["passes"] < cases["tries"]).sum()), len(cases)),
        same_verdict=same if trials > 1 else Estimate(None, None, None, 0),
    )


def all_pass(passes: int, trials: int, k: int) -> float:
    """The chance that k of a case's trials, drawn without replacement, all passed."""
    return math.comb(passes, k) / math.comb(trials, k)


def failure_bound(failures: int, cases: int) -> Estimate:
    """The one-sided 95% Clopper-Pearson bound on the share of cases that fail."""
    if not cases:
        return Estimate(None, None, None, 0)
    high = 1.0 if failures == cases else float(betaincinv(failures + 1, cases - failures, 0.95))
    return Estimate(failures / cases, 0.0, high, cases)
