"""The command that reproduces a run."""

import shlex

from casebench.core.domain.spec import RunSpec
from casebench.data.terms import flag_of


def run_command_line(name: str, dataset: str, spec: RunSpec, *more: str) -> str:
    """Defaults are left out. Each option is written --flag=value, so that no value can be taken for an option."""
    words = ["casebench", "run", f"--dataset={dataset}", f"--name={name}"]
    for key, value in spec.model_dump(exclude_defaults=True).items():
        values = value if isinstance(value, tuple) else [value]
        words += [flag_of(key, on=each) if isinstance(each, bool) else f"{flag_of(key)}={each}" for each in values]
    return shlex.join([*words, *more])
