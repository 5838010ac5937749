"""A model that names one of several classes."""

from collections.abc import Iterator, Sequence

import numpy as np

from casebench.data.errors import InputError
from casebench.data.series import Floats
from casebench.data.sources.cells import Mask
from casebench.data.sources.predictions import statistics
from casebench.data.sources.predictions.counts import MOST_CATEGORIES
from casebench.data.sources.predictions.files import LogColumn
from casebench.data.sources.predictions.labels import read_labels
from casebench.data.sources.predictions.measures import FEWEST_OF_A_CLASS, LogWindows, Measure
from casebench.data.sources.predictions.task import ModelTask
from casebench.data.sources.predictions.values import LogValues
from casebench.data.sources.records import Note
from casebench.data.terms import option, passing
from casebench.data.windows import RECALL, Meaning
from casebench.data.wording import listed, quoted

MOST_CLASSES = 2000
_ALL_CLASSES = 5 * MOST_CLASSES
"""At most, each of the five columns of predictions and targets has classes of its own."""
_FEWEST_FRACTIONS = 20
"""A column with more different fractions than this holds amounts or probabilities, and no ratings such as 3.5."""


def _read(values: LogValues, predictions: Sequence[LogColumn], targets: Sequence[LogColumn]) -> list[str]:
    for column in (*predictions, *targets):
        fractions = f"count(DISTINCT {column.number}) FILTER ({column.number} <> round({column.number}))"
        query = f"SELECT count(DISTINCT {column.text}), {fractions} FROM {column.table.sql}"
        [(different, fractional)] = values.db.execute(query).fetchall()
        if different > MOST_CLASSES or fractional > _FEWEST_FRACTIONS:
            raise InputError(
                f"{column.table.file}: the {different:,} different values of {quoted(column.name)} are no classes; "
                f"name the column that holds the class or, for amounts, {passing('task', 'regression')}"
            )
    return read_labels(values, [*predictions, *targets])


def _of_predictions(windows: LogWindows) -> Iterator[Measure]:
    known, met = (
        windows.counts.commonest(_ALL_CLASSES, "target", "prediction", where=rows)
        for rows in ("is_reference", "NOT is_reference")
    )
    if new := [quoted(name) for name in sorted({*met} - {*known})]:
        windows.notes.append(Note("warning", f"Classes that the reference does not have: {listed(new)}"))
    yield windows.prediction_drift("the predicted class", numeric=False)


def _of_targets(windows: LogWindows) -> Iterator[Measure]:
    counts, shape = windows.counts, windows.rows.shape
    classes, true_classes = (counts.commonest(_ALL_CLASSES, *of) for of in (("target", "prediction"), ("target",)))
    _check_shared(counts.commonest(_ALL_CLASSES, "prediction"), true_classes)
    part, window, actual, predicted, rows = counts.grouped(
        "list_position($1, target) - 1",
        "list_position($1, prediction) - 1",
        where="target IS NOT NULL AND prediction IS NOT NULL",
        parameters=[classes],
    )
    sample, right = part * shape[1] + window, actual == predicted

    def total(cells: Mask | bool) -> Floats:
        return np.bincount(sample, rows * cells, windows.rows.size).astype(np.float64).reshape(shape)

    accuracy = windows.share("accuracy", total(right), total(True))
    yield accuracy
    f1, errors = statistics.macro_f1(sample, actual, predicted, rows, windows.rows.size)
    yield Measure("macro_f1", f1.reshape(shape), accuracy.sizes, errors.reshape(shape), accuracy.sufficient)
    for name in true_classes[:MOST_CATEGORIES]:
        own = actual == classes.index(name)
        yield windows.share(RECALL + name, total(own & right), total(own), FEWEST_OF_A_CLASS)
    if len(true_classes) > MOST_CATEGORIES:
        kept = f"the {MOST_CATEGORIES} commonest of the {len(true_classes):,} classes"
        windows.notes.append(Note("read", f"Recall is given for {kept}"))


def _check_shared(predicted: Sequence[str], actual: Sequence[str]) -> None:
    """Codes in one column and names in the other would otherwise make a model that is always wrong."""
    if actual and set(predicted).isdisjoint(actual):
        ours, theirs = (listed([quoted(name) for name in names], 3) for names in (predicted, actual))
        raise InputError(
            f"The predictions ({ours}) and the targets ({theirs}) have no class in common; write the classes alike "
            f"in both, or check {option('prediction')} and {option('target')}"
        )


TASK = ModelTask(
    "multiclass",
    _read,
    _of_predictions,
    _of_targets,
    meanings={
        "accuracy": Meaning(amount=0.02),
        "macro_f1": Meaning(amount=0.02),
        RECALL: Meaning(amount=0.05),
    },
    means={"accuracy": "(prediction = target)::DOUBLE"},
)
