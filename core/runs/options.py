"""From the options that a user gave to a run's spec."""

from typing import Any

from casebench.core.runs.spec import RunSpec, make_spec
from casebench.core.store.runs import find_run
from casebench.core.store.workspace import Store


def choose_spec(store: Store, name: str, **options: Any) -> RunSpec:
    """An option that is None is as the run of that name has it, or the default if there is no such run."""
    given = {option: value for option, value in options.items() if value is not None}
    if "withheld" in given:
        given["withheld"] = sorted(set(given["withheld"]))
    run = find_run(store, name.strip())
    return make_spec(**(run.spec.model_dump() if run else {}) | given)
