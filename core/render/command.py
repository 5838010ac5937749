"""The command that starts or continues a run."""

import shlex
from pathlib import Path

from casebench.core.domain.spec import RunSpec
from casebench.core.runs.plan import Mode
from casebench.data.terms import flag_of

_SWITCHES: dict[Mode, str] = {"resume": "resume", "update": "new", "retry": "retry_failed"}


def run_command_line(workspace: Path, name: str, dataset: str, spec: RunSpec, mode: Mode = "start") -> str:
    """Defaults are left out. Each option is written --flag=value, so that no value can be taken for an option."""
    switch = {_SWITCHES[mode]: True} if mode in _SWITCHES else {}
    options = {"dataset": dataset, "name": name, **spec.model_dump(exclude_defaults=True), **switch}
    words = ["casebench", "run"]
    for key, value in (options | {"folder": workspace}).items():
        values = value if isinstance(value, tuple) else [value]
        words += [flag_of(key, on=each) if isinstance(each, bool) else f"{flag_of(key)}={each}" for each in values]
    return shlex.join(words)
