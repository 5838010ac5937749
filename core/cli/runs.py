"""`run` and `runs`."""

from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from casebench.core.cli import consent
from casebench.core.cli.options import WorkspaceOption, run_options
from casebench.core.cli.terminal import progress_bars, say, say_table, tell

if TYPE_CHECKING:
    from casebench.core.domain.queue import Status
    from casebench.core.domain.runs import Run


def run_command(
    dataset: Annotated[str, Option(metavar="NAME", help="The dataset whose cases are investigated.")],
    name: Annotated[str, Option("--name", metavar="NAME", help="The run's name.")],
    options: Annotated[dict[str, Any], run_options()],
    yes: consent.YesOption = False,
    resume: Annotated[bool, Option("--resume", help="Start the run, or finish the cases that it began with.")] = False,
    new: Annotated[bool, Option("--new", help="As --resume, and take in new cases and changed evidence.")] = False,
    retry_failed: Annotated[
        bool, Option("--retry-failed", help="Redo only the cases whose analyst or reviewer failed.")
    ] = False,
    workspace: WorkspaceOption = None,
) -> None:
    """Investigate, review, check and escalate each case.

    Results are stored as they come. A run that is continued keeps its options: you need not repeat them, and cannot
    change them. Before live calls it shows what goes where and the estimated cost, and asks.
    """
    from casebench.core.runs.options import choose_mode
    from casebench.core.workflows.runs import forecast, perform, request_run
    from casebench.core.workflows.workspace import open_store, spent

    mode, store = choose_mode(resume=resume, new=new, retry_failed=retry_failed), open_store(workspace)
    # This switch has no opposite, so off means that it was not given.
    given = options | {"regression": options["regression"] or None}
    request, doubts = request_run(store, name, dataset, mode, given)
    tell(*doubts)
    if request.spec.live:
        consent.get_consent(forecast(store, request), request.limits.max_cost, yes)
    try:
        with progress_bars() as progress:
            outcome = perform(store, request, confirm=True, progress=progress)
    finally:
        if request.spec.live:
            consent.report_spend(spent(store, name.strip()))
    report_run(outcome.run, outcome.counts)
    tell(*outcome.notes)


def runs_command(workspace: WorkspaceOption = None) -> None:
    """List the runs."""
    from casebench.core.workflows.workspace import list_runs, open_store

    rows = [
        [run.name, run.dataset, run.spec.architecture, f"{run.done:,} of {run.planned:,}", run.producer]
        for run in list_runs(open_store(workspace))
    ]
    if rows:
        say_table(["Run", "Dataset", "Architecture", "Results", "Findings by"], rows)
    else:
        tell("There are no runs yet. Start one with `casebench run` or `casebench triage`.")


def report_run(run: "Run", counts: "dict[Status, int]") -> None:
    decided = f", {counts['decided']:,} already decided" if counts["decided"] else ""
    say(
        f'The run "{run.name}": {counts["escalated"]:,} for a person to review, {counts["auto_confirmed"]:,} '
        f"auto-confirmed, {counts['auto_dismissed']:,} auto-dismissed{decided}."
    )
    say(f"Findings are by {run.producer}.")
