"""A signal is one thing in the evidence that could be an anomaly, with the probability that it is real."""

import math
from dataclasses import dataclass

from casebench.data.mechanisms import Mechanism

FAINT_SHARE = 0.3


@dataclass(frozen=True)
class Statement:
    """A fact in words, and the fields of the item that bear it out. One of another item is written `kind.field`."""

    text: str
    kind: str
    fields: tuple[str, ...] = ()

    @property
    def sources(self) -> list[tuple[str, str]]:
        return [(kind or self.kind, name) for kind, _, name in (field.rpartition(".") for field in self.fields)]


@dataclass(frozen=True)
class Shift:
    """A movement that an announcement could explain. `change` and `error` are in the metric's unit."""

    segment: str
    periods: int
    change: float
    error: float
    gradual: bool = False
    since: str | None = None


@dataclass(frozen=True)
class Signal:
    """`size` is signed, in standard deviations. `doubts` are the harmless readings that lowered `probability`."""

    mechanism: Mechanism
    probability: float
    size: float
    statement: Statement
    shift: Shift | None = None
    doubts: tuple["Doubt", ...] = ()

    @property
    def left(self) -> float:
        """The probability of an anomaly that its doubts leave."""
        return math.prod((1 - doubt.weight for doubt in self.doubts), start=self.probability)


@dataclass(frozen=True)
class Doubt:
    """A harmless reading of a movement. `weight` is how much of the probability of an anomaly it takes away."""

    mechanism: Mechanism
    weight: float
    statement: Statement


def chance(log_odds: float) -> float:
    return 1 / (1 + math.exp(-max(-30.0, min(log_odds, 30.0))))


def odds_times(probability: float, factor: float) -> float:
    return probability * factor / (probability * factor + 1 - probability)


def beyond(value: float, even_at: float, steepness: float) -> float:
    """A soft threshold: one half at `even_at`, with `steepness` log odds per unit."""
    return chance((value - even_at) * steepness)


def real(score: float, even_at: float) -> float:
    """The probability that a move of `score` standard errors is real.

    Most real moves are plain, but some lie at the edge of what the data can show. So the probability does not fall
    to nothing just below `even_at`: a faint move keeps enough of it that it is not dismissed unseen.
    """
    return (1 - FAINT_SHARE) * beyond(score, even_at + 0.2, 2.4) + FAINT_SHARE * beyond(score, even_at - 1.6, 3.0)


def log_ratio(value: float, reference: float) -> float:
    return math.log(max(abs(value), 1e-3) / max(abs(reference), 1e-3))
