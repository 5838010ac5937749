"""`examine`."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from casebench.core.cli.consent import YesOption, get_consent, report_spend
from casebench.core.cli.options import JsonOption, WorkspaceOption, open_workspace
from casebench.core.cli.terminal import add_table, progress_bars, said_as_json, say, tell
from casebench.core.scoring.figures import interval
from casebench.data.errors import RunStopped

if TYPE_CHECKING:
    from casebench.core.lab.examiners import CatchRates, Examination
    from casebench.core.scoring.intervals import Estimate


def examine_command(
    run: Annotated[
        str | None, Argument(metavar="[RUN]", help="Use this run's cases and reviewer agent. Default: synthetic cases.")
    ] = None,
    cases: Annotated[int | None, Option(metavar="N", help="How many cases. Default: 200.")] = None,
    seed: Annotated[int, Option(metavar="N", min=0, help="The same seed plants the same defects.")] = 0,
    max_cost: Annotated[float | None, Option(metavar="USD", help="Stop before the cost could pass this.")] = None,
    yes: YesOption = False,
    as_json: JsonOption = False,
    workspace: WorkspaceOption = None,
) -> None:
    """Plant defects in sound findings, and see what the checks and the reviewer agent catch.

    Clean findings, in several wordings, show how often they object wrongly. Nothing is stored. If the run's reviewer
    agent is live, it needs --cases, and asks before it sends anything.
    """
    from casebench.core.lab.examiners import estimate_exam, examine
    from casebench.core.runs.meter import check_cap
    from casebench.core.workflows.examining import prepare_exam

    with progress_bars() as progress:
        store = None if run is None else open_workspace(workspace)
        exam = prepare_exam(store, run, cases=cases, seed=seed, progress=progress)
    check_cap(exam.spec, max_cost)
    if exam.spec.live:
        tell(f"The reviewer agent is {exam.spec.producer}.")
        get_consent(estimate_exam(exam), max_cost, yes)
    with progress_bars() as progress:
        examination = examine(exam, confirm=True, max_cost=max_cost, progress=progress)
    if not said_as_json(asdict(examination), as_json) and examination.cases:
        _show(examination)
    if examination.usage:
        report_spend(examination.usage)
    if examination.stopped:
        raise RunStopped(f"Examining stopped after {examination.cases} of {len(exam.sound)}. {examination.stopped}")


def _show(examination: "Examination") -> None:
    controls = examination.controls
    visible = [row for row in examination.defects if row.meant_for]
    say(f"The checks caught {_total(visible)} defects meant for them, and failed {_total(controls)} clean findings.")
    say(f"Cases: {examination.cases:,}. The reviewer agent is {examination.reviewer}. Brackets hold 95% intervals.")
    add_table(
        ["Planted defect", "Wording", "Meant for", "Caught by that check", "Caught by the reviewer agent"],
        [
            [row.defect or "", row.wording, check.replace("_", " "), _cell(row.by_check[check]), _cell(row.reviewer)]
            for row in visible
            if (check := row.meant_for)
        ],
    )
    unseen = [row for row in examination.defects if not row.meant_for]
    add_table(
        ["Defect that no check can see", "Wording", "Failed any check", "Caught by the reviewer agent"],
        [[row.defect or "", row.wording, _cell(row.any_check), _cell(row.reviewer)] for row in unseen],
    )
    names = controls[0].by_check if controls else {}
    add_table(
        ["Wrong objections, by wording", *(row.wording for row in controls)],
        [
            *([name.replace("_", " "), *(_cell(row.by_check[name]) for row in controls)] for name in names),
            ["any check", *(_cell(row.any_check) for row in controls)],
            ["reviewer agent", *(_cell(row.reviewer) for row in controls)],
        ],
    )


def _total(rows: "Sequence[CatchRates]") -> str:
    return f"{sum(row.objected for row in rows):,} of {sum(row.findings for row in rows):,}"


def _cell(share: "Estimate") -> str:
    if share.value is None:
        return "not judged"
    return f"{round(share.value * share.n):,}/{share.n:,} ({interval(vars(share))})"
