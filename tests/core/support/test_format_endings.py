from pathlib import Path

import pytest

from casebench.core.support.formats import format_of
from casebench.data.errors import InputError


def test_an_ending_chooses_the_format_and_csv_is_the_default():
    assert [format_of(Path(name)) for name in ("a.JSONL", "a.parquet", "a.txt")] == ["jsonl", "parquet", "csv"]


@pytest.mark.parametrize("name", ["a.json", "a.xlsx", "a.csv.gz"])
def test_an_ending_that_promises_another_format_is_refused(name):
    with pytest.raises(InputError, match="--format"):
        format_of(Path(name))
