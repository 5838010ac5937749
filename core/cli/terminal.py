"""Writing to a terminal. Everything passes through `inert`, so nobody's text can act as an escape sequence."""

import shutil
import sys
import textwrap
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager

from casebench.core.support.progress import Progress, silent
from casebench.data.wording import inert

_WIDEST_PROSE = 110


def say(line: str = "") -> None:
    """A result, on standard output."""
    print(inert(line))


def tell(line: str) -> None:
    """A remark, a warning or an error, on standard error."""
    print(inert(line), file=sys.stderr)


def warn(warnings: Iterable[str]) -> None:
    for warning in warnings:
        tell(f"Warning: {warning}")


def say_indented(text: str, indent: str) -> None:
    """Wrapped on a terminal, and left as one line for a program to read."""
    if not sys.stdout.isatty():
        say(indent + text)
        return
    width = min(shutil.get_terminal_size().columns, _WIDEST_PROSE)
    for line in textwrap.wrap(inert(text), width, initial_indent=indent, subsequent_indent=" " * len(indent)):
        say(line)


def say_table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    from rich.cells import cell_len, set_cell_size

    cells = [[inert(cell) for cell in row] for row in (header, *rows)]
    widths = [max(map(cell_len, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        say("  ".join(set_cell_size(cell, width) for cell, width in zip(row, widths, strict=True)).rstrip())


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
