"""Everything about a case that is drawn before, and apart from, what happens in it."""

from dataclasses import dataclass
from enum import Flag, auto
from random import Random

from casebench.data.series import ALL, SeriesKey
from casebench.data.synthetic.catalog import FAMILIES, OWNERS, SEGMENTATIONS, Cadence
from casebench.data.synthetic.noise import LONGEST_HISTORY, Noise


class Needs(Flag):
    """What a scenario cannot do without. Each need is shared by a harmful and a harmless one, so it tells nothing."""

    NOTHING = 0
    CYCLES = auto()
    VOLUMES = auto()
    SEGMENT = auto()


@dataclass(frozen=True)
class Ranges:
    memories: tuple[float, ...]
    tails: tuple[int | None, ...]
    noise: tuple[float, float]
    """The standard deviation, as a share of the distance to the metric's nearest bound."""
    agreement: tuple[float, float]
    """The correlation between related metrics."""
    stretch: tuple[float, float]
    """A factor on the length of the history and on the size of moves."""
    reported: float
    """How often sample sizes, missing rates and limits are each there."""


USUAL = Ranges((0, 0, 0.2, 0.35, 0.5), (None, None, 8, 5), (0.018, 0.036), (0.86, 0.96), (1, 1), 0.85)
WIDE = Ranges((-0.2, 0, 0.2, 0.35, 0.5, 0.65), (None, None, 8, 5, 4), (0.008, 0.04), (0.8, 0.98), (0.85, 1.3), 0.7)
SHORTEST_HISTORY = 24
_ASKED_OF_A_SEGMENT = 0.2


@dataclass(frozen=True)
class Backdrop:
    key: SeriesKey
    segments: tuple[SeriesKey, ...]
    """The whole population first. The case's own series is among them."""
    shares: tuple[float, ...]
    related: tuple[SeriesKey, ...]
    peers: tuple[SeriesKey, ...]
    cadence: Cadence
    length: int
    noise: Noise
    has_sizes: bool
    has_missing_rates: bool

    @property
    def keys(self) -> tuple[SeriesKey, ...]:
        return self.segments + self.related + self.peers


def draw_setting(dice: Random, ranges: Ranges, needs: Needs) -> Backdrop:
    family = dice.choice(FAMILIES)
    metric = dice.choice(family.metrics[: family.asked])
    model, *peers = dice.sample(list(OWNERS), dice.choice((4, 4, 5)))
    names = dice.choice(SEGMENTATIONS)
    weights = [dice.uniform(1, 1.6) for _ in names]
    segment = dice.choice(names) if Needs.SEGMENT in needs or dice.random() < _ASKED_OF_A_SEGMENT else ALL
    related = dice.sample([name for name in family.metrics if name != metric], dice.choice((1, 2)))
    cadence = dice.choice(family.cadences)
    shortest = max(SHORTEST_HISTORY, cadence.cyclic_length if Needs.CYCLES in needs else 0)
    length = dice.randint(max(shortest, cadence.lengths[0]), cadence.lengths[1]) * dice.uniform(*ranges.stretch)
    return Backdrop(
        key=SeriesKey(model, metric, segment),
        segments=tuple(SeriesKey(model, metric, name) for name in (ALL, *names)),
        shares=(1.0, *(weight / sum(weights) for weight in weights)),
        related=tuple(SeriesKey(model, name, segment) for name in related),
        peers=tuple(SeriesKey(peer, metric) for peer in peers),
        cadence=cadence,
        length=min(max(shortest, round(length)), LONGEST_HISTORY),
        noise=Noise(dice.choice(ranges.memories), dice.choice(ranges.tails)),
        has_sizes=Needs.VOLUMES in needs or dice.random() < ranges.reported,
        has_missing_rates=Needs.VOLUMES in needs or dice.random() < ranges.reported,
    )
