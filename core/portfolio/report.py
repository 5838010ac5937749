"""All that a report on a period says, as facts."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import date

from casebench.core.domain.datasets import Dataset
from casebench.core.domain.entries import RuleChange
from casebench.core.portfolio.health import by_model, model_world, monitored_dataset
from casebench.core.portfolio.oversight import Oversight, oversight_of
from casebench.core.portfolio.period import ModelPeriod, ReportPeriod, model_period, period_of
from casebench.core.review.incidents import default_run, list_incidents
from casebench.core.review.record import Verification, verify_record
from casebench.core.store.record import list_entries
from casebench.core.store.runs import get_run
from casebench.core.store.series import load_world
from casebench.core.store.workspace import Store
from casebench.data import clock
from casebench.data.errors import InputError
from casebench.data.mechanisms import SEVERITIES


@dataclass(frozen=True)
class ModelReport:
    """`model` is None for one on all models. `models` has the worst first."""

    dataset: Dataset
    model: str | None
    period: ReportPeriod
    timezone: str | None
    models: list[ModelPeriod]
    oversight: Oversight
    record: Verification
    made_at: int


def build_model_report(
    store: Store, dataset: str, model: str | None, first: date | str, last: date | str
) -> ModelReport:
    stored, now = monitored_dataset(store, dataset), clock.now()
    world = load_world(store, dataset, dataset) if model is None else model_world(store, dataset, model)
    period, run = period_of(first, last, world.timezone), default_run(store, dataset)
    record, incidents = verify_record(store), list_incidents(store, dataset, run)
    changes, of_model = list_entries(store, RuleChange, dataset), defaultdict(list)
    for incident in incidents:
        for name in {case.key.model for case in incident.counted}:
            of_model[name].append(incident)
    begun = {name: own for name, own in by_model(world).items() if min(one.times[0] for one in own.series) < period.end}
    if not begun:
        earliest = clock.readable(min(int(one.times[0]) for one in world.series))
        raise InputError(f"There is nothing to report up to {period.last_day}: the first value is from {earliest}.")
    models = [model_period(own, period, of_model[name], changes, now) for name, own in begun.items()]
    cases = [
        case
        for incident in incidents
        for case in incident.cases
        if model in (None, case.key.model) and period.start <= case.as_of < period.end
    ]
    oversight = oversight_of(store, get_run(store, run) if run else None, cases)
    return ModelReport(stored, model, period, world.timezone, sorted(models, key=_order), oversight, record, now)


def _order(model: ModelPeriod) -> tuple[object, ...]:
    severest = max((SEVERITIES.index(each.severity) for each in model.actions), default=0)
    lasting = any(each.back is None for each in model.breaches)
    return (
        not lasting,
        bool(model.series),
        -severest,
        not model.breaches,
        not model.incidents,
        not model.gaps,
        model.model,
    )
