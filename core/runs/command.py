"""The command that reproduces a run."""

from casebench.core.runs.spec import RunSpec


def run_arguments(name: str, dataset: str, spec: RunSpec) -> list[str]:
    """What follows `casebench`, starting with "run". Defaults are left out, and so is --yes."""
    arguments = ["run", "--dataset", dataset, "--name", name]
    for field, value in spec.model_dump(exclude_defaults=True).items():
        if field == "withheld":
            arguments += [word for kind in value for word in ("--withhold", kind)]
        else:
            option = f"--{field.replace('_', '-')}"
            arguments += [option] if value is True else [option, str(value)]
    return arguments
