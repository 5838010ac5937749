"""A write is committed, its caller hears that it failed, and tries again."""

from contextlib import contextmanager

import pytest

from casebench.core.runs import inputs
from casebench.core.store.database import Database
from casebench.data.errors import WorkspaceError
from support.boundaries import RUN, RUNNING, case_page, record, results, statuses
from support.workbench import button, text_of


@pytest.fixture
def lose_acknowledgement(monkeypatch):
    """The next transaction that adds rows to a table commits, and then fails."""
    write, watched = Database.write, []

    def rows(cursor):
        present = {name for (name,) in cursor.execute("SHOW TABLES").fetchall()}
        return [cursor.execute(f"SELECT count(*) FROM {table}").fetchall() for table in watched if table in present]

    @contextmanager
    def unacknowledged(database):
        with write(database) as cursor:
            before = rows(cursor)
            yield cursor
            grew = rows(cursor) != before
        if grew:
            watched.clear()
            raise WorkspaceError("The disk did not answer.")

    monkeypatch.setattr(Database, "write", unacknowledged)
    yield watched.append
    assert not watched, "No acknowledgement was lost."


def test_a_decision_repeated_from_the_terminal_is_stored_once(cli, store, investigated, lose_acknowledgement):
    deciding = ("decide", RUN, investigated[-1], "--action", "approve", "--reviewer", "Risk desk")
    lose_acknowledgement("entries")
    assert cli(*deciding).code != 0
    committed = record(store)

    assert cli(*deciding).code == 0
    assert record(store) == committed == [("decision", "Risk desk", investigated[-1])]


def test_a_decision_repeated_on_the_page_is_stored_once(store, investigated, lose_acknowledgement):
    app = case_page(investigated[-1])
    lose_acknowledgement("entries")
    assert "did not answer" in text_of(button(app, "Approve").click().run())
    committed = record(store)

    assert "Saved as entry 1" in text_of(button(app, "Approve").click().run())
    assert record(store) == committed == [("decision", "Risk desk", investigated[-1])]
    assert statuses(store) == ["escalated", "auto_dismissed", "auto_dismissed", "decided"]


def test_a_batch_of_results_is_neither_redone_nor_doubled(cli, store, cases, lose_acknowledgement, monkeypatch):
    monkeypatch.setattr(inputs, "_BATCH_CASES", 2)
    lose_acknowledgement("results")
    assert cli(*RUNNING).code != 0
    committed = results(store, "*")
    assert len(committed) == 2

    assert cli(*RUNNING).code == 2
    assert cli(*RUNNING, "--resume").code == 0

    assert results(store, "*")[:2] == committed
    for table in ("results", "receipts"):
        assert results(store, "case_id", "attempt", table=table) == [(case_id, 1) for case_id in cases]
    assert results(store, "*", table="earlier_results") == []
    assert cli("replay", RUN).code == 0
