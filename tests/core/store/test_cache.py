import os
from types import SimpleNamespace

import pytest

from casebench.core.domain.decisions import Ruling
from casebench.core.domain.queue import QueueFilter
from casebench.core.review.decisions import decide
from casebench.core.review.dossier import open_dossier
from casebench.core.store import database
from casebench.core.store.cache import cached
from casebench.core.store.datasets import drafting
from casebench.core.store.queue import list_queue
from support.workspaces import case_ids


@pytest.fixture
def counting():
    reads = []

    @cached(1)
    def uses(store):
        reads.append(store)
        return store.work.rows("SELECT uses FROM datasets")

    return uses, reads


@pytest.fixture
def settled(monkeypatch):
    monkeypatch.setattr(database, "_SETTLED_SECONDS", -1)


def test_an_answer_is_read_once_and_again_after_a_write(reviewed, counting, settled):
    uses, reads = counting
    assert uses(reviewed) == uses(reviewed) == [(1,)] and len(reads) == 1
    with reviewed.work.write() as cursor:
        cursor.execute("UPDATE datasets SET uses = 2")
    assert uses(reviewed) == [(2,)]


def test_nothing_is_kept_of_a_file_whose_time_a_second_write_could_share(reviewed, counting, monkeypatch):
    uses, reads = counting
    monkeypatch.setattr(database, "_SETTLED_SECONDS", 3600)
    os.utime(reviewed.work.path)
    assert uses(reviewed) == uses(reviewed) and len(reads) == 2


@pytest.mark.parametrize(
    ("fraction", "age", "kept", "at_rest"),
    [(0, 1.9, False, False), (0, 2.2, True, True), (0.25, 0.016, False, False), (0.25, 0.1, True, False)],
)
def test_a_file_settles_as_soon_as_its_file_system_tells_two_writes_apart(
    store, monkeypatch, fraction, age, kept, at_rest
):
    written = 1_800_000_000 + fraction
    os.utime(store.work.path, (written, written))
    monkeypatch.setattr(database, "time", SimpleNamespace(time=lambda: written + age))
    assert (store.work.stamp() is not None, store.work.is_at_rest()) == (kept, at_rest)


def test_a_kept_ranking_shows_each_new_decision(reviewed, settled):
    wanted = QueueFilter(None, mark="uncertain")
    assert not list_queue(reviewed, "first", wanted).rows
    for case_id, ruling in zip(
        case_ids(reviewed),
        [Ruling("uncertain", "Risk"), Ruling("revise", "Risk", "Too short.", mechanism="incomplete_evidence")],
        strict=True,
    ):
        decide(reviewed, open_dossier(reviewed, "first", case_id), ruling)
        assert case_id in [row.case_id for row in list_queue(reviewed, "first", wanted).rows]


def test_an_answer_outlasts_an_imports_drafts_but_not_its_end(reviewed, counting, settled, monkeypatch):
    uses, reads = counting
    assert uses(reviewed) == [(1,)]
    with drafting(reviewed, "other") as draft:
        draft.add_older_evidence(["[]"])
        assert uses(reviewed) == [(1,)] and len(reads) == 1
        with reviewed.work.write() as cursor:
            cursor.execute("UPDATE datasets SET uses = 2")
        draft.add_older_evidence(["[]"])
        assert uses(reviewed) == uses(reviewed) == [(2,)] and len(reads) == 2
        with monkeypatch.context() as long_after:
            long_after.setattr(database, "_STAGING_SECONDS", -1)
            assert uses(reviewed) == [(2,)] and len(reads) == 3
        draft.publish("imported", {})
        assert sorted(uses(reviewed)) == [(0,), (2,)]
