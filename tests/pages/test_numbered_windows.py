import json

from casebench.core.domain.decisions import Ruling
from casebench.core.domain.spec import RunSpec
from casebench.core.render.case_file import case_file_html
from casebench.core.review.decisions import decide
from casebench.core.review.dossier import open_dossier
from casebench.core.runs.runner import execute_run
from casebench.core.workflows.datasets import import_reading
from casebench.pages.review.history import series_history
from support.predictions import shifted
from support.workbench import listed, text_of, visit


def test_a_log_without_times_shows_window_numbers_for_dates(empty, tmp_path):
    import_reading(empty, "log", shifted(tmp_path))
    execute_run(empty, "log", "log", RunSpec())
    dossier = open_dossier(empty, "log", listed(empty, "log", None)[0].case_id)
    decision = decide(empty, dossier, Ruling("uncertain", "Risk"))
    case = visit("case", case=decision.case_id)
    pages = (visit("queue", status="all", to="2000-01-08"), visit("decisions"), case)
    for text in (
        *map(text_of, pages),
        case_file_html(empty, dossier),
        series_history([decision], dossier.dataset).markup,
    ):
        assert "window 7" in text
        assert "2000-01" not in text
    assert "By window" in (overview := text_of(visit("overview")))
    assert "Jan" not in overview
    chart = json.loads(case.get("plotly_chart")[0].proto.spec)
    assert chart["data"][0]["x"] == list(range(-8, 8))
