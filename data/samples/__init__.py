"""A small fictional dataset: three models, watched weekly for a year."""

from pathlib import Path

from casebench.data.errors import InputError

SAMPLE_FILES = ("metrics.csv", "events.csv", "rules.csv", "labels.csv")


def sample_file(name: str) -> Path:
    """The path of one of `SAMPLE_FILES`. The `.csv` may be left out."""
    file = f"{name.removesuffix('.csv')}.csv"
    if file not in SAMPLE_FILES:
        raise InputError(f"There is no sample file {name!r}; choose from {', '.join(SAMPLE_FILES)}")
    return Path(__file__).with_name(file)
