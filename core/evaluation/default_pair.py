"""Which two runs to compare when nobody has named them."""

from collections.abc import Sequence

from casebench.core.domain.runs import Run
from casebench.core.domain.spec import EXTENT
from casebench.core.store.datasets import list_datasets
from casebench.core.store.flips import count_flips
from casebench.core.store.runs import list_runs
from casebench.core.store.workspace import Store


def default_pair(store: Store, current: str | None = None) -> tuple[str, str] | None:
    """Two runs on a labelled dataset whose verdicts differ, the baseline first. None if there are none.

    Among equally telling pairs, one with the `current` run wins, and that run is then its baseline. Someone
    who is looking at their own data is never taken to another dataset.
    """
    datasets, runs = {dataset.name: dataset for dataset in list_datasets(store)}, list_runs(store)
    own = next((datasets[run.dataset] for run in runs if run.name == current), None)
    if own and own.source == "imported":
        datasets = {own.name: own}
    runs = [run for run in runs if run.dataset in datasets and datasets[run.dataset].labelled]
    if not (pair := _best(store, runs, current, required=False)):
        return None
    first, second = sorted(pair, key=lambda run: (run.name != current, run.spec.architecture != "single-shot"))
    return first.name, second.name


def default_partner(store: Store, first: Run) -> str | None:
    """Of its dataset's other runs, as `default_pair` chooses; if none differs from it, the one most like it."""
    runs = [run for run in list_runs(store) if run.dataset == first.dataset]
    pair = _best(store, runs, first.name, required=True)
    others = [run for run in pair or runs if run.name != first.name]

    def distance(run: Run) -> tuple[bool, int]:
        return not run.finished, len(run.spec.differences(first.spec))

    return min(others, key=distance).name if others else None


def _best(store: Store, runs: Sequence[Run], current: str | None, *, required: bool) -> tuple[Run, Run] | None:
    datasets = [run.dataset for run in runs]
    named = {run.name: run for run in runs if datasets.count(run.dataset) > 1}
    flips = count_flips(store, tuple(named)) if named else {}

    def rank(names: tuple[str, str]) -> tuple[object, ...]:
        one, other = (named[name] for name in names)
        differing = one.spec.differences(other.spec).keys() - EXTENT
        return (
            bool(one.spec.faults or other.spec.faults),
            differing != {"architecture"},
            not (one.finished and other.finished),
            current not in names,
            one.spec.by_offline_analyst + other.spec.by_offline_analyst,
            len(differing),
            -flips[names],
            names,
        )

    best = min((names for names in flips if current in names or not required), key=rank, default=None)
    return (named[best[0]], named[best[1]]) if best else None
