"""What a kind of model has to say about its log."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass

from casebench.data.sources.predictions.log import OutcomeReader
from casebench.data.sources.predictions.measures import LogWindows, Measure
from casebench.data.windows import Meaning


@dataclass(frozen=True)
class ModelTask:
    """Volume, missing rates and the features' drift are the same for every task, and no part of one."""

    name: str
    read: OutcomeReader
    of_predictions: Callable[[LogWindows], Iterable[Measure]]
    """The series that need no targets of the log."""
    of_targets: Callable[[LogWindows], Iterable[Measure]]
    """The series that wait for them."""
    meanings: Mapping[str, Meaning]
    """By metric. One that ends in a colon stands for all that begin so."""
    means: Mapping[str, str]
    """The metrics that are kept for each cell of the dimensions, with the SQL term that each is the mean of."""
