"""Casebench from Python. It calls what the commands call, and returns DataFrames and plain values."""

import warnings
from datetime import date
from inspect import isfunction
from pathlib import Path
from typing import Any

import pandas as pd

from casebench.core.domain.decisions import Action, IncidentStatus, Ruling
from casebench.core.domain.queue import Status
from casebench.core.domain.spec import DEFAULT_CONCURRENCY, RUN_OPTIONS
from casebench.core.evaluation.comparison import compare_report
from casebench.core.evaluation.labels import Labels
from casebench.core.evaluation.learning import learning_report
from casebench.core.evaluation.reports import score_report
from casebench.core.lab.report import build_report
from casebench.core.release.certify import certify_report
from casebench.core.release.contract import load_contract
from casebench.core.release.gate import evaluate
from casebench.core.release.sign_off import sign_offs
from casebench.core.render.exports import open_export
from casebench.core.render.front_ends import PYTHON
from casebench.core.render.gate import gate_data
from casebench.core.render.report import check_output, save_report
from casebench.core.review.decisions import decide
from casebench.core.review.dossier import open_dossier
from casebench.core.review.incident_decisions import IncidentRuling, decide_incident, merge_incidents, split_incident
from casebench.core.review.incidents import get_incident, incident_among, list_incidents
from casebench.core.review.record import verify_record
from casebench.core.runs.options import choose_mode
from casebench.core.runs.replay import replay_report, replay_run
from casebench.core.scoring.certification import DEFAULT_ALPHA
from casebench.core.scoring.paired import DEFAULT_MARGIN
from casebench.core.support.formats import to_frame
from casebench.core.support.names import check_options, checked_name
from casebench.core.watch.file import read_watch
from casebench.core.watch.rounds import round_report, watch_once
from casebench.core.workflows import triage
from casebench.core.workflows.datasets import (
    DEFAULT_CASES,
    CaseMode,
    Imported,
    generate_dataset,
    import_reading,
    read_import,
)
from casebench.core.workflows.dry_run import preview_import
from casebench.core.workflows.logs import read_log
from casebench.core.workflows.models import save_model_report
from casebench.core.workflows.recordings import open_runs, save_runs
from casebench.core.workflows.runs import forecast, perform, request_run
from casebench.core.workflows.standing import configure
from casebench.core.workflows.undoing import undo_import
from casebench.core.workflows.workspace import back_up, delete_dataset, delete_run, find_dataset, open_store, restore
from casebench.data.errors import InputError
from casebench.data.mechanisms import Mechanism, Severity
from casebench.data.sources.records import Data
from casebench.data.terms import speaking

File = str | Path


def _in_python_terms(workspace: "type[Workspace]") -> "type[Workspace]":
    """Messages from its methods name keywords, and `help()` lists a run's options as they are declared."""
    workspace.run.__doc__ = f"{workspace.run.__doc__}\n" + "".join(
        f"        {name}: {declared.title}. {declared.description}\n" for name, declared in RUN_OPTIONS.items()
    )
    for name, method in list(vars(workspace).items()):
        if isfunction(method):
            setattr(workspace, name, speaking(PYTHON)(method))
    return workspace


@_in_python_terms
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
        deep: bool = False,
    ) -> int:
        """Make synthetic cases whose truth is known, and return their number."""
        return generate_dataset(
            self._store, dataset, cases=cases, seed=seed, fresh=fresh, challenge=challenge, deep=deep
        ).cases

    def import_files(
        self, *files: Data, dataset: str, cases: CaseMode = "detect", dry_run: bool = False, **options: Any
    ) -> dict[str, Any]:
        """Import files or DataFrames. Returns the counts `cases`, `new_cases` and `changed_cases`, and `notes`.

        The options are `events`, `alerts`, `labels`, `rules`, `monitored`, `timezone`, `day_first`, `decimal`,
        `encoding`, `fiscal_year_start`, `sheet`, `dimensions` (a list of columns) and `columns` (a dict from role to
        column), as in `casebench import`. The dataset remembers how its files were read, and `forget` lists the options
        to clear. A `dry_run` stores nothing, and returns `new_cases`, `new_values`, `replaced_values`, `notes`, and the
        sentences `new`, `changed` and `unmatched`.
        """
        reading = read_import(files, options, find_dataset(self._store, checked_name("dataset", dataset)))
        if dry_run:
            return preview_import(self._store, dataset, reading, cases).report()
        return _reported(import_reading(self._store, dataset, reading, cases))

    def undo_import(self, dataset: str, *, confirm: bool = False) -> dict[str, Any]:
        """Undo a dataset's latest import, unless the record refers to what it brought, and return what that removed.

        Results of a live agent are deleted only with `confirm=True`.
        """
        return dict(vars(undo_import(self._store, dataset, confirm=confirm)))

    def import_predictions(
        self,
        file: File,
        *,
        dataset: str,
        reference: File,
        score: str | None = None,
        cases: CaseMode = "detect",
        dry_run: bool = False,
        **options: Any,
    ) -> dict[str, Any]:
        """Derive metrics from a prediction log. Returns what `import_files` does.

        The options are `task`, `prediction` (or `score`), `target`, `targets`, `id`, `window_rows`, `time`, `every`,
        `segment`, `dimensions`, `monitored`, `score_direction`, `encoding`, `decimal`, `timezone` and `day_first`, as
        in `casebench import-predictions`. The dataset remembers them for each model, and `forget` lists those to clear.
        """
        known = find_dataset(self._store, checked_name("dataset", dataset))
        reading = read_log(file, reference, {"score": score, **options}, known)
        if dry_run:
            return preview_import(self._store, dataset, reading, cases).report()
        return _reported(import_reading(self._store, dataset, reading, cases))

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
        **options: Any,
    ) -> dict[Status, int]:
        """Investigate a dataset's cases, and return how many have each status.

        Live calls need `confirm=True`: without it, the `InputError` says what would go where, and the estimated cost.
        """
        mode = choose_mode(resume=resume, new=new, retry_failed=retry_failed)
        options |= {"max_cost": max_cost, "concurrency": concurrency, "scheduler": scheduler}
        request, doubts = request_run(self._store, name, dataset, mode, options)
        if request.spec.live and confirm is not True and (estimate := forecast(self._store, request)).cases:
            raise InputError("\n".join([*estimate.lines, "Nothing was sent or stored. Pass confirm=True to go ahead."]))
        for doubt in doubts:
            warnings.warn(doubt, stacklevel=3)
        return perform(self._store, request, confirm=confirm).counts

    def triage(
        self,
        *files: Data,
        sample: bool = False,
        dataset: str | None = None,
        cases: CaseMode = "detect",
        confirm: bool = False,
        max_cost: float | None = None,
        learning: bool | None = None,
        **options: Any,
    ) -> pd.DataFrame:
        """Import as `import_files` does, investigate what is new, and return the findings that need attention.

        Those of the most urgent incident come first, each with its `incident_id`. The run has the dataset's name:
        "triage", or "sample" for the bundled sample. `confirm` and `max_cost` are for a live agent, as in `run`.
        `learning` turns learning from decisions off or on, for later imports too.
        """
        name, reading = triage.choose_input(files, options, sample, dataset, self._store.folder)
        done = triage.triage(
            self._store, name, reading, cases, learning=learning, confirm=confirm is True, max_cost=max_cost
        )
        _reported(done.imported)
        rows = [
            (case.case_id, case.trial, incident.incident_id)
            for incident in done.attention
            for case in incident.telling_first
            if case.waiting or (case is incident.lead and not any(each.waiting for each in incident.cases))
        ]
        order = pd.DataFrame(rows, columns=["case_id", "trial", "incident_id"])
        found = order.astype({"case_id": "str", "trial": "Int64", "incident_id": "str"}).merge(self.findings(name))
        return found.assign(incident_id=found.pop("incident_id"))

    def watch(self, file: File) -> dict[str, Any]:
        """Do one round of a watch file, and return what `casebench watch --json` prints. Check its `problems`."""
        return round_report(watch_once(self._store, read_watch(Path(file))))

    def model_report(
        self,
        dataset: str,
        first_day: date | str,
        last_day: date | str,
        *,
        output: File,
        model: str | None = None,
        sign: str | None = None,
    ) -> str | None:
        """Write the report of `casebench model-report`. With a name to `sign` it, return the entry's hash."""
        _, entry = save_model_report(self._store, dataset, model, first_day, last_day, Path(output), sign)
        return entry.hash if entry else None

    def configure(self, dataset: str, *, reviewer: str, like: str | None = None, **options: Any) -> list[str]:
        """Choose the agent, thresholds or certificate for a dataset's new cases, and return what that changes.

        The options are those of `run`. With `like`, the ones that are left out are those of that run.
        """
        return configure(self._store, dataset, reviewer, options, like)

    def learning(self, run: str) -> dict[str, Any]:
        """What `casebench learning --json` prints: whether decisions shorten the queue, and what it misses."""
        return learning_report(self._store, run)

    def incidents(self, dataset: str) -> pd.DataFrame:
        """One row per incident of an imported dataset, the most urgent first."""
        return to_frame(open_export(self._store, "incidents", dataset))

    def decide_incident(
        self, dataset: str, incident_id: str, status: IncidentStatus | None, *, reviewer: str, **details: Any
    ) -> str:
        """Decide an incident and its waiting cases, and return the entry's hash. A status of None adds only a note.

        The details are `note`, `owner`, `due`, `ticket` and `until`, as in `casebench incident decide`.
        """
        check_options(details, list(IncidentRuling.__annotations__)[2:])
        incident = get_incident(self._store, dataset, incident_id)
        return decide_incident(self._store, incident, IncidentRuling(status, reviewer, **details)).hash

    def split_incident(self, dataset: str, incident_id: str, *case_ids: str, reviewer: str) -> str:
        """Make these cases an incident of their own, and return its ID."""
        return split_incident(self._store, get_incident(self._store, dataset, incident_id), case_ids, reviewer)

    def merge_incidents(self, dataset: str, *incident_ids: str, reviewer: str) -> str:
        """Merge them into the one that opened first, and return its ID."""
        listed = list_incidents(self._store, dataset)
        return merge_incidents(self._store, [incident_among(listed, each) for each in incident_ids], reviewer)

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

    def save(self, *runs: str, output: File, about: str | None = None) -> dict[str, Any]:
        """Save runs of one dataset to one file, and return its `dataset`, `runs` and number of `cases`.

        `about` says what wrote the findings, in place of the model's name. Offline runs keep their own label.
        """
        saved = save_runs(self._store, runs, Path(output), about=about)
        for note in saved.notes:
            warnings.warn(note, stacklevel=3)
        return {"dataset": saved.dataset, "runs": list(saved.runs), "cases": saved.cases}

    def open_runs(self, file: File, dataset: str | None = None, prefix: str = "") -> dict[str, Any]:
        """Open a file that `save` wrote. Returns `dataset`, `runs`, `cases`, and `new`: False if it was open already.

        `dataset` gives the dataset another name, and `prefix` goes before each run's name.
        """
        opened = open_runs(self._store, Path(file), dataset=dataset, prefix=prefix)
        return {"dataset": opened.dataset, "runs": list(opened.runs), "cases": opened.cases, "new": opened.new}

    def verify(self, head: str | None = None) -> dict[str, Any]:
        """Check the record of decisions, and that an earlier `head` is in it: `ok`, `entries`, `head`, `problem`."""
        checked = verify_record(self._store, head)
        return {"ok": checked.ok, **vars(checked)}

    def backup(self, file: File) -> dict[str, int]:
        """Save the workspace to a new file, and return how many `datasets`, `runs` and `entries` that holds."""
        return dict(vars(back_up(self._store, Path(file))))

    @classmethod
    @speaking(PYTHON)
    def restore(cls, file: File, folder: File | None = None, *, replace: bool = False) -> "Workspace":
        """Check a backup, and open it as the workspace in `folder`. `replace` moves an existing one's files aside."""
        return cls(restore(Path(file), folder, replace=replace).folder)

    def delete_run(self, run: str, *, confirm: bool = False) -> None:
        """Delete a run for good, unless the record refers to it."""
        delete_run(self._store, run, confirm=confirm)

    def delete_dataset(self, dataset: str, *, confirm: bool = False) -> None:
        """Delete a dataset that has no runs for good, unless the record refers to it."""
        delete_dataset(self._store, dataset, confirm=confirm)


def _reported(imported: Imported) -> dict[str, Any]:
    for note in imported.notes:
        if note.level == "warning":
            warnings.warn(note.text, stacklevel=4)
    counts = {"cases": imported.dataset.cases, "new_cases": imported.new_cases, "changed_cases": imported.changed_cases}
    return counts | {"notes": [note.text for note in imported.notes]}
