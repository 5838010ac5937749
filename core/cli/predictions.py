"""`import-predictions`."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from casebench.core.cli.datasets import DryRunOption, ForgetOption, import_and_report, preview_and_report
from casebench.core.cli.options import WorkspaceOption
from casebench.core.cli.sources import DimensionsOption, EncodingOption
from casebench.core.support.names import checked_name


def import_predictions_command(
    file: Annotated[Path, Argument(metavar="FILE", help="The log, one row per prediction, such as CSV or Parquet.")],
    dataset: Annotated[str, Option(metavar="NAME", help="The dataset to create or extend.")],
    reference: Annotated[Path, Option(metavar="FILE", help="Predictions from a time when the model was sound.")],
    task: Annotated[
        str | None, Option(metavar="KIND", help="The kind of model: binary, regression or multiclass. Default: binary.")
    ] = None,
    prediction: Annotated[str | None, Option(metavar="COLUMN", help="The model's score, number or class.")] = None,
    score: Annotated[str | None, Option(metavar="COLUMN", help="Another name for --prediction.")] = None,
    score_direction: Annotated[
        Literal["higher", "lower"] | None,
        Option(help="Which scores mean a positive target; lower, for a scorecard's points. Default: higher."),
    ] = None,
    target: Annotated[str | None, Option(metavar="COLUMN", help="The true outcome, blank while unknown.")] = None,
    targets: Annotated[Path | None, Option(metavar="FILE", help="Outcomes that arrive apart from the log.")] = None,
    id: Annotated[str | None, Option("--id", metavar="COLUMN", help="Links --targets to the log.")] = None,
    window_rows: Annotated[int | None, Option(metavar="N", help="Windows of N rows, in the file's order.")] = None,
    time: Annotated[str | None, Option(metavar="COLUMN", help="The time of each prediction, for --every.")] = None,
    every: Annotated[str | None, Option(metavar="PERIOD", help="Windows of time: hour, day, 2w, month…")] = None,
    segment: Annotated[str | None, Option(metavar="COLUMN", help="Also derive the series for each value.")] = None,
    dimensions: DimensionsOption = None,
    cases: Annotated[
        Literal["detect", "latest"], Option(help="Detect unusual windows, or open a case on each series' last one.")
    ] = "detect",
    monitored: Annotated[str | None, Option(metavar="NAME", help="The model. Default: the file's name.")] = None,
    timezone: Annotated[
        str | None,
        Option(metavar="ZONE", help="The zone of times that name none, and in which days begin. Default: UTC."),
    ] = None,
    day_first: Annotated[
        bool | None, Option("--day-first/--month-first", show_default=False, help="How to read a date like 03/04/2026.")
    ] = None,
    decimal: Annotated[
        Literal[".", ","] | None, Option(help="The decimal mark, where a number like 1,234 leaves doubt.")
    ] = None,
    encoding: EncodingOption = None,
    forget: ForgetOption = None,
    dry_run: DryRunOption = False,
    workspace: WorkspaceOption = None,
) -> None:
    """Derive metrics from a log of predictions, and open cases on them.

    A binary model gets auc, ks, calibration and an estimate of AUC that needs no targets; a regression gets mae, rmse
    and bias; a multiclass model gets accuracy, macro_f1 and each class's recall. All get the volume, the drift of the
    prediction, and the drift and missing rate of every other column. Windows whose targets have not arrived wait for
    them: import again when they have. The dataset remembers how each model's log was read.
    """
    from casebench.core.workflows.logs import read_log
    from casebench.core.workflows.workspace import dataset_if_any

    dataset = checked_name("dataset", dataset)
    options = dict(  # noqa: C408
        task=task,
        prediction=prediction,
        score=score,
        score_direction=score_direction,
        target=target,
        targets=targets,
        id=id,
        window_rows=window_rows,
        time=time,
        every=every,
        segment=segment,
        dimensions=dimensions,
        monitored=monitored,
        timezone=timezone,
        day_first=day_first,
        decimal=decimal,
        encoding=encoding,
        forget=forget,
    )
    reading = read_log(file, reference, options, dataset_if_any(workspace, dataset))
    (preview_and_report if dry_run else import_and_report)(workspace, dataset, reading, cases)
