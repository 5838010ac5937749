"""What a person calls a case: its series and its time."""

from collections.abc import Collection, Mapping, Sequence

from casebench.core.render import words
from casebench.core.store.cases import find_cases
from casebench.core.store.datasets import list_datasets
from casebench.core.store.workspace import Store


def case_titles(store: Store, case_ids: Collection[str]) -> dict[str, str]:
    """In the order given. A case that has been deleted has only its ID left."""
    datasets = {dataset.name: dataset for dataset in list_datasets(store)}
    titles = {case_id: f"case {case_id}" for case_id in case_ids}
    for stored in find_cases(store, titles):
        case = stored.case
        titles[case.case_id] = (
            f"{words.series_words(case.key)} · {words.case_time(datasets[stored.dataset], case.as_of)}"
        )
    return titles


def numbered_titles(case_ids: Sequence[str], titles: Mapping[str, str]) -> dict[str, str]:
    """For a list to choose from, where twins would otherwise read the same."""
    return {case_id: f"{place}. {titles[case_id]}" for place, case_id in enumerate(case_ids, 1)}
