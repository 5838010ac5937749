"""The command that reproduces a run."""

from casebench.core.domain.spec import RunSpec


def run_arguments(name: str, dataset: str, spec: RunSpec) -> list[str]:
    """What follows `casebench`, starting with "run". Defaults are left out, and so is --yes.

    Each option is written --flag=value, so that no value can be taken for an option.
    """
    arguments = ["run", f"--dataset={dataset}", f"--name={name}"]
    for field, value in spec.model_dump(exclude_defaults=True).items():
        if field == "withheld":
            arguments += [f"--withhold={kind}" for kind in value]
        else:
            option = f"--{field.replace('_', '-')}"
            arguments.append(option if value is True else f"{option}={value}")
    return arguments
