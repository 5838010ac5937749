"""How well an analyst investigates, apart from whether its verdict is right."""

from collections.abc import Callable, Sequence
from dataclasses import asdict
from typing import Any

import numpy as np
import pandas as pd

from casebench.core.domain.runs import Run
from casebench.core.scoring.intervals import Estimate, bounded_mean, rate
from casebench.core.scoring.scores import is_true
from casebench.core.scoring.traces import Trace, Traces

_UNDEFINED = Estimate(None, None, None, 0)
_Counts = Sequence[int] | pd.Series


def investigation_of(run: Run, rows: pd.DataFrame, traces: Traces) -> dict[str, Any]:
    """Each key of `figures.INVESTIGATION`, with its value, low, high and n."""
    figures = investigate(rows, traces, tools=run.spec.architecture == "tool-using")
    return {key: asdict(estimate) for key, estimate in figures.items()}


def investigate(rows: pd.DataFrame, traces: Traces, *, tools: bool = True) -> dict[str, Estimate]:
    """`rows` are labelled outcomes. An analyst without `tools` has no first turn in which to name a hypothesis."""
    keys = list(zip(rows["case_id"].tolist(), rows["trial"].tolist(), strict=True))
    done = [traces.get(key, Trace()) for key in keys]
    stored = [key in traces for key in keys]
    sample = _Sample(rows)
    undecidable = is_true(rows["labelled"]) & ~is_true(rows["decidable"])
    beyond_rule = is_true(rows["decidable"]) & is_true(rows["anomaly"]) & ~is_true(rows["baseline"])
    escalated = is_true(rows["escalated"])
    figures = _hypotheses(sample, true_mechanisms(rows), done) | {
        "false_closure": sample.share(undecidable & ~escalated, undecidable),
        "provenance_coverage": sample.share([each.sourced for each in done], [each.cited for each in done]),
        "source_diversity": sample.mean([each.sources for each in done], is_true(rows["has_finding"])),
        "novelty": sample.share(beyond_rule & is_true(rows["verdict"]), beyond_rule),
        "tool_efficiency": sample.share([each.distinct_calls for each in done], [each.calls for each in done]),
        "calls_per_case": sample.mean([each.calls for each in done], stored),
        "turns_per_case": sample.mean([each.turns for each in done], stored),
        "usable_handoff": sample.share([each.usable_handoff for each in done], escalated),
    }
    return figures if tools else figures | {"initial_hypothesis_recall": _UNDEFINED}


def true_mechanisms(rows: pd.DataFrame) -> list[frozenset[str]]:
    """Empty where the labels name none."""
    cells = zip(rows["mechanisms"], is_true(rows["labelled"]), strict=True)
    return [frozenset(cell if known and isinstance(cell, list | tuple | np.ndarray) else ()) for cell, known in cells]


class _Sample:
    """Figures over things of which a result has several, such as citations. `n` still counts cases."""

    def __init__(self, rows: pd.DataFrame) -> None:
        self._cases = pd.factorize(rows["case_id"])[0]
        self._clusters = pd.factorize(rows["cluster"])[0]

    def share(self, hits: _Counts, among: _Counts) -> Estimate:
        sizes = np.asarray(among, dtype=int)
        place = np.arange(sizes.sum()) - np.repeat(sizes.cumsum() - sizes, sizes)
        return rate(pd.Series(place < np.repeat(np.asarray(hits, dtype=int), sizes)), *self._repeated(sizes))

    def mean(self, values: _Counts, among: _Counts) -> Estimate:
        sizes = np.asarray(among, dtype=int)
        return self.pooled_mean(np.repeat(np.asarray(values, dtype=int), sizes).tolist(), among)

    def pooled_mean(self, values: Sequence[int], sizes: _Counts) -> Estimate:
        """`sizes` says how many of the values belong to each row. The observed range stands for the possible one."""
        if not values:
            return _UNDEFINED
        least, span = min(values), max(values) - min(values) or 1
        unit = bounded_mean((pd.Series(values) - least) / span, *self._repeated(sizes))
        value, low, high = (None if each is None else least + each * span for each in (unit.value, unit.low, unit.high))
        return Estimate(value, low, high, unit.n)

    def _repeated(self, sizes: Any) -> tuple[pd.Series, pd.Series]:
        times = np.asarray(sizes, dtype=int)
        return pd.Series(np.repeat(self._cases, times)), pd.Series(np.repeat(self._clusters, times))


def _hypotheses(sample: _Sample, truths: Sequence[frozenset[str]], done: Sequence[Trace]) -> dict[str, Estimate]:
    pairs = list(zip(truths, done, strict=True))

    def recall(named: Callable[[Trace], tuple[str, ...]]) -> Estimate:
        return sample.share([len(true.intersection(named(each))) for true, each in pairs], list(map(len, truths)))

    exact = [true == set(each.backed) for true, each in pairs]
    ranks = [[place for place, name in enumerate(each.ranked, 1) if name in true] for true, each in pairs]
    false_verification = sample.share(
        [len(set(each.verified) - true) for true, each in pairs],
        [len(each.verified) if true else 0 for true, each in pairs],
    )
    if any(truths) and not false_verification.n:
        false_verification = Estimate(0.0, None, None, 0)
    return {
        "root_cause_accuracy": sample.share(exact, list(map(bool, truths))),
        "initial_hypothesis_recall": recall(lambda each: each.first_named),
        "final_hypothesis_recall": recall(lambda each: each.ranked),
        "true_mechanism_rank": sample.pooled_mean([rank for own in ranks for rank in own], list(map(len, ranks))),
        "hypothesis_precision": sample.share(
            [len(true.intersection(each.backed)) for true, each in pairs],
            [len(each.backed) if true else 0 for true, each in pairs],
        ),
        "false_elimination": recall(lambda each: each.eliminated),
        "false_verification": false_verification,
    }
