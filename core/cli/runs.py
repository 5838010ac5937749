"""`run` and `runs`."""

from typing import TYPE_CHECKING, Annotated, Literal

from typer import Option

from casebench.core.cli import consent
from casebench.core.cli.options import WorkspaceOption
from casebench.core.cli.terminal import progress_bars, say, say_table, tell
from casebench.data.errors import InputError
from casebench.evidence.items import KINDS

if TYPE_CHECKING:
    from casebench.core.domain.queue import Status
    from casebench.core.domain.runs import Run


def run_command(
    dataset: Annotated[str, Option(metavar="NAME", help="The dataset whose cases are investigated.")],
    name: Annotated[str, Option("--name", metavar="NAME", help="The run's name.")],
    architecture: Annotated[
        Literal["tool-using", "single-shot"] | None,
        Option(help="The analyst fetches evidence with tools (the default), or gets it all in one prompt."),
    ] = None,
    provider: consent.ProviderOption = None,
    model: consent.ModelOption = None,
    base_url: consent.BaseUrlOption = None,
    prompt: Annotated[
        str | None,
        Option(
            metavar="NAME", help="evidence-constrained (the default), zero-shot, few-shot, conservative, or a file."
        ),
    ] = None,
    review_model: consent.ReviewModelOption = None,
    review_agent: Annotated[
        Literal["same", "offline", "none"] | None,
        Option(help="Which provider audits each finding. Default: the same as the analyst's."),
    ] = None,
    tool_budget: Annotated[int | None, Option(metavar="N", help="Tool calls per case and trial. Default: 6.")] = None,
    withhold: Annotated[
        list[str] | None, Option(metavar="KIND", help=f"Evidence that no agent gets: {', '.join(KINDS)}. Repeatable.")
    ] = None,
    anomaly_confidence: Annotated[
        float | None, Option(metavar="P", help="An anomaly below this confidence goes to a person. Default: 0.6.")
    ] = None,
    dismissal_confidence: Annotated[
        float | None, Option(metavar="P", help="A dismissal below this confidence goes to a person. Default: 0.85.")
    ] = None,
    certificate: Annotated[
        str | None, Option(metavar="RUN", help="Dismiss at the confidence that `casebench certify RUN` certified.")
    ] = None,
    audit_share: Annotated[
        float | None, Option(metavar="SHARE", help="The share of certified dismissals to review blind. Default: 0.1.")
    ] = None,
    faults: Annotated[
        float | None,
        Option(metavar="RATE", help="Spoil this share of findings with simulated faults, to try the checks."),
    ] = None,
    fault_seed: Annotated[int | None, Option(metavar="N", help="Chooses which findings. Default: 0.")] = None,
    trials: Annotated[int | None, Option(metavar="N", help="How often each case is investigated. Default: 1.")] = None,
    limit: Annotated[int | None, Option(metavar="N", help="Only the dataset's first N cases.")] = None,
    regression: Annotated[bool, Option("--regression", help="Only the dataset's regression set.")] = False,
    concurrency: consent.ConcurrencyOption = 8,
    scheduler: Annotated[
        str | None, Option(metavar="ADDRESS", help="Do an offline run on this Dask cluster. Needs the dask extra.")
    ] = None,
    max_cost: consent.MaxCostOption = None,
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
    from casebench.core.domain.runs import Totals
    from casebench.core.domain.spec import PROMPTS_HAVE_NO_EFFECT
    from casebench.core.render.words import REOPENING_WORDS
    from casebench.core.review.queue import reopening_of, status_counts
    from casebench.core.runs.estimate import estimate_run
    from casebench.core.runs.options import choose_mode, choose_spec
    from casebench.core.runs.runner import check_limits, execute_run
    from casebench.core.workflows.workspace import get_dataset, open_store, run_totals, spent

    if unknown := [kind for kind in withhold or () if kind not in KINDS]:
        raise InputError(f'--withhold cannot be "{unknown[0]}". Choose from: {", ".join(KINDS)}.')
    mode = choose_mode(resume=resume, new=new, retry_failed=retry_failed)
    store = open_store(workspace)
    spec = choose_spec(
        store,
        name,
        mode,
        architecture=architecture,
        provider=provider,
        model=model,
        base_url=base_url,
        prompt=prompt,
        review_model=review_model,
        review_agent=review_agent,
        tool_budget=tool_budget,
        withheld=withhold or None,
        anomaly_confidence=anomaly_confidence,
        dismissal_confidence=dismissal_confidence,
        certificate=certificate,
        audit_share=audit_share,
        faults=faults,
        fault_seed=fault_seed,
        trials=trials,
        limit=limit,
        regression=regression or None,
    )
    check_limits(spec, concurrency, max_cost, scheduler)
    if spec.live:
        consent.get_consent(estimate_run(store, name, dataset, spec, mode), max_cost, yes)
    elif prompt:
        tell(PROMPTS_HAVE_NO_EFFECT)
    try:
        with progress_bars() as progress:
            run = execute_run(
                store,
                name,
                dataset,
                spec,
                mode,
                concurrency=concurrency,
                progress=progress,
                confirm=True,
                max_cost=max_cost,
                scheduler=scheduler,
            )
    finally:
        if spec.live:
            consent.report_spend(spent(store, name.strip()))
    report_run(run, status_counts(store, run.name))
    if reopened := reopening_of(store, run.name):
        tell(f"{REOPENING_WORDS[reopened]}: this run's dismissals go to people.")
    if spec.live and (failures := run_totals(store).get(run.name, Totals()).failed):
        tell(f"The analyst or the reviewer failed on {failures:,} of {run.done:,}. Redo those with --retry-failed.")
    if reuse_note := get_dataset(store, dataset).reuse_note:
        tell(reuse_note)


def runs_command(workspace: WorkspaceOption = None) -> None:
    """List the runs."""
    from casebench.core.workflows.workspace import list_runs, open_store

    rows = [
        [run.name, run.dataset, run.spec.architecture, f"{run.done:,} of {run.planned:,}", run.spec.producer]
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
    say(f"Findings are by {run.spec.producer}.")
