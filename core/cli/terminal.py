"""Writing to a terminal. Everything passes through `inert`, so nobody's text can act as an escape sequence."""

import json
import shutil
import sys
import textwrap
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from casebench.core.support.progress import Progress, silent
from casebench.data.wording import inert

_WIDEST_PROSE = 110


def say(*lines: str) -> None:
    """A result, on standard output. With no lines, a blank one."""
    print(*map(inert, lines), sep="\n")


def tell(*lines: str) -> None:
    """Remarks, warnings or an error, on standard error."""
    for line in lines:
        print(inert(line), file=sys.stderr)


def said_as_json(report: dict[str, Any], as_json: bool, *, allow_nan: bool = True) -> bool:
    """Tell a report's warnings, and print it as JSON if that was asked for. If not, the caller puts it in words."""
    tell(*(f"Warning: {warning}" for warning in report.get("warnings", ())))
    if as_json:
        say(json.dumps(report, allow_nan=allow_nan))
    return as_json


def say_wrapped(*paragraphs: str, indent: str = "") -> None:
    """Wrapped on a terminal, and left as one line each for a program to read."""
    width = min(shutil.get_terminal_size().columns, _WIDEST_PROSE)
    wrapper = textwrap.TextWrapper(width, initial_indent=indent, subsequent_indent=" " * len(indent))
    for text in paragraphs:
        for line in wrapper.wrap(inert(text)) if sys.stdout.isatty() else [indent + text]:
            say(line)


def say_table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    from rich.cells import cell_len, set_cell_size

    cells = [[inert(cell) for cell in row] for row in (header, *rows)]
    widths = [max(map(cell_len, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        say("  ".join(set_cell_size(cell, width) for cell, width in zip(row, widths, strict=True)).rstrip())


def add_table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    """A table below other output, after a blank line. One without rows is left out."""
    if rows:
        say()
        say_table(header, rows)


@contextmanager
def progress_bars() -> Iterator[Progress]:
    """One bar per stage, on standard error, and only if that is a terminal."""
    if not sys.stderr.isatty():
        yield silent
        return
    from rich import progress
    from rich.console import Console

    label = progress.TextColumn("{task.description}", markup=False)
    columns = (label, progress.BarColumn(), progress.MofNCompleteColumn(), progress.TimeRemainingColumn())
    tasks: dict[str, progress.TaskID] = {}
    with progress.Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False) as bars:

        def report(doing: str, done: int, total: int) -> None:
            if doing not in tasks:
                tasks[doing] = bars.add_task(inert(doing))
            bars.update(tasks[doing], completed=done, total=total)

        yield report
