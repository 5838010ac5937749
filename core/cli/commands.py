"""The list of commands, and what may stand before a command's name."""

from collections.abc import Callable, Sequence
from typing import Annotated, Any, cast

import typer
from typer.core import TyperGroup

from casebench.core.cli import (
    certify,
    compare,
    datasets,
    evaluation,
    examine,
    exports,
    failures,
    gate,
    incidents,
    judge,
    lab,
    learning,
    model_report,
    predictions,
    recordings,
    regression,
    replay,
    review,
    runs,
    serve,
    triage,
    upkeep,
    watch,
)
from casebench.core.cli.options import WorkspaceOption, flattened
from casebench.core.cli.terminal import say

COMMANDS: dict[str, Callable[..., None]] = {
    "app": serve.app_command,
    "triage": triage.triage_command,
    "watch": watch.watch_command,
    "model-report": model_report.model_report_command,
    "incident show": incidents.show_command,
    "incident decide": incidents.decide_command,
    "incident split": incidents.split_command,
    "incident merge": incidents.merge_command,
    "configure": incidents.configure_command,
    "learning": learning.learning_command,
    "import": datasets.import_command,
    "import-predictions": predictions.import_predictions_command,
    "undo-import": datasets.undo_import_command,
    "generate": datasets.generate_command,
    "datasets": datasets.datasets_command,
    "run": runs.run_command,
    "runs": runs.runs_command,
    "replay": replay.replay_command,
    "save": recordings.save_command,
    "open": recordings.open_command,
    "decide": review.decide_command,
    "settings": review.settings_command,
    "record verify": review.verify_command,
    "audit verify": review.verify_command,
    "export": exports.export_command,
    "case-file": exports.case_file_command,
    "score": evaluation.score_command,
    "failures": failures.failures_command,
    "regression add": regression.add_command,
    "regression remove": regression.remove_command,
    "regression list": regression.list_command,
    "compare": compare.compare_command,
    "history": compare.history_command,
    "contract": gate.contract_command,
    "gate": gate.gate_command,
    "sign-off": gate.sign_off_command,
    "certify": certify.certify_command,
    "auto-dismissal": review.auto_dismissal_command,
    "examine": examine.examine_command,
    "judge": judge.judge_command,
    "study": lab.study_command,
    "report": lab.report_command,
    "counterfactuals": lab.counterfactuals_command,
    "backup": upkeep.backup_command,
    "restore": upkeep.restore_command,
    "delete run": upkeep.delete_run_command,
    "delete dataset": upkeep.delete_dataset_command,
}
GROUPS = {
    "incident": "Show, decide, split or merge incidents.",
    "record": "Check the record of decisions.",
    "audit": "Another name for `record`.",
    "regression": "Keep cases to try every new agent on.",
    "delete": "Delete a run or a dataset.",
}
_HELP_FLAGS = ["-h", "--help"]


def build_command(arguments: Sequence[str] | None = None) -> TyperGroup:
    """Given `arguments`, only a command that they name gets its options, some of which are slow to load."""
    # Plain help, because loading rich's renderer would double the time that it takes.
    root = typer.Typer(add_completion=False, rich_markup_mode=None, context_settings={"help_option_names": _HELP_FLAGS})
    root.callback()(_before_command)
    groups = {"": root} | {name: typer.Typer(help=text, rich_markup_mode=None) for name, text in GROUPS.items()}
    for path, function in COMMANDS.items():
        group, _, name = path.rpartition(" ")
        asked = arguments is None or name in arguments
        groups[group].command(name, help=function.__doc__)(flattened(function) if asked else lambda: None)
    for name in GROUPS:
        root.add_typer(groups[name], name=name)
    return cast(TyperGroup, typer.main.get_command(root))


def with_default_command(arguments: Sequence[str]) -> list[str]:
    """Arguments that name no command are those of `app`."""
    rest = list(arguments)
    while rest and rest[0].partition("=")[0] == "--workspace":
        del rest[: 1 if "=" in rest[0] else 2]
    if rest and (rest[0] in (*_HELP_FLAGS, "--version") or not rest[0].startswith("-")):
        return list(arguments)
    return ["app", *arguments]


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        say(f"casebench {version('casebench')}")
        raise typer.Exit


def _before_command(
    context: typer.Context,
    workspace: WorkspaceOption = None,
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Print the version and exit.")
    ] = False,
) -> None:
    """Review model-monitoring alerts, and measure the agents that triage them.

    \b
    casebench                      open the workbench; an empty one gets a demo
    casebench triage --sample      see what it makes of a small sample
    casebench triage metrics.csv   see what needs attention in your own file
    """
    if workspace is None:
        return
    context.default_map = {}
    for path in COMMANDS:
        defaults: Any = context.default_map
        for word in path.split():
            defaults = defaults.setdefault(word, {})
        defaults["workspace"] = workspace
