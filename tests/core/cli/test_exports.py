import csv
import io
import json

import pyarrow.parquet as pq
import pytest

from casebench.core.domain.spec import RunSpec
from casebench.core.render.exports import EXPORTS, export_bytes
from casebench.core.runs.runner import execute_run
from casebench.core.support import formats
from support.workspaces import case_ids, day, import_days

CASE = "case_id world model metric segment as_of"
PROMISED = {
    "cases": (CASE, 2),
    "observations": ("timestamp world model metric segment value", 60),
    "evidence": ("case_id evidence_id kind values", 24),
    "truth": ("case_id anomaly scenario difficulty", 2),
    "incidents": ("incident_id models opened_at course status severity needs_attention case_ids summary", 2),
    "findings": (f"{CASE} trial finding checks escalated triggers tool_calls", 2),
    "transcripts": ("case_id trial analyst reviewer", 2),
    "attempts": ("case_id trial attempt replaced failure cost analyst reviewer", 2),
    "decisions": ("case_id action reviewer note", 1),
}
NOTE = '=1+1, "said" Zoë\nand more'


@pytest.fixture
def filled(cli, store):
    import_days(store, model="@fraud", changed={0: -0.5}, extras={"labels": f"start,end\n{day(50)},{day(59)}"})
    execute_run(store, "first", "risk", RunSpec())
    cli("decide", "first", case_ids(store)[1], "--action", "reject", "--reviewer", "Risk", "--note", NOTE)
    return store


def csv_rows(content):
    return list(csv.DictReader(io.StringIO(content.decode(), newline="")))


def test_every_kind_has_its_keys_and_the_same_rows_in_every_format(cli, filled, tmp_path):
    assert PROMISED.keys() == EXPORTS.keys()
    for kind, (keys, count) in PROMISED.items():
        name = {"dataset": ["risk"], "run": ["first"], "workspace": []}[EXPORTS[kind].of]
        lines = [json.loads(line) for line in cli("export", kind, *name, "--format", "jsonl").out.splitlines()]
        assert set(keys.split()) <= lines[0].keys()
        assert cli("export", kind, *name, "--output", "out.parquet").code == 0
        for rows in (
            lines,
            csv_rows(cli("export", kind, *name).out.encode()),
            pq.read_table(tmp_path / "out.parquet").to_pylist(),
        ):
            assert (len(rows), list(rows[0])) == (count, list(lines[0])), kind


def test_a_finding_is_exported_whole(filled):
    row = json.loads(export_bytes(filled, "findings", "first", "jsonl").splitlines()[1])
    assert (row["as_of"], row["model"]) == (f"{day(55)}T00:00:00Z", "@fraud")
    assert [list(check) for check in row["checks"]] == [["name", "passed", "reason"]] * 8
    assert "not a language model" in row["producer"]
    assert json.loads(csv_rows(export_bytes(filled, "findings", "first"))[1]["finding"]) == row["finding"]


def test_csv_keeps_text_from_running_as_a_formula_and_leaves_numbers_alone(filled):
    assert csv_rows(export_bytes(filled, "decisions"))[0]["note"] == f"'{NOTE}"
    assert json.loads(export_bytes(filled, "decisions", file_format="jsonl"))["note"] == NOTE
    first = csv_rows(export_bytes(filled, "observations", "risk"))[0]
    assert (first["model"], first["value"]) == ("'@fraud", "-0.5")


def test_an_empty_export_still_has_its_columns(store):
    assert export_bytes(store, "decisions").startswith(b"seq,case_id,action")
    assert "reviewer" in pq.read_table(io.BytesIO(export_bytes(store, "decisions", None, "parquet"))).column_names


def test_an_export_that_fails_halfway_leaves_the_earlier_file(tmp_path):
    def pages():
        yield [{"n": 1}]
        raise KeyboardInterrupt

    (tmp_path / "out.csv").write_text("earlier")
    with pytest.raises(KeyboardInterrupt):
        formats.save(formats.PagedRows({"n": "integer"}, pages()), "csv", tmp_path / "out.csv")
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"out.csv": "earlier"}
