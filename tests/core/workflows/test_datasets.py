import pytest

from casebench.core.runs import runner
from casebench.core.store.cases import list_truth
from casebench.core.workflows.datasets import import_reading
from casebench.core.workflows.triage import triage
from casebench.data.errors import RunStopped
from casebench.data.sources import Upload, read_files


def month(number, incident):
    """Two days of a month, and labels that hold one incident."""
    metrics = f"date,auc\n2026-{number:02}-01,1\n2026-{number:02}-02,2\n"
    labels = f"start,end\n{incident},{incident}\n"
    return read_files([Upload("m.csv", metrics.encode())], labels=Upload("labels.csv", labels.encode()))


def test_labels_change_only_the_stored_cases_that_their_import_covers_and_say_so(store):
    def imported(reading):
        notes = import_reading(store, "d", reading, "latest").notes
        warned = [note.text for note in notes if note.level == "warning"]
        return sorted(truth.anomaly for truth in list_truth(store, "d")), warned

    imported(month(1, "2026-01-02"))
    assert imported(month(2, "2026-02-02")) == ([True, True], [])
    assert imported(month(1, "2026-01-01")) == ([False, True], ["Changed the label of 1 stored case"])


def test_a_stopped_triage_says_to_triage_again(store, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(runner, "save_results", interrupt)
    with pytest.raises(RunStopped, match=r"1 result\. Triage again to continue\.$"):
        triage(store, "d", month(1, "2026-01-02"), "latest")
