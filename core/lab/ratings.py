"""People's ratings of findings on the judge's rubric: the sheet to fill in, and reading it back."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path

from casebench.core.agents.finding import Finding
from casebench.core.agents.judge import RUBRIC, UNSURE, as_written
from casebench.core.support.formats import ColumnType, PagedRows, save
from casebench.data.errors import InputError
from casebench.data.sources.formats import load, read_grid
from casebench.data.terms import option

_NEEDED = ("case_id", "criterion", "rating")
_SPELLINGS = {UNSURE: UNSURE} | dict.fromkeys(("yes", "true", "1"), "yes") | dict.fromkeys(("no", "false", "0"), "no")


@dataclass(frozen=True)
class PersonRating:
    case_id: str
    criterion: str
    rating: str
    rater: str


def write_template(findings: Mapping[str, Finding], path: Path) -> int:
    """A row for each finding and criterion, showing a person what the judge is shown. Returns the number of rows."""
    if path.exists():
        raise InputError(
            f"{path} exists, and may hold someone's ratings. Choose another file for {option('template')}."
        )
    rows = [
        {"case_id": case_id, "criterion": criterion, "rating": "", "rater": "", "meaning": meaning}
        | {field: _cell(value) for field, value in as_written(finding).items()}
        for case_id, finding in findings.items()
        for criterion, meaning in RUBRIC.items()
    ]
    columns: dict[str, ColumnType] = dict.fromkeys(rows[0], "text")
    return save(PagedRows(columns, [rows]), "csv", path)


def read_ratings(path: Path, case_ids: Collection[str]) -> list[PersonRating]:
    """Rows without a rating are skipped. `case_ids` are the cases that have a finding."""
    columns = [[str(cell or "").strip() for cell in column.to_pylist()] for column in read_grid(load(path)).columns]
    header, *rows = list(zip(*columns, strict=True)) or [()]
    names = [_word(name) for name in header]
    if missing := [name for name in _NEEDED if name not in names]:
        raise InputError(
            f"{path}: there is no column {', '.join(missing)}. {option('template')} writes a sheet to fill in."
        )
    ratings: dict[tuple[str, str, str], PersonRating] = {}
    for number, row in enumerate(rows, 2):
        cells, place = dict(zip(names, row, strict=True)), f"{path}, row {number}"
        case_id, criterion, rater = cells["case_id"], _word(cells["criterion"]), cells.get("rater", "")
        if not cells["rating"]:
            continue
        if (rating := _SPELLINGS.get(_word(cells["rating"]))) is None:
            raise InputError(f'{place}: "{cells["rating"]}" is no rating. Write yes, no or insufficient evidence.')
        if criterion not in RUBRIC:
            raise InputError(f'{place}: there is no criterion "{criterion}". The criteria are: {", ".join(RUBRIC)}.')
        if case_id not in case_ids:
            raise InputError(f'{place}: the run has no finding for a case "{case_id}". Is this sheet of another run?')
        if (case_id, criterion, rater) in ratings:
            raise InputError(f"{place}: this case and criterion are rated twice. Tell raters apart in a rater column.")
        ratings[case_id, criterion, rater] = PersonRating(case_id, criterion, rating, rater)
    if not ratings:
        raise InputError(f"{path}: the rating column is empty. Write yes, no or insufficient evidence in it.")
    return list(ratings.values())


def _word(text: str) -> str:
    return text.lower().replace(" ", "_")


def _cell(value: object) -> str:
    return "\n".join(value) if isinstance(value, list) else "" if value is None else str(value)
