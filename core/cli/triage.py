"""`triage`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from casebench.core.cli.datasets import report_import
from casebench.core.cli.options import WorkspaceOption, command_line, open_workspace
from casebench.core.cli.runs import report_run
from casebench.core.cli.sources import CasesOption, SourceOptions, with_roles
from casebench.core.cli.terminal import progress_bars, say, say_wrapped
from casebench.data import clock

if TYPE_CHECKING:
    from casebench.core.domain.queue import QueueRow

_MOST_FILES_LISTED = 5
"""A line for each of more files would bury the warnings."""
_HEADINGS = {"escalated": "For a person to review", "auto_confirmed": "Auto-confirmed anomalies, for their owners"}


def triage_command(
    files: Annotated[list[Path] | None, Argument(metavar="FILE", help="Metrics files, long or wide.")] = None,
    sample: Annotated[bool, Option("--sample", help="Use the bundled fictional sample in place of files.")] = False,
    dataset: Annotated[
        str | None, Option(metavar="NAME", help="The dataset, and its run. Default: triage, or sample with --sample.")
    ] = None,
    top: Annotated[int, Option(metavar="N", min=0, help="How many cases of each kind to print.")] = 10,
    cases: CasesOption = "detect",
    *,
    sources: SourceOptions,
    workspace: WorkspaceOption = None,
) -> None:
    """Import files, and print what needs attention and why.

    Repeat it as the files grow: only new cases and changed evidence are investigated, and cases that a person has
    decided are not listed again. The files are those of `casebench import`.
    """
    from casebench.core.workflows import triage

    name, reading = triage.choose_input(files or (), with_roles(sources), sample, dataset)
    store = open_workspace(workspace)
    with progress_bars() as progress:
        done = triage.triage(store, name, reading, cases, progress)

    report_import(done.imported, brief=len(reading.layouts) > _MOST_FILES_LISTED)
    report_run(done.run, done.counts)
    for status in triage.NEEDS_ATTENTION:
        rows, total = triage.most_urgent(store, done.run, status, top), done.counts[status]
        if rows:
            say()
            say(_HEADINGS[status] + (f" (the first {len(rows)} of {total:,}; --top N)" if total > len(rows) else ""))
        for number, row in enumerate(rows, 1):
            _describe(number, row)
    say()
    if not any(done.counts[status] for status in triage.NEEDS_ATTENTION):
        say("Nothing needs attention.")
    say(f"See the evidence and decide: {command_line(workspace, 'app')}")


def _describe(number: int, row: "QueueRow") -> None:
    from casebench.core.checks.escalation import TRIGGER_WORDS
    from casebench.core.render.words import REOPENING_WORDS
    from casebench.data.series import SeriesKey, named

    series = named(SeriesKey(row.model, row.metric, row.segment))
    label = f"{number:>3}. "
    indent = " " * len(label)
    say()
    say_wrapped(f"{series} at {clock.readable(row.as_of)}: {_verdict(row)}", indent=label)
    say_wrapped("Open the case and give your own verdict first." if row.blind else row.summary, indent=indent)
    if row.reopened:
        say_wrapped(f"Why a person: {REOPENING_WORDS[row.reopened].lower()}.", indent=indent)
    if row.triggers:
        say_wrapped(f"Why a person: {', '.join(TRIGGER_WORDS[each] for each in row.triggers).lower()}.", indent=indent)
    say_wrapped(f"Case {row.case_id}. Owner: {row.owner}.", indent=indent)


def _verdict(row: "QueueRow") -> str:
    if row.blind:
        return "for blind review"
    if row.verdict is None or row.mechanism is None:
        return "no verdict"
    what = f"anomaly, {row.severity} severity" if row.verdict else "not an anomaly"
    return f"{what} ({row.mechanism.replace('_', ' ')}), {row.confidence:.0%} confident"
