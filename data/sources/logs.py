"""A log of single predictions is no file of metrics: averaged, it would pass for a few points of one."""

import re

from casebench.data.sources.cells import Cells, filled, matches
from casebench.data.sources.log_guesses import predicted_on_demand
from casebench.data.sources.names import column_list, names_identifier, plain_name
from casebench.data.sources.records import LooksLikeLog
from casebench.data.sources.table import Table
from casebench.data.terms import action, passing
from casebench.data.wording import counted

FEWEST_ROWS = 20
_CROWDED = 5
"""Different rows for each time."""
_PREDICTION = re.compile(r"yhat|y?(pred|predicted|prediction)?prob(a|ability)?|y?(pred|predicted|prediction)")
_SCORE = re.compile(rf"{_PREDICTION.pattern}|(y|model|risk|credit|fraud|churn)?score|pd")
_TARGET = re.compile(r"y|ytrue|target|actual|outcome|groundtruth|(is)?(default(ed)?|fraud|churn(ed)?|bad)")
_OF_A_JOB = re.compile(r"(run|job|batch|build|report).*")
_BINARY = r"[01](\.0)?|true|false|yes|no"


def refuse_log(table: Table) -> None:
    if len(table) >= FEWEST_ROWS and not _averaging_is_asked(table):
        _refuse_scores(table)
        if prediction := predicted_on_demand(table):
            raise _refusal(table, f"its rows have {column_list([prediction])} and come at irregular times")


def _refuse_scores(table: Table) -> None:
    """By its columns: a score, and two of an ID for each row, a name like a target's, and values of 0 and 1."""
    plain = {name: plain_name(name) for name in table.columns}
    scores = [name for name, spelled in plain.items() if _SCORE.fullmatch(spelled)]
    if not scores:
        return
    others = {name: cells for name, cells in table.columns.items() if name != scores[0]}
    keys = [name for name in others if names_identifier(name) and not _OF_A_JOB.fullmatch(plain[name])]
    keys = [name for name in keys if len(others[name].unique()) > 0.9 * len(table)]
    targets = [name for name in others if _TARGET.fullmatch(plain[name])]
    binary = [name for name in (others if keys else targets) if _is_binary(others[name])]
    # Targets may arrive later, in a file of their own.
    if binary or (keys and (targets or _PREDICTION.fullmatch(plain[scores[0]]))):
        raise _refusal(table, f"its rows have {column_list([*keys[:1], scores[0], *(targets or binary)[:1]])}")


def refuse_crowded(table: Table, conflicts: int, slots: int) -> None:
    """By its times. `slots` counts each series' times, and `conflicts` the further rows with other values at them."""
    rows = conflicts + slots
    if rows >= max(FEWEST_ROWS, _CROWDED * slots) and not _averaging_is_asked(table):
        raise _refusal(table, f"{counted(rows, 'different row')} share {counted(slots, 'time')}")


def _averaging_is_asked(table: Table) -> bool:
    return bool(table.options.columns.get("value") or table.options.dimensions)


def _is_binary(cells: Cells) -> bool:
    values = cells.filter(filled(cells)).unique()
    return len(values) == 2 and bool(matches(values, _BINARY).all())


def _refusal(table: Table, sign: str) -> LooksLikeLog:
    return LooksLikeLog(
        f"{table.file}: this looks like a log of single predictions, not like metrics, since {sign}; "
        f"derive its metrics with {action('import-predictions')} or, to monitor the mean of one column at each time, "
        f"{passing('columns', ('value', 'NAME'))}"
    )
