import pytest

from casebench.core.domain.decisions import Ruling
from casebench.core.domain.queue import QueueFilter
from casebench.core.review.decisions import decide
from casebench.core.review.dossier import open_dossier
from casebench.core.store import series
from casebench.core.store.queue import list_queue
from casebench.data.errors import InputError, WorkspaceError
from support.workspaces import case_ids, import_days, require_blind


def test_a_blind_finding_stays_out_of_the_queue_until_a_decision_settles_the_case(reviewed):
    case_id = case_ids(reviewed)[0]
    require_blind(reviewed, "Audit", [case_id])
    for action, shown in (("uncertain", False), ("approve", True)):
        decide(reviewed, open_dossier(reviewed, "first", case_id), Ruling(action, "Risk"))
        [row] = list_queue(reviewed, "first", QueueFilter("decided")).rows
        assert (bool(row.summary), row.verdict is not None) == (shown, shown)


def test_an_entry_that_is_not_json_points_to_the_verification(reviewed):
    decide(reviewed, open_dossier(reviewed, "first", case_ids(reviewed)[0]), Ruling("approve", "Risk"))
    with reviewed.record.write() as cursor:
        cursor.execute("UPDATE entries SET body = 'edited'")
    with pytest.raises(WorkspaceError, match="record verify"):
        list_queue(reviewed, "first", QueueFilter())


def test_observations_are_not_cut_short_unnoticed_by_an_import(store, monkeypatch):
    monkeypatch.setattr(series, "_BATCH_ROWS", 1)
    for model in ("fraud", "churn"):
        import_days(store, model=model)
    pages = series.observations(store, "risk")
    next(pages)
    import_days(store, days=61)
    with pytest.raises(InputError, match="changed while"):
        next(pages)
