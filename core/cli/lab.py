"""`study`, `report` and `counterfactuals`."""

import json
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from casebench.core.cli import consent
from casebench.core.cli.options import JsonOption, WorkspaceOption, run_options
from casebench.core.cli.terminal import progress_bars, say, say_indented, say_table, tell, warn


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
    answering: Annotated[dict[str, Any], run_options("provider", "model", "base_url", "review_model")],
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
    from casebench.core.workflows.workspace import open_store, spent

    planned = with_provider(load_grid(grid), **answering)
    for condition in planned.conditions:
        check_limits(condition.spec, **limits)
    if output:
        check_output(output)
    store = open_store(workspace)
    consent.get_consent(estimate_study(store, planned, dataset=dataset, cases=cases), limits["max_cost"], yes)
    with progress_bars() as progress:
        try:
            study = run_study(store, planned, dataset=dataset, cases=cases, progress=progress, confirm=True, **limits)
        finally:
            consent.report_spend(spent(store, *plan_study(store, planned, dataset, cases).live_runs))
        names = [condition["run"] for condition in study["conditions"]]
        written = save_report(build_report(store, names, progress=progress), output) if output else None
    warn(study["warnings"])
    if written:
        tell(f"Wrote {written[0]} and {written[1]}.")
    if as_json:
        say(json.dumps(study))
        return
    say_indented(study["answer"], "")
    say()
    say_table(*tables.conditions(study))
    say()
    for note in study["notes"]:
        say_indented(note, "")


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
    from casebench.core.workflows.workspace import open_store

    target = output or (None if as_json else Path("report.html"))
    if target:
        check_output(target)
    with progress_bars() as progress:
        report = build_report(open_store(workspace), runs, progress=progress)
    if target:
        tell("Wrote {} and {}.".format(*save_report(report, target)))
    if as_json:
        say(json.dumps(report))
        return
    for part in report["datasets"]:
        say_indented(part["comparison"]["answer"], "")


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
    from casebench.core.workflows.workspace import open_store

    with progress_bars() as progress:
        report = counterfactual_report(open_store(workspace), run, limit=limit, seed=seed, progress=progress)
    warn(report["warnings"])
    if as_json:
        say(json.dumps(report))
        return
    say_indented(report["answer"], "")
    say()
    say_table(*tables.counterfactuals(report))
    say()
    for note in (*tables.counterfactual_notes(report), f"Findings are by {report['producer']}."):
        say_indented(note, "")
