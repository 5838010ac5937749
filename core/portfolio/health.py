"""How each model stands in its latest data."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date, timedelta
from functools import cached_property
from typing import Literal

from casebench.core.domain.datasets import Dataset
from casebench.core.domain.incidents import Incident
from casebench.core.portfolio.limits import LIMIT_STATES, LimitState, limit_state
from casebench.core.store.cache import cached
from casebench.core.store.datasets import get_dataset, list_datasets
from casebench.core.store.series import first_time, load_recent, load_world
from casebench.core.store.workspace import Store
from casebench.data import clock
from casebench.data.detection.projection import median
from casebench.data.errors import InputError
from casebench.data.mechanisms import SEVERITIES
from casebench.data.rhythm import rhythm_of
from casebench.data.series import ALL, Rule, Series, SeriesKey, World
from casebench.data.wording import listed, quoted, words_in

Trend = Literal["rising", "falling", "steady"]
_RECENT_POINTS, _SPARK_POINTS = 1024, 40
_EARLIER_STRETCHES, _FEWEST_FOR_TREND = 3, 8
_TREND_ERRORS = 4.0
"""Standard errors of a difference of means. Medians and a spread from few values are less exact than that."""
_NEED_LABELS = words_in(
    "auc auroc gini ks accuracy precision recall f1 mae mse rmse mape r2 bias brier logloss outcome calibration"
)
"""A metric with one of these words in its name is measured against outcomes, which arrive later than predictions."""


@dataclass(frozen=True)
class SeriesHealth:
    """`trend` is None for a short series. It is `late` when the dataset has data from well after its next was due."""

    key: SeriesKey
    value: float
    at: int
    rule: Rule | None
    state: LimitState
    trend: Trend | None
    late: bool
    overdue_at: int
    recent: list[float]


@dataclass(frozen=True)
class ModelHealth:
    """`incidents` are those that are not closed: waiting for a person, being worked on, or accepted and lasting."""

    model: str
    owners: tuple[str, ...]
    series: tuple[SeriesHealth, ...]
    incidents: tuple[Incident, ...] = ()

    @cached_property
    def worst(self) -> SeriesHealth:
        return max(self.series, key=_badness)

    @cached_property
    def by_metric(self) -> dict[str, SeriesHealth]:
        """The whole population's series, unless a segment is worse against its limits."""
        return {each.key.metric: each for each in sorted(self.series, key=_badness)}

    @property
    def data_at(self) -> int:
        return max(each.at for each in self.series)

    @property
    def labels_at(self) -> int | None:
        """The last value of a metric that needs outcomes. None if it has no such metric."""
        return max((each.at for each in self.series if needs_labels(each.key.metric)), default=None)

    @property
    def late(self) -> bool:
        return all(each.late for each in self.series)

    @property
    def waiting(self) -> list[Incident]:
        return [each for each in self.incidents if each.needs_attention]


def needs_labels(metric: str) -> bool:
    words = words_in(metric)
    return bool(words & _NEED_LABELS) and not words & {"estimated", "drift", "missing"}


def monitored_datasets(store: Store) -> list[Dataset]:
    """Those whose series are real histories, oldest first."""
    return [each for each in list_datasets(store) if each.grows]


def monitored_dataset(store: Store, name: str) -> Dataset:
    if not (dataset := get_dataset(store, name)).grows:
        raise InputError(
            f'The dataset "{name}" holds separate cases, and no models\' histories. Choose an imported one.'
        )
    return dataset


def model_world(store: Store, dataset: str, model: str) -> World:
    """One model's whole history."""
    if (world := load_world(store, dataset, dataset, model=model)).series:
        return world
    known = listed([each.model for each in _health(store, dataset)], most=12)
    raise InputError(f'The dataset "{dataset}" has no model {quoted(model)}. Its models are: {known}.')


def by_model(world: World) -> dict[str, World]:
    """Each with only the notes and rules that can concern it, so that looking one up does not go through all."""
    named = defaultdict(list)
    for place, rule in enumerate(world.rules):
        named[rule.scope.model].append(place)
    return {
        model: replace(
            world,
            series=tuple(series),
            rules=tuple(world.rules[place] for place in sorted(named[None] + named[model])),
            events=tuple(event for event in world.events if event.scope.model in (None, model)),
        )
        for model, series in world.by_model.items()
    }


def usual_period(store: Store, dataset: str, model: str | None, newest: int) -> tuple[date, date]:
    """The last quarter that the data covers to its end, or, before there is one, all the data."""
    oldest, latest = (clock.to_datetime(each).date() for each in (first_time(store, dataset, model), newest))
    last = _quarter_of(latest + timedelta(1)) - timedelta(1)
    return (_quarter_of(last), last) if oldest <= last else (oldest, latest)


def _quarter_of(day: date) -> date:
    return date(day.year, day.month - (day.month - 1) % 3, 1)


def owners_in(world: World) -> tuple[str, ...]:
    return tuple(dict.fromkeys(map(world.owner_of, world.by_key)))


def portfolio_health(store: Store, dataset: str, incidents: Sequence[Incident]) -> list[ModelHealth]:
    """The worst first."""
    of_model = defaultdict(list)
    for incident in filter(is_open, incidents):
        for model in {case.key.model for case in incident.counted}:
            of_model[model].append(incident)
    return sorted(
        (replace(each, incidents=tuple(of_model[each.model])) for each in _health(store, dataset)), key=_order
    )


def is_open(incident: Incident) -> bool:
    lasting = incident.status == "accepted" and incident.course != "recovered"
    return incident.needs_attention or incident.status == "acknowledged" or lasting


@cached(4)
def _health(store: Store, dataset: str) -> list[ModelHealth]:
    world = load_recent(store, dataset, _RECENT_POINTS)
    newest = max((int(series.times[-1]) for series in world.series), default=0)
    models = []
    for model, own in by_model(world).items():
        observed = [one for series in own.series if len(one := series.observed())]
        if series := tuple(_series_health(one, own.rule_for(one.key), newest) for one in observed):
            models.append(ModelHealth(model, owners_in(own), series))
    return models


def _series_health(series: Series, rule: Rule | None, newest: int) -> SeriesHealth:
    rhythm, at = rhythm_of(series.times), int(series.times[-1])
    # A value is dated by its period's start, and can only come once that period is over.
    overdue_at = at + rhythm.step + rhythm.overdue_after
    standing = limit_state(series, rule), _trend(series, rhythm.step), newest > overdue_at, overdue_at
    return SeriesHealth(
        series.key, float(series.values[-1]), at, rule, *standing, series.values[-_SPARK_POINTS:].tolist()
    )


def _trend(series: Series, step: int) -> Trend | None:
    """Its last week of daily values, or last day of frequent ones, against the three before."""
    if len(series) < _FEWEST_FOR_TREND:
        return None
    stretch = min(max(7, clock.DAY // step), len(series) // (1 + _EARLIER_STRETCHES))
    recent, earlier = series.values[-stretch:], series.values[-stretch * (1 + _EARLIER_STRETCHES) : -stretch]
    level = median(earlier)
    change, spread = median(recent) - level, 1.4826 * median(abs(earlier - level))
    # Frequent values follow each other closely, so they do not count as that many.
    if abs(change) <= _TREND_ERRORS * spread * (4 / 3 / min(stretch, 7)) ** 0.5:
        return "steady"
    return "rising" if change > 0 else "falling"


def _badness(series: SeriesHealth) -> tuple[object, ...]:
    troubled = series.state in ("warning", "past_limit")
    return (
        LIMIT_STATES.index(series.state) if troubled else 0,
        series.key.segment == ALL,
        not series.late,
        series.state != "no_limit",
    )


def _order(model: ModelHealth) -> tuple[object, ...]:
    def severest(incidents: Sequence[Incident]) -> int:
        return -max((SEVERITIES.index(each.severity) for each in incidents), default=0)

    live = [each for each in model.incidents if each.course != "recovered" and each.status != "accepted"]
    state = model.worst.state
    return (
        state != "past_limit",
        severest(live),
        not model.late,
        state != "warning",
        severest(model.waiting),
        model.model,
    )
