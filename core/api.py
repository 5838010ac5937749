"""Casebench from Python. It calls what the commands call, and returns DataFrames and plain values."""

import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Unpack

import pandas as pd

from casebench.core.domain.queue import Status
from casebench.core.domain.spec import PROMPTS_HAVE_NO_EFFECT
from casebench.core.evaluation.comparison import compare_report
from casebench.core.evaluation.labels import Labels
from casebench.core.evaluation.reports import score_report
from casebench.core.keywords import File, ImportKeywords, PredictionKeywords, RunKeywords, Table, check_keywords
from casebench.core.lab.report import build_report
from casebench.core.release.certify import certify_report
from casebench.core.release.contract import load_contract
from casebench.core.release.gate import evaluate
from casebench.core.release.sign_off import sign_offs
from casebench.core.render.exports import open_export
from casebench.core.render.gate import gate_data
from casebench.core.render.report import check_output, save_report
from casebench.core.review.decisions import Action, Ruling, decide
from casebench.core.review.dossier import open_dossier
from casebench.core.review.queue import status_counts
from casebench.core.review.record import verify_record
from casebench.core.runs.estimate import estimate_run
from casebench.core.runs.options import choose_mode, choose_spec
from casebench.core.runs.replay import replay_report, replay_run
from casebench.core.runs.runner import DEFAULT_CONCURRENCY, execute_run
from casebench.core.scoring.certification import DEFAULT_ALPHA
from casebench.core.scoring.paired import DEFAULT_MARGIN
from casebench.core.support.formats import to_frame
from casebench.core.workflows import triage
from casebench.core.workflows.datasets import DEFAULT_CASES, CaseMode, Imported, generate_dataset, import_reading
from casebench.core.workflows.workspace import back_up, delete_dataset, delete_run, open_store, restore
from casebench.data.errors import InputError
from casebench.data.mechanisms import Mechanism, Severity
from casebench.data.sources import ImportOptions, Reading, read_files
from casebench.data.sources.predictions import PredictionLog, read_predictions


class Workspace:
    """A workspace folder: the given one, else $CASEBENCH_WORKSPACE, else the one in your data folder.

    The app and commands can use it at the same time. Bad input raises `InputError`, and stores nothing.
    """

    def __init__(self, folder: File | None = None) -> None:
        self._store = open_store(folder)

    def __repr__(self) -> str:
        return f"Workspace({str(self._store.folder)!r})"

    def generate(
        self,
        dataset: str,
        *,
        cases: int = DEFAULT_CASES,
        seed: int | None = None,
        fresh: bool = False,
        challenge: bool = False,
    ) -> int:
        """Make synthetic cases whose truth is known, and return their number."""
        return generate_dataset(self._store, dataset, cases=cases, seed=seed, fresh=fresh, challenge=challenge).cases

    def import_files(
        self, *files: Table, dataset: str, cases: CaseMode = "detect", **options: Unpack[ImportKeywords]
    ) -> dict[str, Any]:
        """Import files or DataFrames. Returns the counts `cases`, `new_cases` and `changed_cases`, and `notes`.

        The options are `events`, `alerts`, `labels`, `rules`, `monitored`, `timezone`, `day_first`, `decimal`,
        `sheet` and `columns` (a dict from role to column), as in `casebench import`.
        """
        imported = import_reading(self._store, dataset, _read(files, options), cases)
        _warn(imported)
        return _counts(imported)

    def import_predictions(
        self,
        file: File,
        *,
        dataset: str,
        reference: File,
        score: str,
        cases: CaseMode = "detect",
        **options: Unpack[PredictionKeywords],
    ) -> dict[str, Any]:
        """Derive metrics from a prediction log. Returns what `import_files` does.

        The options are `target`, `targets`, `id`, `window_rows`, `time`, `every`, `segment` and `monitored`, as in
        `casebench import-predictions`.
        """
        check_keywords(options, PredictionKeywords)
        reading = read_predictions(PredictionLog(file, reference, score, **options))
        imported = import_reading(self._store, dataset, reading, cases)
        _warn(imported)
        return _counts(imported)

    def run(
        self,
        dataset: str,
        name: str,
        *,
        resume: bool = False,
        new: bool = False,
        retry_failed: bool = False,
        confirm: bool = False,
        max_cost: float | None = None,
        concurrency: int = DEFAULT_CONCURRENCY,
        scheduler: str | None = None,
        **options: Unpack[RunKeywords],
    ) -> dict[Status, int]:
        """Investigate a dataset's cases, and return how many have each status.

        The options are `architecture`, `provider`, `model`, `base_url`, `prompt`, `review_agent`, `review_model`,
        `tool_budget`, `withheld` (a list of evidence kinds), `anomaly_confidence`, `dismissal_confidence`, `faults`,
        `fault_seed`, `trials`, `limit`, `regression`, `certificate` and `audit_share`, as in `casebench run`. Live
        calls need `confirm=True`: without it, the `InputError` says what would go where, and the estimated cost.
        """
        check_keywords(options, RunKeywords)
        store, mode = self._store, choose_mode(resume=resume, new=new, retry_failed=retry_failed)
        spec = choose_spec(store, name, mode, **options)
        if spec.live and confirm is not True and (estimate := estimate_run(store, name, dataset, spec, mode)).cases:
            raise InputError("\n".join([*estimate.lines, "Nothing was sent or stored. Pass confirm=True to go ahead."]))
        if options.get("prompt") and not spec.live:
            warnings.warn(PROMPTS_HAVE_NO_EFFECT, stacklevel=2)
        run = execute_run(
            store,
            name,
            dataset,
            spec,
            mode,
            concurrency=concurrency,
            confirm=confirm,
            max_cost=max_cost,
            scheduler=scheduler,
        )
        return status_counts(self._store, run.name)

    def triage(
        self,
        *files: Table,
        sample: bool = False,
        dataset: str | None = None,
        cases: CaseMode = "detect",
        **options: Unpack[ImportKeywords],
    ) -> pd.DataFrame:
        """Import as `import_files` does, investigate what is new, and return the findings that need attention.

        The most urgent comes first. The run has the dataset's name: "triage", or "sample" for the bundled sample.
        """
        if sample and (files or options):
            raise InputError("The sample brings its own files. Leave out either it, or your files and their options.")
        reading = triage.read_sample() if sample else _read(files, options)
        default = triage.SAMPLE_DATASET if sample else triage.DEFAULT_DATASET
        done = triage.triage(self._store, default if dataset is None else dataset, reading, cases)
        _warn(done.imported)
        rows = [row for status in triage.NEEDS_ATTENTION for row in triage.most_urgent(self._store, done.run, status)]
        order = pd.DataFrame([(row.case_id, row.trial) for row in rows], columns=["case_id", "trial"])
        return order.astype({"case_id": "str", "trial": "Int64"}).merge(self.findings(done.run.name))

    def cases(self, dataset: str) -> pd.DataFrame:
        """One row per case."""
        return to_frame(open_export(self._store, "cases", dataset))

    def findings(self, run: str) -> pd.DataFrame:
        """One row per case and trial. `producer` says what wrote the finding."""
        return to_frame(open_export(self._store, "findings", run))

    def decisions(self) -> pd.DataFrame:
        """One row per decision, oldest first. A case's last one stands."""
        return to_frame(open_export(self._store, "decisions"))

    def score(self, run: str, labels: Labels = "auto") -> dict[str, Any]:
        """What `casebench score --json` prints. `labels` is "auto", "truth" or "decisions"."""
        return score_report(self._store, run, labels)

    def compare(
        self, first: str, second: str, *, labels: Labels = "auto", margin: float = DEFAULT_MARGIN
    ) -> dict[str, Any]:
        """What `casebench compare --json` prints. Every difference is the second run less the first."""
        return compare_report(self._store, first, second, labels, margin)

    def gate(self, run: str, spec: File, *, challenge: str | None = None) -> dict[str, Any]:
        """What `casebench gate --json` prints. `result` is "pass", "fail" or "not enough evidence"."""
        gate = evaluate(self._store, run, load_contract(spec), challenge)
        return gate_data(gate, sign_offs(self._store, gate))

    def certify(
        self,
        run: str,
        *,
        alpha: float = DEFAULT_ALPHA,
        labels: Labels = "auto",
        queue_sample: int | None = None,
        reviewer: str | None = None,
    ) -> dict[str, Any]:
        """What `casebench certify --json` prints. If `certified`, the certificate is on the record."""
        return certify_report(self._store, run, alpha, labels, queue_sample, reviewer)

    def report(self, *runs: str, output: File | None = None) -> dict[str, Any]:
        """What `casebench report --json` prints. With `output`, also write the HTML there, and the JSON beside it."""
        if output is not None:
            check_output(Path(output))
        report = build_report(self._store, runs)
        if output is not None:
            save_report(report, Path(output))
        return report

    def decide(
        self,
        run: str,
        case_id: str,
        action: Action,
        *,
        reviewer: str,
        note: str = "",
        verdict: bool | None = None,
        severity: Severity | None = None,
        mechanism: Mechanism | None = None,
        trial: int = 1,
    ) -> str:
        """Record a decision, and return its hash. With "revise", `verdict` is True for an anomaly."""
        if verdict not in (None, True, False):
            raise InputError(f"The verdict is True for an anomaly and False for none, not {verdict!r}.")
        ruling = Ruling(action, reviewer, note, None if verdict is None else bool(verdict), severity, mechanism)
        return decide(self._store, open_dossier(self._store, run, case_id, int(trial)), ruling).hash

    def replay(self, run: str) -> dict[str, Any]:
        """What `casebench replay --json` prints. `ok` is False if a result is not reproduced."""
        return replay_report(replay_run(self._store, run))

    def verify(self, head: str | None = None) -> dict[str, Any]:
        """Check the record of decisions, and that an earlier `head` is in it: `ok`, `entries`, `head`, `problem`."""
        checked = verify_record(self._store, head)
        return {"ok": checked.ok, **vars(checked)}

    def backup(self, file: File) -> dict[str, int]:
        """Save the workspace to a new file, and return how many `datasets`, `runs` and `entries` that holds."""
        return dict(vars(back_up(self._store, Path(file))))

    @classmethod
    def restore(cls, file: File, folder: File | None = None, *, replace: bool = False) -> "Workspace":
        """Check a backup, and open it as the workspace in `folder`. `replace` moves an existing one's files aside."""
        return cls(restore(Path(file), folder, replace=replace).folder)

    def delete_run(self, run: str, *, confirm: bool = False) -> None:
        """Delete a run for good, unless the record refers to it."""
        delete_run(self._store, run, confirm=confirm)

    def delete_dataset(self, dataset: str, *, confirm: bool = False) -> None:
        """Delete a dataset that has no runs for good, unless the record refers to it."""
        delete_dataset(self._store, dataset, confirm=confirm)


def _read(files: Sequence[Table], options: ImportKeywords) -> Reading:
    check_keywords(options, ImportKeywords)
    how = ImportOptions(
        options.get("monitored"),
        options.get("timezone"),
        options.get("day_first"),
        options.get("decimal"),
        options.get("columns") or {},
        options.get("sheet"),
    )
    return read_files(
        files,
        events=options.get("events"),
        alerts=options.get("alerts"),
        labels=options.get("labels"),
        rules=options.get("rules"),
        options=how,
    )


def _counts(imported: Imported) -> dict[str, Any]:
    return {
        "cases": imported.dataset.cases,
        "new_cases": imported.new_cases,
        "changed_cases": imported.changed_cases,
        "notes": [note.text for note in imported.notes],
    }


def _warn(imported: Imported) -> None:
    for note in imported.notes:
        if note.level == "warning":
            warnings.warn(note.text, stacklevel=3)
