"""The manual's example, run as it is written."""

import json
import re
import shlex
import sqlite3
from contextlib import closing
from pathlib import Path

MANUAL = Path(__file__).parents[3] / "docs" / "watching.md"


def test_from_a_sql_table_to_a_resolved_incident(watching, hook, cli):
    example = MANUAL.read_text("utf-8").split("\n## ")[1]
    said, incident = "", "ID"
    for language, block in re.findall(r"```(\w+)\n(.*?)```", re.sub(r"(?m)^ {3}", "", example), re.S):
        if language == "sql":
            with closing(sqlite3.connect(watching.folder / "risk.db")) as connection:
                connection.executescript(block)
        elif language == "toml":
            (watching.folder / "risk.toml").write_text(block)
        elif language == "text":
            assert " ".join(block.split()) in " ".join(said.split())
        for line in re.findall(r"(?m)^casebench (.*)", block.replace("\\\n", "")):
            done = cli(*(incident if word == "ID" else word for word in shlex.split(line, comments=True)))
            assert done.code == 0, done.err
            said += done.out + "".join(f"{each['title']} {each['message']} " for each in hook.taken)
            incident = next(iter(re.findall(r"incident=(\w+)", said)), incident)

    assert [title.partition(":")[0] for title in hook.titles] == ["New incident", "Recovered"]
    assert [
        json.loads(row)["status"] for row in cli("export", "incidents", "risk", "--format", "jsonl").out.splitlines()
    ] == ["resolved"]
    assert "A broker sent incomes in cents." in (watching.folder / "q1.html").read_text("utf-8")
