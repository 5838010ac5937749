"""`import-predictions`."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from casebench.core.cli.datasets import import_and_report
from casebench.core.cli.options import WorkspaceOption
from casebench.core.cli.sources import DimensionsOption
from casebench.core.support.names import checked_name


def import_predictions_command(
    file: Annotated[Path, Argument(metavar="FILE", help="The log, one row per prediction: CSV or Parquet.")],
    dataset: Annotated[str, Option(metavar="NAME", help="The dataset to create or extend.")],
    reference: Annotated[Path, Option(metavar="FILE", help="Predictions from a time when the model was sound.")],
    score: Annotated[str, Option(metavar="COLUMN", help="The model's score; higher means more likely positive.")],
    target: Annotated[str | None, Option(metavar="COLUMN", help="The outcome: 0 or 1, blank while unknown.")] = None,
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
    workspace: WorkspaceOption = None,
) -> None:
    """Derive metrics from a log of predictions, and open cases on them.

    Each window gets auc, ks, psi, mean_score, outcome_rate, volume, missing_rate and the drift of every other column.
    Windows whose targets have not arrived wait for them: import again when they have. With --dimension, mean_score,
    outcome_rate and missing_rate are also kept for each cell.
    """
    from casebench.core.workflows.workspace import dataset_if_any
    from casebench.data.sources.predictions import PredictionLog, read_predictions

    dataset = checked_name("dataset", dataset)
    windows = window_rows, time, every
    log = PredictionLog(file, reference, score, target, targets, id, *windows, segment, monitored, dimensions or ())
    known = dataset_if_any(workspace, dataset)
    import_and_report(workspace, dataset, read_predictions(log, known.dimensions if known else ()), cases)
