"""`study`, `report` and `counterfactuals`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from casebench.core.cli import consent
from casebench.core.cli.options import JsonOption, WorkspaceOption, open_workspace, run_options
from casebench.core.cli.terminal import add_table, progress_bars, said_as_json, say, say_wrapped, tell


def study_command(
    grid: Annotated[str, Argument(metavar="[GRID]", help="A TOML file, or a bundled grid's name.")] = "offline",
    dataset: Annotated[
        str | None, Option(metavar="NAME", help="A dataset to use. Default: the grid's, else one is generated.")
    ] = None,
    cases: Annotated[int | None, Option(metavar="N", help="How many cases each condition gets.")] = None,
    output: Annotated[
        Path | None, Option(metavar="FILE", help="Also write an HTML report, and JSON beside it.")
    ] = None,
    *,
    answering: Annotated[
        dict[str, Any], run_options("provider", "model", "base_url", "review_model", "api", "effort", "max_tokens")
    ],
    limits: Annotated[dict[str, Any], run_options("concurrency", "max_cost")],
    yes: consent.YesOption = False,
    as_json: JsonOption = False,
    workspace: WorkspaceOption = None,
) -> None:
    """Run a grid of conditions, and hold each against a baseline.

    Each condition is an ordinary run. Repeat the command to continue a study: finished runs are left alone.
    """
    from casebench.core.lab.grid import load_grid
    from casebench.core.lab.report import build_report
    from casebench.core.render import tables
    from casebench.core.render.report import check_output, save_report
    from casebench.core.runs.runner import check_limits
    from casebench.core.workflows.study import estimate_study, plan_study, run_study, with_provider
    from casebench.core.workflows.workspace import spent

    planned = with_provider(load_grid(grid), **answering)
    for condition in planned.conditions:
        check_limits(condition.spec, **limits)
    if output:
        check_output(output)
    store = open_workspace(workspace)
    consent.get_consent(estimate_study(store, planned, dataset=dataset, cases=cases), limits["max_cost"], yes)
    with progress_bars() as progress:
        try:
            study = run_study(store, planned, dataset=dataset, cases=cases, progress=progress, confirm=True, **limits)
        finally:
            consent.report_spend(spent(store, *plan_study(store, planned, dataset, cases).live_runs))
        names = [condition["run"] for condition in study["conditions"]]
        written = save_report(build_report(store, names, progress=progress), output) if output else None
    if written:
        tell(f"Wrote {written[0]} and {written[1]}.")
    if not said_as_json(study, as_json):
        _show(study["answer"], tables.conditions(study), study["notes"])


def report_command(
    runs: Annotated[list[str], Argument(metavar="RUN...", help="The first on each dataset is its baseline.")],
    output: Annotated[
        Path | None, Option(metavar="FILE", help="The HTML file. JSON is written beside it. Default: report.html.")
    ] = None,
    as_json: Annotated[
        bool, Option("--json", help="Print the JSON. Files are then written only with --output.")
    ] = False,
    workspace: WorkspaceOption = None,
) -> None:
    """Write a self-contained HTML report on runs, and its JSON."""
    from casebench.core.lab.report import build_report
    from casebench.core.render.report import check_output, save_report

    target = output or (None if as_json else Path("report.html"))
    if target:
        check_output(target)
    with progress_bars() as progress:
        report = build_report(open_workspace(workspace), runs, progress=progress)
    if target:
        tell("Wrote {} and {}.".format(*save_report(report, target)))
    if not said_as_json(report, as_json):
        say_wrapped(*(part["comparison"]["answer"] for part in report["datasets"]))


def counterfactuals_command(
    run: Annotated[str, Argument(metavar="RUN", help="An offline run.")],
    limit: Annotated[int | None, Option(metavar="N", help="Only the run's first N cases.")] = None,
    seed: Annotated[int, Option(metavar="N", help="Chooses which items are removed.")] = 0,
    as_json: JsonOption = False,
    workspace: WorkspaceOption = None,
) -> None:
    """See whether a run's citations carry its verdicts.

    Each case is run again without the evidence that its finding cited, and without as many uncited items. Nothing is
    stored.
    """
    from casebench.core.lab.counterfactuals import counterfactual_report
    from casebench.core.render import tables

    with progress_bars() as progress:
        report = counterfactual_report(open_workspace(workspace), run, limit=limit, seed=seed, progress=progress)
    if not said_as_json(report, as_json):
        notes = [*tables.counterfactual_notes(report), f"Findings are by {report['producer']}."]
        _show(report["answer"], tables.counterfactuals(report), notes)


def _show(answer: str, table: tuple[list[str], list[list[str]]], notes: list[str]) -> None:
    say_wrapped(answer)
    add_table(*table)
    say()
    say_wrapped(*notes)
