import json

from casebench.core.datasets import import_reading
from casebench.core.runs.runner import execute_run
from casebench.core.runs.spec import RunSpec
from support.predictions import shifted
from support.workbench import listed, text_of, visit


def test_a_log_without_times_shows_window_numbers_for_dates(empty, tmp_path):
    import_reading(empty, "log", shifted(tmp_path))
    execute_run(empty, "log", "log", RunSpec())
    case = visit("case", case=listed(empty, "log", None)[0].case_id)
    for text in (text_of(visit("queue")), text_of(case)):
        assert "· window 7" in text
        assert "2000-01" not in text
    chart = json.loads(case.get("plotly_chart")[0].proto.spec)
    assert chart["data"][0]["x"] == list(range(-8, 8))
