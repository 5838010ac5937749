"""A model that scores each record for one of two classes."""

from collections.abc import Iterator, Sequence

import numpy as np

from casebench.data.errors import InputError
from casebench.data.sources.predictions import statistics
from casebench.data.sources.predictions.files import LogColumn
from casebench.data.sources.predictions.measures import FEWEST_OF_A_CLASS, LogWindows, Measure
from casebench.data.sources.predictions.options import FEWEST_ROWS
from casebench.data.sources.predictions.task import ModelTask
from casebench.data.sources.predictions.values import LogValues
from casebench.data.sources.records import Note
from casebench.data.terms import option, passing
from casebench.data.windows import MEAN, Meaning
from casebench.data.wording import quoted

_CALIBRATION_BINS = 50
_AN_ESTIMATE = (
    "an estimate from the scores alone, not a measurement. It assumes that a score still means the chance that it did "
    "in the reference"
)
_SURELY_REVERSED = 3
"""So many standard errors below one half, an AUC is no bad luck."""
# Rows with the same score form one step of the ROC curve, which is what makes ties count half.
_RANKING = """(
    SELECT *, sum(ones) OVER up_to AS ones_so_far, sum(zeros) OVER up_to AS zeros_so_far,
           sum(ones) OVER whole AS all_ones, sum(zeros) OVER whole AS all_zeros
    FROM (SELECT part, win, prediction, sum(target) AS ones, sum(1 - target) AS zeros FROM shown
          WHERE prediction IS NOT NULL AND target IS NOT NULL GROUP BY ALL)
    WINDOW whole AS (PARTITION BY part, win),
           up_to AS (PARTITION BY part, win ORDER BY prediction ROWS UNBOUNDED PRECEDING)
)"""


def _other_tasks() -> str:
    return f"if the model is not binary, {passing('task', 'regression')} or {option('task', 'multiclass')}"


def _read(values: LogValues, scores: Sequence[LogColumn], targets: Sequence[LogColumn]) -> list[str]:
    read = [_scores(values, column) for column in scores]
    for column in targets:
        value, other = values.flags(column)
        remedy = f"use 0 and 1, or true and false, and blank if unknown; {_other_tasks()}"
        values.refuse(column, other, f"is not a binary target; {remedy}")
        read.append(value)
    return read


def _scores(values: LogValues, column: LogColumn) -> str:
    """A model that gives only its verdict has the scores 0 and 1."""
    if values.are_flags(column):
        return values.flags(column)[0]
    return values.amounts(column, f"is not a score; write it as a number or, {_other_tasks()}")


def _of_predictions(windows: LogWindows) -> Iterator[Measure]:
    options = windows.options
    if not (options.task or windows.log.has_targets or _are_probabilities(windows)):
        doubt = f"{quoted(options.predicted)} holds no probabilities, and there are no targets to show what it predicts"
        # Before there were tasks, `score` was the only name of the column, and every model was binary.
        if not options.score:
            raise InputError(f"{doubt}; {passing('task', 'binary')} or, {_other_tasks()}")
        windows.notes.append(Note("warning", f"{doubt}, so it is read as a score; {_other_tasks()}"))
    yield windows.mean("mean_score", "prediction")
    yield windows.prediction_drift("the score", numeric=True)
    if windows.log.has_targets:
        yield from _estimated_auc(windows)


def _estimated_auc(windows: LogWindows) -> Iterator[Measure]:
    """Confidence-based performance estimation: each score counts as a positive and a negative, by its chance."""
    counts, rising = windows.counts, slice(None, None, -1 if _is_reversed(windows) else 1)
    bins = counts.quantiles("prediction", _CALIBRATION_BINS)
    ones, zeros = (counts.binned_reference(bins, f"target = {outcome}")[:, rising] for outcome in (1, 0))
    chances = np.array([statistics.calibrated(one, one + zero) for one, zero in zip(ones, zeros, strict=True)])
    # Scores that all have one chance rank nothing, as when they run the other way.
    usable = (np.minimum(ones.sum(-1), zeros.sum(-1)) >= FEWEST_ROWS) & (np.ptp(chances, axis=-1) > 0)
    if not usable[0]:
        needs = f"{FEWEST_ROWS} targets of each class in the reference, and scores that rank them"
        windows.notes.append(Note("read", f"There is no estimated AUC: it needs {needs}"))
        return
    said = f"estimated_auc is {_AN_ESTIMATE}, so it sees a change in who is scored, but not in how they behave"
    windows.notes.append(Note("assumed", said))
    rows = counts.binned(bins)[..., rising]
    auc, errors = statistics.expected_auc(rows, chances[:, np.newaxis])
    sufficient = windows.enough & usable[:, np.newaxis] & (rows.sum(-1) >= FEWEST_ROWS) & np.isfinite(auc)
    yield Measure("estimated_auc", auc, rows.sum(-1), errors, sufficient)


def _of_targets(windows: LogWindows) -> Iterator[Measure]:
    yield from _ranking(windows)
    ones, known = windows.counts.per_window("sum(target)", "count(target)")
    rate = windows.share("outcome_rate", ones, known)
    # One class alone more often means that the other is reported later than that it has ceased to occur.
    mixed = (rate.values > 0) & (rate.values < 1)
    measures = [rate]
    if _are_probabilities(windows):
        gap = "(1 - prediction - target)" if _is_reversed(windows) else "(prediction - target)"
        measures += [windows.mean("calibration_gap", gap), windows.mean("brier", f"{gap} * {gap}")]
    else:
        windows.notes.append(Note("read", "The scores are not all between 0 and 1, so there is no calibration"))
    yield from (measure._replace(sufficient=measure.sufficient & mixed) for measure in measures)


def _ranking(windows: LogWindows) -> Iterator[Measure]:
    ones, zeros, auc, ks = windows.counts.per_window(
        "sum(ones)",
        "sum(zeros)",
        "sum(ones * (zeros_so_far - zeros / 2)) / nullif(sum(ones) * sum(zeros), 0)",
        "max(abs(ones_so_far / nullif(all_ones, 0) - zeros_so_far / nullif(all_zeros, 0)))",
        source=_RANKING,
    )
    auc = 1 - auc if _is_reversed(windows) else auc
    both = windows.labelled & (np.minimum(ones, zeros) >= FEWEST_OF_A_CLASS)
    lacking = windows.enough[0] & ~windows.awaited[0] & ~both[0]
    windows.name(f"Insufficient for AUC and KS, with under {FEWEST_OF_A_CLASS} scored rows of a class", lacking)
    measure = Measure("auc", auc, ones + zeros, statistics.auc_error(auc, ones, zeros), both)
    _check_direction(windows, measure)
    yield measure
    yield Measure("ks", ks, ones + zeros, statistics.ks_error(ks, ones, zeros), both)


def _check_direction(windows: LogWindows, auc: Measure) -> None:
    """By the reference's windows if they have an AUC, since the model was sound then."""
    known = np.flatnonzero(auc.sufficient[0])
    sound = known[known < windows.counts.reference_windows]
    if not len(judged := sound if len(sound) else known):
        return
    usual, error = auc.values[0, judged].mean(), np.sqrt((auc.errors[0, judged] ** 2).sum()) / len(judged)
    if usual + _SURELY_REVERSED * error < 0.5:
        other = "higher" if _is_reversed(windows) else "lower"
        remedy = f"if {other} scores mean a positive target, {passing('score_direction', other)}"
        windows.notes.append(Note("warning", f"The AUC is about {usual:.2f}, which is worse than chance; {remedy}"))


def _is_reversed(windows: LogWindows) -> bool:
    return windows.options.score_direction == "lower"


def _are_probabilities(windows: LogWindows) -> bool:
    lowest, highest = windows.counts.overall("min(prediction)", "max(prediction)")
    return lowest >= 0 and highest <= 1


TASK = ModelTask(
    "binary",
    _read,
    _of_predictions,
    _of_targets,
    meanings={
        "auc": Meaning(amount=0.02),
        "estimated_auc": Meaning(amount=0.02, remark=f"That is {_AN_ESTIMATE}."),
        # Two points of AUC are about four of KS.
        "ks": Meaning(amount=0.04),
        "mean_score": MEAN,
        # A low rate could double within a tenth of a standard deviation.
        "outcome_rate": Meaning(share=0.2, spreads=MEAN.spreads),
        "calibration_gap": Meaning(spreads=MEAN.spreads, remark="That is the predicted rate minus the observed one."),
        "brier": Meaning(share=0.1),
    },
    means={"mean_score": "prediction", "outcome_rate": "target"},
)
