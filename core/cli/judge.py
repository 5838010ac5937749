"""`judge`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from casebench.core.cli.consent import YesOption, get_consent, report_spend
from casebench.core.cli.options import JsonOption, WorkspaceOption, open_workspace, run_options
from casebench.core.cli.terminal import add_table, progress_bars, said_as_json, say, say_table, say_wrapped, tell
from casebench.core.scoring.figures import estimate, number
from casebench.data.errors import InputError, RunStopped
from casebench.data.wording import plain


def judge_command(
    run: Annotated[str, Argument(metavar="RUN")],
    other: Annotated[str | None, Argument(metavar="[RUN2]", help="A run to compare with, in both orders.")] = None,
    provider: Annotated[
        str | None, Option(metavar="NAME", help="anthropic, openai, or your own package.module:factory.")
    ] = None,
    *,
    server: Annotated[dict[str, Any], run_options("model", "base_url", "api")],
    limit: Annotated[int | None, Option(metavar="N", help="Only N cases; those that people rated come first.")] = None,
    ratings: Annotated[
        Path | None, Option(metavar="FILE", help="People's ratings, to measure agreement: case_id, criterion, rating.")
    ] = None,
    template: Annotated[
        Path | None, Option(metavar="FILE", help="Write a CSV sheet for people to rate, and call no model.")
    ] = None,
    max_cost: Annotated[float | None, Option(metavar="USD", help="Stop before the cost could pass this.")] = None,
    yes: YesOption = False,
    as_json: JsonOption = False,
    workspace: WorkspaceOption = None,
) -> None:
    """Have a language model rate how findings are written.

    There is no offline judge. Nothing is stored, and no score or gate uses its opinion.
    """
    from casebench.core.domain.runs import Spend
    from casebench.core.lab.judging import choose_judge, estimate_judging, findings_to_judge, judge_report
    from casebench.core.lab.ratings import read_ratings, write_template
    from casebench.core.providers.registry import make_provider

    if other is not None and (ratings or template):
        raise InputError("People rate the findings of one run. Leave out the second run, or --ratings and --template.")
    if template:
        if provider or ratings or as_json:
            raise InputError("--template only writes a sheet. Leave out --provider, --ratings and --json.")
        findings = findings_to_judge(open_workspace(workspace), [run]).first(limit).findings
        rows = write_template({case_id: found[0] for case_id, found in findings.items()}, template)
        tell(f"Wrote {rows:,} rows to {template}. Rate each yes, no or insufficient evidence; then use --ratings.")
        return

    spec = choose_judge(provider, **server, max_cost=max_cost)
    batch = findings_to_judge(open_workspace(workspace), [run] if other is None else [run, other])
    rated = read_ratings(ratings, batch.findings) if ratings else []
    batch = batch.first(limit, rated)
    answering = make_provider(spec.provider, spec.model, spec.base_url, spec.api)
    get_consent(estimate_judging(batch, spec), max_cost, yes)
    with progress_bars() as progress:
        report = judge_report(batch, answering, spec, rated, max_cost, progress)
    if not said_as_json(report, as_json) and report["cases"]:
        _show(report)
    report_spend(Spend(**report["usage"]))
    if report["stopped"]:
        raise RunStopped(f"Judging stopped after {len(report['cases'])} of {len(batch.findings)}. {report['stopped']}")
    if not report["judged"]:
        raise RunStopped(f"The judge failed on every case. The first failure: {report['cases'][0]['failure']}")


def _show(report: dict[str, Any]) -> None:
    say_wrapped(report["answer"])
    for run in report["runs"]:
        say_wrapped(f'The findings of "{run["name"]}" are by {run["producer"]}.')
    criteria = report["criteria"]
    names = {
        key: f"{run['name']} wins"
        for key, run in zip(("first_run_wins", "second_run_wins"), report["runs"], strict=False)
    }
    add_table(
        ["Criterion", *(names.get(key, plain(key)) for key in next(iter(criteria.values())))],
        [
            [plain(name), *(estimate(cell, ".0%") if key == "met" else str(cell) for key, cell in counts.items())]
            for name, counts in criteria.items()
        ],
    )
    say()
    if bias := report["position_bias"]:
        say_wrapped(
            f"Position bias: {bias['depends_on_order']} of {bias['comparisons']} comparisons changed with the order "
            f"({number(bias['rate'], '.0%')}). It chose the one shown first both times in {bias['always_first']}, and "
            f"the one shown second in {bias['always_second']}."
        )
    if report["agreement"]:
        rows = []
        for row in report["agreement"]:
            agrees, kappa = estimate(row["percent"], ".0%"), estimate(row["kappa"], ".2f")
            rows.append([plain(row["criterion"]), row["rater"] or "unnamed", str(row["percent"]["n"]), agrees, kappa])
        say_table(["Criterion", "Rater", "Findings", "The judge agrees", "κ"], rows)
        say()
    for case in report["cases"]:
        if case["failure"]:
            say_wrapped(f"Failed on {case['case_id']}: {case['failure']}")
    if report["left_out"]:
        say(f"Cases left out for lack of a finding: {report['left_out']:,}.")
    say_wrapped(report["caveat"])
