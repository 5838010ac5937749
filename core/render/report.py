"""The report on some runs as one HTML file, with its JSON beside it."""

import json
import re
from pathlib import Path

from casebench.core.lab.report import SIDE_BY_SIDE
from casebench.core.render import report_charts, tables
from casebench.core.render.html import render_document
from casebench.core.scoring import figures
from casebench.core.scoring.figures import Report
from casebench.core.support.atomic import write_whole
from casebench.data.errors import InputError
from casebench.data.terms import option

_START_OF_A_REPORT = re.compile(rb'\{\s*"datasets":\s*\[\s*\{\s*"dataset": ".*",\s*"kind":')


def render_report(report: Report) -> str:
    helpers = {"charts": report_charts, "tables": tables, "written": figures}
    return render_document("report.html", parts=report["datasets"], side_by_side=SIDE_BY_SIDE, **helpers)


def check_output(path: Path) -> None:
    """For use before long work, so that it is not done in vain."""
    if path.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"The report's name must end in .html, and {path} does not. The JSON is written beside it.")
    if not path.parent.is_dir():
        raise InputError(f"Cannot write {path}: there is no folder {path.parent}. Choose another {option('output')}.")
    if not _replaceable(beside := path.with_suffix(".json")):
        raise InputError(
            f"The report's JSON would replace {beside}, which is no report. Choose another {option('output')}."
        )


def save_report(report: Report, path: Path) -> tuple[Path, Path]:
    """Returns the HTML file and the JSON file."""
    check_output(path)
    page, data = render_report(report).encode(), (json.dumps(report, indent=1) + "\n").encode()
    write_whole(path, lambda sink: sink.write(page))
    write_whole(path.with_suffix(".json"), lambda sink: sink.write(data))
    return path, path.with_suffix(".json")


def _replaceable(path: Path) -> bool:
    """Nobody named this file, so only an earlier report may be lost."""
    try:
        if not path.is_file():
            return not path.exists()
        with path.open("rb") as file:
            start = file.read(4096)
    except OSError:
        return False
    return not start or bool(_START_OF_A_REPORT.match(start))
